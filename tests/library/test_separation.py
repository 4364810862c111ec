import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import expit

from derived import SeparationError, datasets, fit_logistic, fit_softmax
from support.exact_separation import is_separable

pytestmark = pytest.mark.filterwarnings("error")


def refused(X, y, intercept=True):
    try:
        (fit_logistic if len(np.unique(y)) == 2 else fit_softmax)(X, y, intercept=intercept)
    except SeparationError:
        return True
    except ValueError as error:
        assert "dependent" in str(error)
    return False


@pytest.mark.parametrize(
    ("x", "y", "with_prior"),
    [
        ([1, 2, 4, 7, 8, 9], [0, 0, 0, 1, 1, 1], [-5.313623653, 0.993427334]),
        ([0, 0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 1, 1], [-0.086830265, 0.913224249]),
    ],
)
def test_complete_and_quasi_separation(x, y, with_prior):
    assert is_separable(x, y)
    with pytest.raises(SeparationError, match="lam > 0"):
        fit_logistic(x, y)
    fit = fit_logistic(x, y, 1)
    assert_allclose([fit.intercept, *fit.coef], with_prior, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "kind", ["ties", "dummies", "collinear", "far point", "nudged", "units", "nearly collinear"]
)
def test_agreement_with_exact_arithmetic(kind):
    rng, verdicts = np.random.default_rng(list(kind.encode())), set()
    for _ in range(50):
        n, d, K = rng.integers(5, 24), rng.integers(1, 4), rng.choice([2, 2, 3])
        X = rng.integers(*((0, 2) if kind == "dummies" else (-3, 4)), (n, d)).astype(float)
        noise = rng.choice([0.01, 2, 9]) * rng.gumbel(size=(n, K))
        y, intercept = (X @ rng.integers(-2, 3, (d, K)) + noise).argmax(axis=1), rng.random() < 0.7
        y[:2] = 0, 1
        if kind == "collinear":
            X = np.column_stack([X, X @ rng.integers(-2, 3, d)])
        elif kind == "far point":
            X[-1] *= 2.0 ** rng.integers(10, 40)
        elif kind == "nudged":
            X[-1, 0] += rng.choice([-1, 1]) * 2.0 ** -rng.integers(10, 36)
        elif kind == "units":
            X = (X + intercept * rng.choice([0, 2**31], d)) * 2.0 ** rng.integers(-300, 300, d)
        elif kind == "nearly collinear":
            X[:, 0] = X[:, -1] + X[:, 0] * 2.0 ** -rng.integers(5, 25)
        verdicts.add(expected := is_separable(X, y, bool(intercept)))
        assert refused(X, y, intercept) == expected, (X.tolist(), y.tolist(), intercept)
    assert verdicts == {True, False}


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize("usual", [0, 1])
def test_a_rare_dummy_among_many_rows(K, usual):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 3))
    y = (X[:, :1] * np.arange(K) + rng.gumbel(size=(len(X), K))).argmax(axis=1)
    X[:, 2] = usual
    X[501 : 501 + K, 2] = 1 - usual
    y[501 : 501 + K] = 0
    assert refused(X, y)
    y[501 : 501 + K] = range(K)
    assert not refused(X, y)


@pytest.mark.parametrize("apart", [0, 1, 3])
def test_one_class_apart_from_the_rest(apart):
    rng = np.random.default_rng(apart)
    X, y = rng.normal(size=(2000, 6)), rng.choice([k for k in range(4) if k != apart], 2000)
    y[X.sum(axis=1) > 2] = apart
    assert refused(X, y)


@pytest.mark.parametrize("d", [11, 12, 3000])
def test_as_many_weights_as_rows(d):
    X = np.random.default_rng(d).normal(size=(12, d))
    assert refused(X, np.arange(12) % 2)
    assert refused(X, np.arange(12) % 3)
    assert not refused(np.vstack([X, X]), [0] * 12 + [1] * 12)


def test_ties_in_decimals_count_as_ties():
    X = [[0.1, 0.2], [0.2, 0.1], [0.3, 0], [0, 0.3], [0.15, 0.15], [0, 0], [0.4, 0.4]]
    assert refused(X, [0, 0, 1, 1, 1, 0, 1])


def test_the_books_data():
    penguins, digits, spam = datasets.penguins(), datasets.digits(), datasets.spam()
    X = np.column_stack(
        [penguins.bill_length, penguins.flipper_length, penguins.bill_depth, penguins.body_mass]
    )
    assert refused(X, penguins.species)
    assert not refused(X[:, :2], penguins.species)
    assert refused(digits.X, digits.y)
    assert not refused(spam.X, spam.y)


@pytest.mark.parametrize("gap", [2.0**-10, 2.0**-27, 2.0**-40])
@pytest.mark.parametrize("centre", [0, 5])
def test_a_tiny_overlap_has_a_fit(gap, centre):
    x = np.array([-2, -1, gap, -gap, 1, 2])
    w = brentq(lambda w: expit(-w) + 2 * expit(-2 * w) - gap * expit(gap * w), 1, 99, xtol=1e-13)
    fit = fit_logistic(x + centre, [0, 0, 0, 1, 1, 1])
    assert_allclose([fit.intercept, *fit.coef], [-centre * w, w], atol=1e-7)


@pytest.mark.parametrize("distance", [1e4, 1e9, 1e20])
@pytest.mark.parametrize("direction", [(1, 0), (1, 1)])
@pytest.mark.parametrize("n", [100, 20_000])
def test_a_far_point_on_its_own_side_changes_nothing(distance, direction, n):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(n, 2))
    y = X.sum(axis=1) + rng.logistic(size=n) > 0
    fit = fit_logistic(np.vstack([X, np.multiply(distance, direction)]), [*y, True])
    assert_allclose(fit.coef, fit_logistic(X, y).coef, rtol=1e-9)


@pytest.mark.parametrize("nudge", [2.0**-32, 2.0**-36, 2.0**-39])
def test_rounding_never_passes_for_overlap(nudge):
    """Only the nudge tells the columns apart, and it marks out one example."""
    x = np.array([2, -3, -2, 2, 1, 2, -3, -2.0])
    X, y = np.column_stack([x + nudge * (np.arange(8) == 5), 2 * x]), [1, 0, 1, 1, 0, 1, 0, 0]
    assert is_separable(X, y)
    with pytest.raises(ValueError, match=r"separates|dependent"):
        fit_logistic(X, y)


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_two_columns_in_other_units_that_differ_for_one_class(K, seed):
    rng = np.random.default_rng(seed)
    X, y = np.round(16 * rng.normal(size=(5000, 4))) / 16, rng.integers(K, size=5000)
    X[:, 0] = X[:, 1]
    X[103:106, 0] += 1
    y[103:106] = 0
    assert refused((X + 3) * 10 ** rng.uniform(-3, 3, 4), y)


def test_a_small_overlap_is_not_lost_in_the_rounding_of_other_columns():
    x, wobble = np.array([[-2, -1, 2.0**-32, 0, 0, 0, 1, 2], [2, 1, 0, 0, -1, -3, -3, -3]])
    X, y = np.column_stack([x + wobble / 2**22, x]), [0, 0, 0, 1, 0, 1, 1, 1]
    assert not is_separable(X, y)
    assert not refused(X, y)


def test_overlap_that_a_sample_would_miss():
    x = np.linspace(-1, 1, 4000)
    y = x > 0
    y[[1001, 3001]] = True, False
    fit = fit_logistic(x, y)
    residuals = y - fit.predict_proba(x)[:, 1]
    assert_allclose([residuals.sum(), residuals @ x], 0, rtol=0, atol=1e-9)
