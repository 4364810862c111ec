import numpy as np
import pytest
from numpy.testing import assert_allclose

from derived import pseudo_inverse
from support.exact_regression import exact_fit


@pytest.mark.parametrize("size", [1e-200, 1, 1e200])
@pytest.mark.parametrize(("n", "d", "rank"), [(6, 3, 3), (3, 6, 3), (5, 5, 2), (4, 2, 0)])
def test_penrose_conditions_and_the_exact_least_norm_solution(n, d, rank, size):
    rng = np.random.default_rng(n)
    X = rng.integers(-4, 5, (n, rank)) @ rng.integers(-4, 5, (rank, d))
    P = pseudo_inverse(X * size) * size
    assert_allclose(X @ P @ X, X, rtol=0, atol=1e-11)
    assert_allclose(P @ X @ P, P, rtol=0, atol=1e-11)
    assert_allclose(X @ P, (X @ P).T, rtol=0, atol=1e-11)
    assert_allclose(P @ X, (P @ X).T, rtol=0, atol=1e-11)
    y = rng.normal(size=n)
    assert_allclose(P @ y, exact_fit(X, y, intercept=False)[0][1:], rtol=0, atol=1e-11)


def test_the_cutoff_is_relative_to_the_largest_singular_value():
    X = np.diag([100, 1e-4])
    assert_allclose(pseudo_inverse(X, cutoff=1e-7), np.diag([0.01, 1e4]))
    assert_allclose(pseudo_inverse(X, cutoff=1e-5), np.diag([0.01, 0]))


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="cutoff is negative"):
        pseudo_inverse([[1]], cutoff=-1)
    with pytest.raises(ValueError, match="overflows"):
        pseudo_inverse([[1e-320]])
