"""The matrix [1 X y] of a regression, shifted towards zero and read a block at a time."""

import numpy as np
from numpy.typing import ArrayLike

from derived.inputs import Array, as_matrix, as_targets
from derived.solvers.blocks import glance, qr_triangle, row_blocks
from derived.solvers.error_free import ROUNDOFF

LONGEST = 1e303  # a longer column leaves no room for sums below the largest float
DEPENDENCE = 1e-13  # a column this close to the span of the others, for its length, is in it


def large_offset(sample: Array) -> Array:
    """Return each column's mean where it is over three times the spread, and otherwise 0."""
    change = sample - sample[0]  # measuring from the first row makes a constant's mean exact
    mean = sample[0] + change.mean(axis=0)
    spread = np.abs(change, out=change).mean(axis=0)
    return np.where(np.abs(mean) > 3 * spread, mean, 0)


class Design:
    """The columns [1 X y], less a `shift` each. Without an intercept: [X y], and no shift.

    A shift changes only the intercept (chapter 1), so a rough mean will do. It stops a column
    with a large offset from looking like the column of ones.
    """

    def __init__(self, X: ArrayLike, y: ArrayLike, intercept: bool) -> None:
        # Looking for NaN would cost a pass. One would spoil XᵀX, so `qr_factor` looks instead.
        ready = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size
        self.X: Array = np.asarray(X) if ready else as_matrix(X)
        self.n, self.d = self.X.shape
        self.y = as_targets(y, self.n)
        self.ones = 1 if intercept else 0
        self.features = slice(self.ones, self.ones + self.d)  # where X sits in [1 X y]
        self.wide = self.ones + self.d > self.n
        self.blocks = row_blocks(self.n, self.d)
        self.height = self.blocks[0].stop
        self.shift = np.zeros(self.ones + self.d + 1)
        if intercept:
            self.shift[1:-1] = large_offset(glance(self.X))
            self.shift[-1] = large_offset(glance(self.y))

    def scaled_rows(self, rows: slice, scale: Array) -> Array:
        """Return these rows of [1 X y], unshifted, with each column divided by its scale."""
        block = np.empty((len(self.y[rows]), len(scale)))
        block[:, 0], block[:, -1] = 1 / scale[0], self.y[rows] / scale[-1]
        np.divide(self.X[rows], scale[self.features], out=block[:, self.features])
        return block

    def shifted_rows(self, rows: slice) -> tuple[Array, Array]:
        """Return these rows of the shifted X and y. Where X needs no shift, it is not copied."""
        A, shift = self.X[rows], self.shift[self.features]
        if shift.any():
            A = np.subtract(A, shift, order="F" if self.d < 16 else "K")  # short rows are slow
        return A, self.y[rows] - self.shift[-1]

    def fitted(self, rows: slice, W: Array) -> Array:
        """Return these rows of the shifted [1 X], times W."""
        return self.shifted_rows(rows)[0] @ W[self.features] + W[: self.ones].sum(axis=0)

    def is_zero(self, j: int) -> bool:
        """Is column j of the shifted [1 X] all zeros? Its length might only have underflowed."""
        return bool((self.X[:, j - self.ones] == self.shift[j]).all())

    def repeats(self, w: Array) -> tuple[bool, bool, bool]:
        """Return whether values repeat in a column of X, in Xw, and in y, judging from a sample."""
        stride = 2 + self.n // 128 * 2  # pairs of neighbours, in case the rows are sorted
        X, y = (np.concatenate([A[::stride], A[1::stride]]) for A in (self.X, self.y))
        ranked = np.sort(np.column_stack([X, np.einsum("ij,j->i", X, w), y]), axis=0)
        equal = (ranked[1:] == ranked[:-1]).any(axis=0)
        return equal[:-2].any(), equal[-2], equal[-1]

    def rounded(self) -> np.ndarray:
        """Return whether each column of [1 X y] may have been rounded to fit into float64.

        If every entry ends in two zero bits, as whole numbers below 2⁵¹ do, it had room to spare.
        """
        ends = [np.bitwise_or.reduce(A.view(np.int64)) & 0b11 for A in (self.X, self.y)]
        return np.hstack([np.zeros(self.ones), *ends]) > 0

    def noise_level(self, lengths: Array, rounded: np.ndarray | bool = True) -> Array:
        """Return how much of each shifted column, of these lengths, may be rounding error."""
        offset_length = self.n**0.5 * np.abs(self.shift)  # a shift leaves its rounding behind
        return DEPENDENCE * lengths + rounded * 2 * ROUNDOFF * offset_length

    def inner_products(self) -> Array:
        """Return the inner product of every two shifted columns of [1 X y]."""
        G = np.zeros((self.d + 2, self.d + 2))
        ones = np.ones(self.height)
        for rows in self.blocks:
            A, y = self.shifted_rows(rows)
            G[1:-1, 1:-1] += A.T @ A
            G[0, 1:-1] += ones[: len(A)] @ A
            G[-1, 1:-1] += y @ A
            G[0, -1] += y.sum()
            G[-1, -1] += y @ y
        G[0, 0] = self.n
        G[:, 0] = G[0]
        G[:, -1] = G[-1]
        return G[1 - self.ones :, 1 - self.ones :]

    def qr_factor(self) -> Array:
        """Return R in [1 X y] = QR."""
        as_matrix(self.X)
        blocks = map(self.shifted_rows, self.blocks)
        R = qr_triangle(np.column_stack([np.ones((len(y), self.ones)), A, y]) for A, y in blocks)
        if not np.abs(R).max() < LONGEST:
            raise ValueError("X or y is so large that sums overflow. Use larger units.")
        return R
