"""Pictures, written into a page as data: addresses. In an <img>, even SVG runs nothing and loads nothing."""

import mimetypes
import re
from base64 import b64encode
from collections.abc import Mapping
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from autograder.model.outputs import MAX_PICTURE, PICTURE_TYPES, in_base64

# Pairs of a picture's name in some Markdown, such as "attachment:a.png" or "a.png", and its address.
Pictures = tuple[tuple[str, str], ...]
ATTACHED = "attachment:"

_TYPES = "|".join(map(re.escape, (*PICTURE_TYPES, "image/jpg", "image/avif")))
# A photograph may well be larger than any figure.
_ADDRESS = re.compile(rf"data:(?:{_TYPES});base64,[A-Za-z0-9+/=]{{1,{4 * MAX_PICTURE}}}")


def address_of(forms: Mapping[str, Any]) -> str:
    """For the first of a picture's forms, by media type, that is fit to show. Else ""."""
    return next(filter(None, map(_address, forms, map(in_base64, forms.values()))), "")


def is_fit(address: str) -> bool:
    return bool(_ADDRESS.fullmatch(address))


def attached(attachments: Mapping[str, Mapping[str, str]], text: str) -> Pictures:
    """Those of a cell's attachments that this text names. The rest may be left from a model answer."""
    text = unquote(text)
    return tuple(
        (ATTACHED + name, address_of(forms))
        for name, forms in attachments.items()
        if ATTACHED + unquote(name) in text
    )


def among(files: Mapping[str, bytes], text: str) -> Pictures:
    """The picture files that this text names."""
    text = unquote(text)
    return tuple(
        (path, address)
        for path, content in files.items()
        if PurePosixPath(path).name in text and (media := mimetypes.guess_type(path)[0]) in PICTURE_TYPES
        if (address := _address(media, b64encode(content).decode()))
    )


def has_pictures(markdown: str) -> bool:
    return "![" in markdown or "<img" in markdown or "<IMG" in markdown


# The solution's figures are on every student's page.
@lru_cache(maxsize=16)
def _address(media: str, data: str) -> str:
    address = f"data:{media};base64,{data}"
    return address if is_fit(address) else ""
