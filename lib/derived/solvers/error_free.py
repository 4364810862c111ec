"""Sums and products with up to twice the usual digits, in ordinary float64 (chapter 12).

A number is carried as a pair (high, low) whose exact sum it is.
"""

import math
from collections.abc import Iterable

import numpy as np

from derived.inputs import Array

ROUNDOFF = 2.0**-53  # u, the largest relative error of one rounding


def power_of_two(size: Array | float) -> Array:
    """Return the next power of two above `size`. Dividing by it makes no rounding error."""
    return np.ldexp(1.0, np.frexp(size)[1])


def accurate_sum(terms: Iterable[Array]) -> tuple[Array, Array]:
    """Add arrays, collecting the rounding error of each addition by Knuth's two-sum."""
    high, *rest = terms
    low = np.zeros_like(high)
    for term in rest:
        total = high + term
        part = total - high
        low += (high - (total - part)) + (term - part)
        high = total
    total = high + low
    return total, low - (total - high)


def piece_bits(terms: int) -> int:
    """Return how long pieces may be, if a sum of this many products is to be exact."""
    return (53 - terms.bit_length()) // 2


def split(A: Array, bits: int, count: int) -> Array:
    """Cut A into `count` pieces that sum to it: each `bits` more binary places, then the rest."""
    pieces = np.empty((count, *A.shape))
    for i, piece in enumerate(pieces[:-1], start=1):
        np.multiply(A, 2.0 ** (bits * i), out=piece)
        np.rint(piece, out=piece)
        piece *= 2.0 ** (-bits * i)
        A = np.subtract(A, piece, out=pieces[-1])
    pieces[-1] = A
    return pieces


def product_terms(high: Array, low: Array, pieces: Array, bits: int) -> list[Array]:
    """Return arrays that sum to (high + low) @ A, given A's `pieces` and |A| ≤ 1.

    Two short pieces multiply and add up without rounding while 2·bits + log₂(len(A)) ≤ 53, so
    only the tiny terms that involve a last piece are rounded.
    """
    size = power_of_two(np.abs(high).max(axis=-1, keepdims=True))
    parts = split(high / size, bits, len(pieces)) * size
    parts[-1] += low
    exact = [part @ piece for piece in pieces[:-1] for part in parts]
    return [*exact, (high + low) @ pieces[-1]]


def accurate_dot(high: Array, low: Array, x: Array, plus: float) -> float:
    """Return (high + low)ᵀx + plus, even if its terms nearly cancel."""
    size, bits = power_of_two(np.abs(x).max()), piece_bits(len(x))
    terms = product_terms(high, low, split(x[:, None] / size, bits, 3), bits)
    return math.fsum([*size * np.ravel(terms), plus])
