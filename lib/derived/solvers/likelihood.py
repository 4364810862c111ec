"""The softmax log-likelihood and its gradient (chapter 10), arranged for speed and accuracy.

Class 0 scores zero, so θ is K − 1 rows (b, w), flattened. Arrays over classes and examples are
(K, n), because NumPy is fastest along long rows.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from derived.ascent import Objective
from derived.inputs import Array
from derived.solvers.blocks import row_blocks
from derived.solvers.conjugate_gradients import Map
from derived.solvers.coordinates import Features
from derived.solvers.error_free import piece_bits, power_of_two, split

FEW_CLASSES = 3  # up to here, a product with Z for each class is faster than one for all


def with_class_zero(scores: Array) -> Array:
    return np.concatenate([np.zeros_like(scores[:1]), scores])


class Likelihood:
    """ℓ(θ) − ½θᵀ(coupling ⊗ penalty)θ for class numbers `index` (n,), at the latest θ."""

    def __init__(self, features: Features, index: np.ndarray, coupling: Array) -> None:
        self.features, self.index, self.coupling = features, index, coupling
        self.Z, self.intercept, self.lam = features.Z, features.intercept, features.lam
        self.n, self.K, self.p = len(index), len(coupling) + 1, self.Z.shape[1] + 1
        self.Y = index == np.arange(self.K)[:, None]
        self.theta = np.empty(0)
        self.flat = False  # once ℓ is nearly flat in some direction, gradients need more digits

    def subsample(self, stride: int) -> "Likelihood":
        """Return the model of every `stride`-th example, with its share of the penalty."""
        lam, penalty = self.lam / stride, self.features.penalty / stride
        features = replace(self.features, Z=self.Z[::stride].copy(), lam=lam, penalty=penalty)
        return type(self)(features, self.index[::stride], self.coupling)

    def scores(self, theta: Array, Z: Array) -> Array:
        """Return (K − 1, m): the scores of classes 1 on, for the m rows of Z."""
        W = theta.reshape(-1, self.p)
        if self.K <= FEW_CLASSES:
            scores = (Z @ W[:, 1:, None])[..., 0]
        else:
            scores = np.ascontiguousarray((Z @ W[:, 1:].T).T)  # BLAS is faster with Z first
        if self.intercept:
            scores += W[:, :1]
        return scores

    def sums(self, R: Array, Z: Array) -> Array:
        """Return R[1 Z] for residuals R (K − 1, n), flattened like θ."""
        total = np.empty((len(R), self.p))
        total[:, 0] = R.sum(axis=1) if self.intercept else 0
        total[:, 1:] = (R[:, None] @ Z)[:, 0] if self.K <= FEW_CLASSES else R @ Z
        return total.ravel()

    def pull(self, theta: Array) -> Array:
        """Return (coupling ⊗ penalty)θ, with which the prior pulls θ back."""
        W, penalty = self.coupling.dot(theta.reshape(-1, self.p)), self.features.penalty
        return (W @ penalty if self.features.rotated else W * penalty).ravel()

    def margins(self, theta: Array) -> Array:
        """Return (K, n): by how much each example's own class outscores class k."""
        scores = with_class_zero(self.scores(theta, self.Z))
        return (scores * self.Y).sum(axis=0) - scores

    def value(self, theta: Array) -> float:
        """Move to θ, and find the probabilities P, the value `total` and its gradient `slope`."""
        if theta is not self.theta:
            self.log_likelihood, residuals = self.visit(self.scores(theta, self.Z))
            self.theta, pull = theta, self.pull(theta)
            self.slope = self.sums(residuals, self.Z) - pull
            self.total = self.log_likelihood - float(pull.dot(theta)) / 2
        return self.total

    def visit(self, scores: Array) -> tuple[float, Array]:
        """Store the probabilities, and return the log-likelihood and the residuals Y − P."""
        scores = with_class_zero(scores)
        scores -= scores.max(axis=0)
        own = self.index * self.n + np.arange(self.n)  # in the flattened array
        log_odds = scores.take(own).sum()
        self.P = np.exp(scores, out=scores)
        mine, residuals = self.P.take(own), -self.P
        residuals.ravel()[own] = 0
        others = -residuals.sum(axis=0)  # summed apart, because 1 − p loses digits near p = 1
        residuals.ravel()[own] = others
        share = 1 / (mine + others)
        self.P *= share
        residuals *= share
        return float(log_odds - np.log1p(mine - 1 + others).sum()), residuals[1:]

    def grip(self) -> float:
        return self.features.grip(self.theta, self.slope)

    def objective(self) -> Objective:
        return Objective(self.value, self.gradient)

    def typical_change(self, step: Array) -> float:
        """Return how much a Newton step changes a typical score.

        With two classes gradient·step is Σ pᵢ(1 − pᵢ)·(change in score i)², and Σ pᵢ(1 − pᵢ) is
        of the order of |ℓ|.
        """
        return abs(self.slope.dot(step) / self.total) ** 0.5

    @cached_property
    def rough(self) -> np.ndarray:
        """Z in float32, which is twice as fast to multiply by."""
        return self.Z.astype(np.float32)

    @cached_property
    def rough_labels(self) -> np.ndarray:
        return self.Y[1:].astype(np.float32)

    @cached_property
    def luck(self) -> Array:
        """A number from 0 to 1 for each example, by which samples are drawn."""
        return np.random.default_rng(0).random(self.n)

    def response(self) -> Map:
        """Return the map, in float32, from a small change in the scores to the change in P."""
        P, Y = self.P.astype(np.float32), self.rough_labels

        def respond(change: Array) -> Array:
            # Measure from each example's own class, or a sure one's terms cancel.
            own = np.einsum("ki,ki->i", Y, change)
            change -= own
            change -= np.einsum("ki,ki->i", P[1:], change) - P[0] * own
            return np.multiply(change, P[1:], out=change)

        return respond

    def rivals(self) -> Array:
        """Return (K, n): the probabilities, with zero for each example's own class."""
        return self.P * ~self.Y

    def gradient(self, theta: Array) -> Array:
        self.value(theta)
        return self.precise_slope() if self.flat else self.slope

    def precise_slope(self) -> Array:
        """Return the gradient with extra digits (chapter 12).

        Numbers on a coarse grid multiply and add without rounding, so only what is left over
        from the grid, which is small, gets rounded.
        """
        bits = piece_bits(self.n)
        size = power_of_two(np.append(1, np.maximum(self.Z.max(axis=0), -self.Z.min(axis=0))))
        rivals, exact, rest = self.rivals(), np.zeros(1), np.zeros(1)
        for rows in row_blocks(self.n, self.p):
            Z, Y = np.insert(self.Z[rows], 0, self.intercept, axis=1) / size, self.Y[:, rows]
            coarse, fine = split(Z, bits, 2)
            high, low = ((Y * R.sum(axis=0) - R)[1:] for R in split(rivals[:, rows], bits, 2))
            exact, rest = exact + high @ coarse, rest + (high @ fine + low @ Z)
        return ((exact + rest) * size).ravel() - self.pull(self.theta)


class TwoClassLikelihood(Likelihood):
    """With K = 2 the softmax is the sigmoid (chapter 10), which takes a third of the work.

    Here P holds the probability of each example's own class, and then that of the other.
    """

    def __init__(self, features: Features, index: np.ndarray, coupling: Array) -> None:
        super().__init__(features, index, coupling)
        self.sign, self.P = 2.0 * index - 1, np.empty((2, self.n))

    def visit(self, scores: Array) -> tuple[float, Array]:
        margins, odds = np.multiply(scores, self.sign, out=scores)[0], self.P
        np.divide(1, np.exp(margins, out=odds[1]), out=odds[0])  # infinity does no harm
        loss = np.log1p(odds[0]).sum()
        if loss == np.inf:
            loss = np.logaddexp(0, -margins).sum()
        odds += 1
        np.divide(1, odds, out=self.P)
        return -float(loss), np.multiply(self.sign, self.P[1], out=scores)

    def response(self) -> Map:
        variance = (self.P[0] * self.P[1]).astype(np.float32)
        return lambda change: np.multiply(change, variance, out=change)

    def rivals(self) -> Array:
        return self.P[1] * ~self.Y
