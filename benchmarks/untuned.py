"""Shapes drawn at random, to show whether the tuning holds beyond the listed cases."""

from collections.abc import Iterator

import classification
import numpy as np
import regression
from harness import Case

SEED = 2030  # draw anew after any tuning that these cases have informed
DRAWS = 12
ENTRIES = 5e4, 5e6
KINDS = ["independent", "correlated", "badly scaled"]


def shape(rng: np.random.Generator) -> tuple[int, int]:
    """Draw the size and the ratio n/d on log scales, from 20 times wider to 5,000 times taller."""
    entries, ratio = (np.exp(rng.uniform(*np.log(ends))) for ends in (ENTRIES, (1 / 20, 5_000)))
    return round((entries * ratio) ** 0.5), round((entries / ratio) ** 0.5)


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(SEED)
    for _ in range(DRAWS):
        n, d = shape(rng)
        yield from regression.cases_for(n, d, str(rng.choice(KINDS + ["a table"] * (d > 8))))
    for K in [2, 0] * DRAWS:
        (n, d), K = shape(rng), K or int(rng.integers(3, 11))
        kind = str(rng.choice([*KINDS, "rare class"] if n > 5_000 else KINDS))
        if kind == "badly scaled" and d * K > 1_000:  # no peer converges, to give a reference
            kind = "correlated"
        lam = float(rng.choice([0, 1] if n > 50 * d * K else [0.1, 1, 10]))  # else no MLE, perhaps
        yield classification.case_for(kind, (*classification.simulate(n, d, K, kind), lam))
