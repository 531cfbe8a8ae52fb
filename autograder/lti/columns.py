"""Which column of the LMS's gradebook takes each assignment's grades, and each quiz's."""

from collections.abc import Callable
from typing import Any

from autograder.course.exchange.handing_out import read_handout
from autograder.course.quizzes.marks import now
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import note
from autograder.gradebook.lms_grades import (
    Delivery,
    GradeColumn,
    Graded,
    read_columns,
    read_deliveries,
    save_column,
    save_deliveries,
)
from autograder.lti.service_calls import ServiceFailure, Services
from autograder.lti.spec import COLUMNS_SCOPE
from autograder.model.history import AUTOMATIC, Action
from autograder.store.course import Course
from autograder.store.former_names import lasting_key

_ONE, _MANY = (f"application/vnd.ims.lis.v2.{kind}+json" for kind in ("lineitem", "lineitemcontainer"))


def tag_of(course: Course, graded: Graded) -> str:
    """The `resourceId` of its line item, by which it is found again. It outlasts a rename."""
    return f"bvkit/{lasting_key(course, graded.assignment)}/{graded.part}"


def note_column(course: Course, graded: Graded, among: str, url: str) -> None:
    """A launch calls this with its `lineitems` and `lineitem`. It writes only if that is news.

    note_column(course, Graded("02-knn", "quiz"), claim["lineitems"], claim["lineitem"])
    """
    with reading(course) as db:
        columns = read_columns(db, among)
    if (known := columns.pop(graded, None)) is None or _with_picked(known, url) != known:
        what = "Learnt of a column in the LMS for {}"
        change_column(course.acting(AUTOMATIC, ""), graded, among, what, lambda old: _with_picked(old, url))
    for earlier in (each for each, column in columns.items() if _has(column, url)):
        _hand_over(course.acting(AUTOMATIC, ""), among, url, earlier, graded)


def _hand_over(course: Course, among: str, url: str, earlier: Graded, graded: Graded) -> None:
    """A link was picked anew, so the grades of the earlier choice must leave its column."""
    with writing(course) as db:
        if not ((old := read_columns(db, among).get(earlier)) and _has(old, url)):
            return
        first, *others = [each for each in (old.url, *old.others) if not _same(each, url)] or [""]
        is_made = old.is_made and first == old.url
        save_column(db, earlier, old.but(url=first, others=tuple(others), is_made=is_made))
        replaced = read_deliveries(db, among, graded)
        taken_back = [
            Delivery(account=account, student=each.student, grade=None, due=now(), url=url)
            for account, each in read_deliveries(db, among, earlier).items()
            if _same(each.url, url) and account not in replaced
        ]
        save_deliveries(db, among, graded, taken_back)
        note(db, course, earlier.assignment, [Action(f"Gave up a column in the LMS to {graded.name}")])


def change_column(
    course: Course, graded: Graded, among: str, what: str, change: Callable[[GradeColumn], GradeColumn]
) -> GradeColumn:
    """`what` is for the history, with {} for "its grades". That event also sets off any sending."""
    with writing(course) as db:
        old = read_columns(db, among).get(graded) or GradeColumn(among=among)
        if (new := change(old)) != old:
            save_column(db, graded, new)
            whose = "its quiz's grades" if graded.part == "quiz" else "its grades"
            note(db, course, graded.assignment, [Action(what.format(whose))])
    return new


def find_or_make(course: Course, services: Services, graded: Graded, out_of: float) -> GradeColumn:
    """Looking first finds one that was picked and never opened, or was made just before a crash."""
    among, tag = services.bound.among, tag_of(course, graded)
    if not (found := _tagged(course, among, _listed(services), graded)):
        handout = read_handout(course, graded.assignment)
        title = (handout.title if handout else "") or graded.assignment
        label = f"{title[:200]} (quiz)" if graded.part == "quiz" else title[:200]
        item = {"label": label, "scoreMaximum": out_of, "tag": tag, "resourceId": tag}
        found = _items([services.post(COLUMNS_SCOPE, among, _ONE, item)])
    what = "Found or made a column in the LMS for {}"
    # A launch may have told of one meanwhile.
    return change_column(
        course,
        graded,
        among,
        what,
        lambda old: _with_picked(_one_of(old, found), old.url) if old.url else _one_of(old, found),
    )


def check_column(course: Course, services: Services, graded: Graded, column: GradeColumn) -> GradeColumn:
    """If it was deleted, another for the same thing takes over. None is made, since that was no accident."""
    items = _listed(services)
    others = [item for item in items if any(_same(item["id"], other) for other in column.others)]
    if any(_same(item["id"], column.url) for item in items):
        new = (
            column if len(others) == len(column.others) else column.but(others=tuple(e["id"] for e in others))
        )
    elif left := others or _tagged(course, column.among, items, graded):
        new = _one_of(column, left)
    else:
        new = GradeColumn(among=column.among, stopped=column.stopped or "deleted")
    what = "Found that a column in the LMS for {} was deleted"
    return change_column(course, graded, column.among, what, lambda old: new if old == column else old)


def _listed(services: Services) -> list[dict[str, Any]]:
    pages = services.pages(COLUMNS_SCOPE, services.bound.among, _MANY)
    return [item for page in pages for item in _items(page)]


def _items(page: Any) -> list[dict[str, Any]]:
    if not isinstance(page, list) or not all(
        isinstance(each, dict) and isinstance(each.get("id"), str) for each in page
    ):
        raise ServiceFailure("What the LMS said of its gradebook's columns could not be understood.")
    return page


def _tagged(course: Course, among: str, items: list[dict[str, Any]], graded: Graded) -> list[dict[str, Any]]:
    """A column may keep its tag after its link has been picked anew, for something else."""
    with reading(course) as db:
        taken = [column for each, column in read_columns(db, among).items() if each != graded]
    tag = tag_of(course, graded)
    found = (item for item in items if tag in (item.get("tag"), item.get("resourceId")))
    return [item for item in found if not any(_has(column, item["id"]) for column in taken)]


def _one_of(column: GradeColumn, items: list[dict[str, Any]]) -> GradeColumn:
    """One that belongs to a link came from the picker."""
    first, *others = sorted(items, key=lambda item: not item.get("resourceLinkId"))
    return column.but(
        url=first["id"], is_made=not first.get("resourceLinkId"), others=tuple(item["id"] for item in others)
    )


def _with_picked(known: GradeColumn, url: str) -> GradeColumn:
    """The first from the picker stands, and takes over from one that bvkit made."""
    if _has(known, url):
        return known
    if known.url and not known.is_made:
        return known.but(others=(*known.others, url))
    others = tuple(filter(None, (*known.others, known.url)))
    stopped = "by staff" if known.stopped == "by staff" else ""
    return known.but(url=url, is_made=False, others=others, stopped=stopped)


def _has(column: GradeColumn, url: str) -> bool:
    return any(_same(url, each) for each in (column.url, *column.others))


def _same(url: str, other: str) -> bool:
    return url.rstrip("/") == other.rstrip("/")
