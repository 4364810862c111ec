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
    """The shifted data A and y, and K = AAᵀ, multiplied out in the given `precision`."""

    def __init__(self, design: Design, precision: type = np.float64) -> None:
        self.design, limits = design, np.finfo(precision)
        self.A, self.y = design.shifted_rows(slice(None))
        rough: Array = self.A.astype(precision, copy=False)
        self.K = np.asarray(rough @ rough.T, dtype=np.float64)
        self.size, self.N = self.K.diagonal().max(), self.ties()
        self.in_range = limits.tiny**0.6 < self.size < limits.max**0.6
        # An eigenvalue below this could come from rounding, in K or in the columns' offsets.
        offset = np.linalg.norm(design.shift[design.features])
        self.noise = 100 * limits.eps * self.size + (10 * ROUNDOFF * offset) ** 2

    def ties(self) -> Array:
        """Return an orthonormal N with XᵀN = 0 for plain reasons: centring, and equal rows."""
        rows = np.arange(self.design.n)
        first = (self.K.diagonal()[:, None] == self.K).argmax(axis=1)  # the likely original
        copies = [i for i in rows[first < rows] if (self.A[i] == self.A[first[i]]).all()]
        differences = 1.0 * (rows[:, None] == copies) - (rows[:, None] == first[copies])
        return np.linalg.qr(np.hstack([np.ones((len(rows), self.design.ones)), differences]))[0]

    def untied(self, values: Array) -> Array:
        return values - self.N @ (values @ self.N)

    def centred(self, eigenvalue: float) -> Array:
        """Return XXᵀ for the centred X, but with this eigenvalue along N in place of 0."""
        N, B = self.N, self.K @ self.N
        B -= (N @ (N.T @ B) + eigenvalue * N) / 2
        return self.K - np.hstack([N, B]) @ np.hstack([B, N]).T  # (I − NNᵀ)K(I − NNᵀ), expanded

    def by_cholesky(self, lam: float) -> tuple[Array, int] | None:
        """Return the weights, (d,), and the rank, if the rows are otherwise far from dependent."""
        (n, ties), K = self.N.shape, self.centred(self.size)
        K.flat[:: n + 1] += lam
        if not self.in_range or (W := inverse_cholesky(K)) is None:
            return None
        least = 1 / np.sum(row_lengths(W) ** 2)  # no eigenvalue is smaller
        rank = self.design.ones + n - ties
        return self.refine(W, lam, rank) if least > LEAST_REFINED * self.size + self.noise else None

    def by_eigenvectors(self, lam: float) -> tuple[Array, int] | None:
        """Return the same, even if some rows are exact combinations of others."""
        if not (svd := self.left_svd(0)):
            return None
        U, s = svd
        return self.refine(U / np.sqrt(s**2 + lam), lam, self.design.ones + len(s))

    def refine(self, W: Array, lam: float, rank: int) -> tuple[Array, int] | None:
        """Correct w until it settles, given that WWᵀ roughly inverts XXᵀ + λI."""
        a, w, before = np.zeros(self.design.n), np.zeros(self.design.d), 0.0
        for _ in range(MOST_STEPS):
            step = self.untied(W @ (self.untied(self.y - self.A @ w - lam * a) @ W))
            a, w = a + step, w + (change := step @ self.A)
            moved, largest = np.abs(change).max(), np.abs(w).max()
            if moved / before * moved < WANTED_ERROR * largest:  # the next step, at this rate
                sound = self.size**0.5 * np.abs(a).max() < MOST_CANCELLED * largest
                return (w, rank) if sound else None
            before = moved
        return None

    def left_svd(self, least_lam: float) -> tuple[Array, Array] | None:
        """Return U and the non-zero s of the centred X, fit for penalties from `least_lam` up."""
        if not self.in_range:
            return None
        squares, U = np.linalg.eigh(self.centred(-self.size))  # N comes first, to be dropped
        squares, U = np.abs(squares[self.N.shape[1] :]), U[:, self.N.shape[1] :]
        lost = squares + least_lam < LEAST_UNREFINED * squares.max(initial=self.size) + self.noise
        # Such an eigenvalue is harmless if rows are truly dependent, which X itself can confirm.
        if lost.any():
            noise = DEPENDENCE * row_lengths(self.A.T)
            if (np.abs(U[:, lost].T @ self.A) > noise).any():
                return None
        return U[:, ~lost], np.sqrt(squares[~lost])
