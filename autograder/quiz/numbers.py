"""Numbers as questions print them, and answers as people type them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from fractions import Fraction
from typing import SupportsFloat

from autograder.errors import CourseError

LETTERS = "abcdefgh"
# What a typist enters for an answer that is no number or letter.
ILLEGIBLE = "x"
LONGEST_ANSWER = 30
# Of the fractions that are printed as such.
LARGEST_DENOMINATOR = 12
_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)"
_NUMBER = re.compile(
    rf"(?P<sign>[+-]?) ?(?:(?P<whole>\d+) (?=\d+ ?/ ?\d+$))?(?P<top>{_DECIMAL})"
    rf"(?: ?/ ?(?P<bottom>-?{_DECIMAL})| ?(?P<percent>%))?",
    re.ASCII,
)
_MARKS = str.maketrans(dict.fromkeys("−–—‐‒", "-") | dict.fromkeys("⁄∕÷", "/") | dict.fromkeys("·٫", "."))
_POWER = re.compile(r"\d[⁰¹²³⁴-⁹]+ ?[/÷] ?\d")

# A number, or the letter of an option.
Key = float | str
# A `Decimal` keeps the places that were typed. None is a blank.
Answer = Decimal | Fraction | str | None


class NotAnAnswer(CourseError):
    """What was typed is neither a number nor a letter."""


def num(value: SupportsFloat) -> str:
    """A number for a question's text. One that is not tidy keeps many places, so that the audit sees it.

    >>> num(-2.0), num(0.1 + 0.2), num(7 / 3)
    ('−2', '0.3', '7/3')
    """
    number = float(value)
    fraction = Fraction(number).limit_denominator(LARGEST_DENOMINATOR)
    if not is_close(number, round(number, 4)) and is_close(number, fraction):
        return str(fraction).replace("-", "−")
    return f"{round(number, 8) + 0.0:.8f}".rstrip("0").rstrip(".").replace("-", "−")


def nums(values: Iterable[SupportsFloat]) -> str:
    return ", ".join(map(num, values))


def written(key: Key) -> str:
    return key if isinstance(key, str) else num(key)


def is_close(one: SupportsFloat, other: SupportsFloat) -> bool:
    return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-9)


def is_tidy(key: float) -> bool:
    """Whether it can be worked out, and written, without a calculator.

    It is under 1,000, so a comma in an answer is always a decimal point.
    """
    if not abs(key) < 1000:
        return False
    top, _, bottom = num(abs(key)).partition("/")
    places, digits = len(top.partition(".")[2]), len(top.replace(".", "").strip("0"))
    return len(top) <= 2 if bottom else places <= 3 and digits <= 3


def read_answer(typed: str) -> Answer:
    """
    >>> [read_answer(each) for each in ("−0,5", "1½", "(B)", "-")]
    [Decimal('-0.5'), Fraction(3, 2), 'b', None]
    """
    # Below, 3²/4 would be taken for three and two quarters.
    if len(typed.strip()) > LONGEST_ANSWER or _POWER.search(typed):
        raise _refusal(typed)
    # Otherwise 1½ would become 11/2, and 3² would become 32.
    spaced = "".join(" " + mark if unicodedata.category(mark) == "No" else mark for mark in typed)
    text = " ".join(unicodedata.normalize("NFKC", spaced).translate(_MARKS).lower().split())
    text = text.lstrip("'=≈~ ").removeprefix("(").removesuffix(".").removesuffix(")").strip()
    if text in ("", "-"):
        return None
    if text in (*LETTERS, ILLEGIBLE):
        return text
    if not (found := _NUMBER.fullmatch(text)):
        raise _refusal(typed)
    top, sign = Decimal(found["top"].replace(",", ".")), -1 if found["sign"] == "-" else 1
    if not found["bottom"]:
        return sign * top.scaleb(-2 if found["percent"] else 0)
    if not (bottom := Fraction(Decimal(found["bottom"].replace(",", ".")))):
        raise _refusal(typed)
    return sign * (int(found["whole"] or 0) + Fraction(top) / bottom)


def matches(answer: Answer, key: Key) -> bool:
    """A decimal may be rounded or cut off, if two places and two significant digits are left."""
    if answer is None or isinstance(answer, str) or isinstance(key, str):
        return answer == key
    if is_close(answer, key):
        return True
    if not isinstance(answer, Decimal) or abs(float(answer) - key) >= 0.01:
        return False
    _, digits, exponent = answer.as_tuple()
    if int(exponent) > -2 or len(digits) < 2 or int(exponent) < -12:
        return False
    exact = Decimal(f"{key:.14f}")
    return any(answer == exact.quantize(answer, way) for way in (ROUND_HALF_UP, ROUND_HALF_EVEN, ROUND_DOWN))


def could_be_confused(one: Key, other: Key) -> bool:
    """Whether some answer would match both."""
    if isinstance(one, str) or isinstance(other, str):
        return one == other
    if not abs(one - other) < 0.02:
        return False
    spellings = (
        Decimal(f"{each:.14f}").quantize(Decimal(10) ** -places, way)
        for each in (one, other)
        for places in (2, 3, 4)
        for way in (ROUND_HALF_UP, ROUND_DOWN)
    )
    return is_close(one, other) or any(matches(each, one) and matches(each, other) for each in spellings)


def _refusal(typed: str) -> NotAnAnswer:
    return NotAnAnswer(
        f"“{typed.strip()[:LONGEST_ANSWER]}” is not a number or a letter. Type one such as 1/3, 0.5, −2 or b."
    )
