"""Ridge regression for many penalties from one SVD, with the leave-one-out error of each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dgejsv

from derived.errors import ConvergenceError
from derived.inputs import Array, as_numbers, as_penalty
from derived.least_squares import fit_ridge, require_finite
from derived.solvers.cholesky import row_lengths
from derived.solvers.design import DEPENDENCE, Design
from derived.solvers.dual import Dual
from derived.solvers.dual_spectrum import TRUSTED, left_svd, refined_weights
from derived.solvers.error_free import ROUNDOFF
from derived.solvers.factorisation import Factor, by_qr
from derived.solvers.leave_one_out import tall_loo_mse, wide_loo_mse
from derived.solvers.products import Products
from derived.tables import table

WANTED_ERROR = 1e-10  # nothing refines the leave-one-out errors, so Cholesky must be this good
FIRST_ERROR = 1e-7  # a rougher Cholesky may hide dependent columns, which only QR would find
LARGEST_ERROR = 1e-5  # and with a rougher QR than this they would not keep five digits
LEAST_EIGENVALUE = 1e-18  # nor would they with a smaller one in XXᵀ, beside the largest
AGREEMENT = 1e-9  # weights with a smaller relative error than this are not refined
MOST_SPREAD = 1e4  # of the singular values: the usual SVD loses that factor in the least of them


@dataclass(frozen=True, repr=False, eq=False)
class RidgePath:
    """One ridge fit for each of L penalties: `coefs` is (L, d) and the others are (L,)."""

    lams: Array
    intercepts: Array
    coefs: Array
    loo_mse: Array

    def __repr__(self) -> str:
        norms = np.hypot.reduce(self.coefs, axis=1, initial=0)
        columns: dict = {"lam": self.lams, "norm of w": norms, "leave-one-out MSE": self.loo_mse}
        return table("Ridge path", columns)


@np.errstate(all="ignore")
def ridge_path(X: ArrayLike, y: ArrayLike, lams: ArrayLike, intercept: bool = True) -> RidgePath:
    """Fit ridge to X (n, d) and y (n,) for each penalty in `lams` (L,).

    With the centred X = U diag(s) Vᵀ, the weights are V diag(s/(s² + λ)) Uᵀy (chapter 3).
    `loo_mse` is the mean squared error of predicting each row from a fit to all the others.
    If the least λ leaves a condition number above about 5e9, this raises ConvergenceError.
    """
    design, lams = Design(X, y, intercept), np.array(as_numbers(lams, "lams"), ndmin=1)
    if lams.ndim != 1 or lams.size == 0:
        raise ValueError(f"lams must be a list of one or more penalties, not shape {lams.shape}.")
    as_penalty(lams.min(), "a value in lams")
    if design.n < 2:
        raise ValueError("X has one row, so none can be left out. Use fit_ridge.")

    y_mean = design.ones * np.mean(design.y - design.shift[-1])
    y_c = design.y - design.shift[-1] - y_mean
    path = path_by_dual(design, y_c, lams) if design.wide else None
    coefs, loo_mse = path or path_by_factor(design, y_c, lams)
    x_sum = sum(np.ones(len(A)) @ A for A, _ in map(design.shifted_rows, design.blocks))
    x_mean = design.shift[design.features] + design.ones * x_sum / design.n
    intercepts = design.shift[-1] + y_mean - coefs @ x_mean
    require_finite(coefs, intercepts, loo_mse)
    return RidgePath(lams, intercepts, coefs, loo_mse)


def path_by_dual(design: Design, y: Array, lams: Array) -> tuple[Array, Array] | None:
    """Return the weights and the leave-one-out errors, from the eigenvectors of XXᵀ."""
    dual = Dual(design)
    if not (svd := left_svd(dual, lams.min(), ROUNDOFF / DEPENDENCE)):  # nothing refines U
        return None
    U, s = svd
    least = (s.min(initial=np.inf) ** 2 + lams) / dual.size  # about 1/κ² at each penalty
    if least.min() < LEAST_EIGENVALUE:
        return None
    coefs = (y @ U / (s**2 + lams[:, None])) @ U.T @ dual.A
    if (doubt := least < TRUSTED).any():
        if (refined := refined_weights(dual, U, s, lams[doubt])) is None:
            return None
        coefs[doubt] = refined
    return coefs, wide_loo_mse(design, y, lams, U, s, DEPENDENCE)


def path_by_factor(design: Design, y: Array, lams: Array) -> tuple[Array, Array]:
    """Return the same from the SVD of X with the rows √λ·I below it, for the least λ.

    Those rows improve the conditioning, and every penalty is that λ plus an `extra`.
    """
    least, extra = lams.min(), lams - lams.min()
    factor = None
    if products := Products.of(design, least):
        factor = products.by_cholesky(WANTED_ERROR) or products.by_second_pass(FIRST_ERROR)
    factor = factor or by_qr(design, least, LARGEST_ERROR, refined=False)
    # X = QR, so the SVD of the small R⁻¹ = V diag(1/s) Pᵀ gives that of X, with U = XR⁻¹P.
    W = factor.inverse[:, design.ones :] / factor.scale[:-1, None]
    V, s, P = reciprocal_svd(W[design.features], extra.max() ** 0.5)
    V[factor.lengths[design.features] == 0] = 0  # a constant column's weight is exactly 0
    z = factor.projection[design.ones :] @ P * factor.scale[-1]  # Uᵀy
    coefs = (z / (s + extra[:, None] / s)) @ V.T
    if (weight_errors(factor, V, s) > AGREEMENT * np.abs(coefs[lams.argmin()])).any():
        repair(design, lams, coefs)

    if design.n > design.ones + design.d:
        shrinkage = 1 / (1 + extra / s[:, None] / s[:, None])
        return coefs, tall_loo_mse(design, y, lams, W @ P, z, shrinkage, factor.error)
    return coefs, wide_loo_mse(design, y, lams, *unpenalised_svd(design, W @ P, s), factor.error)


def reciprocal_svd(W: Array, reach: float) -> tuple[Array, Array, Array]:
    """Return V, the rising s, and P, where W = V diag(1/s) Pᵀ.

    No penalty shrinks a direction whose s is far above `reach`, so that s need not be accurate.
    """
    require_finite(W)
    V, values, Pt = np.linalg.svd(W, full_matrices=False)
    if values.size == 0 or values[0] < MOST_SPREAD * values[-1]:
        return V, 1 / values, Pt.T
    if values[0] * reach < MOST_SPREAD:
        values, short = np.maximum(values, ROUNDOFF * values[0]), row_lengths(W) * reach < 1
        V[short] = W[short] @ Pt.T / values  # the SVD's rounding would swamp these rows
        return V, 1 / values, Pt.T
    # Jacobi's method is slower, but keeps its accuracy when columns differ greatly in size.
    order = np.argsort(-np.abs(W).max(axis=1))  # it needs the largest rows first
    values, V[order], P, work, _, failed = dgejsv(W[order], joba=0, jobr=0, jobp=0)
    if failed:
        raise ConvergenceError("The SVD of X did not converge. Standardise its columns.")
    return V, work[1] / work[0] / values, P


def unpenalised_svd(design: Design, W: Array, s: Array) -> tuple[Array, Array]:
    """Return U and s of X alone. With a penalty, the columns of XW are shorter than 1."""
    ones, falling = np.ones((design.n, design.ones)), design.fitted(slice(None), W)[:, ::-1]
    Q, R = np.linalg.qr(np.hstack([ones, falling]))
    lengths = np.abs(R.diagonal()[design.ones :])
    return Q[:, design.ones :], lengths * s[::-1][: len(lengths)]


def weight_errors(factor: Factor, V: Array, s: Array) -> Array:
    """Estimate each weight's error, if rounding moves the fitted values by κu‖y‖ (chapter 12)."""
    moved = np.linalg.norm(factor.inverse) * ROUNDOFF * factor.lengths[-1]
    return moved * np.abs(V / s).max(axis=1, initial=0)


def repair(design: Design, lams: Array, coefs: Array) -> None:
    """Replace `coefs` by refined fits, from the least penalty up to one that did not need it."""
    for k in np.argsort(lams):
        refined = fit_ridge(design.X, design.y, lams[k], bool(design.ones)).coef
        agreed = np.allclose(coefs[k], refined, rtol=AGREEMENT, atol=0)
        coefs[k] = refined
        if agreed:
            return
