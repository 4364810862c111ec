"""Wide data: w = Xᵀa with (XXᵀ + λI)a = y, which is n × n however large d is (chapter 3).

Forming XXᵀ squares the condition number. Where that would cost digits, `by_cholesky` returns
None, and the caller turns to a better precision or to `dual_spectrum`.
"""

import numpy as np

from derived.inputs import Array
from derived.solvers.cholesky import inverse_cholesky, row_lengths
from derived.solvers.design import Design
from derived.solvers.error_free import ROUNDOFF

LEAST_REFINED = 1e-9  # the least eigenvalue, beside the largest, that plain refinement repairs
MOST_CANCELLED = 1e4  # the terms of Xᵀa may be this much larger than w, which leaves 12 digits
SAFE_Y = 1e-60, 1e60  # outside this range a, which is about y/K, could underflow or overflow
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
        self.in_range &= SAFE_Y[0] < (np.abs(self.y).max() or 1) < SAFE_Y[1]
        # An eigenvalue below these could come from rounding, in the columns' offsets or in K.
        self.offset_noise = (10 * ROUNDOFF * np.linalg.norm(design.shift[design.features])) ** 2
        self.noise = 100 * limits.eps * self.size + self.offset_noise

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
        if not self.in_range:
            return None
        (n, ties), K = self.N.shape, self.centred(self.size)
        K.flat[:: n + 1] += lam
        if (W := inverse_cholesky(K)) is None:
            return None
        least = 1 / np.sum(row_lengths(W) ** 2)  # no eigenvalue is smaller
        if not least > LEAST_REFINED * self.size + self.noise:
            return None
        a, w, before = np.zeros(n), np.zeros(self.design.d), 0.0
        for _ in range(MOST_STEPS):
            step = self.untied(W @ (self.untied(self.y - self.A @ w - lam * a) @ W))
            a, w = a + step, w + (change := step @ self.A)
            moved, largest = np.abs(change).max(), np.abs(w).max()
            if moved / before * moved < WANTED_ERROR * largest:  # the next step, at this rate
                sound = self.size**0.5 * np.abs(a).max() < MOST_CANCELLED * largest
                return (w, self.design.ones + n - ties) if sound else None
            before = moved
        return None
