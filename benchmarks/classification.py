"""Logistic and softmax regression against scikit-learn, statsmodels and glum."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor
from harness import PEER_DIGITS, Call, Case, digits
from sklearn.linear_model import LogisticRegression

from derived import datasets, fit_logistic, fit_softmax
from derived.inputs import Array

Problem = tuple[Array, np.ndarray, float]  # X, y and lam

TOLERANCES = [10.0**-k for k in (2, 4, 5, 6, 7, 8, 9, 10, 12)]
PROBLEMS = [  # n, d, classes, kind, lam
    (200, 5, 2, "independent", 0),
    (200, 5, 2, "independent", 1),
    (5_000, 20, 2, "correlated", 0),
    (5_000, 20, 2, "independent", 1),
    (20_000, 50, 2, "badly scaled", 0),
    (100_000, 20, 2, "rare class", 0),
    (200_000, 50, 2, "independent", 0),
    (200_000, 50, 2, "independent", 1),
    (200_000, 50, 2, "correlated", 0),
    (5_000, 500, 2, "correlated", 1),
    (30_000, 100, 2, "independent", 1),
    (2_000, 50, 2, "independent", 0),
    (10_000, 300, 2, "independent", 0),
    (1_000, 900, 2, "independent", 1),
    (200, 5_000, 2, "independent", 1),
    (200, 5, 3, "independent", 0),
    (5_000, 20, 5, "correlated", 1),
    (20_000, 20, 4, "badly scaled", 0),
    (20_000, 20, 4, "rare class", 1),
    (200_000, 50, 5, "independent", 0),
    (3_000, 100, 10, "independent", 1),
    (5_000, 300, 10, "independent", 1),
    (500, 500, 5, "independent", 1),
    (17_000, 270, 3, "independent", 1),
    (400, 400, 6, "correlated", 0.01),
    (392, 658, 6, "correlated", 1),
    (200, 2_000, 4, "independent", 1),
]


def simulate(n: int, d: int, K: int, kind: str) -> tuple[Array, np.ndarray]:
    rng = np.random.default_rng([n, d, K])
    X = rng.standard_normal((n, d))
    if kind == "correlated":
        for j in range(1, d):
            X[:, j] = 0.9 * X[:, j - 1] + np.sqrt(1 - 0.9**2) * X[:, j]
    scores = X @ rng.standard_normal((d, K)) / np.sqrt(d) + rng.gumbel(size=(n, K))
    if kind == "rare class":
        scores[:, -1] -= 5
    if kind == "badly scaled":
        X = (X + 3) * np.logspace(-2, 2, d)
    return X, np.asarray(scores.argmax(axis=1))


def problems() -> Iterator[tuple[str, Problem]]:
    for n, d, K, kind, lam in PROBLEMS:
        yield kind, (*simulate(n, d, K, kind), lam)
    flights, spam = datasets.challenger(), datasets.spam()
    voters, images = datasets.anes(), datasets.digits()
    yield "Challenger", (flights.temperature[:, None], flights.failed, 0)
    yield "spam", (spam.X, spam.y, 0)
    yield "spam, standardised", ((spam.X - spam.X.mean(axis=0)) / spam.X.std(axis=0), spam.y, 1)
    yield "ANES", (voters.X, voters.y, 0)
    yield "digits", (images.X / 16, images.y, 1)


def weights(b: Array | float, W: Array) -> Array:
    """Return rows (b, w) for classes 1 on, measured against class 0."""
    rows = np.column_stack([np.atleast_1d(b), np.atleast_2d(W)])
    return rows if len(rows) == 1 else rows[1:] - rows[0]


def by_us(fitter: Callable, problem: Problem) -> Array:
    fit = fitter(*problem)
    return weights(fit.intercept, fit.coef)


def by_sklearn(solver: str, problem: Problem, tol: float) -> Array:
    X, y, lam = problem
    # The cap on passes stops a hopeless run. It is far more work than the leader ever needs.
    passes = int((2e7 if solver.startswith("sag") else 1e9) / X.size / y.max()) + 1
    model = LogisticRegression(
        C=1 / lam if lam else np.inf,
        solver=solver,
        tol=tol,
        max_iter=min(passes, 100 if solver.startswith("newton") else 2_000),
        intercept_scaling=1e4,  # liblinear penalises b, and this makes that negligible
        random_state=0,
    )
    if solver == "liblinear" and not lam:
        model.C = 1e12
    model.fit(X, y)
    return weights(model.intercept_, model.coef_)


def by_statsmodels(method: str, problem: Problem, tol: float) -> Array:
    X, y, _ = problem
    model = (sm.Logit if y.max() == 1 else sm.MNLogit)(
        y, np.column_stack([np.ones(len(X)), X]), check_rank=False
    )
    stop = {"tol": tol} if method == "newton" else {"pgtol": tol, "factr": 1}
    fit = model.fit(method=method, maxiter=100, disp=False, skip_hessian=True, **stop)
    return np.atleast_2d(fit.params.T)


def by_glum(solver: str, problem: Problem, tol: float) -> Array:
    X, y, lam = problem
    model = GeneralizedLinearRegressor(
        family="binomial", alpha=lam / len(X), l1_ratio=0, solver=solver, gradient_tol=tol
    ).fit(X, y)
    return weights(model.intercept_, model.coef_)


def is_narrow(problem: Problem) -> bool:
    """Are there few enough weights for a peer to form the Hessian?"""
    X, y, _ = problem
    return X.shape[1] * int(y.max()) < 1_000


def fitters(problem: Problem) -> Iterator[tuple[str, Callable[[float], Array]]]:
    """Yield the peers that can solve this problem, bar Newton solvers with a huge Hessian."""
    X, y, lam = problem
    binary, narrow = int(y.max()) == 1, is_narrow(problem)
    solvers = ["newton-cholesky"] * narrow + ["lbfgs", "newton-cg"] + ["liblinear"] * binary
    for solver in [*solvers, "sag", "saga"]:
        yield f"scikit-learn {solver}", partial(by_sklearn, solver, problem)
    for method in ["newton", "lbfgs"] * (lam == 0 and (binary or X.size < 1e6)):
        yield f"statsmodels {method}", partial(by_statsmodels, method, problem)
    for solver in (["irls-ls"] * narrow + ["lbfgs"]) * binary:
        yield f"glum {solver}", partial(by_glum, solver, problem)


def tuned_peers(problem: Problem, reference: Array) -> dict[str, Call]:
    """Give each peer the loosest tolerance that is accurate enough. Drop those far behind."""
    peers: dict[str, Call] = {}
    times: dict[str, float] = {}
    for name, fitter in fitters(problem):
        for tol in TOLERANCES:
            start = time.perf_counter()
            kept = digits(fitter(tol), reference)
            spent = time.perf_counter() - start
            if kept >= PEER_DIGITS:
                label = f"{name} {tol:g}"
                peers[label], times[label] = partial(fitter, tol), spent
                break
            behind = spent > 1.5 * min(times.values(), default=np.inf) + 0.002
            if behind and (tol < TOLERANCES[0] or spent > 0.1):  # a first run may be warming up
                break
    return {name: peers[name] for name in sorted(times, key=times.__getitem__)[:3]}


def case_for(kind: str, problem: Problem) -> Case:
    X, y, lam = problem
    (n, d), K = X.shape, y.max() + 1
    fitter = fit_logistic if K == 2 else fit_softmax
    with warnings.catch_warnings(action="ignore"):
        reference = (
            by_sklearn("newton-cholesky", problem, 1e-14)
            if is_narrow(problem)
            else by_sklearn("newton-cg", problem, 1e-12)
        )
        peers = tuned_peers(problem, reference)
    name = f"{fitter.__name__} {n:,} x {d:,}, {K} classes, {kind}, lam={lam:g}"
    return Case(name, partial(by_us, fitter, problem), peers, reference)


def cases() -> Iterator[Case]:
    return (case_for(kind, problem) for kind, problem in problems())
