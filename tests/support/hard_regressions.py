"""Seeded regression problems of the kinds that break solvers."""

import numpy as np


def ill_conditioned(rng, n, d, kappa, residual):
    """Return X with that condition number, and y with a residual of that relative size."""
    Q = np.linalg.qr(np.column_stack([np.ones(n), rng.normal(size=(n, d + 1))]))[0]
    V = np.linalg.qr(rng.normal(size=(d, d)))[0]
    X = Q[:, 1:-1] * np.geomspace(1, 1 / kappa, d) @ V
    return X, X @ rng.normal(size=d) + rng.normal() + residual * Q[:, -1]


def small_integers(rng, *shape):
    return rng.integers(-9, 10, shape).astype(float)


def dependent(rng, n, d):
    """Return integer columns, some of them exact copies, sums, constants or indicators."""
    X = small_integers(rng, n, d)
    for j in range(1, d):
        a, b = X[:, rng.integers(j, size=2)].T
        indicator = np.arange(n) == rng.integers(n)
        choices = [3 * a, a - b, 2**20 * a + b, np.full(n, 7), 0 * a, indicator]
        if rng.random() < 0.5:
            X[:, j] = choices[rng.choice(6, p=[0.3, 0.3, 0.05, 0.1, 0.05, 0.2])]
    if rng.random() < 0.3:
        X[-1] = X[0]
    return X[:, rng.permutation(d)]


def exact_units(rng, d, largest_power):
    """Return units that change no digit of a column, so that dependence stays exact."""
    return 2.0 ** rng.integers(-largest_power, largest_power + 1, d)


def weights(fit):
    return np.r_[fit.intercept, fit.coef]


def assert_close(found, right, share):
    """Allow this share of the largest entry, and not NumPy's default 1e-7 of each on top."""
    np.testing.assert_allclose(found, right, rtol=0, atol=share * abs(right).max())


def assert_close_in_both_units(found, right, X):
    """Compare as they stand, where small columns count most, and scaled, where all count."""
    for unit in (1, np.ptp(X, axis=0)):
        assert_close(found * unit, right * unit, 1e-9)
