"""The edits that might mend an answer, the likeliest first."""

import ast
import builtins
from collections.abc import Iterable, Iterator

from autograder.judge.calls import Call
from autograder.judge.edits import borrowed
from autograder.judge.edits.catalogue import edits_of
from autograder.judge.edits.expressions import is_updated
from autograder.judge.edits.kinds import BY_TUNING, KINDS, Edit, For
from autograder.judge.edits.pantry import Pantry
from autograder.judge.edits.statements import is_docstring
from autograder.judge.edits.text import Text, name_of, names_in
from autograder.judge.edits.watched import Watched
from autograder.sandbox.inside.hints.edited import span_of

# One slip: an edit, or the same edit in several places.
Slip = tuple[Edit, ...]
MAX_NODES = 1_500
# Smaller numbers are more often part of a formula.
LARGE_SIZE = 5
_RARITY = {kind: place / len(KINDS) for place, kind in enumerate(KINDS)}


class Suspects:
    def __init__(self, source: Text, right_code: str, failing: Watched, passing: Watched | None) -> None:
        self._source, self._failing, self._passing = source, failing, passing
        try:
            self._pantry: Pantry | None = Pantry(right_code, source) if right_code else None
        except SyntaxError:
            self._pantry = None
        self._literal = literal_answers(right_code)
        self._may_print = not right_code or "print" in right_code or "stdout" in right_code

    def ranked(self, is_thin: bool) -> list[Slip]:
        """On thin evidence a formula is changed only towards the right code, or it may fit by luck."""
        # The function that a test hands in may ignore its arguments. Then whatever stops the crash passes.
        if is_thin and self._fails_in_argument_of_callback():
            return []
        source, scores, groups = self._source, dict[Slip, float](), dict[object, list[Edit]]()
        for edit in {edit.splices: edit for edit in reversed(list(self._edits()))}.values():
            nearer = self._nearer(edit)
            if is_thin and edit.kind in BY_TUNING and nearer <= 0:
                continue
            # To print in place of a return also lets the code after it run, which may be all that helps.
            if edit.kind == "return for print" and not self._may_print:
                continue
            # Of edits with one effect, the one on the least code points most closely at the slip.
            size = sum(end - start for start, end, _ in edit.splices)
            scores[edit,] = _RARITY[edit.kind] + 0.4 * (nearer <= 0) + 0.3 * (nearer < 0) + size / 1e5
            if self._failing.failed_at and self._is_fixed_count(edit):
                scores[edit,] -= 1
            # A return is early only if to repeat it after its loop is not enough, so that is tried first.
            if self._passing and edit.kind != "an early return" and not self._is_reached(edit, self._passing):
                scores[edit,] -= 0.2
            if any(edit.swap) and edit.swap[0] or edit.kind in _REPEATED:
                for key in edit.swap, frozenset(edit.swap):
                    groups.setdefault((edit.kind, key), []).append(edit)
        for group in groups.values():
            slip = tuple(sorted(group, key=lambda edit: edit.splices))
            if 1 < len(slip) <= 6 and source.spliced(sum((edit.splices for edit in slip), ())):
                scores[slip] = min(scores[edit,] for edit in slip) + 0.1
        return sorted(scores, key=lambda slip: (scores[slip], slip[0].splices))

    def _is_fixed_count(self, edit: Edit) -> bool:
        """A size that is large or a global is the likeliest cause of a crash on other data."""
        is_large = edit.kind == "a fixed size" and getattr(edit.about[0], "value", 0) >= LARGE_SIZE
        return is_large or edit.kind == "a size from outside"

    def is_reached(self, slip: Slip) -> bool:
        """Whether it can make a difference to the failing call."""
        return any(isinstance(e.about[0], ast.stmt) or self._is_reached(e, self._failing) for e in slip)

    def _is_reached(self, edit: Edit, watched: Watched) -> bool:
        node = edit.about[0]
        statement = next(each for each in [node, *self._source.above(node)] if isinstance(each, ast.stmt))
        return not watched.lines.isdisjoint(range(statement.lineno, edit.line + 1))

    def _edits(self) -> Iterator[Edit]:
        source = self._source
        nodes = [node for each in source.tree.body if self._may_edit(each) for node in _parts(each)][
            :MAX_NODES
        ]
        yield from map(self._as_bound, edits_of(source, nodes, For.HINTS, self._failing))
        for node in nodes if self._pantry else ():
            assert self._pantry
            yield from (e for e in borrowed.edits(source, node, self._pantry, self._failing) if e.splices)

    def _as_bound(self, edit: Edit) -> Edit:
        """A root or a half may be a sound way to end a loop early, though the loop also works without it."""
        if edit.kind == "a division too many" or (
            edit.kind == "a step too many" and edit.swap[0] in ("**", "sqrt", "isqrt")
        ):
            for call in self._source.above(edit.about[0]):
                if isinstance(call, ast.Call) and name_of(call) == "range":
                    return edit._replace(kind="a wrong bound", about=(call,))
        return edit

    def _fails_in_argument_of_callback(self) -> bool:
        nodes = self._source.parents
        given = {node.arg for node in nodes if isinstance(node, ast.arg)}
        return any(
            isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id in given
            for node in nodes
            if isinstance(node, ast.expr) and span_of(node) == self._failing.failed_at
            for call in self._source.above(node)
        )

    def _may_edit(self, statement: ast.stmt) -> bool:
        """Which edit mends a literal answer or a choice would give that answer away."""
        if isinstance(statement, ast.Assign) and is_updated(self._source, statement, statement.targets[0]):
            return True
        return not (_is_literal(statement) or _bound_by(statement) & self._literal)

    def _nearer(self, edit: Edit) -> int:
        if not self._pantry:
            return 0
        taken_out = b" ".join(self._source.text[start:end] for start, end, _ in edit.splices)
        return self._pantry.nearer(
            taken_out.decode(errors="replace"), " ".join(new for *_, new in edit.splices)
        )


# Edits that only add something, and that a student may well need in several places.
_REPEATED = {"a missing return", "a result that is thrown away", "a missing axis", "a missing option"}
_REPEATED |= {"upper and lower case", "a wrong type", "an argument overwritten in a loop"}
_REPEATED |= {"a dictionary for its values"}


def for_empty_argument(source: Text, function: ast.FunctionDef, call: Call) -> Iterator[Slip]:
    """A case of its own for this call, if it is given something empty."""
    right = getattr(call.expected, "value", call.expected)
    if right is None or isinstance(right, int | float | str | list | tuple | dict):
        for parameter, value in zip(function.args.args, call.args, strict=False):
            if isinstance(value, str | list | tuple | dict | set) and not value:
                guard = f"if len({parameter.arg}) == 0: return {right!r}"
                yield (Edit("an empty argument", (parameter,), source.put_before(function.body[0], guard)),)


def literal_answers(right_code: str) -> set[str]:
    """The names to which right code gives a value without working anything out."""
    try:
        body = ast.parse(right_code).body
    except SyntaxError:
        return set()
    worked = {name for each in body if not _is_literal(each) for name in names_in(each) | _bound_by(each)}
    return {name for each in body if _is_literal(each) for name in _bound_by(each)} - worked


def _is_literal(statement: ast.stmt) -> bool:
    """Whether it assigns a value, or defines a function, that depends on no variable."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.FunctionDef):
        return False
    if isinstance(statement, ast.FunctionDef) and statement.args.args:
        return False
    read = names_in(statement, ast.Load)
    if isinstance(statement, ast.FunctionDef) and not any(
        isinstance(n, ast.For | ast.While) for n in ast.walk(statement)
    ):
        read -= names_in(statement, ast.Store)
    is_built = any(isinstance(node, ast.comprehension) for node in ast.walk(statement))
    return not is_built and all(hasattr(builtins, name) for name in read)


def _bound_by(statement: ast.stmt) -> set[str]:
    return (
        {statement.name}
        if isinstance(statement, ast.FunctionDef | ast.ClassDef)
        else names_in(statement, ast.Store)
    )


def _parts(node: ast.AST) -> Iterable[ast.AST]:
    """All but docstrings, annotations and assertions, which do not work out the result."""
    if not (is_docstring(node) or isinstance(node, ast.arg | ast.Assert | ast.expr_context | ast.operator)):
        yield node
        for child in ast.iter_child_nodes(node):
            if child not in (getattr(node, "returns", None), getattr(node, "annotation", None)):
                yield from _parts(child)
