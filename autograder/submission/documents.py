"""The files that a student added to the assignment's own, and the text in them."""

import html
import io
import re
import zipfile
from pathlib import PurePosixPath

from autograder.model.assignment import HELPER_FILE, SELF_CHECK_FILE, Assignment
from autograder.submission.archive import DAMAGED
from autograder.submission.cells import storable
from autograder.submission.files import RECEIPT_FILES, Submission

# How much of one file is searched for text.
MAX_TEXT_BYTES = 4 << 20
# Only programs read these, so they hold no answer for a person.
_MACHINE_DATA = (".npy", ".npz", ".pkl", ".pickle", ".joblib", ".pyc", ".parquet", ".h5", ".pt")
# A word processor's file is a zip, with its text in this member.
_TEXT_MEMBER = {".docx": "word/document.xml", ".odt": "content.xml"}
_PARAGRAPH_END = re.compile(r"</(?:w:p|text:[ph])>")


def own_files(assignment: Assignment, submission: Submission) -> dict[str, bytes]:
    """With archives unpacked, less what was handed out and what only a program could read."""
    released = {PurePosixPath(path).name: content for path, content in assignment.files.items()}

    def is_own(path: PurePosixPath, content: bytes) -> bool:
        if path.name in (HELPER_FILE, SELF_CHECK_FILE, *RECEIPT_FILES) or path.suffix in _MACHINE_DATA:
            return False
        in_released_archive = any(folder in released for folder in path.parts[:-1])
        return not in_released_archive and released.get(path.name) != content

    files = submission.unpacked.files
    return {path: content for path, content in files.items() if is_own(PurePosixPath(path), content)}


def text_of(path: str, content: bytes) -> str:
    """What a text file, web page or word processor's file says. "" for any other, such as a picture."""
    from bs4 import BeautifulSoup
    from bs4.dammit import UnicodeDammit

    suffix = PurePosixPath(path).suffix.lower()
    if member := _TEXT_MEMBER.get(suffix):
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as document:
                if document.getinfo(member).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    return ""
                markup = document.open(member).read(MAX_TEXT_BYTES).decode(errors="replace")
        except (KeyError, RuntimeError, *DAMAGED):
            return ""
        return storable(html.unescape(re.sub(r"<[^<>]*>", "", _PARAGRAPH_END.sub("\n", markup))))
    start = content[:MAX_TEXT_BYTES]
    is_binary = b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not start or is_binary or suffix in (".pdf", ".svg"):
        return ""
    text = UnicodeDammit(start, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if suffix in (".html", ".htm") and "<" in text:
        text = BeautifulSoup(text, "html.parser").get_text()
    return storable(text)
