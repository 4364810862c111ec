"""Factorise XᵀX + λI from its inner products, which is the fast way (chapter 12).

Each method returns None where it would be too inaccurate, and the last resort is `by_qr`.
"""

import numpy as np

from derived.inputs import Array
from derived.solvers.cholesky import inverse_cholesky, row_lengths
from derived.solvers.design import DEPENDENCE, Design
from derived.solvers.error_free import ROUNDOFF, power_of_two
from derived.solvers.factorisation import Factor, qr_error
from derived.solvers.row_space import square_is_affordable

SAFE_SQUARES = 1e-200, 1e200  # sums of squares in this range have not underflowed or overflowed
WIDEST_UNITS = 1e16  # past this ratio, a penalty could hide a dependence that sets tiny weights
FEW_ENTRIES = 10_000  # on fewer, QR takes under a millisecond
LEAST_NORM_ERROR = 1e-12  # columns in very different units would magnify a null vector's rounding


class Products:
    """G, the inner products of the shifted and scaled [1 X y] with the penalty, and its R⁻¹."""

    def __init__(self, design: Design, lam: float) -> None:
        self.design, self.lam, self.G = design, lam, design.inner_products()
        G, self.lengths = self.G, np.sqrt(self.G.diagonal())
        sizes, penalised = self.lengths[design.features], np.arange(design.d) + design.ones
        G[penalised, penalised] += lam
        # A constant column is parked on the diagonal, and its direction dropped afterwards.
        idle = [j for j in np.flatnonzero(G.diagonal()[:-1] == 0).tolist() if design.is_zero(j)]
        G[idle, idle] = 1
        in_range = SAFE_SQUARES[0] < G.diagonal().min() <= G.diagonal().max() < SAFE_SQUARES[1]
        hidden = lam and sizes.max() > WIDEST_UNITS * sizes.min(where=sizes > 0, initial=np.inf)
        self.usable = in_range and not hidden
        self.scale = power_of_two(np.sqrt(G.diagonal()))
        G /= self.scale
        G /= self.scale[:, None]
        self.rough = inverse_cholesky(G[:-1, :-1]) if self.usable else None
        if idle and self.rough is not None:
            self.rough = np.delete(self.rough, idle, axis=1)
        G[idle, idle] = 0

    @classmethod
    def of(cls, design: Design, lam: float) -> "Products | None":
        """Form G, unless the data is so wide that it would be singular or too large."""
        worthwhile = not design.wide or (lam and square_is_affordable(design.n, design.d))
        return cls(design, lam) if worthwhile else None

    def by_cholesky(self, largest_error: float) -> Factor | None:
        return self.if_accurate(self.rough, largest_error)

    def by_second_pass(self, first_error: float) -> Factor | None:
        """XR⁻¹ is far better conditioned than X, so factorising it too is as good as QR."""
        design = self.design
        if design.X.size < FEW_ENTRIES or not (first := self.by_cholesky(first_error)):
            return None
        W = first.inverse / self.scale[:-1, None]
        root = self.lam**0.5 * W[design.features]
        G, along_y = root.T @ root, np.zeros(W.shape[1])
        for rows in design.blocks:
            Q = design.fitted(rows, W)
            G += Q.T @ Q
            along_y += (design.y[rows] - design.shift[-1]) / self.scale[-1] @ Q
        if (second := inverse_cholesky(G)) is None or np.abs(second).max() > 2:
            return None
        inverse = first.inverse @ second
        return Factor(self.lengths, self.scale, inverse, along_y @ second, qr_error(inverse))

    def by_null_space(self, largest_error: float) -> Factor | None:
        """Serve least squares when some columns are exactly dependent, and the rest far from it.

        G's null vectors N change no fitted value, so take out whatever w has of them (chapter 2).
        """
        design, scale = self.design, self.scale[:-1, None]
        if self.lam or not self.usable or design.X.size < FEW_ENTRIES:
            return None
        values, V = np.linalg.eigh(self.G[:-1, :-1])
        null = values <= DEPENDENCE * values[-1]
        N, W = V[:, null] / scale, V[:, ~null] / np.sqrt(values[~null]) / scale
        blur = ROUNDOFF * values[-1] / values[~null].min(initial=np.inf)  # the rounding error in V
        tied = row_lengths(V[:, null]) > 100 * blur
        N[~tied] = 0
        if not tied.any() or blur * scale[tied].max() / scale[tied].min() > LEAST_NORM_ERROR:
            return None
        if sum(np.sum(design.fitted(rows, N) ** 2) for rows in design.blocks) > DEPENDENCE**2 / 4:
            return None  # G has lost half the digits, so only X itself can confirm a dependence
        Q, R = np.linalg.qr(N[design.features])
        W -= N @ np.linalg.solve(R, Q.T @ W[design.features])
        W[self.lengths[:-1] == 0] = 0
        return self.if_accurate(W * scale, largest_error)

    def if_accurate(self, inverse: Array | None, largest_error: float) -> Factor | None:
        if inverse is None:
            return None
        moves = row_lengths(inverse)  # 1/(a column's distance from the span of the others)
        error = 4 * ROUNDOFF * float(moves @ moves)
        independent = (self.design.noise_level(self.lengths) / self.scale)[:-1] @ moves < 0.1
        factor = Factor(self.lengths, self.scale, inverse, self.G[-1, :-1] @ inverse, error)
        return factor if independent and error < largest_error else None
