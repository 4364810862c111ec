"""Scalers, polynomial features and folds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import preprocessing

from derived import fit_scaler, k_fold, polynomial_features, unit_norm_rows

pytestmark = pytest.mark.filterwarnings("error")
X, NEW = np.random.default_rng(0).normal([5, -300, 0], [1, 40, 1e-3], (2, 30, 3))
PEERS = {
    "standard": preprocessing.StandardScaler(),
    "unit": preprocessing.MinMaxScaler(),
    "symmetric": preprocessing.MinMaxScaler((-1, 1)),
}


@pytest.mark.parametrize("kind", PEERS)
def test_scaler_agrees_with_scikit_learn_on_new_rows(kind):
    scaler = fit_scaler(X, kind)
    assert_allclose(scaler.transform(NEW), PEERS[kind].fit(X).transform(NEW), rtol=0, atol=1e-12)
    assert kind in repr(scaler)


@pytest.mark.parametrize("kind", PEERS)
@pytest.mark.parametrize("value", [0.1, 0.0, -1e308, 5e-324])
def test_a_constant_column_becomes_exactly_zero(kind, value):
    assert_array_equal(fit_scaler([value] * 7, kind).transform([value, 3.0]), [[0], [0]])


@pytest.mark.parametrize(
    "x", [[-1.7e308, 0, 1.7e308], [0, 5e-324, 1e-323], [1e16, 1e16 + 2, 1e16 + 4], [-3, -2, -1]]
)
def test_scaling_survives_any_size_and_offset(x):
    assert_allclose(fit_scaler(x).transform(x)[:, 0], np.sqrt(1.5) * np.array([-1, 0, 1]))
    assert fit_scaler(x, "unit").transform(x)[:, 0].tolist() == [0, 0.5, 1]
    assert fit_scaler(x, "symmetric").transform(x)[:, 0].tolist() == [-1, 0, 1]


def test_unit_norm_rows():
    assert_allclose(unit_norm_rows(X), preprocessing.normalize(X))
    extremes = unit_norm_rows([[3e300, -4e300], [3e-300, 4e-300], [0, 0]])
    assert_allclose(extremes, [[0.6, -0.8], [0.6, 0.8], [0, 0]])


@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize("degree", [1, 2, 5])
def test_polynomial_features_agree_with_scikit_learn(d, degree):
    peer = preprocessing.PolynomialFeatures(degree, include_bias=False)
    assert_allclose(polynomial_features(X[:, :d], degree), peer.fit_transform(X[:, :d]))


def test_integer_powers_do_not_wrap_round():
    assert polynomial_features(np.array([100], dtype=np.int8), 10)[0, -1] == 1e20


@pytest.mark.parametrize(("n", "k"), [(10, 3), (7, 7), (100, 2)])
def test_folds_hold_out_each_row_once(n, k):
    folds = k_fold(n, k, seed=1)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(n))
    assert {len(held) for _, held in folds} <= {n // k, -(-n // k)}
    assert all(sorted([*train, *held]) == list(range(n)) for train, held in folds)


def test_the_seed_decides_the_folds():
    first, again, other = (k_fold(50, 5, seed)[0][1].tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fit_scaler(X, "minmax"), "kind must be"),
        (lambda: fit_scaler([1, np.nan]), "NaN"),
        (lambda: fit_scaler(X).transform(X[:, :2]), "2 column"),
        (lambda: fit_scaler([0, 1e-300]).transform([1e300]), "once scaled"),
        (lambda: polynomial_features(X, 0), "degree must be"),
        (lambda: polynomial_features(X, 2.5), "whole number"),
        (lambda: polynomial_features(X, 10**9), "most allowed"),
        (lambda: polynomial_features(np.ones((5, 100)), 50), "Lower the degree"),
        (lambda: polynomial_features([1e200], 2), "overflows"),
        (lambda: k_fold(3, 4), "at most 3 folds"),
        (lambda: k_fold(3, 1), "k must be"),
        (lambda: k_fold(9, 3, seed=None), "seed must be"),
        (lambda: k_fold(10**6, 10**6), "fewer folds"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
