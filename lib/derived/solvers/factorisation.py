"""Factorise XᵀX + λI as RᵀR: by Cholesky when that is safe, and otherwise by QR (chapter 12)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from derived.errors import ConvergenceError
from derived.inputs import Array
from derived.solvers.cholesky import inverse_cholesky
from derived.solvers.design import Design, qr_triangle
from derived.solvers.error_free import ROUNDOFF, power_of_two
from derived.solvers.row_space import bases

SAFE_SQUARES = 1e-200, 1e200  # sums of squares in this range have not underflowed or overflowed
HOPELESS = 0.5  # refinement with a rougher factor than this would not converge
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


def in_safe_range(squares: Array) -> bool:
    return bool(SAFE_SQUARES[0] < squares.min() <= squares.max() < SAFE_SQUARES[1])


def by_cholesky(design: Design, lam: float, largest_error: float) -> Factor | None:
    """Factorise in one fast pass over the data, or return None if that is too inaccurate."""
    if design.wide:
        return None
    G = design.inner_products()
    lengths = np.sqrt(G.diagonal())
    penalised = np.arange(design.d) + design.ones
    G[penalised, penalised] += lam
    if not in_safe_range(G.diagonal()) or (inverse := inverse_cholesky(G[:-1, :-1])) is None:
        return None
    scale = power_of_two(np.sqrt(G.diagonal()))
    distances = 1 / np.linalg.norm(inverse, axis=1)  # of each column from the span of the others
    error = 4 * ROUNDOFF * np.sum((scale[:-1] / distances) ** 2)
    independent = np.sum(design.noise_level(lengths)[:-1] / distances) < 0.1  # else QR decides
    if not (independent and error < largest_error):
        return None
    projection = G[-1, :-1] @ inverse / scale[-1]
    return Factor(lengths, scale, inverse * scale[:-1, None], projection, error)


def by_qr(design: Design, lam: float, largest_error: float = HOPELESS) -> Factor:
    """Factorise data of any shape and rank, or raise if the error would be too large."""
    R = design.qr_factor()
    noise = design.noise_level(column_lengths(R), design.rounded())[design.features]
    for E in bases(R[design.ones :, design.features], np.where(noise > 0, noise, 1), lam > 0):
        factor = within(design, R, lam, E)
        if factor.error < largest_error:
            return factor
    raise ConvergenceError(TOO_DEPENDENT)


def column_lengths(R: Array) -> Array:
    return np.asarray(
        np.hypot.reduce(R, axis=0, initial=0)
    )  # hypot, because squares could overflow


def within(design: Design, R: Array, lam: float, E: Array) -> Factor:
    """Factorise with w confined to the span of E's columns, given [1 X y] = QR."""
    lengths, ones = column_lengths(R), design.ones
    scale = power_of_two(lengths)
    scale[design.features] = power_of_two(np.hypot(lengths[design.features], lam**0.5))
    E = block_diag(np.eye(ones), E) if ones else E
    k = E.shape[1]
    R = np.column_stack([R[:, :-1] @ E, R[:, -1] / scale[-1]])
    R = qr_triangle(np.vstack([R, np.zeros((k, k + 1))]))[:k]  # zeros in case X is wide
    if lam:
        R = with_penalty(R, lam, ones)
    sizes = power_of_two(column_lengths(R[:, :-1]))  # so that the inverse cannot overflow
    inverse = E * scale[:-1, None] / sizes @ np.linalg.inv(R[:, :-1] / sizes)
    return Factor(lengths, scale, inverse, R[:, -1], 8 * ROUNDOFF * float(np.linalg.norm(inverse)))


def with_penalty(R: Array, lam: float, ones: int) -> Array:
    """Return ridge's triangle from that of least squares: add the rows √λ·I, and QR again."""
    extra = np.eye(*R.shape) * lam**0.5
    extra[:ones] = 0
    larger = (extra.diagonal() > np.abs(R.diagonal()))[:, None]  # QR wants the larger row on top
    stacked = np.vstack([np.where(larger, extra, R), np.where(larger, R, extra)])
    return qr_triangle(stacked)[: len(R)]
