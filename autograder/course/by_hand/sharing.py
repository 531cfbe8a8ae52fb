"""Shares an assignment's marking out among the team, and says how much each has left."""

from collections.abc import Container

from autograder.course.by_hand.allotment import Allotment, team_of
from autograder.course.by_hand.progress import Progress, in_order, progress
from autograder.errors import CourseError
from autograder.gradebook.backups import SECONDS_BETWEEN_WHILE_MARKING, back_up
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.marksheet import who_awaits
from autograder.gradebook.sections import read_sections
from autograder.gradebook.shares import Share, read_shares, replace_shares
from autograder.model.assignment import Assignment
from autograder.store.course import Course
from autograder.store.lms_team import whole_team


def left_to_mark(course: Course, assignment_id: str, login: str | None) -> dict[str, int]:
    """By question, the answers that await this person or nobody in particular. With None, all that await.

    A question that has none is left out.
    """
    assignment = course.assignment(assignment_id)
    with reading(course) as db:
        # Most of a term's assignments are marked, and this spares a look at their files.
        if not who_awaits(db, assignment):
            return {}
    return left_in(progress(course, assignment), course, assignment_id, login)


def left_in(found: Progress, course: Course, assignment_id: str, login: str | None) -> dict[str, int]:
    """As `left_to_mark`, from progress that has been read already."""
    awaiting = found.awaiting
    if login is not None:
        allotment = Allotment.read(course, assignment_id)
        awaiting = {name: allotment.offered(login, name, students) for name, students in awaiting.items()}
    return {name: len(students) for name, students in awaiting.items() if students}


def give_share(course: Course, assignment: Assignment, share: Share) -> None:
    """It replaces any share of the same question and section. With no logins, that one is taken back."""
    with writing(course) as db:
        if share.logins:
            _require_known(course, assignment, share, read_sections(db))
        kept = [each for each in read_shares(db, assignment.id) if not each.is_of_same(share)]
        replace_shares(db, course, assignment.id, [*kept, share] if share.logins else kept)
    back_up(course, SECONDS_BETWEEN_WHILE_MARKING)


def previous_shares(course: Course, assignment_id: str) -> tuple[str, list[Share]] | None:
    """The nearest earlier assignment that was shared out, with its shares."""
    ids = course.assignment_ids()
    with reading(course) as db:
        earlier = ((each, read_shares(db, each)) for each in reversed(ids[: ids.index(assignment_id)]))
        return next(((each, shares) for each, shares in earlier if shares), None)


def copy_shares(course: Course, assignment: Assignment, source: str) -> list[Share]:
    """Take those of the assignment `source`, in place of its own. Returns the ones that did not fit.

    A question stands for the one with the same name. The other questions are paired in their order.
    """
    old, new = _by_hand(course, course.assignment(source)), _by_hand(course, assignment)
    same = {name: name for name in ("", *new) if name in ("", *old)}
    rest = ([name for name in names if name not in same] for names in (old, new))
    counterpart, team = same | dict(zip(*rest, strict=False)), team_of(whole_team(course))
    copied, unfit = [], []
    with writing(course) as db:
        sections = {"", *read_sections(db)}
        for share in read_shares(db, source):
            logins = tuple(login for login in share.logins if login in team)
            if logins and share.question in counterpart and share.section in sections:
                copied.append(Share(counterpart[share.question], share.section, logins))
            else:
                unfit.append(share)
        if not copied:
            raise CourseError(f"None of {source}'s shares fits this assignment, so nothing was changed.")
        replace_shares(db, course, assignment.id, copied)
    back_up(course, SECONDS_BETWEEN_WHILE_MARKING)
    return unfit


def _by_hand(course: Course, assignment: Assignment) -> list[str]:
    return [name for name, question in in_order(course, assignment) if question.is_by_hand]


def _require_known(course: Course, assignment: Assignment, share: Share, sections: Container[str]) -> None:
    if share.question and share.question not in _by_hand(course, assignment):
        raise CourseError(
            f"{assignment.id} has no question {share.question} to mark by hand. Choose another."
        )
    if share.section and share.section not in sections:
        raise CourseError(f'No student is in a section "{share.section}". Choose another.')
    if strangers := [login for login in share.logins if login not in team_of(whole_team(course))]:
        raise CourseError(f"First add {', '.join(strangers)} to `markers` or `staff` in course.toml.")
