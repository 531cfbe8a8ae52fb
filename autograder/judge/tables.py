"""Compares data frames and series: type, then labels, then each column. No sentence quotes a label."""

import datetime
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Rule(NamedTuple):
    """How alike two tables must be."""

    # Any of "index", "order" and "categories".
    ignoring: tuple[str, ...]
    # Compares what a table holds. Given `got`, `expected` and a `subject`, it gives a sentence or None.
    difference: Callable[..., str | None]


def table_difference(got: Any, expected: Any, rule: Rule, subject: str) -> str | None:
    if isinstance(expected, pd.Index):
        return rule.difference(got, expected.tolist(), subject=subject)
    kind = pd.DataFrame if isinstance(expected, pd.DataFrame) else pd.Series
    if not isinstance(got, kind):
        other = {pd.DataFrame: ", not a DataFrame", pd.Series: ", not a Series"}.get(
            type(got), ", with labels"
        )
        return f"{subject} should be a pandas {kind.__name__}{other}."
    if kind is pd.Series:
        got, expected = got.to_frame(0), expected.to_frame(0)
    elif fault := _label_fault(got.columns, expected.columns, rule, "column"):
        if "order" not in rule.ignoring or "order" not in fault:
            return f"{subject} {fault}"
        got, expected = (side.iloc[:, _order(side.columns)] for side in (got, expected))
    if len(got) != len(expected):
        return f"{subject} has too {'many' if len(got) > len(expected) else 'few'} rows."
    if "order" in rule.ignoring:
        got, expected = (_sorted(side, rule) for side in (got, expected))
    fault = _label_fault(got.index, expected.index, rule, "row")
    if fault and "index" not in rule.ignoring:
        return f"{subject} {fault}"
    for place in range(expected.shape[1]):
        name = subject if kind is pd.Series else f"Column number {place + 1} of {subject.lower()}"
        if fault := _column_fault(got.iloc[:, place], expected.iloc[:, place], rule, name):
            return fault
    return None


def same_cell(got: Any, expected: Any, rule: Rule) -> bool:
    """Every kind of missing value is the same, and so is a moment however it is stored."""
    got, expected = (
        cell[()] if isinstance(cell, np.ndarray) and not cell.ndim else cell for cell in (got, expected)
    )
    if not (pd.api.types.is_scalar(got) and pd.api.types.is_scalar(expected)):
        return not pd.api.types.is_scalar(expected) and not rule.difference(got, expected)
    if pd.isna(got) or pd.isna(expected):
        return bool(pd.isna(got) and pd.isna(expected))
    if isinstance(expected, datetime.date | np.datetime64):
        try:
            return isinstance(got, datetime.date | np.datetime64) and pd.Timestamp(got) == pd.Timestamp(
                expected
            )
        except ValueError:
            return False
    if isinstance(expected, float | np.floating):
        return not rule.difference(got, expected)
    return bool(got == expected)


def _label_fault(got: Any, expected: Any, rule: Rule, axis: str) -> str | None:
    if len(got) != len(expected):
        return f"has too {'many' if len(got) > len(expected) else 'few'} {axis}s."
    if got.equals(expected) or _same_cells(got, expected, rule):
        return None
    if _same_cells(got[_order(got)], expected[_order(expected)], rule):
        return f"has the right {axis}s in the wrong order."
    return f"has the wrong {axis} labels." + " Check its index." * (axis == "row")


def _column_fault(got: Any, expected: Any, rule: Rule, subject: str) -> str | None:
    if isinstance(expected.dtype, pd.CategoricalDtype) and "categories" not in rule.ignoring:
        if not isinstance(got.dtype, pd.CategoricalDtype):
            return f"{subject} should be categorical."
        if expected.cat.ordered and not (
            got.cat.ordered and _same_cells(got.cat.categories, expected.cat.categories, rule)
        ):
            return f"{subject} should have ordered categories, in the order that the task gives."
    missing = expected.isna().to_numpy()
    if (got.isna().to_numpy() != missing).any():
        return f"{subject} does not have missing values in the right places."
    got, expected = (side[~missing].infer_objects() for side in (got, expected))
    if expected.dtype.kind in "biuf" and got.dtype.kind in "biuf":
        whole = expected.dtype.kind in "iu"
        return rule.difference(
            got.to_numpy(float), expected.to_numpy(int if whole else float), subject=subject
        )
    if _same_cells(got, expected, rule):
        return None
    wanted = {"M": "dates", "i": "numbers", "f": "numbers"}.get(expected.dtype.kind)
    return (
        f"{subject} should hold {wanted}."
        if wanted and got.dtype.kind == "O"
        else f"{subject} has wrong values."
    )


def _same_cells(got: Any, expected: Any, rule: Rule) -> bool:
    return len(got) == len(expected) and all(
        same_cell(*pair, rule) for pair in zip(got, expected, strict=True)
    )


def _order(rows: Any) -> np.ndarray:
    """An order that does not depend on how a value is stored."""

    def key(cell: Any) -> str:
        if isinstance(cell, tuple):
            return "\0".join(map(key, cell))
        if pd.api.types.is_scalar(cell) and pd.isna(cell):
            return ""
        if isinstance(cell, float | int | np.number) and -1e300 < cell < 1e300:
            return f"{cell + 0.0:.0f}" if cell == int(cell) else f"{cell:.5g}"
        return str(cell)

    return np.argsort([key(row) for row in rows], kind="stable")


def _sorted(table: Any, rule: Rule) -> Any:
    return table.iloc[_order(table.itertuples(index="index" not in rule.ignoring, name=None))]
