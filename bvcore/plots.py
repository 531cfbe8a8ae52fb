"""The figures behind `plot()`. They are handed the numbers to draw, and know nothing of results."""

from collections.abc import Sequence
from numbers import Real
from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bvcore._types import Array, Table
from bvcore.groups import group_rows
from bvcore.style import COLOURS, FULL_FIT, LABELS, LOSS_NAMES

FULL_FIT_LABEL = "fitted to all rows"


def _expected(loss: str) -> str:
    return f"expected {'squared error' if loss == 'squared' else LOSS_NAMES[loss].replace('Log', 'log')}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def _axes(ax: Axes | None, loss: str) -> Axes:
    if ax is None:
        _, ax = plt.subplots(layout="constrained")
    ax.set_ylabel(_expected(loss))
    return ax


def _lines(ax: Axes, x: Array, terms: Table, errors: Table, marker: str) -> None:
    order = np.argsort(x, kind="stable")
    for name, term in terms.items():
        y, error = term[order], 2 * errors[name][order]
        ax.fill_between(x[order], y - error, y + error, color=COLOURS[name], alpha=0.2, linewidth=0)
        ax.plot(x[order], y, color=COLOURS[name], marker=marker, label=LABELS[name])


def bars(
    ax: Axes | None, loss: str, terms: dict[str, float], errors: dict[str, float], full_fit: float | None
) -> Axes:
    """One bar for each averaged term."""
    ax = _axes(ax, loss)
    drawn = ax.bar(
        [fill(LABELS[name], 12) for name in terms],
        list(terms.values()),
        yerr=[2 * errors[name] for name in terms],
        color=[COLOURS[name] for name in terms],
        ecolor="#555555",
        capsize=4,
    )
    ax.bar_label(drawn, fmt=_number, padding=2)
    ax.margins(y=0.1)
    if full_fit is not None:
        across_total = len(terms) - 1 + np.array([-0.5, 0.5])
        label = f"{FULL_FIT_LABEL}: {_number(full_fit)}"
        ax.plot(across_total, [full_fit] * 2, "--", color=FULL_FIT, linewidth=2, label=label)
        ax.margins(y=0.2)
        ax.legend(loc="upper left")
    return ax


def along_feature(
    ax: Axes | None, loss: str, feature: int | str, x: Array, terms: Table, errors: Table | None
) -> Axes:
    """Pointwise terms: lines with bands if there are `errors`, and otherwise, or for categories, dots."""
    ax = _axes(ax, loss)
    if pd.api.types.infer_dtype(x) in ("string", "mixed", "boolean"):
        names, groups = group_rows(x, x, None)
        x, errors = np.empty(len(x)), None  # a line would suggest an order among the categories
        for place, rows in enumerate(groups):
            x[rows] = place
        ax.set_xticks(range(len(names)), map(str, names), parse_math=False)
    if errors is not None:
        _lines(ax, x, terms, errors, marker="")
    else:
        for name, term in terms.items():
            ax.scatter(x, term, s=8, color=COLOURS[name], label=LABELS[name])
    ax.legend()
    ax.set_xlabel(feature if isinstance(feature, str) else f"feature {feature}")
    return ax


def curve(
    ax: Axes | None,
    loss: str,
    param_name: str,
    values: Sequence[Any],
    terms: Table,
    errors: Table,
    full_fit: Array | None,
) -> Axes:
    """Averaged terms against the swept parameter."""
    ax = _axes(ax, loss)
    numeric = all(isinstance(v, Real) and not isinstance(v, bool) and np.isfinite(float(v)) for v in values)
    x = np.array(values if numeric else range(len(values)), dtype=float)
    marker = "." if len(x) <= 25 else ""
    _lines(ax, x, terms, errors, marker)
    if full_fit is not None:
        size = 25 if marker else 8
        ax.scatter(x, full_fit, size, color=FULL_FIT, marker="D", zorder=3, label=FULL_FIT_LABEL)
    ax.legend()
    if not numeric:
        ax.set_xticks(x, [str(value) for value in values])
    elif x.min() > 0 and x.max() > 4 * np.median(x):
        ax.set_xscale("log")
    elif x.min() == 0 and x.max() > 4 * np.median(x):
        ax.set_xscale("symlog", linthresh=x[x > 0].min())
        ax.autoscale()
    ax.set_xlabel(param_name)
    return ax


def comparison(
    loss: str, terms: pd.DataFrame, best: str, gaps: dict[str, list[float]], margins: dict[str, list[float]]
) -> Figure:
    """A stack of terms for each rule and, for the total and any full fit, its gap from the best rule."""
    size = (9, 1.6 + 0.5 * len(terms))
    figure, (left, right) = plt.subplots(1, 2, sharey=True, figsize=size, layout="constrained")
    rows, start = np.arange(len(terms)), np.zeros(len(terms))
    for name, term in terms.drop(columns=list(gaps)).items():
        # A negative term takes back part of the bar before it, so it is drawn thinner, on top.
        height = np.where(term < 0, 0.3, 0.6)
        left.barh(rows, term, height, start, color=COLOURS[name], label=LABELS[name])
        start = start + term.to_numpy()
    marks = {"total": ("o", COLOURS["total"], "total"), "full_fit": ("D", FULL_FIT, FULL_FIT_LABEL)}
    for place, (name, gap) in enumerate(gaps.items()):
        marker, colour, label = marks[name]
        y = rows + 0.3 * (place - (len(gaps) - 1) / 2)
        left.plot(terms[name], y, marker, color=colour, markeredgecolor="white", markersize=7, label=label)
        right.errorbar(gap, y, xerr=margins[name], fmt=marker, color=colour, markersize=5, capsize=3)
    left.set_yticks(rows, [fill(str(name), 24) for name in terms.index], parse_math=False)
    left.invert_yaxis()
    left.use_sticky_edges = False  # or the end of a bar would cut its marker in half
    left.set_xlim(left=0)
    left.set_xlabel(_expected(loss))
    right.axvline(0, color="#999999", linewidth=1, zorder=0)
    right.set_xlabel(fill(f"minus that of {best}, with 95% intervals", 50), parse_math=False)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    return figure
