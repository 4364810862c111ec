import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from derived import ConvergenceError, datasets, fit_logistic, fit_softmax
from support.hard_regressions import assert_close

pytestmark = pytest.mark.filterwarnings("error")


def weights(fit):
    return np.column_stack([np.atleast_1d(fit.intercept), np.atleast_2d(fit.coef)]).squeeze()


def simulate(n, d, K=2):
    rng = np.random.default_rng([n, d, K])
    X = rng.normal(size=(n, d))
    return X, (X @ rng.normal(size=(d, K)) / d**0.5 + rng.gumbel(size=(n, K))).argmax(axis=1)


def fit_any(X, y, *options):
    return (fit_logistic if len(np.unique(y)) == 2 else fit_softmax)(X, y, *options)


def assert_stationary(X, y, lam):
    """The residuals balance the prior, to a tiny part of the terms that are summed."""
    fit = fit_any(X, y, lam)
    Y = y[:, None] == fit.classes
    rivals, W = fit.predict_proba(X) * ~Y, np.atleast_2d(fit.coef)
    R = (Y * rivals.sum(axis=1, keepdims=True) - rivals).T[-len(W) :]
    assert (np.abs(R @ X - lam * W) <= 1e-6 * (np.abs(R) @ np.abs(X)) + 1e-9 * lam).all()
    assert (np.abs(R.sum(axis=1)) <= 1e-6 * np.abs(R).sum(axis=1)).all()


def test_published_fits():
    spector = sm.datasets.spector.load()
    fit = fit_logistic(spector.exog, spector.endog)
    assert_allclose(weights(fit), [-13.02135, 2.82611, 0.09516, 2.37869], atol=5e-6)
    assert_allclose(fit.standard_errors, [4.9313, 1.2629, 0.1416, 1.0646], atol=5e-5)
    assert fit.log_likelihood == pytest.approx(-12.88963, abs=5e-6)
    assert repr(fit).splitlines()[2].split() == ["intercept", "-13.021", "4.9313"]
    voters, flights = datasets.anes(), datasets.challenger()
    assert fit_softmax(voters.X, voters.y).log_likelihood == pytest.approx(-1461.922747, abs=5e-7)
    fit = fit_logistic(flights.temperature, flights.failed)
    assert_allclose(weights(fit), [15.0429, -0.2322], atol=5e-5)


def test_data_on_which_full_newton_steps_overshoot():
    fit = fit_logistic([[50, -50], [-3, 2], [-20, 3], [-100, 0], [1, 2]], [0, 0, 1, 1, 1])
    assert_allclose(weights(fit), [-3.677429102, -0.078134802, 1.847173995], rtol=0, atol=1e-9)


@pytest.mark.parametrize("names", [(0, 1), (-1, 1), (False, True), ("no", "yes"), (0.5, 1.5)])
def test_any_two_labels(names):
    y = [names[k] for k in [0, 0, 0, 1, 0, 1, 1, 1]]
    fit = fit_logistic([0, 0, 0, 0, 1, 1, 1, 1], y)
    assert_allclose(weights(fit), [-np.log(3), 2 * np.log(3)], rtol=0, atol=1e-12)
    assert fit.predict([0, 1]).tolist() == list(names)


@pytest.mark.parametrize("K", [2, 3])
def test_any_container_and_no_input_is_modified(K):
    X, y = simulate(80, 3, K)
    X = np.round(4 * X) + 9000
    X.flags.writeable = y.flags.writeable = False
    expected = weights(fit_any(X, y))
    for same in (X.tolist(), X.astype(int), np.float32(X), pd.DataFrame(X), np.asfortranarray(X)):
        assert_allclose(weights(fit_any(same, pd.Series(y))), expected, rtol=1e-9)
    assert_allclose(weights(fit_any(X[::-1], y[::-1, None])), expected, rtol=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("n", "d"), [(60, 3), (20_000, 40)])
def test_logistic_agrees_with_statsmodels(n, d, intercept):
    X, y = simulate(n, d)
    theirs = sm.Logit(y, sm.add_constant(X) if intercept else X).fit(disp=False, tol=1e-12)
    fit = fit_logistic(X, y, intercept=intercept)
    assert_allclose(weights(fit), np.r_[[0] * (not intercept), theirs.params], rtol=0, atol=1e-10)
    assert_allclose(fit.standard_errors, theirs.bse, rtol=1e-7)
    assert fit.log_likelihood == pytest.approx(theirs.llf, rel=1e-12)


def test_softmax_agrees_with_statsmodels_and_its_last_class_is_zero():
    X, y = simulate(9000, 12, 4)
    theirs = sm.MNLogit(3 - y, sm.add_constant(X)).fit(disp=False, tol=1e-12).params.T[::-1]
    fit = fit_softmax(X, y)
    assert_allclose(weights(fit), np.vstack([theirs, np.zeros(13)]), rtol=0, atol=1e-9)
    assert repr(fit).splitlines()[1].split() == ["term", "0", "1", "2", "3"]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("n", "d", "K"), [(90, 4, 2), (90, 4, 5), (20, 60, 2), (30, 3000, 3), (600, 200, 4)]
)
def test_a_prior_agrees_with_scikit_learn(n, d, K, intercept):
    X, y = simulate(n, d, K)
    theirs = LogisticRegression(C=1 / 2.5, solver="newton-cg", tol=1e-10, fit_intercept=intercept)
    theirs.fit(X, y)
    fit = fit_any(X, y, 2.5, intercept)
    assert_allclose(np.atleast_2d(fit.coef), theirs.coef_, atol=1e-7)
    assert_allclose(fit.intercept, theirs.intercept_, atol=1e-7)
    assert_allclose(fit.predict_proba(X), theirs.predict_proba(X), atol=1e-7)
    assert_allclose(fit.log_likelihood, np.log(fit.predict_proba(X)[np.arange(n), y]).sum(), 1e-10)
    assert getattr(fit, "standard_errors", None) is None


@pytest.mark.parametrize("K", [2, 3])
def test_many_columns_under_a_prior_need_no_hessian(K):
    X, y = simulate(700, 650, K)
    tracemalloc.start()
    fit = fit_any(X, y, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 650 * 650 * 8
    theirs = LogisticRegression(C=1 / 3, solver="newton-cg", tol=1e-12).fit(X, y)
    assert_allclose(np.atleast_2d(fit.coef), theirs.coef_, atol=1e-8)
    assert_allclose(fit.intercept, theirs.intercept_, atol=1e-8)


@pytest.mark.parametrize("lam", [1, 1e5])
@pytest.mark.parametrize(("unit", "offset"), [(1, 2**8), (1, 2**24), (2.0**-90, 0), (2.0**90, 0)])
def test_what_float32_cannot_see_changes_no_weight(unit, offset, lam):
    X, y = simulate(400, 350)
    X = np.round(64 * X) / 64
    expected = fit_logistic(X, y, lam).coef
    X[:, 0] += offset
    found = fit_logistic(X * unit, y, lam * unit**2).coef * unit
    assert_close(found, expected, 1e-7)


def test_a_weak_prior_on_separable_images():
    images = datasets.digits()
    assert_stationary(images.X[:600], images.y[:600], 1e-4)


def test_two_class_softmax_is_logistic_with_half_the_penalty():
    X, y = simulate(50, 2)
    both = weights(fit_softmax(X, y, 3))
    assert_allclose(both[1] - both[0], weights(fit_logistic(X, y, 1.5)), rtol=0, atol=1e-10)


@pytest.mark.parametrize("K", [2, 4])
@pytest.mark.parametrize(
    ("scale", "offset"),
    [([1e-100, 1, 1e100], 0), (1e-200, 0), (1e200, 0), (1, [1.7e9, 0, -1.7e12]), (1, 300)],
)
def test_units_and_offsets_change_no_prediction(K, scale, offset):
    X, y = simulate(200, 3, K)
    X = np.round(X * 64) / 64
    moved = X * scale + offset
    plain, fit = fit_any(X, y), fit_any(moved, y)
    assert_allclose(fit.predict_proba(moved), plain.predict_proba(X), rtol=0, atol=1e-9)
    if K == 2:
        assert_allclose(fit.standard_errors[1:] * scale, plain.standard_errors[1:], rtol=1e-7)


def test_a_polynomial_fits_as_well_as_in_a_good_basis():
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 1, 500)
    y = np.sin(4 * x) + rng.logistic(size=500) > 0
    good, bad = np.polynomial.legendre.legvander(x, 7), np.vander(x + 5, 8, increasing=True)
    expected = fit_logistic(good[:, 1:], y).predict_proba(good[:, 1:])
    assert_allclose(fit_logistic(bad[:, 1:], y).predict_proba(bad[:, 1:]), expected, atol=1e-6)


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize(
    ("extra", "named"),
    [
        (lambda X: X[:, 0] - 0.3 * X[:, 2], [0, 2, 3]),
        (lambda X: 1e9 * X[:, 1], [1, 3]),
        (lambda X: X[:, 1] + 1.7e9, [1, 3]),
        (lambda X: np.full(len(X), 0.1), [3]),
        (lambda X: np.zeros(len(X)), [3]),
    ],
)
def test_dependent_columns_are_named(K, extra, named):
    X, y = simulate(100, 3, K)
    with pytest.raises(ValueError, match="dependent") as error:
        fit_any(np.column_stack([X, extra(X)]), y)
    assert [j for j in range(4) if f"X[:, {j}]" in str(error.value)] == named


@pytest.mark.parametrize("lam", [1e-14, 1e-6, 2])
@pytest.mark.parametrize("ratio", [1, 1e6])
def test_a_prior_shares_weight_between_copies_and_gives_a_constant_none(lam, ratio):
    X, y = simulate(100, 2)
    length = np.hypot(1, ratio)
    b, w, other = weights(fit_logistic(X * [length, 1], y, lam))
    fit = fit_logistic(np.column_stack([X, ratio * X[:, 0], np.full(100, 7.3)]), y, lam)
    assert_allclose(weights(fit), [b, w / length, other, w * ratio / length, 0], 1e-8, 1e-11)


def test_only_constant_columns():
    assert_allclose(
        weights(fit_logistic([5, 5, 5], [0, 1, 1], 1e-12)), [np.log(2), 0], rtol=0, atol=1e-12
    )
    with pytest.raises(ValueError, match="dependent"):
        fit_logistic([0, 0, 0], [0, 1, 1], intercept=False)


@pytest.mark.parametrize("lam", [1e-8, 1e-30, 1e-200])
def test_a_tiny_prior_on_separable_data(lam):
    w = brentq(lambda w: np.log(2 * expit(-w) / (lam * w)), 1, 600, xtol=1e-13)
    assert_allclose(weights(fit_logistic([2, 4], [0, 1], lam)), [-3 * w, w], rtol=1e-9)


@pytest.mark.parametrize("lam", [1e-4, 1e-10])
def test_a_tiny_prior_when_one_class_is_separable(lam):
    X, y = simulate(150, 2, 3)
    X[y == 0, 0] += 12
    assert_stationary(X, y, lam)
    relabelled = fit_softmax(X, 2 - y, lam)
    assert_allclose(relabelled.coef[::-1], fit_softmax(X, y, lam).coef, atol=1e-7)


def test_a_prior_lost_in_rounding_is_an_error_not_a_fit():
    with pytest.raises(ConvergenceError, match="larger lam"):
        fit_logistic([0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 1, 1, 1], 1e-40)


@pytest.mark.parametrize(("lam", "scale"), [(1e15, 1), (1e300, 1), (1, 1e-100)])
def test_an_overwhelming_prior(lam, scale):
    X, y = simulate(50, 3)
    fit = fit_logistic(scale * X, y, lam)
    assert_allclose(fit.coef, scale * X.T @ (y - y.mean()) / lam, rtol=1e-9)
    assert_allclose(expit(fit.intercept), y.mean())


@pytest.mark.parametrize("rare", range(10, 16))
def test_a_gradient_whose_square_underflows_is_not_taken_for_zero(rare):
    X, y = 1e-170 * simulate(300, 20)[0], np.repeat([0, 1, 2], [256 - rare, 44, rare])
    Y = np.eye(3)[y]
    assert_allclose(fit_softmax(X, y, 1).coef, (Y - Y.mean(axis=0)).T @ X, rtol=1e-8)


@pytest.mark.parametrize("K", [2, 3])
def test_a_rare_class(K):
    X, y = simulate(30_000, 3, K)
    y[y == K - 1] = 0
    y[[5, 77, 20_001]] = K - 1
    assert_stationary(X, y, 0)


@pytest.mark.parametrize("K", [2, 3])
def test_wide_data_with_repeated_rows_and_mixed_units(K):
    X, y = simulate(20, 200, K)
    X, y = np.vstack([X, X[:3]]) * np.logspace(-3, 3, 200), np.r_[y, (y[:3] + 1) % K]
    assert_stationary(X, y, 0.5)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("lam", [1e-9, 1e-3, 10])
def test_wide_data_with_equal_rows_agrees_with_its_own_row_space(lam, intercept):
    X, y = simulate(24, 60, 3)
    X[1:4] = X[0]
    basis = np.linalg.svd(X).Vh[:21]
    right = fit_softmax(X @ basis.T, y, lam, intercept).coef @ basis
    assert_close(fit_softmax(X, y, lam, intercept).coef, right, 1e-8)


def test_wide_data_in_falling_units_keeps_its_digits():
    X = np.random.default_rng(0).normal(size=(200, 220)) * np.geomspace(150, 1e-5, 220)
    y = np.arange(200) % 2
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-14).fit(X, y).coef_[0]
    assert_close(fit_logistic(X, y, 1).coef, theirs, 1e-8)


def test_standard_errors_do_not_follow_later_changes_to_x():
    X, y = simulate(50, 2)
    expected, fit = fit_logistic(X.copy(), y).standard_errors, fit_logistic(X, y)
    X[:] = 0
    assert_array_equal(fit.standard_errors, expected)


@pytest.mark.parametrize("fitter", [fit_logistic, fit_softmax])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, np.nan], [0, 1]), "X contains NaN"),
        (([1, 2], [0, np.inf]), "y contains infinity"),
        (([1, 2, 3], [0, 1]), "Mismatched"),
        (([], []), "no rows"),
        (([1, 2], [1, 1]), "one class"),
        (([1, 2], [0, 1], -1), "lam is negative"),
        (([1, 2, 3, 4], [0.3, 1.2, 2.9, 4.4], 1), "continuous"),
        ((range(500), range(500), 1), "continuous"),
    ],
)
def test_bad_input(fitter, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        fitter(*arguments)


def test_three_classes_are_sent_to_softmax():
    with pytest.raises(ValueError, match="fit_softmax"):
        fit_logistic([1, 2, 3], ["a", "b", "c"])


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize("lam", [0, 1e-3, 1])
def test_rows_that_every_sample_misses(K, lam):
    """A rare dummy and a far point on the wrong side, among rows enough for a head start."""
    X, y = simulate(40_000, 10, K)
    X[:, 0] = 0
    X[1:7, 0], y[1:7] = 1, np.arange(6) % K
    X[9, 1:], y[9] = 1e5 * X[11, 1:], (y[11] + 1) % K
    assert_stationary(X, y, lam)


def test_a_rise_hidden_by_rounding_does_not_stall_the_fit():
    x, other = np.array([[-2, 0, 3, -2, -1, -3, 2, 1, 3], [-2, 1, 2, -2, 2, 0, 3, 3, -3]])
    nearly_x = x + np.array([0, -2, -3, 0, 2, -1, 1, -3, 0]) / 2**13
    y = np.array([1, 3, 0, 1, 1, 1, 2, 3, 0])
    assert_stationary(np.column_stack([nearly_x, x, other]), y, 1e-8)
