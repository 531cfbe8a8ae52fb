"""Notes how the tests use an answer: each call, with the calls on the same object that led up to it."""

import contextlib
import functools
import inspect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any

from autograder.sandbox.inside.audit.literals import Kept, literal
from autograder.sandbox.shared import uses

# The most calls that are noted of each function or method, and on each object.
MAX_CALLS, MAX_STEPS = 40, 12


@dataclass
class Step:
    """One call of a function or a class, or of a method such as ".push"."""

    target: str
    # By name, as they were before the call. A name that starts with "=" is passed as a keyword.
    arguments: dict[str, Any]
    # The source of each.
    sources: dict[str, str] = field(default_factory=dict)
    result: Any = None
    raised: bool = False
    # False for a call that left its object as it was.
    may_matter_later: bool = True

    def source(self, **instead: str) -> str:
        given = (self.sources | instead).items()
        return f"{self.target}({', '.join(f'{n[1:]}={s}' if n[0] == '=' else s for n, s in given)})"


@dataclass
class Scene:
    """A call of a function, or the making of an object and then calls of its methods."""

    # The test cell's place in the notebook.
    test: int
    steps: list[Step]
    is_made_up: bool = False

    def with_arguments(self, target: str, arguments: dict[str, Any], kept: Kept) -> "Scene":
        """The same, but for these arguments to the first call of `target`."""
        steps = list(self.steps)
        at, step = next((at, step) for at, step in enumerate(steps) if step.target == target)
        sources = {name: kept.source_of(value) for name, value in arguments.items()}
        steps[at] = Step(target, step.arguments | arguments, step.sources | sources)
        return replace(self, steps=steps, is_made_up=True)


class Recorder:
    def __init__(self, names: dict[str, Any], kept: Kept) -> None:
        self.scenes: list[Scene] = []
        # The test cell that is running, if any is.
        self.test: int | None = None
        self._names, self._kept, self._depth, self._counts = names, kept, 0, Counter[str]()
        # By id: each object, which is held so that its id stays its own, and its calls so far.
        self._objects: dict[int, tuple[Any, list[Step]]] = {}
        # The steps whose sources are still to be written, each with the very values that it was given.
        self._unwritten: list[tuple[Step, dict[str, Any]]] = []

    def watch(self, name: str) -> None:
        found = self._names.get(name)
        if isinstance(found, type):
            for member, function in list(vars(found).items()):
                if isinstance(function, FunctionType) and member not in ("__getattr__", "__setattr__"):
                    setattr(found, member, self._watched(function, f".{member}"))
        elif isinstance(getattr(found, "__wrapped__", found), FunctionType):
            self._names[name] = self._watched(found, name)

    def end_cell(self) -> None:
        """An argument can go by the notebook's name for it, if it still has that name now."""
        named = {id(value): name for name, value in self._names.items() if not name.startswith("_")}
        for step, given in self._unwritten:
            for name, value in step.arguments.items():
                made = self._objects.get(id(given[name]), (None, []))[1]
                step.sources[name] = (
                    literal(value)
                    or named.get(id(given[name]))
                    or (made[0].source() if made and made[0].sources else self._kept.source_of(value))
                )
        self._unwritten.clear()

    def _watched(self, function: Any, target: str) -> Callable[..., Any]:
        @functools.wraps(function)
        def watched(*args: Any, **kwargs: Any) -> Any:
            self._depth += 1
            step = None
            try:
                if self._depth == 1 and self._counts[target] < MAX_CALLS:
                    # A call that does not fit the signature is left to fail by itself.
                    with contextlib.suppress(TypeError):
                        step = self._note(target, inspect.signature(function).bind(*args, **kwargs))
                state = _state_of(args) if step and step.target[0] == "." else None
                result = function(*args, **kwargs)
                if step:
                    step.may_matter_later = state is None or state != _state_of(args)
                    step.result, step.raised = uses.kept(result), False
                return result
            finally:
                self._depth -= 1

        return watched

    def _note(self, target: str, bound: inspect.BoundArguments) -> Step:
        positional = [p.name for p in bound.signature.parameters.values() if p.kind < p.VAR_POSITIONAL]
        given = {
            positional[at] if at < len(positional) else str(at): value for at, value in enumerate(bound.args)
        }
        given |= {f"={name}": value for name, value in bound.kwargs.items()}
        steps: list[Step] = []
        if target.startswith("."):
            owner = given.pop(next(iter(given)))
            if target == ".__init__":
                target = type(owner).__name__
                self._objects[id(owner)] = owner, steps
            else:
                steps = self._objects.setdefault(id(owner), (owner, [Step(type(owner).__name__, {})]))[1]
        step = Step(target, {name: uses.kept(value) for name, value in given.items()}, raised=True)
        # A call that raised would end the scene early.
        steps[1:] = [each for each in steps[1:] if each.may_matter_later and not each.raised]
        if len(steps) < MAX_STEPS and self._counts[target] < MAX_CALLS:
            steps.append(step)
            self._unwritten.append((step, given))
            if self.test is not None:
                self._counts[target] += 1
                self.scenes.append(Scene(self.test, list(steps)))
        return step


def _state_of(args: tuple[Any, ...]) -> str | None:
    """The attributes of a method's object as source, or None if they cannot all be written so."""
    return literal(vars(args[0])) if args and hasattr(args[0], "__dict__") else None
