"""The error of predicting each row from the others is r/(1 − h), with no refitting (chapter 4).

Here r is the row's residual and 1 − h, the `gap`, comes from its leverage h. Each has a column
for each penalty. y is centred, and `error` is that of the SVD.
"""

import numpy as np

from derived.inputs import Array
from derived.least_squares import fit_ridge
from derived.solvers.blocks import row_blocks
from derived.solvers.design import Design

LEAST_GAP = 1e-6  # a smaller gap magnifies even the last digit's rounding too much
SAFE_GAP = 0.1  # and one this large costs a digit at most
MARGIN = 1e6  # between the two, a gap must be this many times its own error


def tall_loo_mse(
    design: Design, y: Array, lams: Array, W: Array, z: Array, shrinkage: Array, error: float
) -> Array:
    """Use H = U diag(shrinkage) Uᵀ, plus the mean, where U = [1 X]W and z = Uᵀy."""
    total, least_gap = np.zeros(len(lams)), np.clip(MARGIN * error, LEAST_GAP, SAFE_GAP)
    for rows in row_blocks(design.n, design.d + 2 * len(lams)):
        U = design.fitted(rows, W)
        r = (shrinkage.T * -z) @ U.T
        r += y[rows]
        U *= U
        gap = -shrinkage.T @ U.T
        gap += 1 - design.ones / design.n
        r /= gap
        total += squared_misses(design, lams, rows.start, r.T, least_gap > gap.T)
    return total / design.n


def wide_loo_mse(design: Design, y: Array, lams: Array, U: Array, s: Array, error: float) -> Array:
    """Use I − H = U diag(λ/(s² + λ)) Uᵀ, since h is near 1 and subtracting it would cancel.

    Dividing r and the gap by the largest of those fractions leaves a ratio that holds at λ = 0.
    """
    n, roots = design.n, np.sqrt(lams)
    least = np.hypot(s.min(initial=np.finfo(float).max), roots)
    largest, fractions = (roots / least) ** 2, (least / np.hypot(s[:, None], roots)) ** 2
    r, gap = U @ (fractions * (y @ U)[:, None]), U**2 @ fractions
    if design.ones + len(s) < n:  # some rows are tied to others, and keep a residual at λ = 0
        outside = np.eye(n) - design.ones / n - U @ U.T  # that I − H, which is its own square
        slack = np.sum(outside**2, axis=1)
        tied = slack**0.5 > min(100 * error, LEAST_GAP)  # the other rows hold only rounding
        r[tied] = (outside @ (outside @ y))[tied, None] + largest * r[tied]
        gap[tied] = slack[tied, None] + largest * gap[tied]
    return squared_misses(design, lams, 0, r / gap, gap < LEAST_GAP) / n


def squared_misses(design: Design, lams: Array, first: int, misses: Array, doubt: Array) -> Array:
    """Sum the squares over the rows from `first` on. Where in doubt, really leave the row out."""
    for i, k in np.argwhere(doubt) if doubt.any() else []:
        out = np.arange(design.n) == first + i
        fit = fit_ridge(design.X[~out], design.y[~out], lams[k], bool(design.ones))
        misses[i, k] = (design.y[out] - fit.predict(design.X[out]))[0]
    return np.einsum("ik,ik->k", misses, misses)
