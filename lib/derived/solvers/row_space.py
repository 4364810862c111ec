"""Least-norm and ridge weights lie in the row space of X (chapters 2 and 3). Find a basis for it.

Each column comes with its own level of `noise`, (d,), so that units cannot change the rank.
The `gap` is how many times its noise the weakest independent column stands from the others.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from derived.inputs import Array
from derived.solvers.cholesky import invert_triangle, row_lengths
from derived.solvers.error_free import ROUNDOFF

CLEAR_GAP = 1e4  # with a smaller gap the columns fade into the noise, and there is no clear rank
ROOMY_GAP = 1e6  # with a smaller one, clearing all that might be noise could take a row with it
WIDE_GAP = 1e9  # with a larger one, dropping the noise leaves ridge's weights twelve digits


def square_is_affordable(n: int, d: int) -> bool:
    """Is a d × d matrix no more than a few times the size of the data?"""
    return d <= 4 * n + 100


def bases(A: Array, noise: Array, penalised: bool, refined: bool) -> Iterator[Array]:
    """Yield bases for the weights of A's columns, best first, in case float64 cannot use one.

    If the weights will be `refined`, a basis of every column is the safer choice more often.
    """
    (rows, gap), d = independent_rows(A, noise), len(noise)
    if len(rows) == d:
        yield np.eye(d)
        return
    found = cache(lambda: row_space(rows, noise, gap))  # slow, and the first basis may not need it
    if penalised and (gap < WIDE_GAP or (refined and found()[1] < WIDE_GAP)):
        # Call nothing noise, and let the penalty part the columns.
        affordable = square_is_affordable(*A.shape)
        yield np.eye(d) if affordable else row_space(A, ROUNDOFF * noise, np.inf)[0]
    if (gap > CLEAR_GAP or not penalised) and (E := found()[0]).shape[1] == len(rows):
        yield E
    if gap < CLEAR_GAP and refined and not penalised:
        # As with thirty raw powers of x, the shortest w may rest on the rounding errors of the
        # largest columns. Then take the w that is shortest once the columns are scaled alike.
        yield np.linalg.qr((rows / noise).T)[0] / noise[:, None]


def independent_rows(A: Array, noise: Array) -> tuple[Array, float]:
    """Return as few rows as span those of the triangle A, and the gap."""
    d = len(noise)
    if len(A) >= d and (gap := 1 / row_lengths(invert_triangle(A[:d] / noise)).max()) > 1:
        return A[:d], gap  # every column stands clear of the others
    U, s, Vt = np.linalg.svd(A / noise, full_matrices=False)
    # Noise adds up over many columns, so ask how much any one needs each row and the weaker ones.
    needed = np.sqrt(np.cumsum((s[:, None] * Vt)[::-1] ** 2, axis=0)[::-1].max(axis=1))
    return U[:, needed > 1].T @ A, needed[needed > 1].min(initial=np.inf)


def row_space(A: Array, noise: Array, gap: float) -> tuple[Array, float]:
    """Return an orthonormal basis, (d, m), for the rows of A, (m, d), and the least gap met.

    Gram-Schmidt makes A triangular, longest column first. What is left of a column is cleared
    once it is only noise, or a large column's rounding could take over a small one's weight.
    """
    d, share = len(noise), min(1, gap / ROOMY_GAP)
    left, floor = np.asfortranarray(A / noise), np.full(d, share, float)  # so no square overflows
    rows, pivots = [], []
    for _ in range(len(A)):
        lengths = row_lengths(left.T)
        spent = (lengths > 0) & (lengths <= floor)
        left[:, spent] = lengths[spent] = 0
        if not lengths.any():
            break
        j = np.argmax(lengths * noise)
        q, gap = left[:, j] / lengths[j], min(gap, share * lengths[j] / floor[j])
        row = q @ left
        left -= np.outer(row, q).T
        left[:, j] = 0
        floor = np.hypot(floor, row / row[j] * floor[j])  # column j passes on its noise too
        rows.append(row * noise)
        pivots.append(j)
    order = np.r_[pivots, np.setdiff1d(np.arange(d), pivots)].astype(int)  # QR wants large first
    return np.linalg.qr(np.reshape(rows, (-1, d)).T[order])[0][np.argsort(order)], gap
