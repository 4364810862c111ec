"""Wide data: w = Xᵀa with (XXᵀ + λI)a = y, which is n × n however large d is (chapter 3).

Forming XXᵀ squares the condition number. Where that would cost digits, these methods return
None, and the caller turns to a better precision or to QR.
"""

import numpy as np

from derived.inputs import Array
from derived.solvers.cholesky import inverse_cholesky, row_lengths
from derived.solvers.design import DEPENDENCE, Design
from derived.solvers.error_free import ROUNDOFF

LEAST_REFINED = 1e-9  # the least eigenvalue, beside the largest, that refinement repairs
LEAST_UNREFINED = 1e-6  # and the least that keeps ten digits with none
MOST_CANCELLED = 1e4  # the terms of Xᵀa may be this much larger than w, which leaves 12 digits
MOST_STEPS, WANTED_ERROR = 8, 1e-14


class Dual:
    """The shifted data A and y, and K = XXᵀ for the centred X, multiplied out in `precision`."""

    def __init__(self, design: Design, precision: type = np.float64) -> None:
        self.design, limits = design, np.finfo(precision)
        self.A, self.y = design.shifted_rows(slice(None))
        rough: Array = self.A.astype(precision, copy=False)
        K = np.asarray(rough @ rough.T, dtype=np.float64)
        self.size = K.diagonal().max()
        self.K = self.less_mean(self.less_mean(K).T)
        self.in_range = limits.tiny**0.6 < self.size < limits.max**0.6
        # An eigenvalue below this could come from rounding, in K or in the columns' offsets.
        offset = np.linalg.norm(design.shift[design.features])
        self.noise = 100 * limits.eps * self.size + (10 * ROUNDOFF * offset) ** 2

    def less_mean(self, values: Array) -> Array:
        return values - values.mean(axis=0) if self.design.ones else values

    def by_cholesky(self, lam: float) -> tuple[Array, int] | None:
        """Return the weights, (d,), and the rank, if the rows are clearly independent."""
        n = self.design.n
        # Centring gave K the eigenvalue 0 along the vector of ones. Adding a constant lifts it.
        W = inverse_cholesky(self.K + self.design.ones * self.size / n + lam * np.eye(n))
        if W is None or not self.in_range:
            return None
        least = 1 / np.vdot(W, W)  # no eigenvalue is smaller
        return self.refine(W, lam, n) if least > LEAST_REFINED * self.size + self.noise else None

    def by_eigenvectors(self, lam: float) -> tuple[Array, int] | None:
        """Return the same, even if some rows are exactly dependent."""
        if not (svd := self.left_svd(0)):
            return None
        U, s = svd
        return self.refine(U / np.sqrt(s**2 + lam), lam, self.design.ones + len(s))

    def refine(self, W: Array, lam: float, rank: int) -> tuple[Array, int] | None:
        """Correct w until it settles, given that WWᵀ roughly inverts K + λI."""
        a, w, before = np.zeros(self.design.n), np.zeros(self.design.d), 0.0
        for _ in range(MOST_STEPS):
            step = self.less_mean(W @ (self.less_mean(self.y - self.A @ w - lam * a) @ W))
            a, w = a + step, w + (change := step @ self.A)
            moved, largest = np.abs(change).max(), np.abs(w).max()
            if moved / before * moved < WANTED_ERROR * largest:  # the next step, at this rate
                sound = self.size**0.5 * np.abs(a).max() < MOST_CANCELLED * largest
                return (w, rank) if sound else None
            before = moved
        return None

    def left_svd(self, least_lam: float) -> tuple[Array, Array] | None:
        """Return U and the non-zero s of the centred X, fit for penalties from `least_lam` up."""
        n, ones = self.design.n, self.design.ones
        if not self.in_range:
            return None
        # Subtracting a constant puts the vector of ones first, where it can be dropped.
        squares, U = np.linalg.eigh(self.K - ones * self.size / n)
        squares, U = np.abs(squares[ones:]), U[:, ones:]
        lost = squares + least_lam < LEAST_UNREFINED * squares.max(initial=self.size) + self.noise
        # Such an eigenvalue is harmless if rows are truly dependent, which X itself can confirm.
        if lost.any():
            noise = DEPENDENCE * row_lengths(self.A.T)
            if (np.abs(U[:, lost].T @ self.A) > noise).any():
                return None
        return U[:, ~lost], np.sqrt(squares[~lost])
