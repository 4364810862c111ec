"""Factorise XᵀX + λI as RᵀR: what a factor holds, and the careful way to it, QR (chapter 12)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from derived.errors import ConvergenceError
from derived.inputs import Array
from derived.solvers.blocks import qr_triangle
from derived.solvers.design import Design
from derived.solvers.error_free import ROUNDOFF, power_of_two
from derived.solvers.row_space import bases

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


def qr_error(inverse: Array) -> float:
    return 8 * ROUNDOFF * float(np.linalg.norm(inverse))


def by_qr(design: Design, lam: float, largest_error: float, refined: bool) -> Factor:
    """Factorise data of any shape and rank, or raise if the error would be too large."""
    R = design.qr_factor()
    noise = design.noise_level(column_lengths(R), design.rounded())[design.features]
    A, noise = R[design.ones :, design.features], np.where(noise > 0, noise, 1)
    for E in bases(A, noise, penalised=lam > 0, refined=refined):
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
    # `inv` keeps R·R⁻¹ near I, and so XR⁻¹ orthonormal. `invert_triangle` keeps R⁻¹·R instead.
    inverse = E * scale[:-1, None] / sizes @ np.linalg.inv(R[:, :-1] / sizes)
    return Factor(lengths, scale, inverse, R[:, -1], qr_error(inverse))


def with_penalty(R: Array, lam: float, ones: int) -> Array:
    """Return ridge's triangle from that of least squares: add the rows √λ·I, and QR again."""
    extra = np.eye(*R.shape) * lam**0.5
    extra[:ones] = 0
    larger = (extra.diagonal() > np.abs(R.diagonal()))[:, None]  # QR wants the larger row on top
    stacked = np.vstack([np.where(larger, extra, R), np.where(larger, R, extra)])
    return qr_triangle([stacked])[: len(R)]
