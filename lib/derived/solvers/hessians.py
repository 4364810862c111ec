"""The Hessian of a classifier's likelihood: multiply by it, or form it from some or all rows."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from derived.inputs import Array
from derived.sizes import check_size
from derived.solvers.cholesky import Cholesky
from derived.solvers.conjugate_gradients import Map
from derived.solvers.coordinates import first_rows, gram
from derived.solvers.likelihood import Likelihood

FLAT = 1e-8  # with a smaller rcond, a gradient's rounding errors would show in the answer
OVERHEAD = 1e6  # a round of calls to NumPy takes as long as this many multiplications


def hessian_times(model: Likelihood) -> Map:
    """Return v ↦ −Hv, which is [1 Z]ᵀ(the change that v makes in P). It works in float32."""
    Z, respond = model.rough, model.response()
    return lambda v: model.sums(respond(model.scores(v.astype(Z.dtype), Z)), Z) + model.pull(v)


def sampled_gram(model: Likelihood, weights: Array, rows: float) -> Array:
    """Estimate ZᵀSZ, with S = diag(weights), from about this many rows."""
    if rows >= model.n:
        return gram(model.Z, model.intercept, weights)
    lump = weights.sum() / rows  # heavy examples are the likeliest picks
    chosen = (weights > lump * model.luck).nonzero()[0]
    return gram(model.Z, model.intercept, np.maximum(weights[chosen], lump), chosen)


def guide_by_class(model: Likelihood) -> Map | None:
    """Roughly invert −H, as if each class faced the rest alone. None means that ℓ is flat."""
    roots = np.empty((model.K, model.p, model.p), np.float32)
    for root, p in zip(roots, model.P, strict=True):
        block = sampled_gram(model, p * (1 - p), first_rows(model.p))
        factor = Cholesky(block + model.features.penalty_matrix())
        if factor.rcond < FLAT:
            return None
        root[:] = factor.root

    def guide(gradient: Array) -> Array:
        G = gradient.reshape(-1, 1, model.p)
        G = np.concatenate([-G.sum(axis=0, keepdims=True), G])  # class 0 takes the reaction
        steps = (G.astype(np.float32) @ roots @ roots.swapaxes(1, 2)).astype(float)
        return np.ravel(steps[1:] - steps[0])

    return guide


def curvature(model: Likelihood, rows: float = np.inf) -> Cholesky:
    """Factorise −H: classes k and j add ZᵀSZ with S = diag(pₖpⱼ), for each pair.

    Given a number of `rows`, estimate each pair's part from its two classes' share of them.
    """
    check_size(len(model.theta) ** 2, "Use fewer columns or classes, or a larger lam.")
    share = 2 * rows / model.K
    H = over_pairs(model, lambda k, j: sampled_gram(model, model.P[k] * model.P[j], share))
    prior = model.coupling[:, None, :, None] * model.features.penalty_matrix()[:, None]
    H += prior.reshape(H.shape)
    return Cholesky(H)


def guide_by_sample(model: Likelihood, rows: float = np.inf) -> Map | None:
    factor = curvature(model, rows)
    return factor.solve if factor.rcond > FLAT else None


def over_pairs(model: Likelihood, part: Callable[[int, int], Array]) -> Array:
    """Return the matrix of the quadratic form Σ (θₖ − θⱼ)ᵀ·part(k, j)·(θₖ − θⱼ) in θ."""
    if model.K == 2:
        return part(0, 1)
    total = np.zeros((model.K, model.p, model.K, model.p))
    for k, j in combinations(range(model.K), 2):
        block = part(k, j)
        total[k, :, k] += block
        total[j, :, j] += block
        total[k, :, j] = total[j, :, k] = -block
    return total[1:, :, 1:].reshape((model.K - 1) * model.p, -1)


def hessian_cost(model: Likelihood, rows: float, K: int) -> float:
    """Return how many products take as long as a K-class Hessian from `rows`, going by timings."""
    n, p = model.n, min(model.p, model.n)
    sums = (K - 1) * min(rows, n) * p * (model.p + 200) / 5 + K**2 / 2 * (OVERHEAD + 100 * n)
    return (sums + ((K - 1) * p) ** 3 / 3) / (2 * (model.K - 1) * n * model.p + OVERHEAD)
