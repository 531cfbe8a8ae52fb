"""A drawing as a check sees it: axes, labels, scales, lines, points and bars."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from autograder.judge import compare
from autograder.judge.compare import Tolerance

_KINDS = ("lines", "points", "bars")


def _vector(value: Any) -> np.ndarray:
    if (array := compare.numbers(value)) is None or array.ndim != 1:
        raise ValueError("not a vector")
    return array


class Marks(BaseModel):
    """One line, one set of points or one set of bars. For bars, `x` is each centre and `y` each length."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    x: Annotated[np.ndarray, BeforeValidator(_vector)]
    y: Annotated[np.ndarray, BeforeValidator(_vector)]
    label: str

    def shows(self, x: ArrayLike | None, y: ArrayLike, rtol: float = 1e-5, atol: float = 1e-6) -> bool:
        """Whether these are its values, in this order. An `x` of None is not compared.

        >>> student.require(any(line.shows(sizes, errors) for line in plot.lines), "Draw the errors.")
        """
        pairs = [(self.y, y)] if x is None else [(self.x, x), (self.y, y)]
        return not any(
            compare.difference(its, np.asarray(wanted, float), Tolerance(rtol, atol)) for its, wanted in pairs
        )


class Axes(BaseModel):
    """One plot of a figure. Text that was not set is ""."""

    title: str
    xlabel: str
    ylabel: str
    xscale: str
    yscale: str
    xlim: tuple[float, float]
    ylim: tuple[float, float]
    xticks: list[str]
    yticks: list[str]
    legend: list[str]
    lines: list[Marks]
    points: list[Marks]
    bars: list[Marks]
    # Where `axhline` and `axvline` drew.
    hlines: list[float]
    vlines: list[float]


def read_plots(description: Any) -> list[Axes] | None:
    """None if the untrusted description is not one."""
    try:
        plots = [Axes.model_validate(axes) for axes in description]
    except (ValidationError, TypeError):
        return None
    every = (marks for axes in plots for kind in _KINDS for marks in getattr(axes, kind))
    return plots if all(len(marks.x) == len(marks.y) for marks in every) else None


def plot_difference(got: Any, expected: Any, tolerance: Tolerance) -> str | None:
    """What a drawing lacks of the expected one. Wording, colours, order and additions are free."""
    drawn, wanted = read_plots(got) or [], read_plots(expected) or []
    if fault := count_fault(drawn, len(wanted)):
        return fault
    for place, (its, right) in enumerate(zip(drawn, wanted, strict=True)):
        subject = "The plot" if len(wanted) == 1 else f"Plot number {place + 1}"
        if fault := _axes_fault(its, right, tolerance):
            return f"{subject} {fault}"
    return None


def count_fault(drawn: list[Axes], count: int) -> str | None:
    if len(drawn) == count:
        return None
    if not drawn:
        return "Nothing was drawn."
    return f"The drawing has too {'many' if len(drawn) > count else 'few'} sets of axes: it needs {count}."


def _axes_fault(got: Axes, expected: Axes, tolerance: Tolerance) -> str | None:
    for kind in _KINDS:
        have, wanted = getattr(got, kind), getattr(expected, kind)
        if wanted and not have:
            return f"should have {kind}, but has none."
        for marks in wanted:
            if not any(_same(each.x, each.y, marks, kind, tolerance) for each in have):
                if any(_same(each.y, each.x, marks, kind, tolerance) for each in have):
                    return "has x and y swapped."
                return (
                    f"has too few {kind}." if len(have) < len(wanted) else f"has {kind} in the wrong places."
                )
    for kind, words in (("hlines", "horizontal"), ("vlines", "vertical")):
        # A level line made with `plot` looks the same.
        flat = [line.y if kind == "hlines" else line.x for line in got.lines]
        levels = np.array(
            [*getattr(got, kind), *(each[0] for each in flat if len(each) and not np.ptp(each))]
        )
        if not all(tolerance.close(levels, level).any() for level in getattr(expected, kind)):
            return f"lacks a {words} line, or has it in the wrong place."
    for axis in "xy":
        if getattr(got, f"{axis}scale") != (scale := getattr(expected, f"{axis}scale")):
            return f"should have a {scale} scale on its {axis} axis."
        if getattr(expected, f"{axis}label") and not getattr(got, f"{axis}label").strip():
            return f"has no label on its {axis} axis."
    if expected.title and not got.title.strip():
        return "has no title."
    return "needs a legend that names all that is drawn." if len(got.legend) < len(expected.legend) else None


def _same(x: np.ndarray, y: np.ndarray, expected: Marks, kind: str, tolerance: Tolerance) -> bool:
    pairs, wanted = np.column_stack([x, y]), np.column_stack([expected.x, expected.y])
    if pairs.shape != wanted.shape:
        return False
    if kind != "lines":
        pairs, wanted = (each[np.lexsort(each.astype(np.float32).T[::-1])] for each in (pairs, wanted))
    return bool(tolerance.close(pairs, wanted).all() or tolerance.close(pairs[::-1], wanted).all())
