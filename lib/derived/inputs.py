"""Turn what callers pass into clean float64 arrays, or say what is wrong with it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def as_numbers(values: ArrayLike, name: str) -> Array:
    """Return `values` as finite float64, without a copy if they already are."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries. Drop or fill them first.")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        cause = f"{name} must be a full array of real numbers, with none missing: {error}"
        raise ValueError(cause) from None
    # A sum of squares is finite only if every term is, and is the quickest way to read them all.
    flat = array.ravel(order="K")
    if np.isfinite(np.vdot(flat, flat)) or np.isfinite(flat).all():
        return array
    where = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
    kind = "NaN" if np.isnan(np.atleast_1d(array)[tuple(where)]) else "infinity"
    raise ValueError(f"{name} contains {kind}, first at {where.tolist()}. Drop or fill it.")


def as_matrix(X: ArrayLike, name: str = "X", columns: int | None = None) -> Array:
    """Return X as (n, d). A 1-D X is one feature; `columns` is the d that a fit has seen."""
    matrix = as_numbers(X, name)
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2:
        raise ValueError(f"{name} must have shape (n, d), one row per example, not {matrix.shape}.")
    if len(matrix) == 0:
        raise ValueError(f"{name} has no rows.")
    if matrix.shape[1] == 0:
        raise ValueError(f"{name} has no columns.")
    if columns is not None and matrix.shape[1] != columns:
        raise ValueError(
            f"{name} has {matrix.shape[1]} column(s), but the fit has {columns}. "
            f"Pass shape (n, {columns}); one example is [[x1, x2, ...]]."
        )
    return matrix


def one_per_row(y: np.ndarray, n: int, name: str) -> np.ndarray:
    """Return y as (n,), flattening a single column."""
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    if y.ndim != 1:
        raise ValueError(f"{name} must hold one value per example, not shape {y.shape}.")
    if len(y) != n:
        raise ValueError(f"Mismatched lengths: X has {n} rows, but {name} has {len(y)} values.")
    return y


def as_targets(y: ArrayLike, n: int, name: str = "y") -> Array:
    """Return a regression's targets as (n,)."""
    return one_per_row(as_numbers(y, name), n, name)


def as_labels(y: ArrayLike, n: int, name: str = "y") -> tuple[np.ndarray, NDArray[np.intp]]:
    """Return the sorted classes, and each example's index among them."""
    if np.ma.is_masked(y):
        raise ValueError(f"{name} has masked labels. Drop those rows first.")
    labels = one_per_row(np.asarray(y), n, name)
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        # NumPy would turn a NaN in a list of strings into the class "nan".
        labels = np.asarray(y, dtype=object).reshape(n)
    try:
        classes, index = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError(f"{name} has missing labels (NaN, None) or mixes types.") from None
    if classes.dtype == object:
        classes = np.array(classes.tolist())
    if classes.dtype.kind == "f":
        as_numbers(labels, name)
    if len(classes) < 2:
        raise ValueError(f"{name} has only one class, {classes.tolist()[0]!r}; it needs two.")
    return classes, index


def as_penalty(lam: ArrayLike, name: str = "lam") -> float:
    """Return the penalty λ as one number, zero or more."""
    value = as_numbers(lam, name)
    if value.ndim != 0:
        raise ValueError(f"{name} must be one number, not an array of shape {value.shape}.")
    if value < 0:
        raise ValueError(f"{name} is negative ({value}); a penalty must be zero or more.")
    return float(value)
