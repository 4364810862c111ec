"""Wide data that is too ill conditioned for Cholesky, or has many penalties: use eigenvectors.

As in `dual`, None means that this route cannot be trusted, and the caller turns to QR.
"""

import math

import numpy as np

from derived.inputs import Array
from derived.solvers.cholesky import TINY, row_lengths
from derived.solvers.design import DEPENDENCE
from derived.solvers.dual import MOST_STEPS, Dual
from derived.solvers.error_free import (
    ROUNDOFF,
    accurate_sum,
    piece_bits,
    power_of_two,
    product_terms,
    split,
)

TRUSTED = 1e-6  # an eigenvalue this small, beside the largest, still has ten digits
LEAST_OF_ALL = 1e-24  # below this, rows may be dependent but for rounding
SETTLED = 1e-12  # after a step this small, beside w, the next would change nothing


def left_svd(dual: Dual, least_lam: float, share: float = TRUSTED) -> tuple[Array, Array] | None:
    """Return U and the non-zero s of the centred X, fit for penalties from `least_lam` up.

    XXᵀ holds only its large eigenvalues well. So rotate X onto those below a `share` of the
    largest, and start again. Each round leaves an error of u/share in U.
    """
    if not dual.in_range:
        return None
    squares, U = np.linalg.eigh(dual.centred(-dual.size))  # the ties come first, to be dropped
    squares, U = np.abs(squares[dual.N.shape[1] :]), U[:, dual.N.shape[1] :]
    top, floor = squares.max(initial=dual.size), LEAST_OF_ALL * dual.size + dual.offset_noise
    while (lost := squares + least_lam < TRUSTED * top + floor).any():
        small = lost | (squares < share * top)
        B = U[:, small].T @ dual.A
        if (np.abs(B[lost[small]]) <= DEPENDENCE * row_lengths(dual.A.T)).all():
            break  # these combinations of the rows are truly zero
        if TRUSTED * top < floor:
            return None
        values, turn = np.linalg.eigh(B @ B.T)
        squares[small], U[:, small] = np.abs(values), U[:, small] @ turn
        top = min(share * top, values[-1])
    return U[:, ~lost], np.sqrt(squares[~lost])


def refined_weights(dual: Dual, U: Array, s: Array, lams: Array) -> Array | None:
    """Return w, (L, d), for each penalty. The terms of Xᵀa cancel, so use error-free products."""
    design, lams, bits = dual.design, lams[:, None], piece_bits(dual.design.d + 1)
    scale = power_of_two(np.abs(dual.A).max(axis=0) + TINY)
    pieces, w = split(dual.A / scale, bits, 3), np.zeros((len(lams), design.d))
    targets = [np.tile(dual.y, (len(lams), 1))]  # the terms of y − b − λa
    fitted: list[Array] = []  # and those of −Xw
    for _ in range(MOST_STEPS):
        r = accurate_sum(targets + fitted)[0]
        step = r @ U / (s**2 + lams) @ U.T
        # With an intercept a must sum to zero, and more exactly than U can make it.
        mean = design.ones * np.array([[math.fsum(row)] for row in step.tolist()]) / design.n
        w += (change := accurate_sum(product_terms(step, -mean, pieces, bits))[0] * scale)
        if is_negligible(change, w) and is_negligible(change * scale, w * scale):
            # Tied rows keep a residual, and U's rounding lets a little of it into w.
            leak = ROUNDOFF * row_lengths(r)[:, None] * s / (s**2 + lams)
            return w if is_negligible(leak, w) else None
        targets += [-lams * step, -design.ones * r.mean(axis=1, keepdims=True)]
        fitted = product_terms(-w * scale, 0 * w, pieces.swapaxes(1, 2), bits)
    return None


def is_negligible(change: Array, w: Array) -> bool:
    return bool((np.abs(change) <= SETTLED * np.abs(w).max(axis=1, keepdims=True)).all())
