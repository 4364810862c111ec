"""Get near the top of a classifier's likelihood quickly (chapter 12).

This is chapter 9's damped Newton loop, with each step found by conjugate gradients. Their guide
is a cheap stand-in for −H⁻¹. Nothing here affects more than the speed: `confirmation`
decides whether we have arrived.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from derived.ascent import damped_newton
from derived.errors import SeparationError
from derived.inputs import Array
from derived.sizes import MOST_ENTRIES
from derived.solvers.conjugate_gradients import Map, conjugate_gradients
from derived.solvers.coordinates import first_rows
from derived.solvers.hessians import guide_by_class, guide_by_sample, hessian_cost, hessian_times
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
MOST_WITH_PRIOR = 150  # far points can need many more, and with a prior there is a top to reach
ROUGHEST, FINEST = 0.3, 1e-5  # the error in a step: little enough to gain, and all float32 can do
BY_CLASS = 0.7  # the cost of each class in a guide, beside a two-class Hessian, going by timings
FEWEST_PRODUCTS = 6  # even a fresh guide may need this many


def head_start(model: Likelihood, start: Array, guide: Map) -> tuple[Array, Map]:
    """With rows to spare, fit a sample. Return its weights and Hessian, if they are any good."""
    if model.n < STRIDE * ROWS_PER_WEIGHT * model.p:
        return start, guide
    few = model.subsample(STRIDE)
    to_beat = STRIDE * few.value(start)
    with suppress(SeparationError):  # the whole may overlap all the same
        theta, _ = approach(few, start, lambda gradient: guide(STRIDE * gradient), ROUGHLY)
        if (better := guide_by_sample(few)) and model.value(theta) > to_beat:
            return theta, lambda gradient: better(gradient / STRIDE)
    return start, guide


@dataclass
class RoughNewton:
    """Newton's steps by conjugate gradients, each no more exact than is useful."""

    model: Likelihood
    guide: Map
    most: float  # products that one step may take
    early_share: float = 1  # of those, while steps are long: a new guide would serve for several
    enough: float = 0.0  # the share of the gradient that may remain at the top
    products: int = 0  # that the last step took
    slow: bool = False  # whether it took all that it may
    left: float = 1.0  # the share of the gradient that it left
    boost: float = 1.0  # how much longer it was than the guide's own step

    def step(self, _: Array, gradient: Array) -> Array:
        step = guided = self.guide(gradient)
        self.products = 0
        for step, left in conjugate_gradients(hessian_times(self.model), self.guide, gradient):
            self.products, self.left = self.products + 1, left
            size = self.model.typical_change(step)
            most = self.most * (self.early_share if size > ROUGHLY else 1)
            self.slow = self.products >= max(FEWEST_PRODUCTS, most)
            # Even an exact step leaves an error of about size², so solve no better than that.
            if self.slow or left < min(ROUGHEST, max(size, self.enough / 2, FINEST)):
                break
        self.boost = gradient.dot(step) / gradient.dot(guided)
        return step if self.boost > 0 else guided  # float32 can spoil a step

    def has_arrived(self, aim: float, by_prior: bool) -> bool:
        """Would the next step change scores by less than `aim`? If asked, does the prior agree?"""
        change = self.model.typical_change(self.boost * self.guide(self.model.slope))
        self.enough = aim / change
        if by_prior:
            self.enough = min(self.enough, max(self.model.grip(), BEYOND / change))
        return self.enough > 1

    def is_stuck(self) -> bool:
        """Was the last step slow, and would one more like it still fall short of the top?"""
        return self.slow and self.left > self.enough

    def path(self, start: Array, most_steps: int = MOST_STEPS) -> Iterator[tuple[Array, float]]:
        return islice(damped_newton(self.model.objective(), start, self.step), most_steps)


def approach(model: Likelihood, start: Array, guide: Map, aim: float) -> tuple[Array, bool]:
    """Climb until scores change by about `aim`. Return the point, and whether we got that near.

    Once a step costs as much as a new guide, make one. With many classes the first ones take each
    class alone, and each gets twice the patience, until a sampled Hessian of them all is worth it.
    """
    rows = max(ROWS_PER_WEIGHT * model.p, model.n / STRIDE)
    cost = hessian_cost(model, rows, model.K)
    cheap = max(FEWEST_PRODUCTS, BY_CLASS * model.K * hessian_cost(model, first_rows(model.p), K=2))
    by_class = model.K > 2 and cheap < cost / 2 and model.K * model.p**2 < MOST_ENTRIES
    by_prior = model.lam > 0 and aim == THERE and cost > FEWEST_PRODUCTS  # to spare a dear Hessian
    newton = RoughNewton(model, guide, cheap if by_class else cost, early_share=1 / 2)
    for theta, _ in newton.path(start, MOST_WITH_PRIOR if by_prior else MOST_STEPS):
        refuse_perfect_fit(model)
        if newton.has_arrived(aim, by_prior):
            return theta, True
        if newton.is_stuck() and newton.most < cost:
            newton.guide = guide_by_class(model) or newton.guide
            newton.most = min(2 * newton.most, cost)
        elif newton.is_stuck():
            if not (fresh := guide_by_sample(model, rows)):
                break  # the sample may have missed the few rows that matter
            newton.guide = fresh
    return model.theta, False


def without_hessians(model: Likelihood, start: Array, guide: Map, patience: float) -> bool:
    """Climb on products alone, up to twice `patience` of them. Does the prior confirm the top?"""
    newton = RoughNewton(model, guide, patience)
    for _ in newton.path(start):
        if newton.has_arrived(THERE, by_prior=True) or newton.is_stuck():
            break
        newton.most -= newton.products / 2
    return model.grip() > 1
