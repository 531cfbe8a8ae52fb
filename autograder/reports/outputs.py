"""The outputs of an ordinary notebook's cells, made safe to show."""

import re
from typing import NamedTuple

import nh3
from markupsafe import Markup

from autograder.model.ordinary import Shown
from autograder.reports.text import excerpt, printable

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# A progress bar writes over its own line.
_OVERWRITTEN = re.compile(r"(?m)^[^\n]*\r(?=[^\n])")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_TABLES = nh3.Cleaner(
    tags={"table", "caption", "thead", "tbody", "tr", "th", "td", "p", "br", "b", "i"},
    attributes={"*": set(), "th": {"colspan", "rowspan"}, "td": {"colspan", "rowspan"}},
)


class SafeOutput(NamedTuple):
    """It has a picture, or else a table, or else only text."""

    is_error: bool
    text: str
    table: Markup
    media_type: str
    base64: str


def safe_output(shown: Shown) -> SafeOutput:
    text, notice = excerpt(_OVERWRITTEN.sub("", _COLOURS.sub("", shown.text)))
    pictures = [
        (media, "".join(data.split()))
        for media, data in shown.images.items()
        if media in ("image/png", "image/jpeg") and _BASE64.fullmatch(data)
    ]
    table = Markup(_TABLES.clean(printable(shown.html)) if "<table" in shown.html else "")
    text = f"{text}\n{notice}" if notice else text
    return SafeOutput(
        shown.kind in ("stderr", "error"), text, table, *(pictures[0] if pictures else ("", ""))
    )
