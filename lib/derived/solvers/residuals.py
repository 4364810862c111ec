"""One pass over the data: the residual r, and [1 X]ᵀr, the downhill gradient (chapter 12).

The columns of [1 X y] are shifted and divided by the factor's scale, and w is in those units.
"""

import numpy as np

from derived.inputs import Array
from derived.solvers.design import Design
from derived.solvers.error_free import accurate_sum, piece_bits, power_of_two, product_terms, split
from derived.solvers.factorisation import Factor


def plain_gradient(design: Design, factor: Factor, w: Array) -> tuple[Array, float]:
    """Return [1 X]ᵀr and rᵀr."""
    weights = w / factor.scale[:-1]
    gradient, rss = np.zeros_like(w), 0.0
    for rows in design.blocks:
        A, r = design.shifted_rows(rows)
        r /= factor.scale[-1]
        r -= A @ weights[design.features]
        r -= weights[: design.ones].sum()
        gradient[: design.ones] += r.sum()
        gradient[design.features] += r @ A
        rss += float(r @ r)
    return gradient / factor.scale[:-1], rss


def accurate_gradient(
    design: Design, factor: Factor, w: Array, w_low: Array, count: int
) -> tuple[Array, float]:
    """Return the same at w + w_low, with every number cut into `count` pieces."""
    # The factor's scale includes √λ, which would leave a small column's first pieces empty.
    scale = power_of_two(factor.lengths + design.noise_level(factor.lengths))
    ratio, bits = scale / factor.scale, piece_bits(max(design.height, len(scale)))
    shift = split(design.shift / scale, bits, count)[:, None]
    v, v_low = np.append(-w, 1) * ratio, np.append(-w_low, 0) * ratio  # r = [1 X y] v
    terms, rss = [], 0.0
    for rows in design.blocks:
        pieces = split(design.scaled_rows(rows, scale), bits, count)
        if shift.any():
            pieces -= shift  # exact piece by piece, as it might not be all at once
        r, r_low = accurate_sum(product_terms(v, v_low, pieces.swapaxes(1, 2), bits))
        terms += product_terms(r, r_low, pieces, bits)
        rss += float(r @ r)
    return (accurate_sum(terms)[0] * ratio)[:-1], rss
