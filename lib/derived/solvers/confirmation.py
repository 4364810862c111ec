"""Decide whether a classifier has reached its maximum. No shortcut of `approach` is trusted."""

import numpy as np

from derived.ascent import damped_newton
from derived.errors import ConvergenceError
from derived.inputs import Array
from derived.solvers.approach import THERE
from derived.solvers.cholesky import Cholesky
from derived.solvers.hessians import FLAT, curvature
from derived.solvers.likelihood import Likelihood
from derived.solvers.separation import refuse_perfect_fit, refuse_runaway

SLACK = 30  # the score that changes most may change this many times more than a typical one
ROWS_TO_CONFIRM = 30  # for each weight: enough to get a step's size right to about a fifth
MOST_HESSIANS = 800  # each adds about 1 to a runaway margin, and e⁻⁷⁴⁵ is 0 in float64
SETTLED = 3e-6  # an exact step that changes no score by more leaves an error of about its square
LEVELLED_OFF = 1e-3  # while a step promises more than this, it is too soon for a verdict
RUNAWAY = 0.1  # on separated data, Newton's step always changes some score by ½ or more
SINGULAR = 1e-14  # with a smaller rcond, Newton's step proves nothing, and may be far too short
STRETCH, MOST_SINGULAR = 2**20, 100  # so we let backtracking find its length, this many times
LAST_DIGITS = 1e-12  # a step this small, beside θ, is as small as rounding allows


def confirm_cheaply(model: Likelihood) -> Array | None:
    """Return the top, if the prior or a new sampled Hessian shows that the model is there."""
    if model.features.rotated:
        return None
    if model.grip() > 1:
        return model.theta
    factor = curvature(model, ROWS_TO_CONFIRM * model.p)  # an old guide can hide a flat direction
    step = factor.solve(model.slope)
    there = factor.rcond > FLAT and largest_change(model, step) < SLACK * THERE
    return model.theta + step if there else None


def finish(model: Likelihood, theta: Array) -> tuple[Array, Cholesky]:
    """Climb with exact Hessians, until a step is negligible or the classes prove separated."""
    singular = 0
    for _ in range(MOST_HESSIANS):
        model.value(theta)
        refuse_perfect_fit(model)
        factor = curvature(model)
        model.flat = factor.rcond < FLAT
        gradient = model.gradient(theta)
        step, change = factor.solve(gradient), np.inf
        if not np.isfinite(STRETCH * step).all() or singular > MOST_SINGULAR:
            break
        if gradient @ step < LEVELLED_OFF:
            change = largest_change(model, step)
            # A small step proves that the classes overlap, unless rounding may have shrunk it.
            if not model.lam and (change > RUNAWAY or model.flat or model.features.rotated):
                refuse_runaway(model, step)
            if factor.rcond > SINGULAR and (change < SETTLED or only_far_points(model, step)):
                return theta + step, factor
        if factor.rcond < SINGULAR and not model.lam:
            step, change, singular = STRETCH * step, np.inf, singular + 1
        # A short step must rise, even if rounding hides the rise.
        theta = theta + step if change < RUNAWAY else backtracked(model, step)
    raise ConvergenceError(
        "Newton's method stopped short: the likelihood is flat to within rounding error, as when "
        "classes are all but separated or X spans too many orders of magnitude. Pass a larger lam."
    )


def backtracked(model: Likelihood, step: Array) -> Array:
    return next(damped_newton(model.objective(), model.theta, lambda *_: step))[0]


def largest_change(model: Likelihood, step: Array) -> float:
    return float(np.abs(model.scores(step, model.Z)).max())


def only_far_points(model: Likelihood, step: Array) -> bool:
    """A far point magnifies the least step. Is this one tiny beside θ, or beside the margins?"""
    change, margins = np.abs(model.margins(step)), np.abs(model.margins(model.theta))
    if change.max() < RUNAWAY and (np.abs(step) <= LAST_DIGITS * np.abs(model.theta)).all():
        return True
    return bool((change < SETTLED / SLACK + THERE * margins).all())
