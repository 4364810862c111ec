import dataclasses

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

from derived import fit_least_squares, fit_ridge, ridge_path
from support.exact_regression import exact_fit
from support.hard_regressions import (
    assert_close,
    assert_close_in_both_units,
    dependent,
    exact_units,
    ill_conditioned,
    small_integers,
    weights,
)

RNG = np.random.default_rng(0)
X, Y = small_integers(RNG, 30, 3), small_integers(RNG, 30)
FITS = [fit_least_squares, lambda X, y: fit_ridge(X, y, 2), lambda X, y: ridge_path(X, y, [2])]


def test_columns_of_very_different_size():
    X = [[3e6, 0.25], [1e6, 0.5], [4e6, 0.75], [9e6, 0.25], [6e6, 1], [2e6, 0.125]]
    assert_allclose(weights(fit_least_squares(X, [6, 6, 11, 12, 15, 4])), [1, 1e-6, 8], rtol=1e-14)


def test_exact_collinearity():
    X = [[2, 2, 4], [5, 1, 6], [7, 4, 11], [2, 8, 10]]
    fit = fit_least_squares(X, [1, 0, 2, 5], intercept=False)
    right = [0, -0.28855243130657693, 0.47136105102939996, 0.18280861972282303]
    assert_allclose(weights(fit), right, rtol=1e-14)
    assert (fit.rank, fit.standard_errors) == (2, None)


def test_longley_matches_the_weights_certified_by_nist():
    data = sm.datasets.longley.load_pandas()
    certified = [-3482258.63459582, 15.0618722713733, -0.358191792925910e-01, -2.02022980381683]
    certified += [-1.03322686717359, -0.511041056535807e-01, 1829.15146461355]
    assert_allclose(weights(fit_least_squares(data.exog, data.endog)), certified, rtol=1e-14)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("n", "d"), [(12, 3), (30_000, 12), (400, 90)])
def test_agrees_with_statsmodels_and_scikit_learn(n, d, intercept):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d)) + rng.uniform(-9, 9, d)
    y = X @ rng.normal(size=d) + rng.normal(size=n)
    fit = fit_least_squares(X, y, intercept)
    peer = sm.OLS(y, sm.add_constant(X) if intercept else X).fit()
    assert_allclose(weights(fit)[1 - intercept :], peer.params, rtol=1e-8)
    assert_allclose(fit.standard_errors, peer.bse, rtol=1e-9)
    assert fit.rank == d + intercept
    peer = LinearRegression(fit_intercept=intercept).fit(X, y)
    assert_allclose(fit.predict(X[:5] + 1), peer.predict(X[:5] + 1), rtol=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_keeps_twelve_digits_of_every_weight(seed):
    rng = np.random.default_rng(seed)
    kappa, intercept = 10.0 ** (seed % 10), seed % 3 > 0
    X, y = ill_conditioned(rng, rng.choice([12, 260]), 4, kappa, 10 ** rng.uniform(-9, 5))
    X = (X + intercept * rng.integers(2, size=4) * 1e11 / kappa) * 10 ** rng.uniform(-150, 150, 4)
    right, _ = exact_fit(X, y, 0, intercept)
    assert_allclose(weights(fit_least_squares(X, y, intercept)), right, rtol=1e-12)


@pytest.mark.parametrize("degree", [2, 5, 9])
def test_keeps_twelve_digits_across_many_blocks_of_rows(degree):
    """Repeating every row leaves the answer alone, so a small exact fit is the oracle."""
    x = np.linspace(1, 3, 20)
    X, y = x[:, None] ** np.arange(1, degree + 1), np.cos(9 * x) * 1e3
    fit = fit_least_squares(np.repeat(X, 2500, axis=0), np.repeat(y, 2500))
    assert_allclose(weights(fit), exact_fit(X, y)[0], rtol=1e-12)


@pytest.mark.parametrize("seed", range(80))
def test_takes_the_least_norm_in_the_callers_units(seed):
    rng = np.random.default_rng(seed)
    n, d, intercept = *rng.integers(1, 9, 2), seed % 3 > 0
    X = dependent(rng, n, d) + intercept * rng.integers(2, size=d) * 2.0**20
    X, y = X * exact_units(rng, d, [0, 10, 40, 200][seed % 4]), rng.normal(size=n)
    fit, (right, rank) = fit_least_squares(X, y, intercept), exact_fit(X, y, 0, intercept)
    assert fit.rank == rank
    assert_close_in_both_units(fit.coef, right[1:], X)
    assert (fit.standard_errors is None) == (rank < d + intercept or rank == n)


@pytest.mark.parametrize("offset", [32, 1e6, 1e12])
def test_a_copy_in_other_units_is_dependent_despite_rounding(offset):
    celsius = X[:, 0] / 7
    fit = fit_least_squares(np.column_stack([celsius, 1.8 * celsius + offset]), Y)
    assert fit.rank == 2
    assert_allclose(fit.coef[1] / fit.coef[0], 1.8, rtol=1e-3)


@pytest.mark.parametrize(("unit", "offset"), [(1e-250, 0), (1e250, 0), (-3, 1e9), (1, 1e15)])
def test_units_offsets_and_row_order_change_nothing(unit, offset):
    moved, rows = X * [unit, 1, 1] + [offset, 0, 0], np.random.default_rng(1).permutation(len(Y))
    before, after = fit_least_squares(X, Y), fit_least_squares(moved[rows], Y[rows])
    assert after.rank == 4
    assert_allclose(after.predict(moved), before.predict(X), rtol=0, atol=1e-12)
    assert_allclose(after.standard_errors[1:] * [abs(unit), 1, 1], before.standard_errors[1:])


@pytest.mark.parametrize("degree", [12, 20, 35])
@pytest.mark.parametrize("ends", [(-1, 1), (1, 100), (-9, -3)])
def test_raw_powers_past_the_rank_that_float64_can_see_still_fit(ends, degree):
    x, t = np.linspace(*ends, 60), np.linspace(0, 6, 60)
    X = x[:, None] ** np.arange(1, degree + 1)
    assert_allclose(fit_least_squares(X, np.sin(t)).predict(X), np.sin(t), atol=1e-3)


def test_degenerate_data():
    constant = fit_least_squares(np.column_stack([X, np.full(30, 0.1)]), Y)
    assert (constant.rank, constant.coef[3]) == (4, 0)
    assert_array_equal(weights(fit_least_squares(X, np.full(30, 0.1))), [0.1, 0, 0, 0])
    assert_array_equal(weights(fit_least_squares([[1, 2]], [5])), [5, 0, 0])
    assert_array_equal(weights(fit_least_squares(0 * X, Y, intercept=False)), [0, 0, 0, 0])
    assert_allclose(weights(fit_least_squares(X, 2 * X[:, 0])), [0, 2, 0, 0], atol=1e-25)


@pytest.mark.parametrize(
    "form", [np.ndarray.tolist, np.float32, np.int8, pd.DataFrame, np.asfortranarray]
)
def test_other_forms_of_input_give_the_same_answer(form):
    fit = fit_least_squares(form(X), form(Y[:, None]))
    assert_allclose(weights(fit), weights(fit_least_squares(X, Y)), rtol=1e-15)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("X", [X + 50, X[:, [0, 0]], np.tile(X, 20)])
def test_inputs_are_only_read(fit, X):
    X, y = X.copy(), Y.copy()
    X.flags.writeable = y.flags.writeable = False
    assert repr(fit(X, y)) == repr(fit(X.tolist(), y.tolist()))


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (np.where(X == 9, np.nan, X), Y, "X contains NaN"),
        (np.where(X == 9, np.inf, X), Y, "X contains infinity"),
        (np.where(X == 9, np.nan, X).T, Y[:3], "X contains NaN"),
        (X, Y * np.nan, "y contains NaN"),
        (X, Y[1:], "Mismatched lengths"),
        (X[:0], Y[:0], "no rows"),
        (X * 1e307, Y, "overflow"),
    ],
)
def test_bad_input_is_named(fit, X, y, cause):
    with pytest.raises(ValueError, match=cause):
        fit(X, y)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_weights_that_float64_cannot_hold_are_refused(unit):
    with pytest.raises(ValueError, match="outside the range"):
        fit_least_squares(X * unit, Y / unit)


def test_the_result_is_frozen_and_prints_as_a_table():
    fit = fit_least_squares([1, 2, 4], [3, 1, 4])
    assert [line.split() for line in repr(fit).splitlines()[2:]] == [
        ["intercept", "1.5", "2.2913"],
        ["X[:,", "0]", "0.5", "0.86603"],
    ]
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.intercept = 0
    with pytest.raises(ValueError, match="the fit has 1"):
        fit.predict([[1, 2]])


@pytest.mark.parametrize("lam", [0, 1e-9])
@pytest.mark.parametrize("offset", [2.0**30, 1e12, 1e15])
def test_whole_numbers_with_a_large_offset_are_not_taken_for_rounded(offset, lam):
    close = np.column_stack([X[:, 0] + offset, X[:, 0] + X[:, 1] / 2**26])
    fit, (right, rank) = fit_ridge(close, Y, lam), exact_fit(close, Y, lam)
    assert_allclose(weights(fit), right, rtol=1e-12)
    assert lam or fit.rank == rank == 3


@pytest.mark.parametrize("degree", [20, 35])
def test_with_no_clear_rank_a_copied_column_still_shares_its_weight(degree):
    x = np.linspace(1, 100, 60)
    fit = fit_least_squares(x[:, None] ** np.r_[1, 1 : degree + 1], np.sin(x / 16))
    assert fit.coef.all()
    assert_allclose(fit.coef[0], fit.coef[1], rtol=1e-2)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("apart", [0, 1e-5])
def test_wide_rows_are_tied_only_if_they_are_equal(apart, intercept):
    rng = np.random.default_rng(5)
    X, y = rng.normal(size=(6, 20)), rng.normal(size=6)
    X[1] = X[0] + apart * X[1]
    fit, (right, rank) = fit_least_squares(X, y, intercept), exact_fit(X, y, 0, intercept)
    assert fit.rank == rank
    assert_close_in_both_units(fit.coef, right[1:], X)


@pytest.mark.parametrize("seed", range(24))
def test_wide_data_with_nearly_dependent_rows_keeps_twelve_digits(seed):
    rng, intercept, kappa = np.random.default_rng(seed), seed % 3 > 0, 10.0 ** (seed % 8 + 3)
    X = rng.normal(size=(6, 6)) * np.geomspace(1, 1 / kappa, 6) @ rng.normal(size=(6, 11))
    X += intercept * rng.normal(size=11)
    y, lam = rng.normal(size=6), seed // 16 / kappa**2
    right = exact_fit(X, y, lam, intercept)[0][1:]
    assert_close(fit_ridge(X, y, lam, intercept).coef, right, 1e-12)


@pytest.mark.parametrize("offset", [300, 1e4, 1e6])
def test_the_rounding_of_many_offsets_does_not_add_up_to_rank(offset):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(10, 2)) @ rng.normal(size=(2, 1000)), rng.normal(size=10)
    fit, right = fit_least_squares(X + offset, y), np.linalg.pinv(X - X.mean(axis=0), 1e-9) @ y
    assert fit.rank == 3
    assert_close(fit.coef, right, 1e-8)


def test_equal_rows_that_disagree_leak_nothing_into_a_weak_direction():
    X = np.random.default_rng(0).normal(size=(5, 8))[[0, 1, 2, 3, 3]] * np.r_[1e8, np.ones(7)]
    y = X[:, 0] / 1e8 + [0, 0, 0, 1, -1]
    assert_close(fit_least_squares(X, y).coef, exact_fit(X, y)[0][1:], 1e-12)


@pytest.mark.parametrize("unit", [1e-155, 1e-160, 1e-170])
def test_wide_data_with_a_huge_x_and_a_tiny_y(unit):
    X, y = np.array([[1, 2, 3, 4], [2, 1, 0, 3], [5, 1, 1, 2]]) * 1e80, np.array([1, 2, 4]) * unit
    assert_allclose(fit_least_squares(X, y).coef, exact_fit(X, y)[0][1:], rtol=1e-12)


def test_wide_data_in_very_different_units_keeps_twelve_digits_of_each_columns_share():
    rng = np.random.default_rng(3)
    for _ in range(150):
        X, y = rng.normal(size=(5, 7)) * 10 ** rng.uniform(-6, 6, 7), rng.normal(size=5)
        found, right = X.std(axis=0) * [fit_least_squares(X, y).coef, exact_fit(X, y)[0][1:]]
        assert_close(found, right, 1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_wide_data_with_a_few_huge_columns_keeps_their_tiny_weights(seed):
    rng = np.random.default_rng(seed)
    X, y = small_integers(rng, 7, 12) + 2, rng.normal(size=7)
    X[:, 0] = X[:, 1] - X[:, 2]
    X[:, :3] *= 2.0 ** (25 + seed)
    assert_close_in_both_units(fit_least_squares(X, y).coef, exact_fit(X, y)[0][1:], X)


@pytest.mark.parametrize("seed", range(24))
def test_many_rows_of_dependent_columns_take_the_least_norm(seed):
    """Repeating every row leaves the answer alone, so a small exact fit is the oracle."""
    rng, intercept = np.random.default_rng(seed), seed % 3 > 0
    X = np.column_stack([dependent(rng, 12, 3), np.eye(3)[np.arange(12) % 3], np.arange(12) % 3])
    X, y = X * exact_units(rng, 7, [0, 3, 30][seed // 8]), rng.normal(size=12)
    fit = fit_least_squares(np.tile(X, (200, 1)), np.tile(y, 200), intercept)
    right, rank = exact_fit(X, y, 0, intercept)
    assert (fit.rank, fit.standard_errors) == (rank, None)
    assert_close_in_both_units(fit.coef, right[1:], X)
    assert_allclose(fit.intercept, right[0], rtol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_many_ill_conditioned_rows_keep_their_weights_and_standard_errors(seed):
    """Repeating every row m times divides XᵀX's inverse by m, and multiplies RSS by m."""
    rng, intercept, m = np.random.default_rng(seed), seed % 3 > 0, 200
    X, y = ill_conditioned(rng, 16, 4, 10 ** rng.uniform(5, 7), 1)
    many = fit_least_squares(np.tile(X, (m, 1)), np.tile(y, m), intercept)
    assert_allclose(weights(many), exact_fit(X, y, 0, intercept)[0], rtol=1e-12)
    few = fit_least_squares(X, y, intercept)
    shrinkage = np.sqrt((16 - few.rank) / (16 * m - few.rank))
    assert_allclose(many.standard_errors, few.standard_errors * shrinkage, rtol=1e-8)


@pytest.mark.parametrize("rows", [1, 200])
@pytest.mark.parametrize("copied", [False, True])
def test_a_constant_column_gets_no_weight_but_a_tiny_one_does(copied, rows):
    tall, y = np.tile(X[:, [0, 1, 2] + [0] * copied], (rows, 1)), np.tile(Y, rows)
    right = fit_least_squares(tall, y)
    fit = fit_least_squares(np.insert(tall, [0, 2], [0.1, 0], axis=1), y)
    assert (fit.rank, fit.standard_errors, fit.coef[0], fit.coef[3]) == (4, None, 0, 0)
    assert_allclose(np.delete(fit.coef, [0, 3]), right.coef, rtol=1e-12)
    tall[:, 1] *= 1e-200
    assert_allclose(fit_least_squares(tall, y).coef[1], 1e200 * right.coef[1], rtol=1e-12)


def test_many_rows_of_columns_that_only_their_product_confuses_keep_full_rank():
    close = np.column_stack([X[:, 0], X[:, 0] + X[:, 1] / 2**30])
    fit = fit_least_squares(np.tile(close, (300, 1)), np.tile(Y, 300))
    assert fit.rank == 3
    assert_allclose(weights(fit), exact_fit(close, Y)[0], rtol=1e-12)


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
@pytest.mark.parametrize("tied", [0, 1, 3])
def test_large_wide_data_keeps_the_digits_and_rank_of_an_svd(tied, unit):
    rng = np.random.default_rng(6)
    X = rng.normal(size=(80, 300)) * unit
    if tied:
        X[:tied] = X[9] if tied > 1 else X[1:].mean(axis=0)
    y = X @ rng.normal(size=300) + (tied > 1) * unit * rng.normal(size=80)
    w, _, rank, _ = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=1e-10)
    fit = fit_least_squares(X, y)
    assert fit.rank == rank + 1 == 80 - tied
    assert_allclose(fit.coef, w, rtol=0, atol=1e-12)
