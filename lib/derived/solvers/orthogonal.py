"""The last resort for a classifier's columns: drop the dependent ones, and rotate the rest."""

import numpy as np

from derived.errors import ConvergenceError
from derived.inputs import Array
from derived.solvers.blocks import qr_triangle, row_blocks
from derived.solvers.cholesky import invert_triangle
from derived.solvers.factorisation import TOO_DEPENDENT
from derived.solvers.row_space import independent_rows, row_space

EPS = np.finfo(float).eps
QR_ERROR = 200 * EPS  # a generous bound on what QR's rounding adds to a column, for its length
TOO_CLOSE = 1e-11  # columns this near dependence leave too few digits to judge separation
UNTIED = 1e-10  # a column with less than this share in every dependence takes no part in one


def orthogonalise(
    Z: Array, size: Array, offset: Array, lam: float
) -> tuple[Array, Array, tuple[int, ...], Array]:
    """Overwrite Z = X/size − offset with r columns Q that are orthogonal, counting the penalty.

    Return Q; T (d, r), so that weights u on Q score like w = Tu on X; the columns that take part
    in a dependence; and the relative error that rounding has left in each column of [1 Q].
    """
    blocks, d = row_blocks(*Z.shape), len(size)
    shrink = 1 / np.maximum(Z.max(axis=1, initial=1), -Z.min(axis=1))  # or far rows drown the rest
    R = qr_triangle(shrink[rows, None] * Z[rows] for rows in blocks)
    noise = (QR_ERROR if lam else TOO_CLOSE) * np.linalg.norm(R, axis=0)
    noise += EPS * np.linalg.norm(shrink) * np.abs(offset) + (noise == 0)
    rows, gap = independent_rows(R, noise)

    # E is a basis for the weights on Z. A prior keeps those on X in the row space (chapter 3).
    if len(rows) == d:
        E = np.eye(d)
    elif lam:
        E = row_space(rows * size, noise * size, gap)[0] * size[:, None]
        if E.shape[1] < len(rows):
            raise ConvergenceError(TOO_DEPENDENT)
    else:
        E = np.linalg.qr(rows.T)[0]
    dependent = () if lam else tuple(np.flatnonzero(np.sum(E**2, axis=1) < 1 - UNTIED).tolist())

    # If RE, with the penalty's rows below it, has the triangular factor U, then Q = ZEU⁻¹.
    rank = E.shape[1]
    if rank:
        E = E @ invert_triangle(qr_triangle([R @ E, np.sqrt(lam) * E / size[:, None]]))
    for block in blocks:
        Z[block, :rank] = Z[block] @ E
    condition = np.append(0, np.linalg.norm(R, axis=0) @ np.abs(E))
    return Z[:, :rank], E / size[:, None], dependent, EPS * condition
