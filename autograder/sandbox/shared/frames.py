"""Data frames, series, labels and dates, taken apart into plain data and put together again.

pandas is imported only when one of them turns up, since that takes longer than grading a student.
"""

import datetime as dt
import sys
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

# In a frame of mixed types, each column is built by itself, so an untrusted message could take minutes.
MAX_COLUMNS = 5000
_NULLABLE = {f"{kind}{bits}" for kind in ("Int", "UInt", "Float") for bits in (8, 16, 32, 64)}
_NULLABLE |= {"boolean", "string", "str"}


def is_labelled(value: Any) -> bool:
    pd = sys.modules.get("pandas")
    return pd is not None and isinstance(value, (pd.DataFrame, pd.Series, pd.Index))


def holds(value: Any, is_wanted: Any) -> bool:
    """Whether the value, or anything in its lists, tuples and dicts, is wanted."""
    if isinstance(value, (list, tuple, dict)) and not _is_flat(value):
        return any(holds(item, is_wanted) for item in (value.values() if isinstance(value, dict) else value))
    return bool(is_wanted(value))


def unlabelled(value: Any) -> Any:
    """The value with each pandas object as an array of numbers, or else as lists."""
    if is_labelled(value):
        array = np.asarray(value)
        return array.copy() if array.dtype.kind in "biufc" else array.tolist()
    if _is_flat(value):
        return value
    if type(value) is dict:
        return {key: unlabelled(item) for key, item in value.items()}
    return type(value)(map(unlabelled, value)) if type(value) in (list, tuple) else value


def _is_flat(value: Any) -> bool:
    """Whether it is a list of plain numbers or text, which is not worth a look at each item."""
    return type(value) in (list, tuple) and set(map(type, value)) <= {int, float, bool, str}


def take_apart(value: Any) -> list[Any] | None:
    """The parts that `put_together` needs, or None if the value is not one of this file's."""
    if pd := sys.modules.get("pandas"):
        if value is pd.NA or value is pd.NaT:
            return ["missing", value is pd.NaT]
        if isinstance(value, pd.DataFrame):
            types = set(value.dtypes)
            if len(types) == 1 and isinstance(only := types.pop(), np.dtype) and only.kind in "biufc":
                return ["matrix", value.index, value.columns, value.to_numpy()]
            return ["frame", value.index, value.columns, [_column(each) for _, each in value.items()]]
        if isinstance(value, pd.Series):
            return ["series", value.index, value.name, _column(value)]
        if isinstance(value, pd.MultiIndex):
            return ["levels", [value.get_level_values(level) for level in range(value.nlevels)]]
        if isinstance(value, pd.Index):
            step = getattr(value, "freqstr", None) if isinstance(value, pd.DatetimeIndex) else None
            return ["index", value.name, _column(value), step]
        if isinstance(value, pd.Timestamp):
            return ["timestamp", np.asarray(value.asm8), _zone(value.tzinfo)]
        if isinstance(value, pd.Interval):
            return ["interval", value.left, value.right, value.closed]
        if isinstance(value, pd.Period):
            return ["period", value.ordinal, value.freqstr]
    if isinstance(value, dt.date):
        return ["datetime" if isinstance(value, dt.datetime) else "date", value.isoformat()]
    if isinstance(value, dt.timedelta):
        return ["timedelta", value.days, value.seconds, value.microseconds]
    return None


def put_together(parts: Any) -> Any:
    """The parts are untrusted: this may raise anything."""
    match parts:
        case ["date", str(text)]:
            return dt.date.fromisoformat(text)
        case ["datetime", str(text)]:
            return dt.datetime.fromisoformat(text)
        case ["timedelta", int(days), int(seconds), int(microseconds)]:
            return dt.timedelta(days, seconds, microseconds)
    import pandas as pd

    match parts:
        case ["missing", bool(is_time)]:
            return pd.NaT if is_time else pd.NA
        case ["matrix", pd.Index() as index, pd.Index() as columns, np.ndarray(ndim=2) as values]:
            return pd.DataFrame(values, index, columns)
        case ["frame", pd.Index() as index, pd.Index() as labels, list(columns)] if (
            len(columns) <= MAX_COLUMNS
        ):
            rows = pd.RangeIndex(len(index))
            frame = pd.DataFrame({at: _series(column, rows) for at, column in enumerate(columns)}, rows)
            frame.index, frame.columns = index, labels
            return frame
        case ["series", pd.Index() as index, name, column]:
            series = _series(column, index)
            series.name = name
            return series
        case ["levels", list(levels)] if all(isinstance(level, pd.Index) for level in levels):
            return pd.MultiIndex.from_arrays(levels)
        case ["index", name, column, str() | None as step]:
            values = _values(column)
            index = pd.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
            return pd.DatetimeIndex(index, freq=step) if step else index
        case ["timestamp", np.ndarray(ndim=0) as moment, zone]:
            stamp = pd.Timestamp(moment[()])
            return stamp if zone is None else stamp.tz_localize("UTC").tz_convert(_read_zone(zone))
        case ["interval", left, right, str(closed)]:
            return pd.Interval(left, right, closed)
        case ["period", int(ordinal), str(step)]:
            return pd.Period(ordinal=ordinal, freq=step)
    raise ValueError("not a pandas value")


def _column(values: Any) -> list[Any]:
    import pandas as pd

    dtype, array = values.dtype, values.array
    if isinstance(dtype, pd.CategoricalDtype):
        return ["categories", array.codes, dtype.categories, bool(dtype.ordered)]
    if isinstance(dtype, pd.DatetimeTZDtype):
        return ["zoned", array.tz_convert(None).to_numpy(), _zone(dtype.tz)]
    if isinstance(dtype, np.dtype) and dtype.kind in "biufcmM":
        return ["numpy", values.to_numpy()]
    if isinstance(dtype, pd.IntervalDtype | pd.PeriodDtype) and values.notna().any():
        return ["spans", values.tolist()]
    return ["objects", values.tolist(), dtype.name if dtype.name in _NULLABLE else None]


def _values(column: Any) -> Any:
    import pandas as pd

    match column:
        case ["categories", np.ndarray(ndim=1) as codes, pd.Index() as categories, bool(ordered)]:
            return pd.Categorical.from_codes(codes, categories, ordered)
        case ["zoned", np.ndarray(ndim=1) as moments, zone]:
            return pd.DatetimeIndex(moments).tz_localize("UTC").tz_convert(_read_zone(zone)).array
        case ["numpy", np.ndarray(ndim=1) as values]:
            return values
        case ["spans", list(items)]:
            return pd.array(items)
        case ["objects", list(items), None]:
            return np.fromiter(items, object, len(items))
        case ["objects", list(items), str(dtype)] if dtype in _NULLABLE:
            return pd.array(items, dtype)
    raise ValueError("not a column")


def _series(column: Any, index: Any) -> Any:
    import pandas as pd

    values = _values(column)
    return pd.Series(values, index, dtype=values.dtype)


def _zone(zone: Any) -> str | float | None:
    """A time zone's name, or else its offset in seconds."""
    if zone is None:
        return None
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return name or (zone.utcoffset(None) or dt.timedelta()).total_seconds()


def _read_zone(zone: str | float) -> str | dt.tzinfo:
    # The name is looked up first, since pandas would take some names for paths.
    return ZoneInfo(zone).key if isinstance(zone, str) else dt.timezone(dt.timedelta(seconds=zone))
