"""The one solver behind logistic and softmax regression: get near the top, then confirm it."""

from dataclasses import dataclass

import numpy as np

from derived.inputs import Array
from derived.solvers.approach import NEAR, THERE, approach, head_start, without_hessians
from derived.solvers.blocks import glance
from derived.solvers.cholesky import Cholesky
from derived.solvers.confirmation import confirm_cheaply, finish
from derived.solvers.conjugate_gradients import Map
from derived.solvers.coordinates import choose_features, first_rows, plain_features
from derived.solvers.hessians import hessian_cost
from derived.solvers.likelihood import Likelihood, TwoClassLikelihood, with_class_zero

DEAR = 12  # a ZᵀZ that costs more products than this is worth trying to do without
TALL = 4  # with this many rows per weight one ZᵀZ guides the whole climb; else about K + 1 do
ALIKE = 10  # a column whose squares are this many times the average makes a guide more urgent
SMALL = 2e5  # an exact Hessian of fewer multiplications costs nothing, and gives every digit
FEW_ROWS, SHARPLY = 1000, 1e-12  # on so few, a step that sharpens the standard errors is free too
MOST_NAMED = 20  # dependent columns that an error message lists


@dataclass(frozen=True)
class Maximum:
    """Class k scores `at_centre[k] + (x - centre) @ W[k]`; class 0 scores zero."""

    centre: Array
    at_centre: Array
    W: Array
    log_likelihood: float
    standard_errors: Array | None


@np.errstate(all="ignore")
def maximise(X: Array, index: np.ndarray, coupling: Array, lam: float, intercept: bool) -> Maximum:
    """Fit class numbers `index` (n,), with penalty λ/2·Σ coupling[k, j]·wₖᵀwⱼ over classes 1 on."""
    model, theta, factor = converge(X, index, coupling, lam, intercept)
    features, errors = model.features, None
    if names := [f"X[:, {j}]" for j in features.dependent]:
        listed = ", ".join(names[:MOST_NAMED]) + ", ..." * (len(names) > MOST_NAMED)
        raise ValueError(
            f"X has linearly dependent columns{' (counting the intercept)' * intercept}: "
            f"{listed}. No single fit is best, so drop the redundant ones or pass lam > 0."
        )
    weights = with_class_zero(theta.reshape(-1, model.p))
    W = features.lift(weights[:, 1:].T).T
    if not np.isfinite(W).all():
        raise ValueError("X is so small that its weights overflow. Rescale it.")
    if factor and model.K == 2 and not lam:
        # The covariance is −H⁻¹ = root·rootᵀ (chapter 9), so the errors are root's row lengths.
        root = features.lift(factor.root[1:])
        root = np.vstack([factor.root[:intercept] - features.centre @ root, root])
        errors = np.asarray(np.hypot.reduce(root, axis=1))
    last_gain = float((model.slope + model.pull(model.theta)) @ (theta - model.theta))  # ∇ℓ·step
    return Maximum(features.centre, weights[:, 0], W, model.log_likelihood + last_gain, errors)


def converge(
    X: Array, index: np.ndarray, coupling: Array, lam: float, intercept: bool
) -> tuple[Likelihood, Array, Cholesky | None]:
    """Return a model, its maximum, and the exact factor of −H there if we came to need it.

    The start is the best fit with w = 0, where every example has the same probabilities. There
    −H is (the labels' covariance) ⊗ ZᵀZ, so one guide to ZᵀZ serves for all the classes.
    """
    n, K = len(X), len(coupling) + 1
    shares = np.bincount(index) / n if intercept else np.full(K, 1 / K)
    variance = float(shares[1:] @ (1 - shares[1:]) / coupling.trace())
    mix = variance * (np.diag(1 / shares[1:]) + 1 / shares[0])  # variance·covariance⁻¹

    def start(model: Likelihood, solve: Map) -> tuple[Array, Map]:
        theta = np.zeros((K - 1, model.p))
        theta[:, 0] = np.log(shares[1:] / shares[0])
        return theta.ravel(), lambda g: solve(mix.dot(g.reshape(K - 1, -1))).ravel()

    kind = TwoClassLikelihood if K == 2 else Likelihood
    model = kind(plain_features(X, lam, intercept), index, coupling)
    if lam and (cost := hessian_cost(model, first_rows(model.p), K=2)) > DEAR:
        squares = np.mean(glance(X) ** 2, axis=0)
        scale = np.append(1, np.full(model.p - 1, squares.mean()))
        scale = variance * n * scale + model.features.penalty  # as if the columns were orthogonal
        promising = squares.max() < ALIKE * squares.mean()
        patience = cost * (1 if n > TALL * model.p else K + 1 if promising else 3)
        if without_hessians(model, *start(model, lambda g: g / scale), patience):
            return model, model.theta, None

    features, first = choose_features(model.features, variance)
    reached = model.theta.reshape(-1, model.p)  # by the attempt above, if there was one
    model = model if features is model.features else kind(features, index, coupling)
    with_errors = K == 2 and not lam
    exact = with_errors or n * ((K - 1) * model.p) ** 2 < SMALL
    aim = SHARPLY if with_errors and n < FEW_ROWS else NEAR if exact else THERE
    theta, guide = start(model, first.solve)
    if reached.size and features.lower:
        b, W = reached[:, 0], reached[:, 1:].T
        theta = np.column_stack([b + features.centre @ W, features.lower(W).T]).ravel()
    else:
        theta, guide = head_start(model, theta, guide)
    theta, near = approach(model, theta, guide, aim)
    if near and not exact and (top := confirm_cheaply(model)) is not None:
        return model, top, None
    return model, *finish(model, theta)
