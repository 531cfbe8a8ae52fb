"""Self-checks, figure style and sliders for the course's notebooks. Keep this file beside your notebook."""

from __future__ import annotations

import dis
import hashlib
import inspect
import io
import json
import numbers
import os
import re
import sys
import types
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

# One colour for each term, from the colour-blind-safe Okabe-Ito palette.
NOISE, BIAS, VARIANCE, TOTAL = "#999999", "#D55E00", "#0072B2", "#000000"
# For whatever is not a term: data, fits, rival rules.
GREEN, PURPLE, AMBER, SKY = "#009E73", "#CC79A7", "#E69F00", "#56B4E9"

RECORDED_FILE = "selfchecks.json"
NOT_NUMPY = {"sklearn", "scipy", "statsmodels", "mlxtend", "torch", "jax"}

# A list while `bvkit release` records what the examples return.
recording: list[tuple[str, Any]] | None = None


class NotYet(Exception):
    """A self-check found something to mend."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback through this file.
        return [f"\u2717 {self}"]


def check(name: str, /, *args: Any, **kwargs: Any) -> None:
    """Call the function `name` on a small example, and compare with the recorded result."""
    function = _find(name)
    given = [*args, *kwargs.values()]
    key = name + ":" + hashlib.sha256(json.dumps(_plain(given)).encode()).hexdigest()[:12]
    got = _plain(_attempt(name, lambda: function(*given)))
    if recording is not None:
        recording.append((key, got))
        return
    file = Path(RECORDED_FILE)
    example = json.loads(file.read_text(encoding="utf-8")).get(key) if file.exists() else None
    if example is None:
        print(f"{name} returned {_shown(got)}. {RECORDED_FILE} has no result to compare it with.")
    elif same(got, expected := example["expected"]):
        print(f"\u2713 {name} gives {_shown(expected)}, as it should.")
    else:
        hints = [known["hint"] for known in example["mistakes"] if same(got, known["value"])]
        hint = hints[0] if hints and got is not None else _general_hint(got, expected)
        raise NotYet(f"{name} gave {_shown(got)}, but should give {_shown(expected)}.\n  {hint}")


def check_that(name: str, facts: Callable[[], Iterable[tuple[Any, str]]]) -> None:
    """Check a function with many right outputs. `facts` yields (is it so?, what to say if not)."""
    _find(name)
    hint = _attempt(name, lambda: next((hint for holds, hint in facts() if not holds), None))
    if hint:
        raise NotYet(f"{name}: {hint}")
    print(f"\u2713 {name} passes its self-check.")


def check_choice(name: str, letters: str) -> None:
    """Check that a multiple-choice answer is one of the letters. It is marked after you submit."""
    answer = _attempt(name, _find(name))
    if not isinstance(answer, str) or letter(answer) not in list(letters):
        raise NotYet(f'{name} should return one letter in quotes, from "{letters[0]}" to "{letters[-1]}".')
    print(f'Your answer is "{letter(answer)}". It is marked after you submit.')


def check_number(name: str) -> None:
    """Check that an answer is a number. It is marked after you submit."""
    answer = _plain(_attempt(name, _find(name)))
    if not isinstance(answer, float):
        raise NotYet(f"{name} should return one number, without quotes.")
    print(f"Your answer is {answer:g}. It is marked after you submit.")


def check_defined(name: str) -> None:
    """Check only that the function exists."""
    _find(name)
    print(f"{name} is defined. It is marked after you submit.")


def numpy_only(name: str) -> None:
    """Check that the function, and any function of yours that it calls, leaves the work to numpy."""
    if library := other_library(_find(name)):
        raise NotYet(f"{name} must be written with numpy only, but it uses or imports {library}.")


def figure(columns: int = 1, rows: int = 1, **options: Any) -> tuple[Any, Any]:
    """Return a figure and its axes in the course's style."""
    width, height = (6.4 if columns == 1 else 9.6), 0.6 + 3.1 * rows
    # Fixed margins: an automatic layout would draw each figure twice.
    margins = {"left": 0.8 / width, "right": 1 - 0.2 / width, "bottom": 0.55 / height}
    margins |= {"top": 1 - 0.4 / height, "wspace": 0.12 + 0.07 * columns, "hspace": 0.42}
    fig, axes = plt.subplots(rows, columns, figsize=(width, height), dpi=90, gridspec_kw=margins, **options)
    for ax in np.ravel(axes):
        ax.spines[["top", "right"]].set_visible(False)
        ax.locator_params(nbins=6)
        ax.set_prop_cycle(color=[GREEN, PURPLE, AMBER, SKY])
    return fig, axes


def slider(draw: Callable[[Any], object], label: str, values: Sequence[Any], start: Any) -> None:
    """Show the figure that `draw(value)` makes, with a slider; or a still one where no widget can run."""
    from IPython import get_ipython
    from IPython.display import display

    if not hasattr(get_ipython(), "kernel"):
        draw(start)
        return
    import ipywidgets

    def picture(value: Any) -> bytes:
        draw(value)
        png = io.BytesIO()
        plt.savefig(png, format="png")
        plt.close()
        return png.getvalue()

    still = picture(start)
    image = ipywidgets.Image(value=still, layout={"max_width": "100%", "align_self": "flex-start"})
    control = ipywidgets.SelectionSlider(options=list(values), value=start, description=label)
    control.continuous_update, control.style.description_width = False, "initial"
    control.layout.width = "420px"
    control.observe(lambda change: setattr(image, "value", picture(change["new"])), "value")
    display({**ipywidgets.VBox([control, image])._repr_mimebundle_(), "image/png": still}, raw=True)


def letter(answer: str) -> str:
    """Read "B", "(b)" and "b." alike."""
    return answer.strip("(). \n").lower()


def same(got: Any, expected: Any) -> bool:
    """Whether two recorded results have one shape and nearly equal values."""
    if isinstance(expected, list):
        return isinstance(got, list) and len(got) == len(expected) and all(map(same, got, expected))
    if isinstance(expected, dict) and isinstance(got, dict):
        return got.keys() == expected.keys() and all(same(got[key], expected[key]) for key in expected)
    if isinstance(expected, float) and isinstance(got, float):
        return bool(np.isclose(got, expected, rtol=1e-3, atol=1e-4, equal_nan=True))
    return bool(got == expected)


def other_library(function: Any) -> str | None:
    """Name a modelling library that the function reaches, through the notebook's own helpers too."""
    home, seen, waiting = "__main__", {}, [function]
    while waiting:
        thing = waiting.pop()
        if id(thing) in seen:
            continue
        seen[id(thing)] = thing
        module = thing.__name__ if inspect.ismodule(thing) else getattr(thing, "__module__", None)
        if (library := str(module).partition(".")[0]) in NOT_NUMPY:
            return library
        if inspect.isfunction(thing) and (module == home or Path(f"{module}.py").exists()):
            waiting += [*(thing.__defaults__ or ()), *inspect.getclosurevars(thing).nonlocals.values()]
            for step in _steps(thing.__code__):
                loads_name = step.opname in ("IMPORT_NAME", "LOAD_CONST") and isinstance(step.argval, str)
                if loads_name and (library := step.argval.partition(".")[0]) in NOT_NUMPY:
                    return library
                if step.opname == "LOAD_GLOBAL":
                    waiting.append(thing.__globals__.get(step.argval))
        elif inspect.ismodule(thing) and module != __name__ and Path(f"{module}.py").exists():
            waiting += vars(thing).values()
        elif inspect.isclass(thing) and module == home:
            waiting += [*thing.__bases__, *vars(thing).values()]
        elif not inspect.ismodule(thing) and not inspect.isclass(thing):
            wrappers = ("func", "pyfunc", "__wrapped__", "__self__", "__class__")
            waiting += [getattr(thing, attribute, None) for attribute in wrappers]
    return None


def _steps(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _steps(constant)


def _find(name: str) -> Any:
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        raise NotYet("A self-check earns no marks. The course's nbgrader_config.py was not loaded.")
    found = vars(sys.modules["__main__"]).get(name)
    if found is None:
        raise NotYet(f"{name} is not defined yet. Run the cell that defines it, then this one.")
    if not callable(found):
        raise NotYet(f"The name {name} now holds a value and not your function. Run its cell again.")
    return found


def _attempt(name: str, call: Callable[[], Any]) -> Any:
    try:
        return call()
    except NotImplementedError:
        raise NotYet(
            f"{name}, or a function that it calls, is not written yet. "
            "Replace `raise NotImplementedError()` with your code, and run that cell again."
        ) from None


def _general_hint(got: Any, expected: Any) -> str:
    def layout(value: Any) -> Any:
        return [layout(item) for item in value] if isinstance(value, list) else type(value)

    if got is None:
        return "Is the `return` missing?"
    if layout(got) != layout(expected):
        return "The shape or type differs. Compare yours with what the docstring asks for."
    return "The shape is right. Work the example by hand, and print each step to see where they part."


def _shown(value: Any) -> str:
    return re.sub(r"(?<=\d)\.0(?=[],}]|$)", "", repr(value))


def _plain(value: Any) -> Any:
    """Nested lists of rounded floats, which print well and can be stored."""
    if isinstance(value, numbers.Real | np.bool_):
        return round(float(f"{float(value):.5g}"), 8) + 0.0
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if hasattr(value, "__array__"):
        return _plain(np.asarray(value).tolist())
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return "a function" if callable(value) else f"a {type(value).__name__}"
