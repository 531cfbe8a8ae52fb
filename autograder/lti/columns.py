"""Which column of the LMS's gradebook takes each assignment's grades, and each quiz's."""

from autograder.gradebook.connection import reading, writing
from autograder.gradebook.lms_grades import GradeColumn, Graded, read_columns, save_column
from autograder.store.course import Course
from autograder.store.former_names import lasting_key


def tag_of(course: Course, graded: Graded) -> str:
    """The `tag` and `resourceId` of its line item, by which it is found again. It outlasts a rename."""
    return f"bvkit/{lasting_key(course, graded.assignment)}/{graded.part}"


def note_column(course: Course, graded: Graded, among: str, url: str) -> None:
    """A launch calls this with its `lineitems` and `lineitem`. It writes only if that is news.

    note_column(course, Graded("02-knn", "quiz"), claim["lineitems"], claim["lineitem"])
    """
    with reading(course) as db:
        known = read_columns(db, among).get(graded)
    if known is None or url not in (known.url, *known.others):
        with writing(course) as db:
            known = read_columns(db, among).get(graded) or GradeColumn(among=among)
            save_column(db, graded, _with_picked(known, url))


def _with_picked(known: GradeColumn, url: str) -> GradeColumn:
    """The first from the picker stands, and takes over from one that bvkit made."""
    if url in (known.url, *known.others):
        return known
    if known.url and not known.is_made:
        return known.but(others=(*known.others, url))
    others = tuple(filter(None, (*known.others, known.url)))
    stopped = "" if known.stopped == "deleted" else known.stopped
    return known.but(url=url, is_made=False, others=others, stopped=stopped)
