"""Finds work in submitted/ that is not where grading looks for it."""

import contextlib
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from autograder.errors import CourseError
from autograder.store.course import ANY, Course, entries_of, names_in
from autograder.submission.archive import is_litter


class Stray(NamedTuple):
    path: Path
    # The student whose folder it is in, and the assignment that its name suggests. Either may be "".
    student: str
    assignment_id: str


def strays(course: Course) -> list[Stray]:
    ids = course.assignment_ids()
    # An assignment's folder may have outlived its master.
    expected = {*ids, *names_in(course.release(ANY))}
    layout = course.submitted("STUDENT", "ID")
    if layout.parts[-2:] == ("STUDENT", "ID"):
        found = _by_student(course, layout.parents[1], expected, ids)
    elif layout.parts[-2:] == ("ID", "STUDENT"):
        found = _by_assignment(layout.parents[1], expected, ids)
    else:
        return []
    return [stray for stray in found if stray.student not in course.config.excluded_students]


def advice(course: Course, stray: Stray) -> str:
    place = course.submitted(stray.student or "STUDENT", stray.assignment_id or "ID")
    verb = "Rename it to" if stray.path.is_dir() else "Move it into"
    return f"{course.shown(stray.path)} is not where submissions go. {verb} {course.shown(place)}/."


def submitted_ids(course: Course, only: str | None, students: tuple[str, ...] = ()) -> list[str]:
    """`only`, or every assignment that has a submission. Each of `students` must have made one."""
    submitters = {name: set(course.submitters(name)) for name in course.assignment_ids(only)}
    for stray in strays(course) if students or not only else ():
        submitters.get(stray.assignment_id, set()).update(filter(None, [stray.student]))
    for student in students:
        if student in course.config.excluded_students:
            raise CourseError(f"{student} is in CourseDirectory.student_id_exclude, in nbgrader_config.py.")
        if not any(student in names for names in submitters.values()):
            folder = course.shown(course.submitted(student, only or "ID"))
            raise CourseError(f"There is no {folder}. Check the student's id.")
    return [name for name, names in submitters.items() if names or only]


def _by_student(course: Course, top: Path, expected: set[str], ids: list[str]) -> Iterator[Stray]:
    for student in _listed(top):
        # Nearly all are in order, which is quick to tell without making their paths.
        with contextlib.suppress(OSError):
            if (inside := entries_of(f"{top}/{student}")) and expected.issuperset(inside):
                continue
        if not (folder := top / student).is_dir():
            yield Stray(folder, "", _suggested(student, ids))
        elif student in ids:
            # The two levels are the wrong way round.
            yield from (
                Stray(folder / name, name if (folder / name).is_dir() else "", student)
                for name in _listed(folder, expected)
            )
        elif (names := _listed(folder, expected)) and not folder.is_symlink():
            for name in names:
                # A folder that has been graded belongs to an assignment that is no longer in the course.
                if (suggested := _suggested(name, ids)) or not course.autograded(student, name).exists():
                    yield Stray(folder / name, student, suggested)


def _by_assignment(top: Path, expected: set[str], ids: list[str]) -> Iterator[Stray]:
    for name in _listed(top, expected):
        for path in [top / name / each for each in _listed(top / name)] or [top / name]:
            yield Stray(
                path, path.name if path.parent != top and path.is_dir() else "", _suggested(name, ids)
            )


def _listed(folder: Path, but: Container[str] = ()) -> list[str]:
    try:
        return [name for name in entries_of(folder) if name not in but and not is_litter(name)]
    except OSError:
        # That student's submission is held, and the rest are graded.
        return []


def _suggested(name: str, ids: list[str]) -> str:
    """The assignment whose id is in the name, whatever its case and punctuation."""

    def pattern(assignment_id: str) -> str:
        return r"(?<![a-z0-9])" + r"[\W_]*".join(re.findall(r"[^\W_]", assignment_id)) + r"(?![a-z0-9])"

    return max((each for each in ids if re.search(pattern(each), name, re.IGNORECASE)), key=len, default="")
