"""Sort test points into the groups that a caller's labels name."""

from typing import Any

import numpy as np
import pandas as pd

from bvcore._types import Array
from bvcore.tables import one_column

MISSING = "(missing)"


def group_rows(labels: Any, X_test: Any, held_out: Array | None) -> tuple[pd.Index, list[Array]]:
    """The groups' names, in order, and the positions of each one's points. No group is empty.

    If `Resample` made the split, `held_out` marks the test points among all the rows that it was given.
    """
    column = _label_each_point(labels, X_test, held_out)
    codes, found = pd.factorize(column, sort=True)
    names = found.tolist()
    if (codes < 0).any():
        if MISSING not in names:
            names.append(MISSING)
        codes = np.where(codes < 0, names.index(MISSING), codes)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return pd.Index(names, name="group" if column.name is None else column.name), groups


def _label_each_point(labels: Any, X_test: Any, held_out: Array | None) -> pd.Series:
    points, is_frame = X_test.shape[0], isinstance(X_test, pd.DataFrame)
    if isinstance(labels, str | int | np.integer):
        key = labels if isinstance(labels, str) else int(labels)
        if is_frame and isinstance(key, str) and key in X_test:
            return X_test[key]  # this keeps the order of its categories
        return pd.Series(one_column(X_test, key), name=key if isinstance(key, str) else None)
    if np.ndim(labels) != 1:
        raise ValueError("labels must be the name of one column, or a flat list of one label for each row.")
    # A column of the table from which the test rows were taken, perhaps in another order.
    indexed = is_frame and isinstance(labels, pd.Series) and labels.index.is_unique
    if indexed and held_out is None and len(labels) != points:
        # Test rows numbered 0, 1, ... may have been renumbered, and would then match the wrong labels.
        indexed = not X_test.index.equals(pd.RangeIndex(points))
    if indexed and X_test.index.isin(labels.index).all():
        return labels.loc[X_test.index]
    # Beside None, pandas would turn whole numbers into floats.
    column = pd.Series(labels, dtype=object if isinstance(labels, list) else None)
    if held_out is not None and len(labels) == len(held_out):
        return column[held_out]
    if len(labels) != points:
        raise ValueError(
            f"labels must have one label for each of the {points:,} test points, got {len(labels):,}. "
            "To group by a column, pass its name."
        )
    return column
