"""Choose coordinates in which a classifier's Hessian can be trusted.

Newton's method does not depend on the coordinates (chapter 9), but its rounding errors do. Most
data can be used as it is. The rest is centred and scaled, and failing that made orthogonal.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.linalg.blas import dnrm2

from derived.inputs import Array
from derived.solvers.blocks import glance, row_blocks
from derived.solvers.cholesky import TINY, Cholesky
from derived.solvers.error_free import ROUNDOFF, power_of_two
from derived.solvers.orthogonal import QR_ERROR, orthogonalise

WELL_CONDITIONED = 1e-7  # the least rcond that leaves over half of float64's digits
SAFE_DECADES = 30  # columns between 1e-30 and 1e30 are in no danger of overflow or underflow
NEGLIGIBLE = 1e-9  # adding this share of λ to XXᵀ changes the weights by less than that share
CERTAIN = 3e-7  # a prior must guarantee the weights to this share of the largest


@dataclass(frozen=True)
class Features:
    """Weights u (r, m) on Z (n, r) give the scores that `lift(u)` gives on X − centre."""

    Z: Array
    intercept: bool
    lam: float
    penalty: Array  # λ‖w‖² is this quadratic form in (b, u); a vector stands for a diagonal
    centre: Array
    lift: Callable[[Array], Array]
    dependent: tuple[int, ...] = ()  # columns of X that take part in a linear dependence
    noise: Array | float = 0.0  # the relative error that rotating has left in each of [1 Z]
    lower: Callable[[Array], Array] | None = None  # the reverse of `lift`, where that is cheap

    @property
    def rotated(self) -> bool:
        return self.penalty.ndim == 2

    def penalty_matrix(self) -> Array:
        return self.penalty if self.rotated else np.diag(self.penalty)

    @cached_property
    def stretch(self) -> tuple[Array, Array]:
        """Return the factors that take (b, u) to √λ·w, and its gradient to that of √λ·w.

        No prior holds b, so a slope in b counts as one in w, times the length of a typical row.
        """
        root = np.sqrt(self.penalty[1:])
        sample = glance(self.Z) / root
        return np.append(0, root), np.append(np.linalg.norm(sample) / len(sample) ** 0.5, 1 / root)

    def grip(self, theta: Array, gradient: Array) -> float:
        """Return a number that is above 1 if the prior alone proves θ to be at the top.

        Its curvature λ keeps the top within ‖gradient‖/λ of w, whatever the data's curvature is.
        """
        if not self.lam or self.rotated:
            return 0
        up, down = self.stretch
        weights, slope = theta.reshape(-1, len(up)) * up, gradient.reshape(-1, len(up)) * down
        force = dnrm2(np.append(slope, slope.sum(axis=0)))  # class 0 takes the others' reaction
        return float(CERTAIN * np.abs(weights).max() / force)

    def first_hessian(self, variance: float, stride: int = 1) -> Cholesky:
        """Factorise −H for labels of equal `variance`, estimated from every `stride`-th row."""
        sample = self.Z[::stride]
        weights = np.full(len(sample), variance * len(self.Z) / len(sample))
        return Cholesky(gram(sample, self.intercept, weights) + self.penalty_matrix())


def gram(Z: Array, intercept: bool, weights: Array, rows: np.ndarray | None = None) -> Array:
    """Return AᵀSA for A = [intercept, Z] and S = diag(weights), or for these `rows` of A."""
    total, roots = np.zeros((Z.shape[1] + 1,) * 2), np.sqrt(weights)
    for part in row_blocks(len(roots), len(total)):
        block = np.empty_like(Z, shape=(part.stop - part.start, len(total)))
        block[:, 0], chosen = intercept * roots[part], Z[part if rows is None else rows[part]]
        np.einsum("ij,i->ij", chosen, roots[part], out=block[:, 1:])
        total += block.T @ block
    return total


def plain_features(X: Array, lam: float, intercept: bool) -> Features:
    """With no intercept, b has no effect, and a penalty of its own holds it at 0."""
    penalty = np.append(not intercept, np.full(X.shape[1], lam))
    return Features(X, intercept, lam, penalty, np.zeros(X.shape[1]), np.copy, lower=np.copy)


def first_rows(d: int) -> int:
    """Return a sample size that gives ZᵀZ to about a half, and better where that is cheap."""
    return 15 * d + 1500


def choose_features(plain: Features, variance: float) -> tuple[Features, Cholesky]:
    """Return the cheapest features that are sound, and their first Hessian."""
    X, lam, intercept = plain.Z, plain.lam, plain.intercept
    n, d = X.shape
    if d < n:
        first = plain.first_hessian(variance, stride=1 + n // first_rows(d))
        if is_sound(first):
            return plain, first
    elif by_rows := row_features(X, lam, intercept):
        return by_rows, by_rows.first_hessian(variance)
    return centred_features(X, lam, intercept, variance)


def centred_features(
    X: Array, lam: float, intercept: bool, variance: float
) -> tuple[Features, Cholesky]:
    """Centre and scale the columns. If that is not enough, make them orthogonal."""
    centre = intercept * central_row(glance(X))
    Z = X - centre
    size = typical_size(Z)
    Z /= size
    if Z.shape[1] < len(Z):
        penalty = np.append(not intercept, lam / size / size)
        features = Features(Z, intercept, lam, penalty, centre, lambda u: u / size[:, None])
        first = features.first_hessian(variance)
        blur = QR_ERROR * np.abs(centre / size).max()  # an offset's rounding can hide a dependence
        if first.rcond > max(WELL_CONDITIONED, blur**2):
            return features, first
    Q, T, dependent, noise = orthogonalise(Z, size, centre / size, lam)
    root = block_diag(not intercept, np.sqrt(lam) * T)
    features = Features(Q, intercept, lam, root.T @ root, centre, lambda u: T @ u, dependent, noise)
    return features, features.first_hessian(variance)


def is_sound(factor: Cholesky) -> bool:
    decades = float(np.abs(np.log10(factor.diagonal)).max()) / 2
    return factor.rcond > WELL_CONDITIONED and decades < SAFE_DECADES


def central_row(X: Array) -> Array:
    """Return an example near the median. Unlike the mean, it is a centre that keeps ties exact."""
    distance = np.abs(X - np.sort(X, axis=0)[len(X) // 2])
    return X[(distance / power_of_two(distance.max(axis=0))).sum(axis=1).argmin()]


def typical_size(Z: Array) -> Array:
    """Return a power of two near each column's median non-zero size, which outliers cannot move."""
    sample = np.sort(np.abs(glance(Z)), axis=0)
    size = sample[-1 - np.count_nonzero(sample, axis=0) // 2, np.arange(Z.shape[1])]
    size[size == 0] = np.abs(Z[:, size == 0]).max(axis=0)
    return power_of_two(size)


def row_features(X: Array, lam: float, intercept: bool) -> Features | None:
    """For wide X: the best w is a combination of the rows (chapter 3), so fit on L in ZZᵀ = LLᵀ.

    With an intercept, the first example is the centre, so its own features are zero.
    """
    centre = intercept * X[0]
    Z = X[int(intercept) :] - centre
    K = Z @ Z.T
    factor = Cholesky(K)
    if not is_sound(factor):
        # Dependent rows do no harm if the prior dwarfs both K's rounding and a nudge to hide it.
        K.flat[:: len(K) + 1] = factor.diagonal + NEGLIGIBLE * lam
        rounding = ROUNDOFF * len(K) ** 0.5 * factor.diagonal.max() + TINY
        if not (rounding < NEGLIGIBLE * lam and (factor := Cholesky(K)).rcond):
            return None
    L = np.linalg.cholesky(K)  # the factor's inverse is too rough to recover L, or to lift by
    return replace(
        plain_features(np.vstack([np.zeros((int(intercept), len(K))), L]), lam, intercept),
        centre=centre,
        lift=lambda u: Z.T @ np.linalg.solve(L.T, u),
        lower=lambda w: factor.root.T @ (Z @ w),
    )
