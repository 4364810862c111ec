import numpy as np
import pytest
from scipy.linalg import qr

from derived.solvers.row_space import independent_rows


@pytest.mark.parametrize("d", [12, 3000])
def test_the_rank_and_gap_agree_with_pivoted_qr_however_many_columns_there_are(d):
    rng = np.random.default_rng(d)
    A = rng.normal(size=(8, 3)) * [1e9, 1e6, 1e3] @ rng.normal(size=(3, d))
    A = np.linalg.qr(A + rng.uniform(-0.2, 0.2, A.shape), mode="r")
    pivots = np.abs(qr(A, mode="r", pivoting=True)[0].diagonal())
    rows, gap = independent_rows(A, np.ones(d))
    assert len(rows) == np.sum(pivots > 1) == 3
    assert pivots[2] / 4 < gap < pivots[2] * 4
