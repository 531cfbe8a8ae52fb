"""Rows and columns by position, from an array, a sparse matrix or a data frame."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bvcore._types import Array


def take_rows(table: Any, rows: Array) -> Any:
    """A copy of the listed rows."""
    return table.take(rows, axis=0) if isinstance(table, np.ndarray | pd.DataFrame) else table[rows]


def first_columns(table: Any, count: int) -> Any:
    return (table.iloc if isinstance(table, pd.DataFrame) else table)[:, :count]


def one_column(table: Any, column: int | str) -> Array:
    """A flat array of the column with this position or name."""
    if isinstance(column, str):
        names = list(getattr(table, "columns", ()))
        if column not in names:
            raise ValueError(f"No column is named {column!r}. Give a position, or one of {names}.")
        column = names.index(column)
    chosen = (table.iloc if isinstance(table, pd.DataFrame) else table)[:, [column]]
    return np.ravel(chosen.toarray() if sparse.issparse(chosen) else np.asarray(chosen))


def in_double_precision(table: Any) -> Any:
    """The same table, with float64 in place of any shorter floats."""
    if isinstance(table, pd.DataFrame):
        return table.astype({name: float for name, kind in table.dtypes.items() if kind.kind == "f"})
    if hasattr(table, "columns"):  # polars
        return table.cast({name: float for name, kind in table.schema.items() if kind.is_float()})
    return table.astype(float) if table.dtype.kind == "f" else table
