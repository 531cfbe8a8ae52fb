"""The student's own code, for whoever has to decide a hold."""

from collections.abc import Collection
from typing import NamedTuple

from autograder.model.assignment import Assignment
from autograder.model.unpacking import without_unpacking
from autograder.store.course import Course
from autograder.submission.documents import own_files, text_of
from autograder.submission.files import Submission, is_named_as_notebook
from autograder.submission.saved_outputs import saved_cells

# So that a submission of thousands of files still gives a page. The download has the rest.
MOST_FILES = 30


class OwnFile(NamedTuple):
    path: str
    # A notebook's cells, or another file's one text. Empty for what is not text, such as a picture.
    texts: list[str]
    is_code: bool


def other_work(
    course: Course, assignment: Assignment, submission: Submission, shown: Collection[str]
) -> tuple[list[OwnFile], int]:
    """Their files, less the cells that were supplied or are `shown` already, and how many more there are.

    It is read from the files and not from a result, so it is there even if grading reached no question.
    """
    releases = (path.read_bytes() for path in course.release(assignment.id).glob("*.ipynb"))
    supplied = (cell.source for content in releases for cell in saved_cells(content))
    known = {"", *(text.strip() for text in (*supplied, *shown))}
    files, found = own_files(assignment, submission), []
    paths = sorted(files, key=lambda path: (not is_named_as_notebook(path), not path.endswith(".py"), path))
    for path in paths[:MOST_FILES]:
        if cells := is_named_as_notebook(path) and saved_cells(files[path]):
            own = (without_unpacking(c.source) for c in cells if c.is_code and c.source.strip() not in known)
            found.append(OwnFile(path, list(own), is_code=True))
        else:
            text = text_of(path, files[path])
            found.append(OwnFile(path, [text] if text else [], path.endswith(".py")))
    return found, len(paths[MOST_FILES:])
