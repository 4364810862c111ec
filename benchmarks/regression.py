"""Least squares and ridge against NumPy and scikit-learn."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np
from harness import Call, Case
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV

from derived import fit_ridge, ridge_path
from derived.inputs import Array

LAM = 3.0
LAMS = np.logspace(-2, 4, 25)
PROBLEMS = [
    (200, 5, "independent"),
    (5_000, 20, "correlated"),
    (100_000, 5, "offset"),
    (20_000, 50, "badly scaled"),
    (20_000, 50, "nearly dependent"),
    (200_000, 50, "independent"),
    (200_000, 50, "correlated"),
    (10_000, 300, "correlated"),
    (50_000, 30, "one-hot"),
    (20_000, 30, "a table"),
    (5_000, 200, "a table"),
    (600, 500, "a table"),
    (5_000, 200, "bumps"),
    (3_000, 1_000, "independent"),
    (325, 421, "badly scaled"),
    (500, 3_000, "correlated"),
    (200, 5_000, "independent"),
    (200, 5_000, "a repeated row"),
]
SINGULAR = ["one-hot", "a table", "bumps"]  # or too nearly so for the normal equations


def problem(n: int, d: int, kind: str) -> tuple[Array, Array]:
    rng = np.random.default_rng([n, d])
    X = rng.standard_normal((n, d))
    correlation = {"correlated": 0.9, "nearly dependent": 1 - 1e-6}.get(kind, 0)
    for j in range(1, d):
        X[:, j] = correlation * X[:, j - 1] + np.sqrt(1 - correlation**2) * X[:, j]
    if kind == "a repeated row":
        X[1] = X[0]
    if kind == "one-hot":  # with the intercept, these eight columns are dependent
        X[:, :8] = np.eye(8)[rng.integers(8, size=n)]
    if kind == "a table":  # dummies, whole numbers in many units, a total and an empty column
        X = np.round(np.exp(X / 2) * 10 ** rng.uniform(0, 5, d))
        X[:, : d // 3] = np.eye(d // 3)[rng.integers(d // 3, size=n)]
        X[:, -1], X[:, -4] = X[:, -2] + X[:, -3], 0
        return X, X @ (rng.standard_normal(d) / X.max(axis=0).clip(1)) + rng.standard_normal(n)
    if kind == "bumps":  # Gaussian features of four inputs
        X = np.exp(-cdist(X[:, :4], rng.standard_normal((d, 4)), "sqeuclidean") / 4)
    y = 2 + X @ rng.standard_normal(d) + rng.standard_normal(n)
    if kind == "offset":
        X += 100
    if kind == "badly scaled":
        X *= np.logspace(-4, 4, d)
    return X, y


def exact_gram(A: Array) -> np.ndarray:
    """Return AᵀA in fractions. Products of 16-bit slices are exact in float64 up to 2²⁰ rows."""
    unit = 2.0 ** np.ceil(np.log2(np.abs(A).max(axis=0)))
    rest, slices = A / unit, []
    while rest.any():
        rest, whole = np.modf(rest * 2**16)
        slices.append(whole)
    G = sum(
        (P.T @ Q).astype(np.int64).astype(object) << 16 * (i + j)
        for i, P in enumerate(reversed(slices))
        for j, Q in enumerate(reversed(slices))
    )
    units = np.array([Fraction(u) / 2 ** (16 * len(slices)) for u in unit])
    return G * np.outer(units, units)


def reference(X: Array, y: Array, lams: list[float], exact: bool) -> Iterator[Array]:
    """Yield (b, w) for each λ: from the exact normal equations, or else from an SVD."""
    n, d = X.shape
    if not exact:
        U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
        kept = s > 1e-10 * s[0]
        for lam in lams:
            w = ((y - y.mean()) @ U * s / (s**2 + lam))[kept] @ Vt[kept]
            yield np.r_[y.mean() - X.mean(axis=0) @ w, w]
        return
    G = exact_gram(np.column_stack([np.ones(n), X, y]))
    for lam in lams:
        A = G[:-1, :-1] + np.diag([0] + [Fraction(lam)] * d)
        weights = np.zeros(d + 1, dtype=object)
        for _ in range(4):
            step = np.linalg.solve(A.astype(float), (G[-1, :-1] - A @ weights).astype(float))
            weights += [Fraction(value) for value in step]
        yield weights.astype(float)


def by_us(X: Array, y: Array, lam: float) -> Array:
    fit = fit_ridge(X, y, lam)  # at lam = 0 this is all that fit_least_squares does
    return np.append(fit.intercept, fit.coef)


def by_our_path(X: Array, y: Array) -> Array:
    path = ridge_path(X, y, LAMS)
    best = path.loo_mse.argmin()
    return np.append(path.intercepts[best], path.coefs[best])


def by_lstsq(X: Array, y: Array) -> Array:
    mean = X.mean(axis=0)
    w = np.linalg.lstsq(X - mean, y - y.mean())[0]
    return np.append(y.mean() - mean @ w, w)


def by_sklearn(model: Ridge, X: Array, y: Array) -> Array:
    model.fit(X, y)
    return np.append(model.intercept_, model.coef_)


def ridge_peers(X: Array, y: Array, lam: float) -> dict[str, Call]:
    models = {"Ridge cholesky": Ridge(lam, solver="cholesky")}
    for solver in ("sparse_cg", "lsqr"):
        for tol in (1e-7, 1e-9):
            models[f"Ridge {solver} {tol:g}"] = Ridge(lam, solver=solver, tol=tol, max_iter=50)
    return {name: partial(by_sklearn, model, X, y) for name, model in models.items()}


def cases_for(n: int, d: int, kind: str) -> Iterator[Case]:
    X, y = problem(n, d, kind)
    name = f"{n:,} x {d:,}, {kind}"
    best = LAMS[ridge_path(X, y, LAMS).loo_mse.argmin()]
    plain, ridge, tuned = reference(X, y, [0, LAM, best], exact=kind not in SINGULAR and d < n)

    peers = ridge_peers(X, y, 0)
    peers["numpy lstsq"] = partial(by_lstsq, X, y)
    peers["LinearRegression"] = partial(by_sklearn, LinearRegression(), X, y)
    yield Case(f"fit_least_squares {name}", partial(by_us, X, y, 0), peers, plain)
    yield Case(f"fit_ridge {name}", partial(by_us, X, y, LAM), ridge_peers(X, y, LAM), ridge)
    peers = {"RidgeCV": partial(by_sklearn, RidgeCV(LAMS), X, y)}
    if kind in ("badly scaled", "a table", "bumps"):  # the default may be slower, or inaccurate
        peers["RidgeCV svd"] = partial(by_sklearn, RidgeCV(LAMS, gcv_mode="svd"), X, y)
    yield Case(f"ridge_path {name}", partial(by_our_path, X, y), peers, tuned)


def cases() -> Iterator[Case]:
    for n, d, kind in PROBLEMS:
        yield from cases_for(n, d, kind)
