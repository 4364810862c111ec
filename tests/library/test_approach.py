"""The shortcuts of the climb cannot change a fit, so these tests look inside."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from derived import fit_softmax
from derived.solvers import approach, coordinates, maximum_likelihood
from derived.solvers.hessians import guide_by_class
from derived.solvers.likelihood import Likelihood


@pytest.fixture
def products(monkeypatch):
    """The number of products that each Newton step takes."""
    counts, step = [], approach.RoughNewton.step

    def counted(newton, *point):
        found = step(newton, *point)
        counts.append(newton.products)
        return found

    monkeypatch.setattr(approach.RoughNewton, "step", counted)
    return counts


def correlated(n, d, K):
    rng = np.random.default_rng([n, d, K])
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 5)) @ rng.normal(size=(5, d))
    return X, (X @ rng.normal(size=(d, K)) / d**0.5 + rng.gumbel(size=(n, K))).argmax(axis=1)


def test_a_weak_prior_on_many_classes_takes_few_products(products):
    X, y = correlated(200, 180, 6)
    fit = fit_softmax(X, y, 0.01)
    assert_allclose((np.eye(6)[y] - fit.predict_proba(X)).T @ X, 0.01 * fit.coef, atol=1e-8)
    assert 0 < sum(products) < 300


def test_far_points_do_not_drive_a_fit_with_a_prior_to_exact_hessians(products, monkeypatch):
    monkeypatch.setattr(maximum_likelihood, "finish", lambda *_: pytest.fail("exact Hessians"))
    X, y = correlated(1500, 20, 15)
    X[:5] *= 1e3
    fit_softmax(X, y, 1)
    assert len(products) > approach.MOST_STEPS


def test_nearly_equal_rows_have_no_row_features_unless_the_prior_dwarfs_their_rounding():
    X, _ = correlated(8, 30, 2)
    X[2] = X[1] + 1e-5 * X[2]
    assert coordinates.row_features(X, 1.0, True)
    assert coordinates.row_features(X, 1e-9, True) is None


def test_the_guide_by_class_treats_every_class_alike():
    X, y = correlated(40, 3, 4)
    model = Likelihood(coordinates.plain_features(X, 2.0, True), y, np.eye(3) - 1 / 4)
    model.value(np.linspace(-1, 1, 12))
    Z, G = np.insert(X, 0, 1, axis=1), model.slope.reshape(3, 4)
    blocks = [Z.T * p * (1 - p) @ Z + np.diag([0, 2, 2, 2]) for p in model.P]
    steps = np.array(list(map(np.linalg.solve, blocks, [-G.sum(axis=0), *G])))
    assert_allclose(guide_by_class(model)(model.slope), np.ravel(steps[1:] - steps[0]), rtol=1e-3)


@pytest.mark.parametrize("intercept", [True, False])
def test_weights_lowered_to_the_row_features_keep_their_scores(intercept):
    X, _ = correlated(8, 30, 2)
    features, W = coordinates.row_features(X, 1.0, intercept), np.eye(30, 2)
    assert_allclose(features.Z @ features.lower(W), (X - features.centre) @ W, rtol=0, atol=1e-12)
