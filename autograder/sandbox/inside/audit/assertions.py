"""Writes assertions that say what the solution does: its results, printing, errors and changed arguments."""

import contextlib
import io
import itertools
import math
import re
import traceback
import warnings
from collections.abc import Collection, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from autograder.sandbox.inside.audit.literals import KEPT, Kept, is_data, literal
from autograder.sandbox.inside.audit.recording import Scene
from autograder.sandbox.shared import frames, uses
from autograder.syntax.names import words_in

MAX_PARTS, MAX_DEPTH, MAX_YIELDED = 8, 3, 50
# A smaller number may be only rounding error, unless it is the whole result on an input of the tests.
_ROUNDING = 1e-12
_IMPORTS = {"np": "import numpy as np", "pd": "import pandas as pd"}
_IMPORTS |= {module: f"import {module}" for module in ("contextlib", "io", "itertools", "unittest")}


class Unsuitable(Exception):
    """The input is one that the task may not allow."""


class Writer:
    def __init__(self, names: dict[str, Any], kept: Kept, mentioned: Collection[str]) -> None:
        """Only an attribute that is `mentioned` to students is asserted. The rest are theirs to choose."""
        self._names, self._kept, self._mentioned = names, kept, mentioned
        self._is_made_up = False

    def run(self, code: str) -> dict[str, Any]:
        """On copies of the notebook's data, so that one assertion cannot spoil the next."""
        used = {name: self._names[name] for name in words_in(code) if name in self._names}
        copies = {
            name: uses.kept(value)
            for name, value in used.items()
            if not (callable(value) or isinstance(value, ModuleType))
        }
        exec(code, scope := self._names | copies | {KEPT: self._kept})
        return scope

    def of_variable(self, name: str) -> list[str]:
        self._is_made_up = False
        value = self._names[name]
        return [] if isinstance(value, Iterator) else self._finished([self._equal(name, value)])

    def of_scene(self, scene: Scene, raises_at: Collection[tuple[str, int]]) -> list[str]:
        """`raises_at` has the file and line of each of the solution's own `raise` statements."""
        self._is_made_up, last = scene.is_made_up, scene.steps[-1]
        owner = "obj" * last.target.startswith(".")
        lines = [("obj" if at else "obj = ") + step.source() for at, step in enumerate(scene.steps[:-1])]
        changeable = [name for name, value in last.arguments.items() if _can_change(value)]
        call = owner + last.source()
        named = {name: f"given_{at}" for at, name in enumerate(changeable)}
        trial = [*lines, *(f"{named[name]} = {last.sources[name]}" for name in changeable)]
        trial.append(f"result = {owner}{last.source(**named)}")
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
                warnings.simplefilter("error" if scene.is_made_up else "ignore", RuntimeWarning)
                with np.errstate(divide="warn", invalid="warn", over="warn"):
                    scope = self.run(self._with_imports(trial))
        except Exception as error:
            frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
            if not last.raised and (frame.f_code.co_filename, line) not in raises_at:
                return []
            expecting = f"with unittest.TestCase().assertRaises({type(error).__name__}):"
            return self._finished([[expecting, f"    {call}"]], lines)
        result, facts = scope["result"], []
        if text := printed.getvalue():
            facts.append(self._prints(lines, call, text))
        for name in changeable:
            is_changed = repr(scope[named[name]]) != repr(last.arguments[name])
            # Where it changes an argument and returns it too, either may be all that was asked for.
            if not (is_changed and scope[named[name]] is result):
                making = [f"given = {last.sources[name]}", owner + last.source(**{name: "given"})]
                facts.append(_after([*lines, *making], self._equal("given", scope[named[name]])))
        if owner:
            for part, item in self._attributes(scope["obj"]).items():
                facts.append(_after([*lines, call], self._equal(f"obj{part}", item, depth=1)))
        if result is not None or not (facts or owner):
            facts.append(_after(lines, self._equal(call, result)))
        return self._finished(facts)

    def _prints(self, lines: list[str], call: str, text: str) -> list[str]:
        capturing = "with contextlib.redirect_stdout(io.StringIO()) as printed:"
        checking = f"assert printed.getvalue() == {self._kept.source_of(text)}"
        return [capturing, *(f"    {line}" for line in (*lines, call)), checking]

    def _equal(self, source: str, value: Any, depth: int = 0) -> list[str]:
        """Lines which assert that `source` gives this value. There are none if that cannot be said."""
        if value is None:
            return [f"assert {source} is None"]
        if isinstance(value, bool | np.bool_):
            return [f"assert {'' if value else 'not '}{source}"]
        if frames.is_labelled(value):
            kind, names = ("frame", "") if value.ndim == 2 else ("series", ", check_names=False")
            expected = self._kept.source_of(value)
            return [f"pd.testing.assert_{kind}_equal({source}, {expected}, check_dtype=False{names})"]
        if _is_exact(value):
            return [f"assert {source} == {self._kept.source_of(value)}"]
        if (numbers := _numbers(value)) is not None:
            return [self._close(source, numbers, is_part=depth > 0)]
        if isinstance(value, np.ndarray):
            return [f"assert {source}.tolist() == {self._kept.source_of(value.tolist())}"]
        if isinstance(value, Iterator):
            items = list(itertools.islice(value, MAX_YIELDED))
            limited = source if len(items) < MAX_YIELDED else f"itertools.islice({source}, {MAX_YIELDED})"
            return self._equal(f"list({limited})", items, depth)
        return self._equal_in_parts(source, value, depth) if depth < MAX_DEPTH else []

    def _equal_in_parts(self, source: str, value: Any, depth: int) -> list[str]:
        if isinstance(value, dict):
            parts = {f"[{text}]": item for key, item in value.items() if (text := literal(key))}
        elif isinstance(value, list | tuple):
            parts = {f"[{at}]": item for at, item in enumerate(value[:MAX_PARTS])}
        elif callable(value) or not hasattr(value, "__dict__"):
            return [] if callable(value) else [f"assert {source} == {self._kept.source_of(value)}"]
        else:
            parts = self._attributes(value)
        name = source if depth or source.isidentifier() else "result"
        lines = [
            line
            for part, item in itertools.islice(parts.items(), MAX_PARTS)
            for line in self._equal(name + part, item, depth + 1)
        ]
        return _after([f"{name} = {source}"] * (name != source), lines)

    def _attributes(self, owner: Any) -> dict[str, Any]:
        found = getattr(owner, "__dict__", {}).items()
        return {f".{name}": item for name, item in found if name in self._mentioned and name[0] != "_"}

    def _close(self, source: str, numbers: np.ndarray, is_part: bool) -> str:
        """To five figures of the largest entry, so that another way to work it out passes too."""
        is_finite = np.isfinite(numbers)
        largest = float(np.abs(numbers[is_finite]).max(initial=0))
        if self._is_made_up and not is_finite.all():
            raise Unsuitable
        if largest < _ROUNDING and (is_part or self._is_made_up):
            largest = 0
        power = math.floor(math.log10(largest)) - 5 if largest else -9
        if numbers.dtype.kind in "fc":
            numbers = np.vectorize(lambda x: _rounded(x, 1 - power), otypes=[complex])(numbers)
            numbers = numbers if numbers.imag.any() else numbers.real
        expected = self._kept.source_of(numbers.tolist() if numbers.size < 1000 else numbers)
        if not numbers.ndim and is_finite.all():
            less = f"+ {expected[1:]}" if expected[0] == "-" else f"- {expected}"
            return f"assert abs({source} {less}) < 1e{power}"
        return f"np.testing.assert_allclose({source}, {expected}, atol=1e{power})"

    def _finished(self, facts: list[list[str]], before: Collection[str] = ()) -> list[str]:
        return [self._with_imports([*before, *lines]) for lines in facts if lines]

    def _with_imports(self, lines: list[str]) -> str:
        used = set(re.findall(r"\b(\w+)\.", "\n".join(lines)))
        needed = (name for name in _IMPORTS if name in used)
        missing = [_IMPORTS[name] for name in needed if not isinstance(self._names.get(name), ModuleType)]
        return "\n".join([*missing, *lines])


def _after(before: list[str], asserting: list[str]) -> list[str]:
    return [*before, *asserting] if asserting else []


def _rounded(number: complex, places: int) -> complex:
    # Adding 0 turns -0.0 into 0.0.
    return complex(round(float(number.real), places) + 0, round(float(number.imag), places) + 0)


def _can_change(value: Any) -> bool:
    return isinstance(value, list | dict | set | np.ndarray) or frames.is_labelled(value)


def _is_exact(value: Any) -> bool:
    """Whether `==` is the way to compare it."""
    if isinstance(value, list | tuple | dict):
        return all(map(_is_exact, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | str | set | np.integer | np.bool_ | None)


def _numbers(value: Any) -> np.ndarray | None:
    """The value as one array, if it is a number or a regular array of them."""
    if isinstance(value, tuple | list) and any(isinstance(item, np.ndarray) for item in value):
        return None
    with contextlib.suppress(ValueError, TypeError):
        if is_data(value) and (array := np.asarray(value)).dtype.kind in "iufc":
            # The parts of a tuple may be in different units, and a large one would hide a small one.
            sizes = np.abs(array[array != 0])
            if not (isinstance(value, tuple) and sizes.size and sizes.max() > 1000 * sizes.min()):
                return array
    return None
