"""Judges an answer on one of the master's examples. The solution supplies all that is expected."""

import ast
import contextlib
import copy
import datetime
import dis
import inspect
import random
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bvhelper
import numpy as np

from autograder.judge.calls import Call, Wrong
from autograder.judge.compare import Tolerance, numbers
from autograder.judge.effects import Effect, Raises, can_change
from autograder.judge.master_names import LABEL, Master, Run
from autograder.judge.student import Student
from autograder.model.examples import ASPECTS, Example
from autograder.model.forms import form_of
from autograder.sandbox.shared import scripts, wire
from autograder.sandbox.shared.channel import Raised
from autograder.sandbox.shared.frames import holds, is_labelled
from autograder.sandbox.shared.uses import Uses, kept, observe
from autograder.syntax.magics import parse_cell
from autograder.syntax.names import names_in

# A tossed coin passes for a fixed result once in a million releases.
REPEATS = 20
_SINGLE = (type(None), bool, int, float, str, datetime.date, datetime.datetime, datetime.timedelta)
_DOES = {
    "result": "returns a value",
    "printing": "prints",
    "changes": "changes its arguments",
    "plot": "draws",
}
# Below this, the usual tolerance is more than a hundredth of the value.
_TINY = 100 * Tolerance.atol
_RANDOM = (
    "it does not give the same result each time, so a right answer could lose its marks. If its input is "
    "random, draw that from `np.random.default_rng(0)`. If the solution is, judge it in checks.py"
)
_SET_ORDER = (
    "its result depends on the order of a set, so a right answer could lose its marks. Have the solution "
    "sort the set, and tell students the order. If any order will do, put `sorted(...)` around the example"
)


class Unfit(Exception):
    """The example cannot be used as it is written."""


@dataclass(frozen=True)
class _Question:
    """How an answer is asked, and how the solution answered."""

    ask: Callable[[Student], None]
    # The same, for a plain call that returns.
    call: Call | None = None
    # Its inputs and result, which must be the same in every process.
    facts: Any = ()
    # What it takes from the student's notebook, besides the answer.
    borrowed: Sequence[str] = ()


class _Lines(Call):
    """Has the lines of an example run beside the answer."""

    def difference(self, got: Any, expected: Any) -> str | None:
        # The student's code could reply with any name, so it is quoted only if the example has it.
        if scripts.is_missing(got) and re.search(rf"\.{re.escape(got.member)}\b", repr(self.args[:2])):
            return f"The object has no `{got.member}`. Check the spelling, and that it is set on `self`."
        fault = super().difference(got, expected)
        with_printed = self.args[1] is True and isinstance(expected, tuple)
        if fault and with_printed and isinstance(got, tuple) and len(got) == 2:
            return super().difference(got[0], expected[0]) or "It does not print what it should."
        return fault


class ExampleCheck:
    def __init__(self, example: Example, master: Master) -> None:
        self.example, self._master = example, master
        self._form = form_of(example.answer, master.assignment.solutions[example.answer])
        self.notebook = next(cell.notebook for cell in master.assignment.cells if cell.name == example.answer)
        self._last = ast.parse(f"({example.expression}\n)", mode="eval").body
        within = example.within
        self._tolerance = Tolerance() if within is None else Tolerance(atol=within, is_rough=True)

    def check(self, student: Student) -> None:
        with self._as_written():
            self._question.ask(student)

    @property
    def call(self) -> Call | None:
        """The example as a call of a function on plain data, if it is one."""
        with contextlib.suppress(Unfit), self._as_written():
            return self._question.call
        return None

    @property
    def borrowed(self) -> Sequence[str]:
        with contextlib.suppress(Unfit), self._as_written():
            return self._question.borrowed
        return ()

    def fault(self, afresh: Master, backwards: Master) -> str | None:
        """Why it is unfit, if it is. The others are the same master, to be run again."""
        try:
            with self._as_written():
                question, solution = self._question, self._solution
                for _ in range(REPEATS):
                    answer = _with_other_luck(solution) if self._form == "function" else solution
                    question.ask(Student(_as_in_a_fork(answer)))
            again = ExampleCheck(self.example, afresh)
            with again._as_written():
                if not _are_same(question.facts, again._question.facts):
                    raise Unfit(_RANDOM)
            for own, other in zip(
                self._asked(), ExampleCheck(self.example, backwards)._asked(), strict=False
            ):
                if not isinstance(own.expected, Raises) and own.differs(other.expected, own.expected):
                    raise Unfit(_SET_ORDER)
        except Unfit as unfit:
            return str(unfit)
        except (Wrong, Raised):
            return _RANDOM
        except TypeError as error:
            return f"{error}. Turn its result into text, with `str(...)`"
        return None

    def _asked(self) -> list[Call]:
        """Each call that it makes, with what it expects."""
        with self._as_written():
            self._question.ask(student := Student(_as_in_a_fork(self._solution)))
        return student.calls

    @property
    def _run(self) -> Run:
        return self._master.run(self.notebook)

    @property
    def _view(self) -> dict[str, Any]:
        return self._run.views[self.example.after][0]

    @property
    def _solution(self) -> Any:
        if (name := self.example.answer) not in self._view:
            raise Unfit(f"the solution of {name} fails ({self._run.failures.get(name)}). Mend it")
        return self._view[name]

    @contextlib.contextmanager
    def _as_written(self) -> Iterator[None]:
        quietly = warnings.catch_warnings(action="ignore")
        with self._master.at_hand(), self._run.as_after(self.example.after), quietly:
            yield

    @cached_property
    def _question(self) -> _Question:
        solution = self._solution
        try:
            match self._last:
                case ast.Name(name) if name == self.example.answer and not self.example.steps:
                    if self._form != "variable":
                        raise Unfit(f"it only names {name}. Call it, as in `{name}(...)`")
                    if isinstance(solution, str) and re.fullmatch("[A-Za-z]", solution):
                        return _Question(lambda student: student.answers(solution))
                    value = _comparable(scripts.finish({"value": solution}, "value", False))
                    if _is_plain(solution) and self.example.within is None:
                        self._require_not_tiny(value)
                        return _Question(lambda student: student.equals(value), facts=value)
                case ast.Call(ast.Name(name)) if name == self.example.answer and self._form == "function":
                    if question := self._as_a_call(*self._arguments()):
                        return question
            return self._as_a_script()
        except Unfit:
            raise
        except Exception as error:
            missing = error.name if isinstance(error, NameError) else None
            cause = self._run.failures.get(missing or "") or f"{type(error).__name__}: {error}"
            raise Unfit(
                f"with the solution in place it fails ({cause[:200]}). Mend it. If it should raise, have the "
                "solution do so with a `raise` of its own"
            ) from None

    def _arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        used = self._reads([code for code, _ in self.example.steps])
        data = {name: kept(self._view[name]) for name in used & self._view.keys()}
        steps = [(code, role != "needs") for code, role in self.example.steps]
        scope = scripts.begin(self._use(), self._solution, self.example.answer, steps, data, [])
        taking = ast.Call(ast.Name("_taken_", ast.Load()), self._last.args, self._last.keywords)  # type: ignore[attr-defined]
        return eval(ast.unparse(taking), scope | {"_taken_": lambda *args, **kwargs: (args, kwargs)})

    def _as_a_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Question | None:
        """None if an argument or the result would not reach the other process as it is."""
        if not _is_plain((args, kwargs)):
            return None
        solution = self._solution
        # Students may rename parameters, so pass by position whatever can be.
        bound = inspect.signature(solution).bind(*args, **kwargs)
        inputs = args, kwargs = bound.args, bound.kwargs
        outcome: list[Any] = []
        try:
            drawn = _drawing(lambda: outcome.extend(observe(solution, *copy.deepcopy(inputs))))
        except Exception as error:
            call = Call(args, kwargs, expected=Raises(_raised_on_purpose(error)))
            return _Question(lambda student: student.does(call), facts=inputs)
        value, printed, left = outcome
        is_comparable = _is_plain(value, is_result=True)
        if not is_comparable and not drawn:
            return None
        given = (*args, *kwargs.values())
        did = {
            "result": is_comparable and self._gives_a_result(value),
            "printing": printed,
            "changes": not _are_same(given, left),
            "plot": drawn,
        }
        done = {aspect for aspect in ASPECTS if did[aspect]}
        source = self._master.assignment.solutions[self.example.answer]
        if not done and not any(map(can_change, given)) and "print" not in source:
            # All that it can show is that it does not raise.
            done = {"result"}
        counted = set(self.example.counted) or self._the_one(done)
        if ("plot" in counted and not drawn) or ("result" in counted and not is_comparable):
            raise Unfit(f"the solution gives no {'result' if drawn else 'plot'} here that can be compared")
        calls: list[Call] = []
        if counted - {"plot"}:
            self._require_not_tiny((value if "result" in counted else None, left * ("changes" in counted)))
            call = Call(args, kwargs, self._tolerance, reference=solution, effects=_effects(counted))
            call.expected = call.repeat_with(solution)
            calls.append(call)
        if "plot" in counted:
            calls.append(Call(args, kwargs, self._tolerance, wire.Use("plot"), solution, drawn))
        facts = inputs, value if "result" in counted else None
        plain = None if calls[0].is_plot else calls[0]
        return _Question(lambda student: _follow(student, *calls), plain, facts)

    def _gives_a_result(self, value: Any) -> bool:
        """None is one only from a function that may return something else."""
        if value is not None or not isinstance(self._last, ast.Call):
            return True
        called = ast.unparse(self._last.func).rpartition(".")[2]
        cell = parse_cell(self._master.assignment.solutions[self.example.answer])
        own = [
            node
            for statement in cell
            for node in ast.walk(statement)
            if isinstance(node, ast.FunctionDef) and node.name == called
        ]
        return any(map(_returns_a_value, own)) if own else called != "print"

    def _the_one(self, done: set[str]) -> set[str]:
        """A solution may print or change something by accident, so its author must choose among several."""
        if len(done) == 1:
            return done
        if not self.example.points:
            return done & {"result"} or done or {"result"}
        if not done:
            raise Unfit(
                "the solution returns nothing here, and nothing else that it does can be seen. End the "
                "example with the value to compare, as in `s.push(4); s.size()`, or say after its points "
                "what counts: `, for printing`, `, for changes`, or `, for result` if it need only not raise"
            )
        aspects = [aspect for aspect in ASPECTS if aspect in done]
        raise Unfit(
            f"the solution {' and '.join(_DOES[aspect] for aspect in aspects)}. Say after its points what "
            f"students must match, as in `# {self.example.points:g} point{'s' * (self.example.points != 1)}, "
            f"for {aspects[0]}` or `, for {' and '.join(aspects)}`. Once is enough for {self.example.answer}"
        )

    def _require_not_tiny(self, value: Any) -> None:
        if self.example.points and self.example.within is None and _has_tiny_part(value):
            raise Unfit(
                "its result is so small that wrong ones would pass. Say after its points how near an answer "
                "must be, as in `, within 1e-12`. If the result is 0 but for rounding, write `, within 1e-6`"
            )

    def _require_no_comparison(self, first: Call) -> None:
        """One that is made beside the student's code comes out as that code likes."""
        match self._last:
            case ast.Compare(left, [op, *_], rest) if not isinstance(op, ast.Is | ast.IsNot):
                sides = [left, *rest]
            case ast.Call(func, sides) if re.search(r"(close|_equal)$", ast.unparse(func)):
                pass
            case _:
                return
        first.repeat_with(self._solution, uses := Uses())
        both = _Lines((ast.unparse(ast.Tuple(sides)), False), {}, use=self._use(scripts.FINISH))
        # A comparison of objects tests the class's own `__eq__`, and one of arrays is a result.
        if self.example.points and _is_plain(both.repeat_with(self._solution, uses), is_result=True):
            raise Unfit(
                "it makes the comparison itself, in the student's process, where it could be rigged. Write "
                "only the value, and the solution supplies the other side. If several results are right, "
                "judge it in checks.py"
            )

    def _as_a_script(self) -> _Question:
        name, expression = self.example.answer, self.example.expression
        left_out, said = ["another"], self.example.counted
        is_called = self._form == "function" and name in self._reads([])
        if is_called and said and "changes" not in said:
            # What the solution did to their values in earlier examples, a right answer need not do.
            left_out.append("earlier")
        steps = [(code, role != "needs") for code, role in self.example.steps if role not in left_out]
        supplied, values, borrowed = self._supplies(self._reads([code for code, _ in steps]))
        steps = [(code, False) for code in supplied] + steps
        first = _Lines((name, steps, values, borrowed), {}, use=self._use())
        uses = Uses()
        first.expected = _found(first.repeat_with(self._solution, uses))
        last = _Lines((expression, True), {}, self._tolerance, self._use(scripts.FINISH))
        try:
            value, printed = _found(last.repeat_with(self._solution, uses))
        except Unfit:
            raise
        except Exception as error:
            last.expected = Raises(_raised_on_purpose(error))
        else:
            if isinstance(value, bool | np.bool_):
                self._require_no_comparison(first)
            counted, value = self._counted_in_a_script(value, printed), _comparable(value)
            if "result" not in counted:
                expression, value = f"[{expression}, None][1]", None
            self._require_not_tiny(value)
            last.args = expression, "printing" in counted
            last.expected = (value, printed) if "printing" in counted else value
            if self.example.within is None and holds(
                value, lambda each: getattr(each, "dtype", "") == "float32"
            ):
                # PyTorch's usual numbers have about seven digits.
                last.tolerance = Tolerance(1e-4, 1e-5)
        return _Question(
            lambda student: _follow(student, first, last), None, (values, last.expected), borrowed
        )

    def _counted_in_a_script(self, value: Any, printed: str) -> set[str]:
        said = set(self.example.counted)
        is_direct = isinstance(self._last, ast.Call) and ast.unparse(self._last.func) == self.example.answer
        if is_direct and (unseen := said - {"result", "printing"}):
            raise Unfit(
                f"its {min(unseen)} can be compared only for a call on numbers, text, collections, arrays or "
                "tables. End the example with the value to compare"
            )
        done = {"result"} if self._gives_a_result(value) else set()
        done |= {"printing"} if printed else set()
        return said & (done or {"result", "printing"}) or self._the_one(done)

    def _supplies(self, wanted: set[str]) -> tuple[list[str], dict[str, Any], list[str]]:
        """What a script needs: lines of the master to run first, data, and the notebook's own classes."""
        lines, values, borrowed = list[str](), dict[str, Any](), set[str]()
        wanted, answers = wanted - {self.example.answer}, self._master.assignment.solutions
        made: set[str] = set()
        for statement, is_secret in reversed(self._run.ran[: self._run.views[self.example.after][1]]):
            names, code = names_in(statement), ast.unparse(statement)
            values |= {
                n: self._view[n] for n in names.binds & wanted - made if _is_plain(self._view.get(n, self))
            }
            needed = names.binds & wanted - values.keys()
            if isinstance(statement, ast.ClassDef) or is_secret:
                # An answer may ask whether an object is of the notebook's class.
                borrowed |= {n for n in needed if not is_secret or n in answers}
            # Such as `model.fit(X, y)` or `torch.manual_seed(0)`.
            acts = re.match(r"(\w+)[.\[][\w.]*", code) if not names.binds else None
            is_on_data = (
                acts
                and acts[1] in wanted - values.keys()
                and (acts[0].endswith("seed") or not inspect.ismodule(self._view.get(acts[1])))
            )
            if (needed or is_on_data) and not is_secret:
                lines.insert(0, code)
                wanted |= names.reads - {self.example.answer}
                made |= needed
        return lines, values, sorted(borrowed)

    def _reads(self, steps: list[str]) -> set[str]:
        """The master's names that these lines and the example mention."""
        body = ast.parse("\n".join([*steps, self.example.expression])).body
        return {name for statement in body for name in names_in(statement).reads}

    def _use(self, action: str = scripts.BEGIN) -> scripts.UseOutsideAFork:
        return scripts.UseOutsideAFork(action, names=self._view)


def _effects(counted: set[str]) -> frozenset[Effect]:
    wanted: dict[Effect, bool] = {
        "printed": "printing" in counted,
        "arguments": "changes" in counted,
        "no result": "result" not in counted,
    }
    return frozenset(effect for effect in wanted if wanted[effect])


def _returns_a_value(node: ast.AST) -> bool:
    inner = (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.FunctionDef))
    return any(map(_returns_a_value, inner)) or (
        isinstance(node, ast.Return) and ast.unparse(node) not in ("return", "return None")
    )


def _has_tiny_part(value: Any) -> bool:
    """Whether a number, a list of them or an array in it is all near 0, without being 0."""
    if isinstance(value, tuple | dict):
        return any(map(_has_tiny_part, value.values() if isinstance(value, dict) else value))
    if (array := numbers(value)) is None:
        return isinstance(value, list) and any(map(_has_tiny_part, value))
    return bool(0 < np.abs(array).max(initial=0) < _TINY)


def _found(reply: Any) -> Any:
    if scripts.is_missing(reply):
        raise Unfit(f"with the solution in place there is no `.{reply.member}`. Check its spelling")
    return reply


def _follow(student: Student, *calls: Call) -> None:
    for call in calls:
        student.does(call)


def _as_in_a_fork(answer: Any) -> Callable[..., Any]:
    uses = Uses()

    def ask(*args: Any, **kwargs: Any) -> Any:
        try:
            return uses.apply(answer, args, kwargs)
        except Exception as error:
            raise Raised({"kinds": [kind.__name__ for kind in type(error).__mro__]}) from None

    return ask


def _with_other_luck(solution: Callable[..., Any]) -> Callable[..., Any]:
    """A right answer may draw its random numbers in another way, whatever seed the example sets."""

    def fresh(value: Any) -> Any:
        return (
            type(value)()
            if isinstance(value, random.Random | np.random.RandomState)
            else (np.random.default_rng() if isinstance(value, np.random.Generator) else value)
        )

    def answer(*args: Any, **kwargs: Any) -> Any:
        states, torch = (random.getstate(), np.random.get_state()), sys.modules.get("torch")
        with torch.random.fork_rng([]) if torch else contextlib.nullcontext():
            random.seed()
            np.random.seed()
            if torch:
                torch.seed()
            try:
                return solution(*map(fresh, args), **{key: fresh(value) for key, value in kwargs.items()})
            finally:
                random.setstate(states[0])
                np.random.set_state(states[1])

    return answer


def _raised_on_purpose(error: Exception) -> str:
    """Its kind. Any other error is far more likely a slip in the example, and is raised again."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    code = entry.tb_frame.f_code if entry else None
    is_own = code and code.co_filename in (LABEL, scripts.LABEL)
    if entry and code and is_own and dis.opname[code.co_code[entry.tb_lasti]] == "RAISE_VARARGS":
        return type(error).__name__
    raise error


def _drawing(call: Callable[[], Any]) -> Any:
    """Make the call, and give any plots that it drew."""
    return bvhelper.describe_drawing(call) if "matplotlib.pyplot" in sys.modules else call()


def _is_plain(value: Any, is_result: bool = False) -> bool:
    """Whether it crosses to another process and stays what it is. A result need only compare alike."""
    kinds = (list, tuple, set, dict)
    if type(value) in kinds or (is_result and isinstance(value, kinds)):
        return all(
            _is_plain(each, is_result) for each in (value.items() if isinstance(value, dict) else value)
        )
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in ("biufU" if is_result else "biuf")
    return type(value) in _SINGLE or is_labelled(value)


def _comparable(value: Any) -> Any:
    """The value as it would arrive from a fork."""
    arrived = wire.as_received(value, lambda _: wire.Opaque("function"))
    if holds(arrived, lambda each: isinstance(each, wire.Opaque) or np.iscomplexobj(each)):
        raise Unfit(
            f"its result, a {type(value).__name__}, cannot be compared. End it with numbers, text or a "
            "collection of them, such as an attribute or `list(...)`"
        )
    return arrived


def _are_same(one: Any, other: Any) -> bool:
    return wire.Packer().pack(one) == wire.Packer().pack(other)
