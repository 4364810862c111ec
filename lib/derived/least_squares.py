"""Least squares, with or without the ridge penalty: shift, factorise, refine (chapter 12)."""

import numpy as np
from numpy.typing import ArrayLike

from derived.inputs import Array, as_penalty
from derived.linear_fit import LinearFit
from derived.solvers.design import Design
from derived.solvers.dual import Dual
from derived.solvers.dual_spectrum import left_svd, refined_weights
from derived.solvers.factorisation import Factor, by_qr
from derived.solvers.products import Products
from derived.solvers.refinement import Refinement

TOLERANCE = 5e-13  # twelve digits in each weight
SMALL, SMALL_TOLERANCE = 1000, 1e-15  # with so few entries, three more digits cost nothing
HOPELESS = 0.5  # refinement with a rougher factor than this would not converge
MANY_ROWS = 60  # with more, forming XXᵀ is most of the work of a wide fit
UNREFINED = 1e6  # standard errors come straight from the factor, and may have six digits fewer


def fit_least_squares(X: ArrayLike, y: ArrayLike, intercept: bool = True) -> LinearFit:
    """Minimise ‖y − b − Xw‖² for X (n, d) and y (n,).

    The minimum solves the normal equations (chapter 1). When several w do, this is the one of
    least norm, X⁺y for the centred X and y (chapter 2). Columns count as dependent when they
    are so to within rounding, and `rank` says how many independent ones were found. If there
    is no clear rank and float64 cannot hold that w, as with thirty raw powers of x, the norm is
    taken with the columns scaled alike.
    """
    return fit_ridge(X, y, 0.0, intercept)


@np.errstate(all="ignore")  # overflow in a fast route only sends us down the careful one
def fit_ridge(X: ArrayLike, y: ArrayLike, lam: float, intercept: bool = True) -> LinearFit:
    """Minimise ½‖y − b − Xw‖² + λ/2·‖w‖² for X (n, d) and y (n,), with any n and d.

    This is the MAP estimate under a Gaussian prior on w, and solves (XᵀX + λI)w = Xᵀy for the
    centred X and y (chapter 3). `lam=0` is least squares.
    """
    design, lam = Design(X, y, intercept), as_penalty(lam)
    if design.wide and (fit := fit_by_dual(design, lam)):
        return fit
    tolerance = SMALL_TOLERANCE if design.X.size < SMALL else TOLERANCE
    factor = fast_factor(design, lam, UNREFINED * tolerance)
    factor = factor or by_qr(design, lam, HOPELESS, refined=True)
    refinement = Refinement(design, factor, lam)
    refinement.run(tolerance)
    return in_callers_units(refinement, lam)


def fast_factor(design: Design, lam: float, error: float) -> Factor | None:
    """Factorise without QR, in the cheapest way that is accurate enough."""
    if not (products := Products.of(design, lam)):
        return None
    factor = products.by_cholesky(error) or products.by_second_pass(first_error=1)
    return factor or products.by_null_space(error)


def in_callers_units(refined: Refinement, lam: float) -> LinearFit:
    """Undo the scaling and the shift, and add the standard errors."""
    design, scale = refined.design, refined.factor.scale
    n, ones, rank = design.n, design.ones, len(refined.factor.projection)
    units = scale[-1] / scale[:-1]
    w, b = refined.w * units, refined.intercept()
    require_finite(w, b, 1 / units)  # the last in case a weight has underflowed to 0
    errors = None
    if lam == 0 and rank == len(w) < n:
        sigma = refined.rss**0.5 / np.sqrt(n - rank)
        units[:ones] = scale[-1]  # the first sensitivity is that of b, which is in y's units
        errors = sigma * refined.sensitivity * units
    anchor = design.shift[design.features], design.shift[-1] + w[:ones].sum()
    return LinearFit(b, w[ones:], lam, None if lam else rank, errors, anchor)


def fit_by_dual(design: Design, lam: float) -> LinearFit | None:
    # Refinement needs only a rough XXᵀ, and float32 forms one in half the time.
    solution = design.n > MANY_ROWS and (dual := Dual(design, np.float32)).by_cholesky(lam)
    solution = solution or (dual := Dual(design)).by_cholesky(lam)
    if not solution and (svd := left_svd(dual, lam)):
        coefs = refined_weights(dual, *svd, np.array([lam]))
        solution = None if coefs is None else (coefs[0], design.ones + len(svd[1]))
    if not solution:
        return None
    (w, rank), x_shift = solution, design.shift[design.features]
    level = design.shift[-1] + design.ones * np.mean(dual.y - dual.A @ w)
    b = float(level - x_shift @ w)
    require_finite(w, b)
    return LinearFit(b, w, lam, None if lam else rank, None, (x_shift, level))


def require_finite(*results: Array | float) -> None:
    if not all(np.isfinite(result).all() for result in results):
        raise ValueError(
            "The fit is outside the range of float64. Put X and y in units nearer to 1."
        )
