"""returned/STUDENT/ID/: which feedback a student may read, and its pages as they were last made."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from autograder.files import read_folder, replace_folder, write_whole
from autograder.store.course import Course

_GRANT_FILE = "returned.json"
_VERSION_FILE = "version"


class Grant(BaseModel):
    # When the work that it is for was handed in, in UTC without a zone. Later work is not covered.
    timestamp: datetime | None
    # Markers' marks and comments stay hidden.
    autograded_only: bool


def read_grant(course: Course, student: str, assignment_id: str) -> Grant | None:
    try:
        return Grant.model_validate_json((_folder(course, student, assignment_id) / _GRANT_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def save_grant(course: Course, student: str, assignment_id: str, grant: Grant) -> None:
    write_whole(_folder(course, student, assignment_id) / _GRANT_FILE, grant.model_dump_json())


def saved_version(course: Course, student: str, assignment_id: str) -> str:
    try:
        return (_folder(course, student, assignment_id) / "pages" / _VERSION_FILE).read_text()
    except FileNotFoundError:
        return ""


def read_pages(course: Course, student: str, assignment_id: str) -> tuple[str, dict[str, bytes]]:
    """Their version, and each by its file name."""
    pages = read_folder(_folder(course, student, assignment_id) / "pages")
    return pages.pop(_VERSION_FILE, b"").decode(), pages


def save_pages(
    course: Course, student: str, assignment_id: str, version: str, pages: dict[str, bytes]
) -> None:
    replace_folder(
        _folder(course, student, assignment_id) / "pages", {**pages, _VERSION_FILE: version.encode()}
    )


def _folder(course: Course, student: str, assignment_id: str) -> Path:
    return course.root / "returned" / student / assignment_id
