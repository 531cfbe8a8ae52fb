"""Reads the text files that instructors bring, however their editor or spreadsheet encoded them."""

from pathlib import Path

from autograder.errors import CourseError

MAX_MEGABYTES = 50
# Tried in turn where there is no byte-order mark. A short list of names is too little to guess from.
ENCODINGS = ["utf-8", "windows-1252"]


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_MEGABYTES * 2**20 + 1)
    if len(content) > MAX_MEGABYTES * 2**20:
        raise CourseError(f"{path} is over the limit of {MAX_MEGABYTES} MB. Is it the right file?")
    text = content.decode() if content.isascii() else _decode(content)
    if text is None or "\0" in text:
        raise CourseError(f'{path} is not a text file. Save it as UTF-8 text ("CSV UTF-8" in a spreadsheet).')
    return text


def _decode(content: bytes) -> str | None:
    # Every command reads course.toml, and most can do without the time that this takes to load.
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup
