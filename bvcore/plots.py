"""The figures behind `plot()`. They show the terms that make up the total, and the total."""

from numbers import Real
from textwrap import fill
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from bvcore._types import Array
from bvcore.style import COLOURS, LABELS, LOSS_NAMES
from bvcore.tables import one_column

if TYPE_CHECKING:
    from bvcore.results import Curve, Decomposition, Terms


def _axes(result: "Decomposition | Curve", ax: Axes | None) -> tuple[Axes, list[str]]:
    if ax is None:
        _, ax = plt.subplots(layout="constrained")
    loss = "squared error" if result.loss == "squared" else LOSS_NAMES[result.loss].replace("Log", "log")
    ax.set_ylabel(f"expected {loss}")
    return ax, [*result._finest_terms(), "total"]


def _lines(ax: Axes, x: Array, names: list[str], terms: "Terms", errors: "Terms", marker: str) -> None:
    order = np.argsort(x, kind="stable")
    for name in names:
        y, error = terms[name][order], 2 * errors[name][order]
        ax.fill_between(x[order], y - error, y + error, color=COLOURS[name], alpha=0.2, linewidth=0)
        ax.plot(x[order], y, color=COLOURS[name], marker=marker, label=LABELS[name])
    ax.legend()


def bars(result: "Decomposition", ax: Axes | None) -> Axes:
    """One bar for each averaged term."""
    ax, names = _axes(result, ax)
    drawn = ax.bar(
        [fill(LABELS[name], 12) for name in names],
        [result.terms[name] for name in names],
        yerr=[2 * result.se[name] for name in names],
        color=[COLOURS[name] for name in names],
        ecolor="#555555",
        capsize=4,
    )
    ax.bar_label(drawn, fmt="%.3g", padding=2)
    ax.margins(y=0.1)
    return ax


def along_feature(result: "Decomposition", feature: int | str, ax: Axes | None) -> Axes:
    """Pointwise terms: lines if the feature is the only one, and otherwise dots."""
    x = one_column(result.X_test, feature)
    ax, names = _axes(result, ax)
    if result.X_test.shape[1] == 1:
        _lines(ax, x, names, result.pointwise, result.pointwise_se, marker="")
    else:
        for name in names:
            ax.scatter(x, result.pointwise[name], s=8, color=COLOURS[name], label=LABELS[name])
        ax.legend()
    ax.set_xlabel(feature if isinstance(feature, str) else f"feature {feature}")
    return ax


def curve(result: "Curve", ax: Axes | None) -> Axes:
    """Averaged terms against the swept parameter."""
    ax, names = _axes(result, ax)
    values = result.param_range
    numeric = all(isinstance(v, Real) and not isinstance(v, bool) and np.isfinite(float(v)) for v in values)
    x = np.array(values if numeric else range(len(values)), dtype=float)
    _lines(ax, x, names, result.terms, result.se, marker="." if len(x) <= 25 else "")
    if not numeric:
        ax.set_xticks(x, [str(value) for value in values])
    elif x.min() > 0 and x.max() > 4 * np.median(x):
        ax.set_xscale("log")
    elif x.min() == 0 and x.max() > 4 * np.median(x):
        ax.set_xscale("symlog", linthresh=x[x > 0].min())
        ax.autoscale()
    ax.set_xlabel(result.param_name)
    return ax
