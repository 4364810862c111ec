"""Get near the top of a classifier's likelihood quickly (chapter 12).

This is chapter 9's damped Newton loop, with each step found by conjugate gradients. Their guide
is a cheap stand-in for −H⁻¹. Nothing here affects more than the speed: `maximum_likelihood`
decides whether we have arrived.
"""

from contextlib import suppress
from itertools import islice

from derived.ascent import damped_newton
from derived.errors import SeparationError
from derived.inputs import Array
from derived.solvers.conjugate_gradients import Map, conjugate_gradients
from derived.solvers.hessians import FLAT, curvature, hessian_cost, hessian_times
from derived.solvers.likelihood import Likelihood
from derived.solvers.separation import refuse_perfect_fit

# How much the next step would change a typical score, when we stop climbing.
ROUGHLY = 0.02  # on a sample, whose own top is further than this from the true one
NEAR = 3e-8  # before an exact Newton step, which squares the error
THERE = 1e-9  # with no such step to come
BEYOND = 1e-13  # at the furthest, since rounding allows little more

ROWS_PER_WEIGHT = 100  # a Hessian from m rows per weight is right to about 1/√m
STRIDE = 8  # with rows to spare, one in this many makes a sample
MOST_STEPS = 25  # ordinary data needs four to twelve
ROUGHEST, FINEST = 0.3, 1e-5  # the error in a step: little enough to gain, and all float32 can do
FEWEST_PRODUCTS = 6  # even a fresh guide may need this many


def head_start(model: Likelihood, start: Array, guide: Map) -> tuple[Array, Map]:
    """With rows to spare, fit a sample. Return its weights and Hessian, if they are any good."""
    if model.n < STRIDE * ROWS_PER_WEIGHT * model.p:
        return start, guide
    few = model.subsample(STRIDE)
    to_beat = STRIDE * few.value(start)
    with suppress(SeparationError):  # the whole may overlap all the same
        theta, _ = approach(few, start, lambda gradient: guide(STRIDE * gradient), ROUGHLY)
        factor = curvature(few)
        if factor.rcond > FLAT and model.value(theta) > to_beat:
            return theta, lambda gradient: factor.solve(gradient / STRIDE)
    return start, guide


def approach(
    model: Likelihood, start: Array, guide: Map, aim: float, patience: float = 0
) -> tuple[Array, bool]:
    """Climb until scores change by about `aim`. Return the point, and whether we got that near.

    Once a step costs as much as a sampled Hessian, that becomes the guide. With `patience` we
    form none, and give up when a step needs that many products, less half of those used before.
    """
    rows = max(ROWS_PER_WEIGHT * model.p, model.n / STRIDE)
    most = patience or hessian_cost(model, rows, model.K)
    # If Hessians are dear, go on until the prior's grip can confirm the top without one.
    by_prior = model.lam and aim == THERE and most > FEWEST_PRODUCTS
    enough, slow, boost = 0.0, False, 1.0

    def solve(_: Array, gradient: Array) -> Array:
        nonlocal slow, boost, most
        count, step = 0, (guided := guide(gradient))
        steps = conjugate_gradients(hessian_times(model), guide, gradient)
        for count, (step, left) in enumerate(steps, start=1):
            size = model.typical_change(step)
            early = size > ROUGHLY and not patience  # a new guide would serve for several steps
            slow = count >= max(FEWEST_PRODUCTS, most / 2 if early else most)
            # Even an exact step leaves an error of about size², so solve no better than that.
            if slow or left < min(ROUGHEST, max(size, enough / 2, FINEST)):
                break
        most -= count / 2 if patience else 0
        boost = gradient.dot(step) / gradient.dot(guided)  # how far short the guide's steps fall
        return step if boost > 0 else guided  # float32 can spoil a step

    for theta, _ in islice(damped_newton(model.objective(), start, solve), MOST_STEPS):
        refuse_perfect_fit(model)
        change = model.typical_change(boost * guide(model.slope))
        enough = aim / change  # the share of the gradient that may remain
        if by_prior:
            enough = min(enough, max(model.grip(), BEYOND / change))
        if enough > 1:
            return theta, True
        if slow:
            if patience or (factor := curvature(model, rows)).rcond < FLAT:
                break  # a flat sample may have missed the few rows that matter
            guide = factor.solve
    return model.theta, False
