"""Whether an answer must behave in Jupyter just as it does in the quick rebuild.

Running a notebook from the top takes seconds, so a loss is confirmed only where the two could differ. They
cannot if the answer rests on nothing but numeric libraries, and constants and functions that are each defined
one way, and no cell has an effect that its syntax hides. Whatever is not known to be so is a doubt.
"""

import ast
import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from autograder.submission import code
from autograder.syntax.magics import is_inert
from autograder.syntax.names import names_in, reached

_NUMERIC = {"numpy", "scipy", "sklearn", "pandas", "matplotlib", "math", "cmath", "statistics", "random"}
_NUMERIC |= {"itertools", "functools", "collections", "heapq", "bisect", "operator", "fractions", "copy"}
_NUMERIC |= {"typing", "dataclasses", "time", "__future__"}
# Other cells may use these too, since they change nothing that a numeric answer depends on.
HARMLESS = _NUMERIC | {"bvhelper", "ipywidgets", "seaborn", "tqdm", "warnings", "pprint", "re", "json"}
# With these, code can change any name or setting.
_REACHES_ANYTHING = re.compile(
    r"exec|eval|globals|vars|locals|setattr|delattr|get_ipython|set_config|set_option|__(?!name__|init__|doc__)\w+__"
)
_TELLING = (ast.Name, ast.Attribute, ast.Import, ast.ImportFrom)
_USES_FILES = re.compile(r"open|load\w*|read\w*|save\w*|genfromtxt|fromfile|memmap|fetch_\w+|n_jobs")


@dataclass
class _Facts:
    """What one cell's syntax shows."""

    # Whether it could give any name a new value, and whether it could change how a library or object behaves.
    is_opaque: bool = False
    changes_settings: bool = False
    bindings: list[tuple[str, ast.stmt]] = field(default_factory=list)
    reads: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    all_reads: set[str] = field(default_factory=set)
    # Names imported from libraries through which any cell could affect any answer.
    powerful: set[str] = field(default_factory=set)


class Independence:
    def __init__(self, cells: Iterable[str]) -> None:
        """`cells` are all that either way of running the notebook would run."""
        self._facts = [_facts_of(source) for source in dict.fromkeys(cells)]
        self._bindings: dict[str, list[ast.stmt]] = defaultdict(list)
        for facts in self._facts:
            for name, statement in facts.bindings:
                self._bindings[name].append(statement)
        powerful = {name for facts in self._facts for name in facts.powerful}
        self._is_opaque = any(facts.is_opaque or facts.all_reads & powerful for facts in self._facts)
        self._changes_settings = any(facts.changes_settings for facts in self._facts)

    def is_bound(self, name: str) -> bool:
        return name in self._bindings

    def holds_for(self, answer: str) -> bool:
        if self._is_opaque:
            return False
        names = reached([answer], *(facts.reads for facts in self._facts))
        # An answer such as `return "b"` has nothing that a setting could change.
        if self._changes_settings and (names != {answer} or not self._is_literal(answer)):
            return False
        return all(map(self._is_bound_one_way, filter(self.is_bound, names)))

    def _is_literal(self, name: str) -> bool:
        nodes = (node for statement in self._bindings.get(name, ()) for node in ast.walk(statement))
        return not any(
            isinstance(node, ast.ClassDef | ast.arg | ast.Import | ast.ImportFrom) for node in nodes
        )

    def _is_bound_one_way(self, name: str) -> bool:
        ways = {_definition(statement, name) for statement in self._bindings[name]}
        # A built-in is bound one way already.
        return len(ways) == 1 and None not in ways and not hasattr(builtins, name)


@lru_cache(maxsize=512)
def _facts_of(source: str) -> _Facts:
    if (body := code.statements(source)) is None or _may_be_a_bare_magic(source):
        return _Facts(is_opaque=True)
    facts = _Facts()
    for statement in body:
        if is_inert(statement):
            continue
        names = names_in(statement)
        facts.all_reads |= names.reads
        for name in names.binds:
            facts.bindings.append((name, statement))
            facts.reads[name] |= names.reads
        for node in (node for node in ast.walk(statement) if isinstance(node, _TELLING)):
            facts.is_opaque |= _is_opaque(node)
            facts.changes_settings |= _changes_a_setting(node, isinstance(statement, ast.FunctionDef))
            facts.powerful |= {name for name, path in _imported(node) if _library(path) not in HARMLESS}
    return facts


def _may_be_a_bare_magic(source: str) -> bool:
    """In a cell of one line, IPython runs these without their `%`."""
    return bool(re.match(r"\s*(pylab|run|reset|xdel|store|cd|time)\b(?![.(\[]|\s*=)", source))


def _changes_a_setting(node: ast.AST, is_deferred: bool) -> bool:
    match node:
        case ast.Attribute(value=ast.Name("self")):
            return False
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return True
        case ast.Attribute(attr="seed"):
            return not is_deferred
    return False


def _is_opaque(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(value=ast.Name("self")):
            return False
        case ast.Name(id=word) | ast.Attribute(attr=word):
            return bool(_REACHES_ANYTHING.fullmatch(word))
    # Importing one of the student's own modules runs it.
    known = HARMLESS, sys.stdlib_module_names
    return any(
        name == "*" or not any(_library(path) in each for each in known) for name, path in _imported(node)
    )


@lru_cache(maxsize=2048)
def _definition(statement: ast.stmt, name: str) -> str | None:
    """Equal for equal definitions, and None for one whose effect cannot be told from its text."""
    if imported := dict(_imported(statement)).get(name):
        return imported if _library(imported) in _NUMERIC else None
    is_own_name = getattr(statement, "name", name) == name
    return ast.dump(statement) if is_own_name and _is_stateless(statement) else None


def _is_stateless(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(decorator_list=[]) | ast.Assign(targets=[ast.Name()], value=ast.Lambda()):
            return all(map(_keeps_to_itself, ast.walk(statement)))
        case ast.ClassDef(decorator_list=[], keywords=[], body=body):
            return all(map(_is_stateless, body))
        case ast.Assign(targets=[ast.Name()], value=value) | ast.Expr(value=value):
            return _is_constant(value)
    return False


def _keeps_to_itself(node: ast.AST) -> bool:
    match node:
        # A caught error may be an obstacle of ours, which only the run from the top notices.
        case ast.Try() | ast.TryStar() | ast.Global():
            return False
        case ast.arguments(defaults=defaults, kw_defaults=more):
            return all(map(_is_constant, [*defaults, *filter(None, more)]))
        case ast.Name(id=word) | ast.Attribute(attr=word) | ast.keyword(arg=str(word)):
            return not _USES_FILES.fullmatch(word)
    return all(_library(path) in _NUMERIC for _, path in _imported(node))


def _is_constant(value: ast.expr) -> bool:
    parts = ast.Constant | ast.Tuple | ast.UnaryOp | ast.BinOp | ast.operator | ast.unaryop | ast.Load
    return all(isinstance(node, parts) for node in ast.walk(value))


def _imported(node: ast.AST) -> list[tuple[str, str]]:
    """Each name that an import binds, with the dotted path of what it then holds."""
    match node:
        case ast.Import(names=aliases):
            return [(a.asname, a.name) if a.asname else (_library(a.name),) * 2 for a in aliases]
        case ast.ImportFrom(module=module, names=aliases):
            return [(a.asname or a.name, f"{module}.{a.name}") for a in aliases]
    return []


def _library(path: str) -> str:
    return path.partition(".")[0]
