"""Why an answer raised: the operation that failed, and what it was given."""

import ast
import difflib
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.judge import compare
from autograder.judge.calls import Call
from autograder.judge.edits.watched import ValueInfo, Watched
from autograder.judge.effects import Raises
from autograder.judge.errors import Fault
from autograder.judge.hints.evidence import Evidence, Hint
from autograder.judge.hints.naming import in_a_row
from autograder.judge.hints.source import Source
from autograder.sandbox.inside.hints.edited import Span, span_of
from autograder.sandbox.shared.uses import TEST

# What an exception's kind and text show. Each has the words for the class report, and those for the student.
_CAUSES = [
    (
        r"AxisError|too many indices|invalid index to scalar|-dimensional array given|Expected 2D array",
        "takes an array to have more axes than it has",
        "needs more axes than it is given",
    ),
    (
        r"indices must be integers|as indices must be|only integers|cannot be interpreted as an integer"
        r"|Cannot cast (array data|scalar) from dtype\('float|Unknown label type",
        "needs whole numbers where there may be fractions",
        "works only with whole numbers, such as positions, counts or labels",
    ),
    (
        r"Cannot cast ufunc .* output",
        "stores fractions in an array of integers",
        "changes an array of integers in place, and that cannot hold fractions",
    ),
    # NumPy's text for this begins as for the next.
    (
        r"inhomogeneous",
        "makes one array of parts whose shapes differ",
        "makes one array of parts whose shapes differ",
    ),
    (
        r"arrays can be converted to|setting an array element with a sequence|truth value of a",
        "takes an array for a single number",
        "needs a single value, and not an array",
    ),
    (
        r"not iterable|has no len|not subscriptable|unsized object|iteration over a 0-d|unpack non-iterable",
        "takes a single value for an array",
        "needs several values, and is given something else",
    ),
    (r"values to unpack", "unpacks the wrong number of values", "has not as many names as there are values"),
    (
        r"IndexError.*(out of bounds|out of range)|kth.* out of bounds",
        "asks for a position past the end",
        "asks for a position past the end",
    ),
    (
        r"Singular matrix",
        "inverts a singular matrix",
        "needs an invertible matrix, and is given a singular one",
    ),
    (
        r"larger sample than population|Sample larger than population",
        "draws too many without replacement",
        "draws without replacement, and asks for more members than there are",
    ),
    (r"must be square", "takes a matrix to be square", "needs a square matrix"),
    (
        r"(ValueError|IndexError).*(shape|broadcast|dimension|size|inconsistent|same length|too deep)",
        "combines arrays whose shapes do not fit",
        "cannot work with the shapes that it is given",
    ),
    (
        r"required (positional|keyword)|missing required|positional arguments? but|multiple values for",
        "calls a function with the wrong arguments",
        "does not give that function the arguments that it takes",
    ),
    (r"ZeroDivisionError", "divides by zero", "divides by zero"),
    (r"KeyError", "looks up a key that is not there", "looks up a key that is not there"),
    (
        r"unsupported operand|multiply sequence|only concatenate|not supported between|bad operand type"
        r"|unhashable|is not callable|ufunc does not support argument",
        "takes a value to be of another type",
        "is given a type of value that it cannot work with",
    ),
]
_TYPES = {"list": "a list", "tuple": "a tuple", "dict": "a dictionary", "set": "a set", "str": "text"}
_TYPES |= {"NoneType": "`None`", "function": "a function", "range": "a range", "generator": "a generator"}
_TYPES |= {"DataFrame": "a DataFrame", "Series": "a Series", "Generator": "a random generator"}
_TYPES |= dict.fromkeys(["method", "builtin_function_or_method"], "a function that has not been called")
_MODULES = {
    "np",
    "numpy",
    "pd",
    "pandas",
    "plt",
    "scipy",
    "sklearn",
    "math",
    "random",
    "operator",
    "itertools",
}
_OF_PANDAS = {"iloc", "loc", "values", "columns", "index", "to_numpy", "drop", "apply", "iterrows", "unique"}
_OF_PANDAS |= {"value_counts", "sample", "idxmin", "idxmax", "sort_values", "groupby", "mode", "isin"}


def cause(evidence: Evidence) -> Hint | None:
    """It may quote shapes only from a made-up input, so it runs before the fork gets a hidden one."""
    source, trial = evidence.source, next(trial for trial in evidence.trials if trial.failure)
    if not (source and trial.calls and (crashed := trial.calls[-1]).raised):
        return None
    # An error is wanted here, only of another kind.
    if isinstance(crashed.expected, Raises):
        return None
    fault = _fault(evidence, crashed)
    if not fault.line:
        return _of_signature(evidence, crashed) if fault.kind == "TypeError" else None
    if fault.kind == "NameError":
        return _of_undefined(evidence, source, fault)
    call = evidence.telling_call
    if call and evidence.is_made_up(call) and _fault(evidence, call).place == fault.place:
        fault, calls = _fault(evidence, call), [call]
    else:
        # An object must be built and used as it was before.
        calls = trial.calls if crashed.member else [crashed]
    if not (watched := evidence.watch(calls)) or not (node := _node_at(source, watched.failed_at)):
        return None
    account = _Account(source, watched, has_numbers=not evidence.has_seen_hidden)
    # A test may want an error, so only a call with a right result shows that the input is allowed.
    refusal = account.of_refusal(node) if crashed.use != TEST else None
    return refusal or account.of_name(node, fault) or account.of_operation(node, fault)


def sentence(evidence: Evidence) -> str:
    """Which error, and where, for when the verdict has not said so."""
    crashed = next(call for t in evidence.trials if t.failure for call in t.calls[-1:] if call.raised)
    return _fault(evidence, crashed).sentence(evidence.unseen.program.places[evidence.name].defined_in)


def not_finite(evidence: Evidence) -> Hint | None:
    """Where the NaN or infinity in a result first arose."""
    source, trial = evidence.source, next(trial for trial in evidence.trials if trial.failure)
    if not (source and trial.calls and (last := trial.calls[-1]).returned) or last.is_plot:
        return None
    given = [value for call in trial.calls for value in (*call.args, call.expected)]
    if _is_finite(last.got) or not all(map(_is_finite, given)):
        return None
    watched = evidence.watch(trial.calls if last.member else [last])
    if not (watched and (node := _node_at(source, watched.not_finite_at))):
        return None
    inner = (watched.of(each) for each in ast.walk(node) if isinstance(each, ast.expr))
    is_empty = any(held and 0 in held.shape for held in inner)
    sentence = f"The first NaN or infinity comes from {source.quoted(node)}, in line {node.lineno}."
    return Hint("gives NaN or infinity", sentence + " An array there can be empty." * is_empty)


def passing_nan(evidence: Evidence) -> Hint | None:
    """A NaN that never reaches the result, and arises just where that is wrong."""
    source, right = evidence.source, [call for call in evidence.hidden if not call.is_wrong]
    if not (source and right and re.search(rb"\b(sqrt|log\w*|arc\w+)\(", source.text)):
        return None
    wrong = evidence.hidden_to_confirm()[:3]
    if not all(call.returned and _is_finite(call.got) for call in wrong):
        return None
    spans = {watched.not_finite_at if (watched := evidence.watch([call])) else None for call in wrong}
    node = _node_at(source, spans.pop()) if len(spans) == 1 else None
    if not isinstance(node, ast.Call) or not (watched := evidence.watch(right[:6])) or watched.not_finite_at:
        return None
    sentence = (
        f"In line {node.lineno}, {source.quoted(node)} gives NaN on an input for which your result is wrong, "
        "and not on others for which it is right."
    )
    advice = "Check what it is given. Rounding alone can leave a number just outside the allowed range."
    return Hint("gives NaN on the way", sentence, advice=advice)


def _is_finite(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_finite, value))
    return (array := compare.numbers(value)) is None or bool(np.isfinite(array).all())


def _fault(evidence: Evidence, call: Call) -> Fault:
    return Fault.read(call.raised and call.raised.detail, evidence.unseen.program.cells)


def _of_signature(evidence: Evidence, call: Call) -> Hint | None:
    definition, given = evidence.definition, len(call.args)
    if not definition or call.use or call.kwargs or definition.args.vararg or definition.decorator_list:
        return None
    most = len(definition.args.posonlyargs + definition.args.args)
    if most - len(definition.args.defaults) <= given <= most:
        return None
    sentence = (
        f"Your `def` line has {most} parameter{'s' * (most != 1)}, but the function is called with {given}. "
        "Put that line back as it was given."
    )
    return Hint("has other parameters than those given", sentence)


def _of_undefined(evidence: Evidence, source: Source, fault: Fault) -> Hint | None:
    nodes = list(ast.walk(source.tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    known = {node.arg for node in nodes if isinstance(node, ast.arg)}
    known |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)} - {evidence.name}
    known |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    uses = [source.parents[node] for node in names if node.id == fault.name]
    # The notebook may define it in a statement that failed, and the message is then about that.
    defines = rf"\b(import\b.*|def|class)\s{fault.name}\b|(?m:^){fault.name}\s*="
    if not uses or any(re.search(defines, cell) for cell in evidence.unseen.program.cells):
        return None
    # An argument that is never read is more likely what was meant than a name that is in use.
    arguments = {each.arg for each in evidence.definition.args.args} if evidence.definition else set()
    known = (arguments - {node.id for node in names}) or known
    lowered = {name.lower(): name for name in sorted(known - {fault.name})}
    if near := difflib.get_close_matches(fault.name.lower(), lowered, 1, 0.75):
        return Hint("misspells a name", f"Did you mean `{lowered[near[0]][:40]}`?")
    if isinstance(call := uses[0], ast.Call) and ast.unparse(call.func) == fault.name:
        sentence = "You call it, but no `import` or `def` above gives it a meaning."
    elif isinstance(uses[0], ast.Attribute) and fault.name in _MODULES:
        sentence = "It is a module, which needs an `import`."
    elif evidence.definition:
        given = ", ".join(f"`{each.arg[:40]}`" for each in evidence.definition.args.args[:9])
        sentence = f"It is not one of the arguments ({given}), so work it out from them, or import it."
        return Hint(f"uses `{fault.name}`, which is not defined", "", advice=sentence)
    else:
        return None
    return Hint(f"uses `{fault.name}`, which is not defined", sentence)


def _node_at(source: Source, span: Span | None) -> ast.expr | ast.stmt | None:
    nodes = (node for node in ast.walk(source.tree) if isinstance(node, ast.expr | ast.stmt))
    return next((n for n in nodes if span_of(n) == span and not isinstance(n, ast.Expr)), None)


class _Account:
    def __init__(self, source: Source, watched: Watched, has_numbers: bool) -> None:
        self._source, self._watched, self._has_numbers = source, watched, has_numbers

    def of_refusal(self, node: ast.AST) -> Hint | None:
        """A `raise` or an `assert` of the student's own."""
        parent = self._source.parents[node]
        if (
            isinstance(node, ast.Raise)
            and isinstance(parent, ast.If)
            and "NotImplemented" not in ast.unparse(node)
        ):
            test = parent.test
        elif isinstance(guard := parent if isinstance(parent, ast.Assert) else node, ast.Assert):
            test = guard.test
        else:
            return None
        if isinstance(node, ast.expr) and not self._watched.of(node):
            return None
        sentence = f"Your own test {self._source.quoted(test)} turns away an input that the task allows."
        return Hint("refuses an input that the task allows", sentence)

    def of_name(self, node: ast.AST, fault: Fault) -> Hint | None:
        """A variable, an option or an attribute that does not exist."""
        quoted = self._source.quoted
        match node:
            case ast.Name() if fault.kind == "UnboundLocalError":
                sentence = f"{quoted(node)} is read here before any line has given it a value."
                return Hint("reads a variable before setting it", sentence + self._where_set(node))
            case ast.Call(func=function, keywords=keywords):
                for option in (each.arg for each in keywords if each.arg):
                    if f"unexpected keyword argument '{option}'" in fault.text:
                        sentence = (
                            f"{quoted(function)} has no option `{option[:40]}` in the course's version."
                        )
                        return Hint(f"passes the unknown option `{option[:40]}`", sentence)
            case ast.Attribute(value=owner, attr=name) if fault.kind == "AttributeError":
                held = self._watched.of(owner) or ValueInfo("")
                kind = "a NumPy array" if held.type == "ndarray" else self._like(held._replace(shape=()))
                subject = f"{quoted(owner)} is {kind}, which" if kind else quoted(owner)
                origin = ""
                if (
                    held.type == "ndarray"
                    and isinstance(self._source.parents[node], ast.Call)
                    and hasattr([], name)
                ):
                    origin = " That belongs to lists."
                elif held.type == "ndarray" and name in _OF_PANDAS:
                    origin = " That belongs to pandas."
                elif held.type == "module":
                    origin = " Check the spelling, and whether the course's version still has it."
                return Hint(
                    f"uses `.{name[:40]}`, which is not there", f"{subject} has no `{name[:40]}`.{origin}"
                )
        return None

    def _where_set(self, name: ast.Name) -> str:
        nodes = (node for node in ast.walk(self._source.tree) if isinstance(node, ast.Name))
        places = [node for node in nodes if node.id == name.id and not isinstance(node.ctx, ast.Load)]
        if len(places) != 1 or places[0].lineno >= name.lineno:
            return ""
        loop = self._source.parents[places[0]]
        while isinstance(loop, ast.Tuple):
            loop = self._source.parents[loop]
        if isinstance(loop, ast.For) and self._watched.of(loop.iter):
            looped = self._source.quoted(loop.iter)
            return f" Only the loop in line {loop.lineno} sets it, and {looped} can be empty."
        return f" Only line {places[0].lineno} sets it, and that is not always reached."

    def of_operation(self, node: ast.AST, fault: Fault) -> Hint | None:
        text = f"{fault.kind} {fault.text}"
        pattern, words = next((said for sign, *said in _CAUSES if re.search(sign, text)), ("", ""))
        if isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith(".shape") and pattern:
            _, pattern, words = _CAUSES[0]
        if (
            fault.kind == "ZeroDivisionError"
            and isinstance(node, ast.BinOp)
            and not isinstance(node.op, ast.Pow)
        ):
            return Hint(pattern, f"{self._source.quoted(node.right)} can be zero, and is divided by.")
        if "is not callable" in text and isinstance(node, ast.Call):
            like = self._like(self._watched.of(node.func) or ValueInfo(""))
            called = f"{self._source.quoted(node.func)} is {f'{like}, and ' * bool(like)}not a function"
            return Hint("calls what is not a function", f"{called}, so it cannot be called.")
        if isinstance(node, ast.Subscript) and re.search(r"(function|method)' object is not subscr", text):
            sentence = (
                f"{self._source.quoted(node.value)} is a function, so it is called with round brackets."
            )
            return Hint("puts square brackets after a function", f"{sentence} Here it has square ones.")
        operands = {self._source.quoted(each): self._watched.of(each) for each in self._operands(node)}
        with_entries = "whole" in words or "integers" in words or "type" in words
        likes = {code: self._like(held, with_entries) for code, held in operands.items() if held}
        # That a position is a number is no news.
        dull = "a single number" if isinstance(node, ast.Subscript) and "past the end" in words else ""
        facts = [f"{code} is {like}" for code, like in likes.items() if like not in ("", dull)]
        if not (pattern and facts):
            return None
        where = "In the example below," if self._has_numbers else "There,"
        told = in_a_row(facts[:4])
        return Hint(pattern, f"{self._source.quoted(node)} {words}. {where} {told}.")

    def _operands(self, node: ast.AST) -> Iterator[ast.AST]:
        parent = self._source.parents[node]
        inner = list(ast.iter_child_nodes(node))
        match node:
            case ast.Call(func=function, args=args):
                inner = [function.value if isinstance(function, ast.Attribute) else function, *args]
            case ast.If(test=value) | ast.While(test=value) | ast.For(iter=value):
                inner = [value]
            case ast.Tuple(ctx=ast.Store()):
                inner = []
        if isinstance(getattr(node, "ctx", None), ast.Store):
            inner.append(getattr(parent, "value", getattr(parent, "iter", node)))
        elif isinstance(node, ast.expr) and self._watched.of(node) and isinstance(parent, ast.If | ast.For):
            inner = [node]
        for each in inner:
            match each:
                case ast.Attribute(attr="shape", value=array):
                    yield array
                case ast.Tuple(elts=items) | ast.List(elts=items):
                    yield from items
                case ast.expr():
                    held = self._watched.of(each)
                    if not (
                        held and held.type.endswith(("function", "method")) and isinstance(node, ast.Call)
                    ):
                        yield each

    def _like(self, held: ValueInfo, with_entries: bool = False) -> str:
        if held.type == "number":
            return "a single " + (
                "number" if not with_entries else "float" if held.kind == "f" else "integer"
            )
        if held.shape == (0,):
            return f"an empty {held.type if held.type in ('list', 'tuple') else 'array'}"
        if held.type != "ndarray":
            has_length = self._has_numbers and held.type in ("list", "tuple") and held.shape
            return _TYPES.get(held.type, "") + (f" of length {held.shape[0]}" if has_length else "")
        entries = {"f": " of floats", "b": " of booleans", "i": " of integers"}.get(
            held.kind, ""
        ) * with_entries
        if self._has_numbers:
            return f"an array{entries} of shape {held.shape[:8]}"
        return f"a {held.axes}-D array{entries}" if held.axes < 5 else "an array"
