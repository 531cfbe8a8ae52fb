"""Simple things that may be true of a call's input, each with its words. The plainest come first."""

import itertools
import string
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from autograder.judge.hints.traits import is_array, is_container, is_number, items_of
from autograder.sandbox.shared.frames import is_labelled

# The words, those for the opposite if it is worth saying, and the test.
Row = tuple[str, str, Callable[..., Any]]


@dataclass(frozen=True)
class Condition:
    words: str
    # The places of the inputs of which it is true.
    where: frozenset[int]
    # Whether only one input can meet it, so that no more can be tried.
    is_one_input: bool = False


def conditions(
    inputs: Sequence[Mapping[Any, Any]], names: Mapping[Any, str], constants: Sequence[float]
) -> list[Condition]:
    """Of those that pick the same inputs, only the first. `constants` are numbers in the student's code."""
    everywhere, found = frozenset(range(len(inputs))), dict[frozenset[int], Condition]()
    opposites = []
    values = {key: [_plain(each.get(key, _ABSENT)) for each in inputs] for key in names}
    for keys, (words, opposite, test) in _rows(values, constants):
        given = zip(*(values[key] for key in keys), strict=True)
        where = frozenset(at for at, each in enumerate(given) if _holds(test, each))
        called = [f"`{names[key]}`" for key in keys]
        found.setdefault(where, Condition(words.format(*called), where, len(names) == 1 and words in _EDGES))
        if opposite and not any(value is _ABSENT for key in keys for value in values[key]):
            opposites.append(Condition(opposite.format(*called), everywhere - where))
    for each in opposites:
        found.setdefault(each.where, each)
    return [each for each in found.values() if each.where and each.where != everywhere]


def _rows(values: dict[Any, list[Any]], constants: Sequence[float]) -> Iterator[tuple[tuple[Any, ...], Row]]:
    def having(kind: Callable[[Any], Any]) -> list[Any]:
        return [key for key, each in values.items() if all(kind(v) for v in each if v is not _ABSENT)]

    numbers, texts = having(is_number), having(lambda value: isinstance(value, str))
    collections = having(lambda value: isinstance(value, list))
    pairs = itertools.permutations
    for keys, rows in (
        (zip(values), _OF_ANYTHING),
        (zip(texts + collections), _OF_LENGTHS),
        (zip(numbers), _OF_NUMBERS),
        (itertools.product([key for key in values if key not in collections], collections), _OF_AN_ITEM),
        (pairs(numbers, 2), _OF_TWO_NUMBERS),
        (zip(collections), _OF_ITEMS),
        (zip(texts + collections), _OF_CHARACTERS),
        (zip(texts), _OF_TEXT),
        (itertools.product(numbers, texts + collections), _OF_A_COUNT),
        (itertools.chain(pairs(texts, 2), pairs(collections, 2)), _OF_TWO_ALIKE),
        (zip(numbers), [row for constant in constants for row in _against(constant)]),
        (zip(numbers + texts + collections), _OF_PARITY),
    ):
        yield from itertools.product(keys, rows)


def _plain(value: Any) -> Any:
    """Any collection as a list: the rows of a table or a matrix, or a dictionary's values."""
    if is_labelled(value):
        return value.to_numpy().tolist()
    if is_array(value):
        return value.tolist()
    if isinstance(value, dict):
        return list(value.values())
    return items_of(value) if is_container(value) else value


def _holds(test: Callable[..., Any], values: tuple[Any, ...]) -> bool:
    try:
        return bool(test(*values))
    except (TypeError, ValueError, LookupError, ArithmeticError):
        return False


def _leaves(value: Any) -> list[Any]:
    if type(value) is list and set(map(type, value)) <= {int, float, str}:
        return value
    return [leaf for item in _plain(value) for leaf in _leaves(item)] if is_container(value) else [value]


def _numbers(value: Any) -> Iterator[Any]:
    return filter(is_number, _leaves(value))


def _has(test: Callable[[str], Any]) -> Callable[[Any], bool]:
    return lambda value: any(any(map(test, leaf)) for leaf in _leaves(value) if isinstance(leaf, str))


def _most_often(items: Any) -> int:
    return max(Counter(map(repr, items)).values())


def _against(constant: float) -> Iterator[Row]:
    yield f"{{}} is {constant}", "", lambda n: n == constant
    yield f"{{}} is less than {constant}", f"{{}} is {constant} or more", lambda n: n < constant
    yield f"{{}} is more than {constant}", f"{{}} is {constant} or less", lambda n: n > constant
    if isinstance(constant, int) and constant > 2:
        multiple = f"a multiple of {constant}"
        yield f"{{}} is {multiple}", f"{{}} is not {multiple}", lambda n: n % constant == 0


_ABSENT = object()
_EDGES = ("{} is empty", "{} is 0", "{} is 1", "{} is `None`")
_OF_ANYTHING: list[Row] = [
    ("{} is left out", "", lambda value: value is _ABSENT),
    ("{} is given", "", lambda value: value is not _ABSENT),
    ("{} is `None`", "", lambda value: value is None),
    ("{} is `True`", "", lambda value: value is True),
    ("{} is `False`", "", lambda value: value is False),
]
_OF_LENGTHS: list[Row] = [
    ("{} is empty", "{} is not empty", lambda items: len(items) == 0),
    ("{} has a length of 1", "", lambda items: len(items) == 1),
    ("{} has a length of 2 or more", "", lambda items: len(items) > 1),
    ("{} has a length of 3 or more", "", lambda items: len(items) > 2),
]
_OF_NUMBERS: list[Row] = [
    ("{} is 0", "{} is not 0", lambda n: n == 0),
    ("{} is 1", "{} is not 1", lambda n: n == 1),
    ("{} is negative", "", lambda n: n < 0),
    ("{} is positive", "{} is 0 or negative", lambda n: n > 0),
    ("{} is not a whole number", "{} is a whole number", lambda n: n % 1),
    ("{} has more than one digit", "", lambda n: isinstance(n, int) and abs(n) > 9),
]
_OF_AN_ITEM: list[Row] = [
    ("{} equals an item of {}", "{} is not in {}", lambda x, items: x in items),
    ("{} equals the first item of {}", "", lambda x, items: x == items[0]),
    ("{} equals the last item of {}", "", lambda x, items: x == items[-1]),
    ("{} occurs more than once in {}", "", lambda x, items: items.count(x) > 1),
    ("{} is greater than every item of {}", "", lambda x, items: x > max(items)),
    ("{} is less than every item of {}", "", lambda x, items: x < min(items)),
    ("{} is greater than the first item of {}", "", lambda x, items: x > items[0]),
    ("{} lies between two items of {}", "", lambda x, items: min(items) < x < max(items) and x not in items),
]
_OF_TWO_NUMBERS: list[Row] = [
    ("{} equals {}", "{} differs from {}", lambda a, b: a == b),
    ("{} is greater than {}", "{} is at most {}", lambda a, b: a > b),
    ("{} is a multiple of {}", "{} is not a multiple of {}", lambda a, b: a % b == 0),
]
_OF_ITEMS: list[Row] = [
    ("an item of {} repeats", "", lambda items: _most_often(items) > 1),
    ("two neighbours in {} are equal", "", lambda items: any(a == b for a, b in itertools.pairwise(items))),
    ("an item occurs three times or more in {}", "", lambda items: _most_often(items) > 2),
    ("the largest item of {} repeats", "", lambda items: items.count(max(items)) > 1),
    ("{} has a missing value", "", lambda items: any(v is None or v != v for v in _leaves(items))),
    ("{} has a negative number", "", lambda items: min(_numbers(items)) < 0),
    ("every number in {} is negative", "", lambda items: max(_numbers(items)) < 0),
    ("{} has a 0", "", lambda items: 0 in _numbers(items)),
    ("{} has a number that is not whole", "", lambda items: any(n % 1 for n in _numbers(items))),
    ("{} is not in ascending order", "", lambda items: items != sorted(items)),
    ("{} is not in descending order", "", lambda items: items != sorted(items, reverse=True)),
    ("the largest item of {} comes first", "the largest item of {} is not first", lambda v: v[0] == max(v)),
    ("the largest item of {} comes last", "", lambda items: items[-1] == max(items)),
    ("an item of {} is empty", "", lambda items: any(not is_array(v) and v in ("", [], ()) for v in items)),
    ("{} is nested", "", lambda items: any(map(is_container, items))),
    (
        "{} is nested more than one level deep",
        "",
        lambda items: any(any(map(is_container, item)) for item in items if is_container(item)),
    ),
    ("two items of {} start with the same value", "", lambda items: _most_often(v[0] for v in items) > 1),
    ("two items of {} end with the same value", "", lambda items: _most_often(v[-1] for v in items) > 1),
]
_OF_CHARACTERS: list[Row] = [
    ("{} has a capital letter", "", _has(str.isupper)),
    ("{} has a space", "", _has(str.isspace)),
    ("{} has punctuation", "", _has(string.punctuation.__contains__)),
    ("{} has a digit", "", _has(str.isdigit)),
    ("{} has a character that is not a letter", "", _has(lambda char: not char.isalpha())),
    ("{} has a letter outside a to z", "", _has(lambda char: char.isalpha() and not char.isascii())),
]
_OF_TEXT: list[Row] = [
    ("{} starts or ends with a space", "", lambda text: text != text.strip()),
    ("{} has two spaces in a row", "", lambda text: "  " in text),
    ("a word of {} repeats", "", lambda text: _most_often(text.split()) > 1),
    ("a character of {} repeats", "", lambda text: _most_often(text) > 1),
    ("{} has a character twice in a row", "", lambda text: any(a == b for a, b in itertools.pairwise(text))),
    ("{} has both capital and small letters", "", lambda text: text.lower() != text != text.upper()),
]
_OF_A_COUNT: list[Row] = [
    ("{} equals the length of {}", "", lambda n, items: n == len(items)),
    ("{} is greater than the length of {}", "", lambda n, items: n > len(items)),
    ("{} is less than the length of {}", "", lambda n, items: n < len(items)),
    ("the length of {1} is not a multiple of {0}", "", lambda n, items: len(items) % n),
]
_OF_TWO_ALIKE: list[Row] = [
    ("{} equals {}", "", lambda a, b: a == b),
    ("{} and {} differ in length", "{} and {} have the same length", lambda a, b: len(a) != len(b)),
    ("{} is longer than {}", "", lambda a, b: len(a) > len(b)),
    ("{} does not occur in {}", "", lambda a, b: isinstance(a, str) and a not in b),
    ("{} and {} have an item in common", "", lambda a, b: set(map(repr, a)) & set(map(repr, b))),
]
_OF_PARITY: list[Row] = [
    ("{} is odd", "", lambda n: is_number(n) and n % 2 == 1),
    ("{} is even", "", lambda n: is_number(n) and n % 2 == 0),
    ("{} has an odd length", "", lambda items: len(items) % 2 == 1),
    ("{} has an even length", "", lambda items: len(items) % 2 == 0),
]
