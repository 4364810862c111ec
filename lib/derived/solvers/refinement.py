"""Iterative refinement: measure the gradient at the weights, and correct them (chapter 12).

Every error here is a length ‖Re‖: how far an error e in the weights moves the fitted values.
The estimates have the two terms of chapter 12's sensitivity theorem, and their constants were
set by comparison with exact arithmetic.
"""

import numpy as np
from numpy.linalg import norm

from derived.errors import ConvergenceError
from derived.inputs import Array
from derived.solvers.cholesky import row_lengths
from derived.solvers.design import Design
from derived.solvers.error_free import ROUNDOFF, accurate_dot, accurate_sum, piece_bits
from derived.solvers.factorisation import TOO_DEPENDENT, Factor
from derived.solvers.residuals import accurate_gradient, plain_gradient

MOST_PIECES = 4  # by then a product is as accurate as a pair of floats can hold
MOST_STEPS = 30  # a usable factor gains a digit or so at each step, and often ten
SUM_ERROR = 8 * ROUNDOFF  # of a long sum, whose rounding errors mostly cancel
PILE_UP = 1 / 20  # equal terms round alike, so their errors add up over this share of a block
DRIFT = 1 / 4000  # and in sorted rows, terms of one sign make the partial sums large
MOST_AVERAGING = 30  # the errors in r shrink by √n when averaged, but count on no more than this
CLOSE_FIT = 0.01  # a residual this small beside y cannot be had by subtracting sums of squares
NOISE_SHARE = 0.9  # of the allowed error. The rest is for what a step leaves undone


class Refinement:
    """The weights w + w_low of the shifted and scaled [1 X], and how wrong they may still be."""

    def __init__(self, design: Design, factor: Factor, lam: float) -> None:
        self.design, self.factor = design, factor
        ones, scale = design.ones, factor.scale[:-1]
        self.lengths = factor.lengths / factor.scale
        self.penalty = np.append(np.zeros(ones), (lam**0.5 / scale[ones:]) ** 2)
        # The intercept is the fitted value at x = 0, which is this row of the shifted [1 X].
        self.origin = np.append(np.ones(ones), -design.shift[design.features]) / scale
        self.y_shift = design.shift[-1] / factor.scale[-1]

        self.w, self.w_low = factor.inverse @ factor.projection, np.zeros(len(scale))
        self.rss = abs(self.lengths[-1] ** 2 - factor.projection @ factor.projection)
        self.size = norm(self.w * self.lengths[:-1]) + self.lengths[-1]  # of the terms of r
        moves = row_lengths(factor.inverse)
        self.kappa = moves.max()
        # How far an error of length 1 can move b and each weight. A penalty limits it: λw = Xᵀr.
        self.sensitivity = np.fmin(moves, self.lengths[:-1] / self.penalty)
        self.sensitivity[:ones] = norm(self.origin @ factor.inverse)
        # By how much the rounding errors of XᵀX and of Xᵀr may grow over a block of rows.
        column, self.x_repeats, target = design.repeats((self.w / scale)[ones:])
        drift, pile_up = (max(1, share * design.height) for share in (DRIFT, PILE_UP))
        self.gram_growth = pile_up if column or target else max(1, drift / 2)
        self.product_growth = pile_up if self.x_repeats and target else drift / 2

    def run(self, tolerance: float) -> None:
        """Correct the weights until each one's relative error is below `tolerance`."""
        error, previous = self.first_error(), np.inf
        for _ in range(MOST_STEPS):
            noise = self.gradient_noise()
            # A weight that should be zero has no digits to keep, so ask only for what is possible.
            allowed = max(self.allowed_error(tolerance), 4 * noise[-1])
            if error <= allowed:
                return
            pieces = 1 + int(np.sum(noise > NOISE_SHARE * allowed))  # the fewest that will do
            step = self.correct(pieces)
            if pieces > 1 and previous / 2 < step < SUM_ERROR * self.size:
                return  # the steps have stopped shrinking, and are as small as rounding w would be
            error, previous = self.gram_growth * self.factor.error * step + noise[pieces - 1], step
        raise ConvergenceError(TOO_DEPENDENT)

    def correct(self, pieces: int) -> float:
        """Add R⁻¹R⁻ᵀ(Xᵀr − λw) to w, and return the length of that step."""
        design, factor = self.design, self.factor
        if pieces == 1:
            gradient, rss = plain_gradient(design, factor, self.w)
            self.w_low[:] = 0
        else:
            gradient, rss = accurate_gradient(design, factor, self.w, self.w_low, pieces)
        step = (gradient - self.penalty * self.w) @ factor.inverse
        self.w, self.w_low = accurate_sum([self.w, factor.inverse @ step + self.w_low])
        self.rss = max(rss - step @ step, 0)
        return float(norm(step))

    def intercept(self) -> float:
        """Return b in the caller's units. After a shift it is a difference of large terms."""
        b = float(self.origin @ self.w)
        if self.design.shift.any():
            b = accurate_dot(self.w, self.w_low, self.origin, plus=self.y_shift)
        return float(b * self.factor.scale[-1]) if self.design.ones else 0.0

    def allowed_error(self, tolerance: float) -> float:
        """Return the largest error that leaves every weight within `tolerance` of its size."""
        answer = np.abs(self.w)
        answer[: self.design.ones] = abs(self.origin @ self.w + self.y_shift)
        return tolerance * np.fmin.reduce(answer / self.sensitivity, initial=np.inf)

    def first_error(self) -> float:
        """Return the error before any step, or infinity if one is needed to measure r."""
        if self.rss**0.5 < CLOSE_FIT * self.size:
            return np.inf
        return float(self.gram_growth * SUM_ERROR * self.kappa * self.size)

    def gradient_noise(self) -> Array:
        """Return the error left by rounding r and Xᵀr, in a step with 1, 2, ... pieces."""
        root_n = self.design.n**0.5
        from_r = self.size * (2 if self.x_repeats else 1 / min(root_n, MOST_AVERAGING))
        from_product = self.product_growth * self.kappa * self.rss**0.5
        # Each piece adds its bits, less those by which an entry is smaller than its column.
        gain = 2.0 ** (piece_bits(self.design.height) * np.arange(1, MOST_PIECES)) / root_n
        with_pieces = (self.size + from_product) / gain + ROUNDOFF * self.size
        return ROUNDOFF * np.append(from_r + from_product, with_pieces)
