"""Invert a positive definite matrix through its Cholesky factor, and know how far to trust it."""

import numpy as np
from scipy.linalg.lapack import dtrtri

from derived.inputs import Array

TINY = 1e-305  # below this, float64 begins to lose digits to underflow
NUDGES = (0, 1e-14, 1e-11, 1e-8)  # shares of the diagonal, added until one outweighs rounding


def invert_triangle(R: np.ndarray) -> Array:
    """Overwrite an upper triangle with its inverse, and return it. A zero pivot gives infinity."""
    half = len(R) // 2
    if half <= 32:
        R[:] = dtrtri(R)[0] if R.diagonal().all() else np.inf
    else:  # large products stay in NumPy: SciPy has its own threads, and the two would compete
        top, bottom = invert_triangle(R[:half, :half]), invert_triangle(R[half:, half:])
        R[:half, half:] = -top @ R[:half, half:] @ bottom
    return R


def inverse_cholesky(G: Array) -> Array | None:
    """Return R⁻¹ where RᵀR = G, or None if G is singular."""
    try:
        return invert_triangle(np.linalg.cholesky(G.T).T)  # G.T is in the order that LAPACK reads
    except np.linalg.LinAlgError:
        return None


def row_lengths(A: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", A, A))


class Cholesky:
    """A⁻¹ = root·rootᵀ. `rcond` is about 1/(condition number) once A's diagonal is scaled to 1.

    If A is singular to working precision, `rcond` is 0 and A is nudged so that `solve` still
    points uphill.
    """

    def __init__(self, A: Array) -> None:
        self.diagonal, self.rcond = np.maximum(A.diagonal(), TINY), 0.0
        for nudge in NUDGES:
            A.flat[:: len(A) + 1] = (1 + nudge) * self.diagonal
            if (root := inverse_cholesky(A)) is not None:
                break
        self.root = np.diag(self.diagonal**-0.5) if root is None else root
        inflation = self.diagonal @ row_lengths(self.root) ** 2
        if not nudge and self.diagonal.min() > TINY and inflation < np.inf:
            self.rcond = float(1 / inflation)

    def solve(self, b: Array) -> Array:
        """Return A⁻¹b for a vector b, or for each row of a matrix."""
        return b @ self.root @ self.root.T
