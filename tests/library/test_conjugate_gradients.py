from itertools import islice

import numpy as np
from numpy.testing import assert_allclose

from derived.solvers.conjugate_gradients import conjugate_gradients


def test_each_solution_is_the_best_among_the_directions_seen_so_far():
    rng = np.random.default_rng(0)
    root, g, guide = rng.normal(size=(9, 5)), rng.normal(size=5), np.diag(rng.uniform(1, 2, 5))
    A = root.T @ root
    seen = np.column_stack([np.linalg.matrix_power(guide @ A, k) @ guide @ g for k in range(5)])
    steps = list(islice(conjugate_gradients(A.dot, guide.dot, g), 5))
    assert len(steps) == 5
    for k, (s, left) in enumerate(steps, start=1):
        Q = np.linalg.qr(seen[:, :k])[0]
        assert_allclose(s, Q @ np.linalg.solve(Q.T @ A @ Q, Q.T @ g))
        missed = g - A @ s
        assert_allclose(left**2, missed @ guide @ missed / (g @ guide @ g), rtol=0, atol=1e-14)
