import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeCV

from derived import ConvergenceError, fit_ridge, ridge_path
from support.exact_regression import exact_fit, exact_loo_mse
from support.hard_regressions import (
    assert_close_in_both_units,
    dependent,
    exact_units,
    ill_conditioned,
    small_integers,
    weights,
)

WIDE = [[1, 2, 0, 3, 1], [0, 1, 4, 1, 2], [2, 0, 1, 1, 5]], [3, 1, 4]
SHRUNK = [2.380952381, 0.244047619, -0.071428571, -0.450396825, 0.067460317, 0.281746032]
SHORTEST = [2.358974359, 0.265734266, -0.076923077, -0.491841492, 0.074592075, 0.305361305]


@pytest.mark.parametrize(("lam", "right"), [(1, SHRUNK), (1e-14, SHORTEST), (0, SHORTEST)])
def test_wide_ridge_as_the_penalty_vanishes(lam, right):
    fit, path = fit_ridge(*WIDE, lam), ridge_path(*WIDE, [lam])
    assert_allclose(weights(fit), right, rtol=0, atol=1e-9)
    assert_allclose(np.r_[path.intercepts, path.coefs[0]], right, rtol=0, atol=1e-9)
    assert fit.standard_errors is None


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("n", "d"), [(30, 4), (25_000, 5), (80, 200)])
def test_agrees_with_scikit_learn(n, d, intercept):
    rng, lams = np.random.default_rng(d), [30, 0.2, 4000]
    X = rng.normal(size=(n, d)) + rng.uniform(-5, 5, d)
    y = X @ rng.normal(size=d) + rng.normal(size=n)
    path = ridge_path(X, y, lams, intercept)
    search = RidgeCV(lams, fit_intercept=intercept, store_cv_results=True).fit(X, y)
    assert_allclose(path.loo_mse, search.cv_results_.mean(axis=0), rtol=1e-8)
    for lam, b, w in zip(lams, path.intercepts, path.coefs, strict=True):
        peer, fit = Ridge(lam, fit_intercept=intercept).fit(X, y), fit_ridge(X, y, lam, intercept)
        assert_allclose(np.r_[b, w], np.r_[peer.intercept_, peer.coef_], rtol=0, atol=1e-9)
        assert_allclose(weights(fit), np.r_[b, w], rtol=0, atol=1e-9)
        assert_allclose(fit.predict(X[:5] + 1), peer.predict(X[:5] + 1), atol=1e-8)


@pytest.mark.parametrize("seed", range(30))
def test_keeps_twelve_digits_for_any_penalty_and_units(seed):
    rng = np.random.default_rng(seed)
    X, y = ill_conditioned(rng, 15, 4, 10.0 ** (seed % 10), 10 ** rng.uniform(-9, 4))
    units = 10 ** (rng.uniform(-1, 1, 4) * [0, 5, 100][seed % 3])
    lam = units[0] ** 2 * 10 ** rng.uniform(-20, 10)
    right, _ = exact_fit(X * units, y, lam)
    assert_allclose(weights(fit_ridge(X * units, y, lam)), right, rtol=1e-12)


@pytest.mark.parametrize("seed", range(48))
def test_dependent_columns_and_rows_match_refitting_in_fractions(seed):
    rng = np.random.default_rng(seed)
    n, d, intercept = *rng.integers(2, 8, 2), seed % 4 > 0
    X, y = dependent(rng, n, d) * exact_units(rng, d, [0, 10, 60][seed % 3]), rng.normal(size=n)
    path = ridge_path(X, y, [0, 1e-14, 2.5], intercept)
    for lam, w, loo_mse in zip(path.lams, path.coefs, path.loo_mse, strict=True):
        right = exact_fit(X, y, lam, intercept)[0][1:]
        assert_close_in_both_units(w, right, X)
        assert_close_in_both_units(fit_ridge(X, y, lam, intercept).coef, right, X)
        assert_allclose(loo_mse, exact_loo_mse(X, y, lam, intercept), rtol=1e-8)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("least", [0, 1e-9, 0.1])
def test_a_path_on_many_rows_of_dependent_columns(least, intercept):
    rng = np.random.default_rng(7)
    X, y = np.column_stack([rng.normal(size=(9, 2)), np.eye(3).repeat(3, axis=0)]), np.arange(9)
    X = X[:, [0, 0, 1, 2, 3, 4]]
    path = ridge_path(np.tile(X, (256, 1)), np.tile(y, 256), [least, 512], intercept)
    for lam, b, w in zip(path.lams, path.intercepts, path.coefs, strict=True):
        assert_allclose([b, *w], exact_fit(X, y, lam / 256, intercept)[0], rtol=0, atol=1e-9)


@pytest.mark.parametrize("shape", [(2, 3), (3, 2)])
def test_columns_of_zeros_get_no_weight(shape):
    assert not fit_ridge(np.zeros(shape), np.arange(shape[0]), 1, intercept=False).coef.any()


@pytest.mark.parametrize("seed", range(4))
def test_a_tiny_copy_of_a_huge_column_gets_its_tiny_weight(seed):
    rng = np.random.default_rng(seed)
    X = small_integers(rng, 8, 2)[:, [0, 0, 1, 1]] * 2.0 ** np.array([150, -20, 140, -40])
    y = rng.normal(size=8)
    assert_close_in_both_units(fit_ridge(X, y, 1).coef, exact_fit(X, y, 1)[0][1:], X)


@pytest.mark.parametrize("far", [1e3, 1e8, 1e30])
def test_leave_one_out_with_a_far_point(far):
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(8, 2)), rng.normal(size=8)
    X[3, 0] = far
    assert_allclose(ridge_path(X, y, 0).loo_mse, exact_loo_mse(X, y, 0), rtol=1e-9)


def test_smooth_features_with_no_clear_rank():
    x = np.linspace(0, 1, 9)
    X, y = np.exp(-((x[:, None] - np.linspace(0, 1, 8)) ** 2) / 4), np.cos(7 * x)
    assert_allclose(ridge_path(X, y, 1e-3).loo_mse, exact_loo_mse(X, y, 1e-3), rtol=1e-9)


def test_a_path_that_rounding_would_ruin_is_refused():
    x = np.linspace(1, 100, 60)
    with pytest.raises(ConvergenceError, match="Standardise"):
        ridge_path(x[:, None] ** np.arange(1, 36), np.sin(x), [1])


def test_a_path_on_the_edge_of_refusal_is_right_or_refused():
    answered = 0
    for kappa in np.geomspace(2e9, 4e10, 14):
        rng = np.random.default_rng(1)
        X, y = ill_conditioned(rng, 8, 3, 1e4, 1)
        X = np.column_stack([X, X @ rng.normal(size=(3, 8)) + rng.normal(size=(8, 8)) / kappa])
        with suppress(ConvergenceError):
            assert_allclose(ridge_path(X, y, 0).loo_mse, exact_loo_mse(X, y, 0), rtol=1e-4)
            answered += 1
    assert 0 < answered < 14


@pytest.mark.parametrize("lam", [5e-324, 1e-300, 1e300])
@pytest.mark.parametrize("shape", [(7, 3), (3, 7)])
def test_extreme_penalties(shape, lam):
    rng = np.random.default_rng(3)
    X, y = rng.normal(size=shape), rng.normal(size=shape[0])
    right, _ = exact_fit(X, y, lam)
    assert_allclose(weights(fit_ridge(X, y, lam)), right, rtol=1e-12)
    assert_allclose(ridge_path(X, y, lam).coefs[0], right[1:], rtol=1e-11)


@pytest.mark.parametrize("lam", [0, 1])
@pytest.mark.parametrize("rank", [2, 10])
def test_wide_data_never_forms_a_d_by_d_matrix(rank, lam):
    rng = np.random.default_rng(4)
    X, y = rng.normal(size=(10, rank)) @ rng.normal(size=(rank, 5000)), rng.normal(size=10)
    tracemalloc.start()
    fit, path = fit_ridge(X, y, lam), ridge_path(X, y, [lam])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes
    assert_allclose(fit.coef, path.coefs[0], rtol=0, atol=1e-13)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fit_ridge(*WIDE, -1), "lam is negative"),
        (lambda: fit_ridge(*WIDE, np.nan), "lam contains NaN"),
        (lambda: ridge_path(*WIDE, [1, -1]), "lams is negative"),
        (lambda: ridge_path(*WIDE, []), "one or more"),
        (lambda: ridge_path([[1, 2]], [3], [1]), "one row"),
    ],
)
def test_bad_penalties_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_results_print_as_tables():
    assert repr(fit_ridge(*WIDE, 1)).splitlines()[2].split() == ["intercept", "2.381"]
    assert repr(ridge_path(*WIDE, [1])).splitlines()[2].split() == ["1", "0.59283", "3.7356"]


@pytest.mark.parametrize(("end", "degree", "lam"), [(1, 18, 1e-12), (1, 24, 1e-6), (10, 14, 1)])
def test_raw_powers_with_no_clear_rank_keep_their_digits(end, degree, lam):
    x = np.linspace(0, end, 30)
    X, y = x[:, None] ** np.arange(1, degree + 1), np.cos(np.arange(30))
    right, _ = exact_fit(X, y, lam)
    assert_allclose(weights(fit_ridge(X, y, lam)), right, rtol=1e-12)
    assert_allclose(ridge_path(X, y, [1e3 * lam, lam]).coefs[1], right[1:], rtol=1e-8)


def test_ridge_on_raw_powers_is_not_refused_while_refinement_can_save_it():
    X, y = np.linspace(-9, -3, 25)[:, None] ** np.arange(1, 21), np.cos(np.arange(25))
    assert_allclose(weights(fit_ridge(X, y, 1e-4)), exact_fit(X, y, 1e-4)[0], rtol=1e-12)


@pytest.mark.parametrize("lam", [0, 1e-8])
def test_leave_one_out_on_many_ill_conditioned_rows_agrees_with_qr(lam):
    X, y = ill_conditioned(np.random.default_rng(9), 2600, 4, 8e3, 1e-5)
    Q = np.linalg.qr(np.vstack([X - X.mean(axis=0), lam**0.5 * np.eye(4)]))[0][:2600]
    misses = (y - y.mean() - Q @ ((y - y.mean()) @ Q)) / (1 - 1 / 2600 - np.sum(Q**2, axis=1))
    path = ridge_path(X, y, lam)
    assert_allclose(path.loo_mse, np.mean(misses**2), rtol=1e-10)
    assert_allclose(path.coefs[0], fit_ridge(X, y, lam).coef, rtol=1e-9)


@pytest.mark.parametrize("lam", [0.5, 64, 8192])
def test_many_rows_with_a_total_of_large_columns(lam):
    rng = np.random.default_rng(8)
    X, y = rng.integers(-9999, 9999, (12, 4)) * [1.0, 1, 0, 0.125], rng.normal(size=12)
    X[:, 2] = X[:, 0] + X[:, 1]
    right, _ = exact_fit(X, y, lam / 256)
    X, y = np.tile(X, (256, 1)), np.tile(y, 256)
    assert_allclose(weights(fit_ridge(X, y, lam)), right, rtol=1e-12)
    assert_allclose(ridge_path(X, y, lam).coefs[0], right[1:], rtol=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
def test_more_raw_powers_than_points_keep_their_digits(intercept):
    x = np.array([0.5, 2, 4.3, 5, 6.1, 8.4])
    X, y = x[:, None] ** np.arange(1, 14), np.sin(x)
    fit, (right, _) = fit_ridge(X, y, 0.02, intercept), exact_fit(X, y, 0.02, intercept)
    assert_allclose(fit.coef, right[1:], rtol=1e-12)
    assert_allclose(fit.intercept, right[0], atol=1e-15 * (X @ abs(fit.coef)).max(), rtol=0)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("n", "d", "decades"), [(7, 10, 5), (35, 30, 9)])
def test_a_path_on_columns_in_very_different_units(n, d, decades, seed):
    """From 26 columns LAPACK changes its SVD to one that loses the small singular values."""
    rng, units = np.random.default_rng(seed), 2.0 ** np.round(np.linspace(-1, 3.3 * decades, d))
    X, y = small_integers(rng, n, d) * rng.permutation(units), small_integers(rng, n)
    path = ridge_path(X, y, [0, 0.5, 64])
    for lam, w, loo_mse in zip(path.lams, path.coefs, path.loo_mse, strict=True):
        assert_close_in_both_units(w, fit_ridge(X, y, lam).coef, X)
        fits = [fit_ridge(np.delete(X, i, 0), np.delete(y, i), lam) for i in range(n)]
        misses = [y[i] - fit.predict(X)[i] for i, fit in enumerate(fits)]
        assert_allclose(loo_mse, np.mean(np.square(misses)), rtol=1e-8)


def test_a_fit_that_rounding_would_ruin_is_refused():
    x = np.linspace(1, 100, 60)
    with pytest.raises(ConvergenceError, match="Standardise"):
        fit_ridge(x[:, None] ** np.arange(1, 36), np.sin(x), 1)


@pytest.mark.parametrize("kappa", [1e4, 1e6, 1e8])
def test_the_path_survives_a_large_residual_on_nearly_dependent_columns(kappa):
    X, y = ill_conditioned(np.random.default_rng(6), 9, 3, kappa, 1)
    path = ridge_path(X, y, [1e4 / kappa**2, 0, 1 / kappa**2])
    for lam, w, loo_mse in zip(path.lams, path.coefs, path.loo_mse, strict=True):
        assert_allclose(w, exact_fit(X, y, lam)[0][1:], rtol=1e-8)
        assert_allclose(loo_mse, exact_loo_mse(X, y, lam), rtol=1e-6)
