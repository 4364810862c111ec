"""Stationary distributions against QuantEcon, each with its construction and checks."""

from collections.abc import Iterator

import numpy as np
import quantecon
from harness import Case

from derived import MarkovChain


def case(pattern: str, weights: np.ndarray, log_p: np.ndarray) -> Case:
    """Make a Metropolis chain from symmetric weights: its answer is known to be exp(log_p)."""
    P = weights / weights.sum(axis=0).max() / 2
    P *= np.exp(np.minimum(log_p[:, None] - log_p, 0))
    P += np.diag(1 - P.sum(axis=0))
    rows, p = np.ascontiguousarray(P.T), np.exp(log_p - log_p.max())
    return Case(
        f"stationary_distributions {len(P):,} states, {pattern}",
        lambda: MarkovChain(P).stationary_distributions()[0],
        {"QuantEcon": lambda: quantecon.MarkovChain(rows).stationary_distributions[0]},
        p / p.sum(),
    )


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for n in (1000, 2000):
        line, draws = np.eye(n, k=1), rng.random((n, n))
        patterns = {
            "dense": draws,
            "half full": line + (draws < 0.3),
            "ten moves a state": line + (draws < 5 / n),
            "birth-death": line,
        }
        for pattern, links in patterns.items():
            yield case(pattern, links + links.T, rng.normal(size=n))
        x = np.linspace(0, 1, n)
        reach = np.exp(-2000 * (x[:, None] - x) ** 2)
        yield case("dense beyond float range", reach, -5000 * (x - 0.3) ** 2)
        yield case("birth-death beyond float range", line + line.T, -1.0 * np.arange(n))
