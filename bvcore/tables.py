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
    if len(table.shape) != 2 or not -table.shape[1] <= column < table.shape[1]:
        raise ValueError(f"There is no column {column} in test points of shape {table.shape}.")
    chosen = (table.iloc if isinstance(table, pd.DataFrame) else table)[:, [column]]
    return np.ravel(chosen.toarray() if sparse.issparse(chosen) else np.asarray(chosen))


def as_numbers(table: Any) -> Array | None:
    """The array that scikit-learn would make of a dense table of numbers. None for any other table."""
    if isinstance(table, pd.DataFrame):
        kinds = set(table.dtypes)
        if kinds and all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds):
            return table.to_numpy(np.result_type(*kinds))
        nullable = {str(kind) for kind in kinds} <= {
            "Float64",
            "Int64",
            "boolean",
            "float64",
            "int64",
            "bool",
        }
        return table.to_numpy(float, na_value=np.nan) if nullable else None
    if sparse.issparse(table):
        return None
    array = np.asarray(table)
    return array if array.dtype.kind in "biuf" else None


def in_double_precision(table: Any) -> Any:
    """The same table, with float64 in place of any shorter floats."""
    if isinstance(table, pd.DataFrame):
        return table.astype({name: float for name, kind in table.dtypes.items() if kind.kind == "f"})
    if hasattr(table, "columns"):  # polars
        return table.cast({name: float for name, kind in table.schema.items() if kind.is_float()})
    return table.astype(float) if table.dtype.kind == "f" else table
