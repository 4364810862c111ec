"""Factorise XᵀX + λI as RᵀR: by Cholesky when that is safe, and otherwise by QR (chapter 12)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from derived.errors import ConvergenceError
from derived.inputs import Array
from derived.solvers.blocks import qr_triangle
from derived.solvers.cholesky import inverse_cholesky, invert_triangle, row_lengths
from derived.solvers.design import DEPENDENCE, Design
from derived.solvers.error_free import ROUNDOFF, power_of_two
from derived.solvers.row_space import bases

SAFE_SQUARES = 1e-200, 1e200  # sums of squares in this range have not underflowed or overflowed
WIDEST_UNITS = 1e16  # past this ratio, a penalty could hide a dependence that sets tiny weights
FEW_ENTRIES = 10_000  # on fewer, QR takes under a millisecond
LEAST_NORM_ERROR = 1e-12  # columns in very different units would magnify a null vector's rounding
TOO_DEPENDENT = (
    "The columns of X are too nearly dependent for float64. "
    "Standardise them, drop some, or use a larger lam."
)


@dataclass(frozen=True)
class Factor:
    """R⁻¹ and Qᵀy, for the shifted columns divided by `scale`. The weights are R⁻¹Qᵀy."""

    lengths: Array  # of the shifted columns of [1 X y]
    scale: Array  # powers of two near those lengths, with the penalty's rows counted in
    inverse: Array  # a row for each weight, and a column for each independent direction
    projection: Array
    error: float  # chapter 12's ρ: a few times κ²u for Cholesky, and κu for QR


def by_products(
    design: Design, lam: float, largest_error: float, triangular: bool = False
) -> Factor | None:
    """Factorise XᵀX, from one fast pass over the data, or return None if that is too inaccurate.

    Only a `triangular` factor is sure to have the intercept alone as its first direction.
    """
    if design.wide:
        return None
    G = design.inner_products()
    lengths = np.sqrt(G.diagonal())
    sizes = lengths[design.features]
    if lam and sizes.max() > WIDEST_UNITS * sizes.min(where=sizes > 0, initial=np.inf):
        return None
    penalised = np.arange(design.d) + design.ones
    G[penalised, penalised] += lam
    if not SAFE_SQUARES[0] < G.diagonal().min() <= G.diagonal().max() < SAFE_SQUARES[1]:
        return None
    scale = power_of_two(np.sqrt(G.diagonal()))
    G /= scale
    G /= scale[:, None]

    def if_accurate(inverse: Array | None) -> Factor | None:
        if inverse is None:
            return None
        moves = row_lengths(inverse)  # 1/(a column's distance from the span of the others)
        error = 4 * ROUNDOFF * float(moves @ moves)
        independent = (design.noise_level(lengths) / scale)[:-1] @ moves < 0.1  # else QR decides
        factor = Factor(lengths, scale, inverse, G[-1, :-1] @ inverse, error)
        return factor if independent and error < largest_error else None

    factor = if_accurate(inverse_cholesky(G[:-1, :-1]))
    if factor or lam or triangular or design.X.size < FEW_ENTRIES:
        return factor
    return if_accurate(least_norm_inverse(design, G[:-1, :-1], scale[:-1]))


def least_norm_inverse(design: Design, G: Array, scale: Array) -> Array | None:
    """Stand in for R⁻¹ when some columns are exactly dependent, and the rest far from it.

    G's null vectors N change no fitted value, so take out whatever w has of them (chapter 2).
    """
    values, V = np.linalg.eigh(G)
    null = values < DEPENDENCE * values[-1]
    N, inverse = V[:, null] / scale[:, None], V[:, ~null] / np.sqrt(values[~null]) / scale[:, None]
    blur = ROUNDOFF * values[-1] / values[~null][0]  # the rounding error in V
    tied = row_lengths(V[:, null]) > 100 * blur
    N[~tied] = 0
    if not tied.any() or blur * scale[tied].max() / scale[tied].min() > LEAST_NORM_ERROR:
        return None
    if sum(np.sum(design.fitted(rows, N) ** 2) for rows in design.blocks) > DEPENDENCE**2 / 4:
        return None  # G has lost half the digits, so only X itself can confirm a dependence
    Q, R = np.linalg.qr(N[design.features])
    return (inverse - N @ np.linalg.solve(R, Q.T @ inverse[design.features])) * scale[:, None]


def by_qr(design: Design, lam: float, largest_error: float, any_norm: bool) -> Factor:
    """Factorise data of any shape and rank, or raise if the error would be too large."""
    R = design.qr_factor()
    noise = design.noise_level(column_lengths(R), design.rounded())[design.features]
    A, noise = R[design.ones :, design.features], np.where(noise > 0, noise, 1)
    for E in bases(A, noise, penalised=lam > 0, any_norm=any_norm):
        factor = within(design, R, lam, E)
        if factor.error < largest_error:
            return factor
    raise ConvergenceError(TOO_DEPENDENT)


def column_lengths(R: Array) -> Array:
    return np.asarray(np.hypot.reduce(R, axis=0, initial=0))  # squares could overflow


def within(design: Design, R: Array, lam: float, E: Array) -> Factor:
    """Factorise with w confined to the span of E's columns, given [1 X y] = QR."""
    lengths, ones = column_lengths(R), design.ones
    scale = power_of_two(lengths)
    scale[design.features] = power_of_two(np.hypot(lengths[design.features], lam**0.5))
    E = block_diag(np.eye(ones), E) if ones else E
    k = E.shape[1]
    R = np.column_stack([R[:, :-1] @ E, R[:, -1] / scale[-1]])
    R = qr_triangle([R, np.zeros((k, k + 1))])[:k]  # zeros in case X is wide
    if lam and k:
        R = with_penalty(R, lam, ones)
    sizes = power_of_two(column_lengths(R[:, :-1]))  # so that the inverse cannot overflow
    inverse = E * scale[:-1, None] / sizes @ invert_triangle(R[:, :-1] / sizes)
    return Factor(lengths, scale, inverse, R[:, -1], 8 * ROUNDOFF * float(np.linalg.norm(inverse)))


def with_penalty(R: Array, lam: float, ones: int) -> Array:
    """Return ridge's triangle from that of least squares: add the rows √λ·I, and QR again."""
    extra = np.eye(*R.shape) * lam**0.5
    extra[:ones] = 0
    larger = (extra.diagonal() > np.abs(R.diagonal()))[:, None]  # QR wants the larger row on top
    stacked = np.vstack([np.where(larger, extra, R), np.where(larger, R, extra)])
    return qr_triangle([stacked])[: len(R)]
