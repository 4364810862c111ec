"""The comparisons that the chapters' checks rest on can fail."""

import numpy as np
import pytest
import sympy as sp

from derived.checks import agree, differ, finite_differences, holds, identical

z = sp.Symbol("z")


@pytest.mark.parametrize(
    "false_check",
    [
        lambda: agree("close", 1.0, 1.000001),
        lambda: agree("tiny", 1e-20, 2e-20),
        lambda: agree("zero", [0, 1e-6], 0),
        lambda: agree("NaN", np.nan, np.nan),
        lambda: agree("empty", [], []),
        lambda: agree("broadcast", np.ones((3, 1)), np.ones(3)),
        lambda: differ("the same", 1.0, 1.001),
        lambda: differ("NaN", np.nan, 1.0),
        lambda: holds("one false", [True, False]),
        lambda: holds("empty", np.zeros(0, dtype=bool)),
        lambda: holds("a number", 0.3),
        lambda: identical("scalars", sp.sinh(z), sp.cosh(z)),
        lambda: identical("matrices", sp.Matrix([z, z]), sp.Matrix([z, -z])),
    ],
)
def test_a_false_claim_fails_and_prints_no_tick(false_check, capsys):
    with pytest.raises(AssertionError):
        false_check()
    assert capsys.readouterr().out == ""


def test_a_true_claim_prints_its_bound(capsys):
    agree("a", [0.1 + 0.2], [0.3])
    differ("b", 1, 2, by=0.4)
    holds("c", np.arange(3) >= 0)
    identical("d", sp.cosh(z) ** 2 - sp.sinh(z) ** 2, 1)
    identical("e", sp.ImmutableMatrix([[z, 1], [2, z]]), sp.Matrix([[z, 1], [2, z]]))
    lines = ["✓ a (within 1e-09)", "✓ b (by more than 0.4)", "✓ c", "✓ d (symbolically)"]
    assert capsys.readouterr().out.splitlines() == [*lines, "✓ e (symbolically)"]


def test_finite_differences_put_each_variable_in_a_row():
    found = finite_differences(lambda w: np.array([w[0] * w[1], np.sin(w[0]), 5]), [1, 2])
    np.testing.assert_allclose(found, [[2, np.cos(1), 0], [1, 0, 0]], rtol=0, atol=1e-9)
