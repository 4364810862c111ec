"""Read a tall matrix a block of rows at a time, so that copies are small and stay in the cache."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg.lapack import dgeqrt

from derived.inputs import Array

BLOCK_ENTRIES = 2**17  # a megabyte
NARROW = 64  # up to here SciPy's QR is faster; past it, its threads compete with NumPy's
GLANCE = 32  # rows that are enough to see a column's size or offset


def row_blocks(n: int, d: int) -> list[slice]:
    height = max(BLOCK_ENTRIES // (d + 2), 4 * d)  # or adding the d × d results would dominate
    return [slice(start, min(start + height, n)) for start in range(0, n, height)]


def glance(A: np.ndarray) -> np.ndarray:
    """Return a few evenly spaced rows."""
    return A[:: 1 + len(A) // GLANCE]


def qr_triangle(blocks: Iterable[Array]) -> Array:
    """Return R in A = QR, from A's blocks. The R of the rows so far stands in for those rows."""
    R = None
    for block in blocks:
        A = block if R is None else np.vstack([R, block])
        if A.shape[1] > NARROW:
            R = np.linalg.qr(A, mode="r")
        else:
            R = np.triu(dgeqrt(min(*A.shape, 8), A)[0][: A.shape[1]])
    return np.asarray(R)
