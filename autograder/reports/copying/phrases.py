"""Turns an answer into short overlapping phrases, which survive renaming and reformatting."""

import ast
import builtins
import contextlib
import keyword
import re
import warnings
import zlib
from collections.abc import Sequence
from functools import lru_cache

CODE_TOKENS, WORDS = 8, 5
# Longer answers are compared by their start.
MAX_CHARACTERS = 20_000
_TOKEN = re.compile(
    r"""(?P<prose>\#[^\n]*|"{3}.*?"{3}|'{3}.*?'{3})|(?P<text>"[^"\n]*"|'[^'\n]*')"""
    r"|(?P<member>\.[^\W\d]\w*|\w+=(?![= ]))|(?P<name>[^\W\d]\w*)(?P<call>[ ]*\()?|\d[\w.]*|\S",
    re.DOTALL,
)
_WORD = re.compile(r"[^\W\d_]+")
_BUILT_IN = set(dir(builtins))

Phrases = frozenset[int]


@lru_cache(maxsize=4096)
def code_phrases(source: str) -> tuple[Phrases, Phrases]:
    """Those of the code itself, and those of its comments and docstrings."""
    tokens: list[str] = []
    variables, source = set(), source[:MAX_CHARACTERS]
    prose = [token[0] for token in _TOKEN.finditer(source) if token["prose"]]
    # Python's own spelling evens out brackets and quotes. Another language is compared as it was typed.
    with (
        contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        source = ast.unparse(ast.parse(source))
    for token in _TOKEN.finditer(source):
        if token["prose"]:
            continue
        if (name := token["name"]) and not keyword.iskeyword(name):
            tokens += [name, "("] if token["call"] else [name]
            if not token["call"] or name not in _BUILT_IN:
                variables.add(name)
        else:
            tokens.append(token[0].replace("'", '"').replace(" ", ""))
    # A variable is known only by how far back it last occurred, so its name does not matter.
    last: dict[str, int] = {}
    coded: list[str | int] = []
    for at, word in enumerate(tokens):
        coded.append(at - last.get(word, at) if word in variables else word)
        last[word] = at
    near = [0 if isinstance(each, int) and each >= CODE_TOKENS else each for each in coded]
    return _runs(near, CODE_TOKENS), prose_phrases(" ".join(prose))


def prose_phrases(text: str) -> Phrases:
    return _runs(_WORD.findall(text[:MAX_CHARACTERS].lower()), WORDS)


def _runs(items: Sequence[str | int], length: int) -> Phrases:
    # Python's hash of a text differs from run to run, and its hash of whole numbers does not.
    numbers = [zlib.crc32(item.encode(errors="replace")) if isinstance(item, str) else item for item in items]
    return frozenset(map(hash, zip(*(numbers[start:] for start in range(length)), strict=False)))
