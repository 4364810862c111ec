"""Markov chains against published figures, closed forms and exact fractions."""

from fractions import Fraction
from itertools import accumulate
from operator import mul

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from derived import MarkovChain, datasets

pytestmark = pytest.mark.filterwarnings("error")
CHAIN = MarkovChain([[0.8, 0.6], [0.2, 0.4]], ["dry", "wet"])


def birth_death(up, down):
    """up[i] is the chance of i to i + 1, and down[i] that of i + 1 to i."""
    P = np.diag(up, -1) + np.diag(down, 1)
    return P + np.diag(1 - P.sum(axis=0))


def exact_stationary(P):
    """Gauss-Jordan elimination in fractions, each diagonal entry being 1 minus the rest."""
    n = len(P)
    A = np.array([[*map(Fraction, row), Fraction(0)] for row in P])
    A[range(n), range(n)] -= A.sum(axis=0)[:n]
    A[-1] = Fraction(1)
    for k in range(n):
        pivot = A[k] / A[k, k]
        A -= np.outer(A[:, k], pivot)
        A[k] = pivot
    return A[:, -1].astype(float)


def test_reducible_chain():
    rows = [[0.5, 0.5, 0, 0], [0.25, 0.75, 0, 0], [0.125, 0, 0.5, 0.375], [0, 0, 0, 1]]
    chain = MarkovChain.from_rows(rows, "abcd")
    assert_allclose(chain.stationary_distributions(), [[1 / 3, 2 / 3, 0, 0], [0, 0, 0, 1]])
    assert [states.tolist() for states in chain.closed_classes()] == [["a", "b"], ["d"]]
    assert_allclose(chain.absorption().probabilities[:, 2], [0.25, 0.75])
    with pytest.raises(ValueError, match="reducible"):
        chain.period()


@pytest.mark.parametrize("e", [2.0**-60, 1e-300, 5e-324])
def test_nearly_decomposable_chain(e):
    rows = [[0.5, 0.5, e, 0], [0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5], [3 * e, 0, 0.5, 0.5]]
    p = MarkovChain.from_rows(rows).stationary_distributions()
    assert_allclose(p, [[0.375, 0.375, 0.125, 0.125]], rtol=1e-14)


def test_rows_for_columns():
    P = np.array([[0.7, 0.1], [0.3, 0.9]])
    assert_allclose(MarkovChain(P).stationary_distributions(), [[0.25, 0.75]])
    with pytest.raises(ValueError, match="from_rows"):
        MarkovChain(P.T)
    with pytest.raises(ValueError, match=r"MarkovChain\(P\)"):
        MarkovChain.from_rows(P)


@pytest.mark.parametrize("decades", [1, 30, 150, 320])
def test_every_probability_keeps_its_digits(decades):
    rng = np.random.default_rng(decades)
    for n in rng.integers(2, 7, 25):
        cycle = np.roll(np.eye(n, dtype=bool), 1, axis=0)
        P = 10 ** -rng.uniform(1, decades + 1, (n, n)) * (cycle | (rng.random((n, n)) < 0.3))
        P += np.diag(1 - P.sum(axis=0))
        (p,) = MarkovChain(P).stationary_distributions()
        assert_allclose(p, exact_stationary(P), rtol=1e-13, atol=1e-320)


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("drifts", [(1, 1), (-1, -1), (-1, 1), (1, -1)])
def test_birth_death_chains_beyond_the_range_of_a_float(drifts, shuffle):
    rising = np.repeat(drifts, 130) > 0
    up, down = np.where(rising, 0.375, 2.0**-12), np.where(rising, 2.0**-12, 0.375)
    ratios = (Fraction(u) / Fraction(d) for u, d in zip(up, down, strict=True))
    weights = np.array(list(accumulate(ratios, mul, initial=Fraction(1))))
    order = np.random.default_rng(0).permutation(261) if shuffle else np.arange(261)
    (p,) = MarkovChain(birth_death(up, down)[np.ix_(order, order)]).stationary_distributions()
    assert_allclose(p, (weights / weights.sum()).astype(float)[order], rtol=1e-12, atol=1e-320)


@pytest.mark.parametrize("density", [0.01, 0.03, 1])
def test_large_chains_reach_the_limit_of_their_powers(density):
    rng = np.random.default_rng(1)
    P = rng.random((200, 200)) * (rng.random((200, 200)) < density) + np.eye(200)
    chain = MarkovChain(P / P.sum(axis=0))
    limit = chain.stationary_distributions().T @ chain.absorption().probabilities
    assert_allclose(limit, np.linalg.matrix_power(chain.P, 2**20), rtol=0, atol=1e-9)


@pytest.mark.parametrize("n", [1, 3, 300])
def test_float32_rounding_is_accepted_and_removed(n):
    P = np.random.default_rng(n).random((n, n), dtype=np.float32)
    assert_allclose(MarkovChain(P / P.sum(axis=0)).P.sum(axis=0), 1, rtol=1e-14)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (2, 3), (4, 6), (9, 6), (5, 5)])
def test_the_period_of_two_cycles_through_one_state(a, b):
    P = np.zeros((a + b - 1, a + b - 1))
    for cycle in (list(range(a)), [0, *range(a, a + b - 1)]):
        P[np.roll(cycle, -1), cycle] = 1
    assert MarkovChain(P / P.sum(axis=0)).period() == np.gcd(a, b)


def test_a_tiny_chance_of_staying_breaks_the_period():
    assert MarkovChain([[1e-300, 1], [1, 0]]).period() == 1


@pytest.mark.parametrize("n", [4, 150])
def test_fair_walk(n):
    up, i = np.r_[0, np.full(n - 1, 0.5)], np.arange(n + 1)
    result = MarkovChain(birth_death(up, up[::-1])).absorption()
    assert_allclose(result.steps, i * (n - i), rtol=1e-12)
    assert_allclose(result.probabilities, [1 - i / n, i / n], rtol=1e-12)
    assert "expected steps" in repr(result)


def test_absorption_through_a_tiny_leak():
    result = MarkovChain([[1, 0, 0], [1e-30, 1, 0], [3e-30, 0, 1]]).absorption()
    assert_allclose([result.steps[0], *result.probabilities[:, 0]], [2.5e29, 0.25, 0.75])


def test_evolving_follows_the_closed_form():
    assert_allclose(
        CHAIN.evolve([0, 1], 9)[:, 0], 0.75 - 0.75 * 0.2 ** np.arange(10), rtol=0, atol=1e-15
    )


def test_a_simulation_is_seeded_and_recovers_its_chain():
    chain = MarkovChain([[0, 0.5, 0.1], [0.3, 0.5, 0.9], [0.7, 0, 0]], "abc")
    path = chain.simulate("c", 20_000, seed=1)
    assert (path[0], len(path)) == ("c", 20_001)
    assert_array_equal(path[:51], chain.simulate("c", 50, seed=1))
    assert (path[:51] != chain.simulate("c", 50, seed=2)).any()
    assert_allclose(MarkovChain.from_sequence(path).P, chain.P, rtol=0.15)


def test_seattle():
    chain = MarkovChain.from_sequence(datasets.seattle().wet)
    assert_allclose(chain.P * [837, 623], [[633, 204], [204, 419]])


def test_onegin():
    counts = datasets.onegin()
    v, c = counts.pairs / counts.letters
    chain = MarkovChain([[v, 1 - c], [1 - v, c]])
    assert chain.P[0].round(3).tolist() == [0.128, 0.663]
    assert chain.stationary_distributions()[0, 0].round(3) == 0.432


@pytest.mark.parametrize(
    "sequence",
    [
        "aabab",
        [-1, -1, 7, -1, 7],
        np.array([[0], [0], [1], [0], [1]]),
        pd.Series(["no", "no", "yes", "no", "yes"], index=[4, 3, 2, 1, 0]),
        pd.DataFrame({"wet": [False, False, True, False, True]}),
        pd.Series(list("aabab"), dtype="category"),
        [(0, 1), (0, 1), (1, 0), (0, 1), (1, 0)],
    ],
)
def test_any_labels_give_the_same_chain(sequence):
    chain = MarkovChain.from_sequence(sequence)
    assert_allclose(chain.P, [[1 / 3, 1], [2 / 3, 0]])
    assert chain.simulate(chain.states[1], 1).tolist() == chain.states[::-1].tolist()


def test_the_chain_keeps_its_own_copy_and_prints_it():
    P = np.eye(2)
    chain = MarkovChain(P, ["dry", "wet"])
    P[0, 0] = 5
    assert repr(chain).split()[-6:] == ["dry", "1", "0", "wet", "0", "1"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: MarkovChain([[0.5, 0.5]]), "square"),
        (lambda: MarkovChain([[1.5, 0], [-0.5, 1]]), "negative"),
        (lambda: MarkovChain([[1, 0.333], [0, 0.666]]), "column 1 sums to 0.999"),
        (lambda: MarkovChain.from_rows([[1, 0], [0, 0]]), "row 1 sums to 0"),
        (lambda: MarkovChain([[np.nan]]), "NaN"),
        (lambda: MarkovChain(np.eye(2), "aa"), "different names"),
        (lambda: MarkovChain.from_sequence("abac"), "'c' .* never left"),
        (lambda: MarkovChain.from_sequence([]), "takes two"),
        (lambda: MarkovChain.from_sequence([1, np.nan, 1]), "missing"),
        (lambda: MarkovChain.from_sequence(["a", None, "a"]), "missing"),
        (lambda: MarkovChain.from_sequence(range(20_000)), "too many"),
        (lambda: MarkovChain([[1, 0], [5e-324, 1]]).absorption(), "range of a float"),
        (lambda: CHAIN.evolve([1, 1], 3), "sums to 2"),
        (lambda: CHAIN.evolve(0, 3), "one chance per state"),
        (lambda: CHAIN.evolve([1, 0], 10**12), "stationary_distributions"),
        (lambda: CHAIN.simulate("snow", 3), "not among the states"),
        (lambda: CHAIN.simulate("dry", -1), "steps must be"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("centres", [(0.3,), (0.05, 0.95)], ids=["one well", "two wells"])
def test_dense_chains_whose_far_moves_underflow(centres):
    """A Metropolis chain, so that its stationary distribution is known."""
    x = np.linspace(0, 1, 120)
    log_p = np.max([k - 5000 * (x - centre) ** 2 for k, centre in enumerate(centres)], axis=0)
    P = np.exp(np.minimum(log_p[:, None] - log_p, 0) - 2000 * (x[:, None] - x) ** 2) / 10
    P += np.diag(1 - P.sum(axis=0))
    p = np.exp(log_p) / np.exp(log_p).sum()
    found = MarkovChain(P).stationary_distributions()[0]
    np.testing.assert_allclose(found, p, rtol=1e-10, atol=1e-280)
