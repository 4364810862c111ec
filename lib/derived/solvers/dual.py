"""Wide data: w = Xᵀa with (XXᵀ + λI)a = y, which is n × n however large d is (chapter 3).

Forming XXᵀ squares the condition number. Where that would cost digits, these methods return
None, and the caller turns to QR.
"""

import numpy as np

from derived.inputs import Array
from derived.solvers.cholesky import inverse_cholesky
from derived.solvers.design import DEPENDENCE, Design
from derived.solvers.error_free import ROUNDOFF
from derived.solvers.factorisation import in_safe_range

LEAST_REFINED = 1e-9  # the least eigenvalue, beside the largest, that one correction repairs
LEAST_UNREFINED = 1e-6  # and the least that keeps ten digits with none
MOST_CANCELLED = 1e4  # the terms of Xᵀa may be this much larger than w, which leaves 12 digits


class Dual:
    """The shifted data A and y, and K = XXᵀ for the centred X."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.A, self.y = design.shifted_rows(slice(None))
        K = self.A @ self.A.T
        self.size = K.diagonal().max()
        self.K = self.less_mean(self.less_mean(K).T)
        # An eigenvalue below this could come from the rounding of the columns' offsets.
        self.noise = (10 * ROUNDOFF * np.linalg.norm(design.shift[design.features])) ** 2

    def less_mean(self, values: Array) -> Array:
        return values - values.mean(axis=0) if self.design.ones else values

    def solve(self, lam: float) -> tuple[Array, int] | None:
        """Return the weights, (d,), and the rank: by Cholesky, or else by eigenvectors."""
        if (W := self.inverse_factor(lam)) is not None and (w := self.weights(W, lam)) is not None:
            return w, self.design.n
        if not (svd := self.left_svd(0)):
            return None
        U, s = svd
        w = self.weights(U / np.sqrt(s**2 + lam), lam)
        return None if w is None else (w, self.design.ones + len(s))

    def inverse_factor(self, lam: float) -> Array | None:
        """Return R⁻¹, where RᵀR = K + λI."""
        n = self.design.n
        # Centring gave K the eigenvalue 0 along the vector of ones. Adding a constant lifts it.
        W = inverse_cholesky(self.K + self.design.ones * self.size / n + lam * np.eye(n))
        if W is None or not in_safe_range(self.size):
            return None
        least = 1 / np.vdot(W, W)  # no eigenvalue is smaller
        return W if least > LEAST_REFINED * self.size + self.noise else None

    def weights(self, W: Array, lam: float) -> Array | None:
        """Solve and then refine once, given that WWᵀ inverts K + λI."""
        a, w = np.zeros(self.design.n), np.zeros(self.design.d)
        for _ in range(2):
            step = self.less_mean(W @ (self.less_mean(self.y - self.A @ w - lam * a) @ W))
            a, w = a + step, w + step @ self.A
        return w if self.size**0.5 * np.abs(a).max() <= MOST_CANCELLED * np.abs(w).max() else None

    def left_svd(self, least_lam: float) -> tuple[Array, Array] | None:
        """Return U and the non-zero s of the centred X, fit for penalties from `least_lam` up."""
        n, ones = self.design.n, self.design.ones
        if not in_safe_range(self.size):
            return None
        # Subtracting a constant puts the vector of ones first, where it can be dropped.
        squares, U = np.linalg.eigh(self.K - ones * self.size / n)
        squares, U = np.abs(squares[ones:]), U[:, ones:]
        lost = squares + least_lam < LEAST_UNREFINED * max(*squares, self.size) + self.noise
        # Such an eigenvalue is harmless if rows are truly dependent, which X itself can confirm.
        if lost.any():
            noise = DEPENDENCE * n**0.5 * np.abs(self.A).max(axis=0)
            if (np.abs(U[:, lost].T @ self.A) > noise).any():
                return None
        return U[:, ~lost], np.sqrt(squares[~lost])
