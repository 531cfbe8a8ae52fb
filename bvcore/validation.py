"""Checks on what callers pass in."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bvcore._types import Array


def check_count(value: Any, name: str, least: int = 1) -> int:
    """Return `value` if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}.")
    return int(value)


def check_jobs(n_jobs: Any) -> None:
    """Refuse a bad `n_jobs` at once, although a quick run never starts a worker."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of workers, or -1 for all cores; got {n_jobs!r}.")


def check_inputs(X: Any, name: str, allow_nan: bool) -> Any:
    """Return a table of features, or a flat array of the texts or dictionaries that a vectoriser reads."""
    listed = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    if not (listed and isinstance(next(iter(X), None), str | dict)):
        return check_features(X, name, allow_nan)
    documents = np.array(X, dtype=object)  # as fixed-width text, each would take the room of the longest
    check_features(documents[:, None], name, allow_nan)
    return documents


def check_features(X: Any, name: str, allow_nan: bool = False) -> Any:
    """Return a table of features. Data frames and sparse matrices stay so; Arrow tables become frames."""
    if sparse.issparse(X):
        X = X.tocsr()
    elif hasattr(X, "column_names") and hasattr(X, "to_pandas"):  # a pyarrow table
        X = X.to_pandas()
    elif not hasattr(X, "columns"):
        X = np.asarray(X)
    if len(X.shape) != 2 or 0 in X.shape:
        advice = f" For a single feature, pass np.reshape({name}, (-1, 1)); for a single row, [{name}]."
        advice = advice if len(X.shape) == 1 else ""
        raise ValueError(f"{name} must have shape (rows, features) and not be empty, got {X.shape}.{advice}")
    values = X.data if sparse.issparse(X) else np.asarray(X)
    if values.dtype.kind == "f":
        if np.isfinite(values).all():
            return X
        if np.isinf(values).any():
            raise ValueError(f"{name} contains infinity. Drop or replace those values.")
    if not allow_nan and pd.isna(values).any():
        raise ValueError(
            f"{name} contains NaN. Drop or impute those values or, if the estimator handles them, "
            "use Resample(..., allow_nan=True)."
        )
    return X


def check_same_features(X: Any, X_test: Any) -> None:
    """Refuse test points whose columns are not those of the training data."""
    if len(X.shape) != len(X_test.shape):
        raise ValueError("X and X_test must both be tables, or both be lists of documents.")
    if X.shape[1:] != X_test.shape[1:]:
        raise ValueError(f"X has {X.shape[1]} features but X_test has {X_test.shape[1]}.")
    if hasattr(X, "columns") and hasattr(X_test, "columns") and list(X.columns) != list(X_test.columns):
        raise ValueError(
            f"X and X_test need the same columns in the same order, got {list(X.columns)} "
            f"and {list(X_test.columns)}."
        )


def check_column(values: Any, name: str, rows: int) -> Array:
    """Return one finite value for each row, as a flat array."""
    column = np.asarray(values)
    if column.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{name} must have shape ({rows},), one value for each row, got {column.shape}.")
    if not np.isfinite(column).all() if column.dtype.kind == "f" else pd.isna(column).any():
        raise ValueError(f"{name} must not contain NaN or infinity.")
    return column.reshape(rows)


def check_probabilities(values: Any, name: str, rows: int) -> Array:
    """Return a (rows, classes) table. A single column is the probability of the second of two classes."""
    table = np.asarray(values, dtype=float)
    if table.ndim != 2 or table.shape[1] == 1 or len(table) != rows:
        second = check_column(table, name, rows)
        table = np.column_stack([1 - second, second])
    gaps = np.abs(table.sum(axis=1) - 1)
    # Single precision can round a few rows far off, as it does in GaussianNB, so the typical row is judged.
    adds_up = gaps.max() < 1e-5 or (precision(values) > 1e-10 and np.median(gaps) < 1e-2)
    if not (adds_up and table.min() >= 0 and table.max() < 1 + 1e-5):
        raise ValueError(f"{name} must lie between 0 and 1, and each row must add up to 1.")
    return table


def precision(values: Any) -> float:
    """The rounding error of these numbers' type, which is that of a double unless they are shorter floats."""
    kind = np.asarray(values).dtype
    return float(np.finfo(kind if kind in (np.float16, np.float32) else float).eps)


def check_numbers(values: Array, name: str) -> Array:
    """Return `values` as floats, for squared or Poisson loss."""
    if values.dtype.kind == "c":
        raise ValueError(f"This loss needs real numbers in {name}, not complex ones.")
    try:
        return values.astype(float, copy=False)
    except (TypeError, ValueError):
        raise ValueError(f'This loss needs numbers in {name}. For labels, pass loss="zero_one".') from None
