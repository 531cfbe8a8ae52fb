"""Edits to calls: another function, an option more or less, or no call at all."""

import ast
import builtins
import itertools
import re
from collections.abc import Iterator

from autograder.judge.edits.expressions import KIND_OF_OPTION, without_step
from autograder.judge.edits.kinds import Edit, For
from autograder.judge.edits.text import Text, name_of
from autograder.judge.edits.watched import Watched

# Functions that are taken for one another: in both audits, in the wide one, and only in hints.
_CONFUSED = {
    For.ALL: "mean/sum min/max argmin/argmax minimum/maximum var/std floor/ceil ones/zeros any/all sin/cos"
    " idxmin/idxmax head/tail nlargest/nsmallest ffill/bfill cummin/cummax semilogx/semilogy",
    For.WIDE: "append/extend lower/upper startswith/endswith keys/values strip/lstrip/rstrip find/rfind"
    " union/intersection isalpha/isalnum int/round",
    For.HINTS: "mean/sum/median min/max/argmin/argmax floor/ceil/round sort/argsort abs/square/sqrt"
    " log/log2/log10 hstack/vstack/column_stack inv/pinv dot/outer/multiply eye/ones fit_transform/transform"
    " rand/randn uniform/normal int/float keys/values/items list/set/tuple/sorted sorted/reversed len/sum"
    " title/capitalize/upper pop/remove find/index add/update isupper/islower isdigit/isalpha loc/iloc"
    " count/size/sum/nunique max/idxmax min/idxmin sort_values/sort_index isna/notna isnull/notnull"
    " lower/islower upper/isupper",
}
_OTHERS: dict[str, dict[str, For]] = {"mean": {"median": For.ALL}}
for _made_for, _groups in _CONFUSED.items():
    for _group in _groups.split():
        for _one, _other in itertools.permutations(_group.split("/"), 2):
            _OTHERS.setdefault(_one, {}).setdefault(_other, _made_for)

# Steps that a student may forget: functions, and methods.
_FUNCTIONS = dict.fromkeys(["abs", "sqrt", "square", "exp", "log", "sort", "sorted"], For.ALL)
_FUNCTIONS |= dict.fromkeys(["int", "float", "str", "round", "set", "list", "reversed", "deepcopy"], For.WIDE)
_METHODS = dict.fromkeys(["dropna", "fillna", "drop_duplicates", "sort_values", "legend", "axhline"], For.ALL)
_METHODS |= dict.fromkeys(["set_xscale", "set_yscale", "set_xlabel", "set_ylabel", "axvline"], For.ALL)
_METHODS |= dict.fromkeys(["xlabel", "ylabel", "xscale", "yscale"], For.ALL)
_METHODS |= dict.fromkeys(["lower", "upper", "strip", "lstrip", "rstrip", "replace", "copy"], For.WIDE)
_TAKE_AN_AXIS = {"mean", "sum", "var", "std", "min", "max", "argmin", "argmax", "argsort", "sort", "median"}
_TAKE_AN_AXIS |= {"average", "norm", "delete", "append", "cumsum", "prod", "any", "all", "count_nonzero"}
IN_PLACE = {"sort", "reverse", "append", "extend", "insert", "remove", "update", "add", "clear", "discard"}
# These change how a plot looks, which no check judges.
_STYLE = {"alpha", "color", "edgecolor", "figsize", "fontsize", "linestyle", "linewidth", "loc", "ls", "lw"}
_STYLE |= {"marker", "markersize", "ms", "zorder", "frameon", "capsize", "hatch", "dpi"}
_DRAWS = re.compile(
    r"\w*(plots?|figure|scatter|barh?|hist|legend|label|title|grid|log[xy]?|[hv]lines?|between)"
)


def edits(text: Text, node: ast.AST, watched: Watched) -> Iterator[Edit]:
    if isinstance(node, ast.Attribute):
        for other, made_for in _OTHERS.get(node.attr, {}).items():
            yield renamed(text, node, other, made_for)
    elif isinstance(node, ast.Call):
        yield from _of_call(text, node, watched)


def renamed(text: Text, function: ast.expr, other: str, made_for: For = For.HINTS) -> Edit:
    name, end = name_of(function), text.end(function)
    splice = (end - len(name.encode()), end, other)
    return Edit("a wrong function", (function,), (splice,), made_for, (name, other))


def styles(node: ast.AST) -> list[ast.keyword]:
    """Only in a call that draws: elsewhere `alpha` is a penalty, and `loc` a mean."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name), keywords=keywords) if _DRAWS.fullmatch(name):
            return [keyword for keyword in keywords if keyword.arg in _STYLE]
    return []


def _of_call(text: Text, node: ast.Call, watched: Watched) -> Iterator[Edit]:
    name, owner = name_of(node), node.func.value if isinstance(node.func, ast.Attribute) else None
    held = watched.of(owner) if owner else None
    is_method = held.type != "module" if held else not isinstance(owner, ast.Name | None)
    given = ([owner] if owner and is_method else []) + node.args
    if name in _FUNCTIONS and node.args:
        yield from without_step(text, node, node.args[0], _FUNCTIONS[name] & For.AUDITS)
    if name in _METHODS and owner:
        yield from without_step(text, node, owner, _METHODS[name] & For.AUDITS)
    # What is stacked or joined is given as a list.
    for inner in (item for each in given[:2] for item in getattr(each, "elts", [each])):
        yield from without_step(text, node, inner)
    if node.args and (is_method or node.args[1:]) and isinstance(last := node.args[-1], ast.Constant):
        yield Edit("an argument too many", (last, node), text.drop_argument(last))
    if len(node.args) <= 4 and name not in ("print", "isinstance"):
        for pair in itertools.combinations(node.args, 2):
            yield Edit("a wrong order", (node,), text.exchange(*pair))
    if isinstance(node.func, ast.Name):
        for other, made_for in _OTHERS.get(name, {}).items():
            is_built_in = hasattr(builtins, other)
            written = other if is_built_in else f"_np_.{other}"
            yield renamed(text, node.func, written, made_for & (For.WIDE if is_built_in else For.HINTS))
    if owner and name in IN_PLACE and is_method and not isinstance(text.parents[node], ast.Expr):
        in_turn = f"(lambda _own_: (_own_{text.written(node)[len(text.written(owner)) :]}, _own_)[1])"
        for value in f"_copy_({text.written(owner)})", text.written(owner):
            yield Edit("a method that returns nothing", (node,), text.replace(node, f"{in_turn}({value})"))
    yield from _misunderstood(text, node)
    first = watched.of(given[0]) if given else None
    yield from _of_options(text, node, not first or first.axes > 1 or first.type in ("list", "DataFrame"))


def _misunderstood(text: Text, node: ast.Call) -> Iterator[Edit]:
    """Library functions that do not do what their names suggest."""
    match node:
        case ast.Call(ast.Name("round"), [value], []):
            for code in "int((({}) + 0.5) // 1)", "int(-((0.5 - ({})) // 1))":
                splices = text.replace(node, code.format(text.written(value)))
                yield Edit("a half rounded to even", (node,), splices, swap=("round", code))
        case ast.Call(ast.Attribute(model, "score"), [inputs, targets], []):
            misses = f"({text.written(model)}).predict({text.written(inputs)}) - ({text.written(targets)})"
            for code in "_np_.mean(({}) ** 2)", "(_np_.mean(({}) ** 2) ** 0.5)", "_np_.mean(({}) != 0)":
                splices = text.replace(node, code.format(misses))
                yield Edit("a score for an error", (node,), splices, swap=("score", code))


def _of_options(text: Text, node: ast.Call, may_be_table: bool) -> Iterator[Edit]:
    name, options = name_of(node), {keyword.arg for keyword in node.keywords}
    for keyword in node.keywords:
        kind = KIND_OF_OPTION.get(keyword.arg or "")
        made_for = For.ALL if name and keyword not in styles(node) else For.HINTS
        about, swap = (node if kind else keyword,), (keyword.arg or "", "")
        yield Edit(kind or "an unwanted option", about, text.drop_argument(keyword), made_for, swap)
        if keyword.arg == "axis" and not isinstance(keyword.value, ast.Constant):
            yield from (Edit("a wrong axis", (node,), text.replace(keyword.value, axis)) for axis in "01")

    def added(kind: str, *choices: str) -> Iterator[Edit]:
        if choices[0].partition("=")[0] not in options:
            yield from (
                Edit(kind, (node,), text.add_argument(node, each), swap=("", each)) for each in choices
            )

    if name in _TAKE_AN_AXIS and isinstance(node.func, ast.Attribute) and may_be_table:
        yield from added("a missing axis", "axis=0", "axis=1")
    if name in ("var", "std"):
        yield from added("a wrong divisor in a variance", "ddof=0", "ddof=1")
    if name.endswith("_like"):
        yield from added("an array of integers", "dtype=float")
