"""Reads the text files that instructors bring, however their editor or spreadsheet encoded them."""

from pathlib import Path

from charset_normalizer import from_bytes

from autograder.errors import CourseError

MAX_MEGABYTES = 50
# Among all encodings, a short list of names is too little to choose by.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_MEGABYTES * 2**20 + 1)
    if len(content) > MAX_MEGABYTES * 2**20:
        raise CourseError(f"{path} is over the limit of {MAX_MEGABYTES} MB. Is it the right file?")
    match = from_bytes(content, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        raise CourseError(f'{path} is not a text file. Save it as UTF-8 text ("CSV UTF-8" in a spreadsheet).')
    return str(match)
