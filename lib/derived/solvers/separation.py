"""Prove that classes are separated, by finding a direction in which ℓ rises for ever.

That direction has no negative margin and some positive one (chapter 7). Newton's method heads
that way, so its weights and steps are good guesses. A guess counts only once it is checked.
Chapter 7's linear program is slower, and its tolerance takes a tiny overlap for a tie.
"""

import numpy as np

from derived.errors import SeparationError
from derived.inputs import Array
from derived.solvers.coordinates import gram, typical_size
from derived.solvers.hessians import over_pairs
from derived.solvers.likelihood import Likelihood, with_class_zero
from derived.solvers.orthogonal import EPS

SEPARATED = (
    "a linear boundary separates the classes, or some of their examples with the rest on the "
    "boundary, so the likelihood has no maximum. Pass lam > 0 for the MAP estimate (chapter 7)."
)

ALL_CORRECT = -0.69  # a log-likelihood above log ½ gives every example p > ½
CLEAR_STEP = 0.01  # a step adds about 1 to the margins that run away, and next to 0 to the rest
CLEAR_MARGIN = 5  # an example with odds of e⁵ in its favour may be running away
NULL = 1e-13  # an eigenvalue this small, beside the largest, is rounding error
REFINEMENTS = 4  # each removes most of the error that the last one left (chapter 12)
CRUMB = 1e-12  # a weight this small, beside the largest, stands for an exact zero
ROUNDINGS = 8  # how many rounding errors a margin of zero may have gathered
CLEARLY = 100  # a margin is positive when it is this many times its rounding error


def refuse_perfect_fit(model: Likelihood) -> None:
    """Raise if there is no prior and the present weights already classify every example."""
    if not model.lam and model.log_likelihood > ALL_CORRECT:
        raise SeparationError(SEPARATED)


def refuse_runaway(model: Likelihood, step: Array) -> None:
    """Raise if there is a separating direction near Newton's step, or near the weights."""
    for guess, clear in (step, CLEAR_STEP), (model.theta, CLEAR_MARGIN):
        if separates(model, guess, tied=model.margins(guess) < clear):
            raise SeparationError(SEPARATED)


def separates(model: Likelihood, guess: Array, tied: np.ndarray) -> bool:
    """Make the `tied` (K, n) margins zero. Is some margin then positive, and none negative?"""
    columns = np.ones(model.p - 1) if model.features.rotated else typical_size(model.Z)
    size = np.tile(np.append(1, columns), model.K - 1)  # θ·size is free of units
    lengths = 1 + np.einsum("ij,ij,j->i", model.Z, model.Z, columns**-2.0)
    v = project(model, guess, tied / lengths, size)  # so a far point counts as any other
    largest = np.abs(v * size).max()
    v[np.abs(v * size) < CRUMB * largest] = 0
    margins, doubt = model.margins(v), margin_errors(model, v, largest / size)
    return bool((margins >= -doubt).all() and (margins > CLEARLY * doubt).any())


def project(model: Likelihood, v: Array, weights: Array, size: Array) -> Array:
    """Remove from v all that gives a margin where `weights` (K, n) is positive.

    This is least squares on those margins, by the pseudo-inverse (chapter 2).
    """
    Y, Z, intercept = model.Y, model.Z, model.intercept
    G = over_pairs(model, lambda k, j: gram(Z, intercept, weights[k] * Y[j] + weights[j] * Y[k]))
    values, vectors = np.linalg.eigh(G / size / size[:, None])
    firm = values > max(NULL, (ROUNDINGS * np.max(model.features.noise)) ** 2) * values[-1]
    values, vectors = values[firm], vectors[:, firm] / size[:, None]
    for _ in range(REFINEMENTS):
        pulls = weights * model.margins(v)
        residuals = (Y * pulls.sum(axis=0) - pulls)[1:]
        v = v - vectors @ (model.sums(residuals, Z) @ vectors / values)
    return v


def margin_errors(model: Likelihood, v: Array, scale: Array) -> Array:
    """Bound the rounding errors (K, n) in v's margins, if its weights are known to `scale`·ε."""
    inexact = v != 0  # a zero weight adds no error, however far the point
    inexact[:: model.p] = True
    noise = (model.features.noise * np.abs(v).reshape(-1, model.p)).max()
    errors = ROUNDINGS * (scale * EPS * inexact + noise)
    doubt = with_class_zero(model.scores(errors, np.abs(model.Z)))
    return doubt + (doubt * model.Y).sum(axis=0)  # a margin is the difference of two scores
