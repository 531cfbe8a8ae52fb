"""What filling in a Canvas gradebook and a Moodle worksheet have in common."""

import re
from typing import NamedTuple

from autograder.errors import CourseError
from autograder.lms.grades import STATUS_WORDS, Sheet


class Upload(NamedTuple):
    text: str
    # For the instructor: what is in the file, and then what was left out or changed, and why.
    notes: list[str]
    warnings: list[str]


def require_grades(count: int, notes: list[str]) -> None:
    """The LMS would take an empty file without complaint, and the grades would seem to be there."""
    if not count:
        raise CourseError("\n".join(["There is no grade to put in this file, so none was made.", *notes]))


def read_maximum(cell: str, place: str) -> float:
    """What the LMS marks out of. It writes up to five decimals, after a point or a comma."""
    number = re.fullmatch(r"(\d+|\d{1,3}(?:[.,\s]\d{3})+(?=[.,]\d\d$))(?:[.,](\d{1,5}))?", cell)
    # "1,000" is one point in some countries, and a thousand in others.
    if not number or re.fullmatch(r"[1-9],\d{3}", cell):
        raise CourseError(
            f'{place}: the maximum is "{cell}", which is not a clear number. Have the LMS mark the '
            "assignment in points, and download the file again."
        )
    return float(re.sub(r"\D", "", number[1]) + "." + (number[2] or "0"))


def scaled_grade(sheet: Sheet, student: str | None, maximum: float) -> float | None:
    """The final grade out of the LMS's maximum, or None where there is none to trust."""
    standing = sheet.standings.get(student or "")
    if standing is None or not standing.is_final:
        return None
    return standing.total * (maximum / sheet.max if maximum and sheet.max else 1)


def write_grade(grade: float, like: str) -> str:
    """With the decimal mark that the LMS used in `like`."""
    return f"{grade:.2f}".replace(".", "," if re.search(r",\d+$", like) else ".")


def scaling_notes(sheet: Sheet, maximum: float) -> list[str]:
    if not (maximum and sheet.max) or round(maximum - sheet.max, 2) == 0:
        return []
    return [f"{sheet.assignment_id}: scaled from {sheet.max:g} points to the LMS's {maximum:g}."]


def left_out_notes(sheet: Sheet, matched: set[str]) -> list[str]:
    """`matched` are the students who have a row in the LMS's file."""
    groups: dict[str, list[str]] = {}
    for student, standing in sheet.standings.items():
        if standing.is_final or standing.status == "excused":
            why = "excused" if standing.status == "excused" else "graded"
            why = "" if student in matched else f"{why}, but not found in the file"
        else:
            why = f"left out, {STATUS_WORDS[standing.status]}" if student in matched else ""
        groups.setdefault(why, []).append(student)
    return [
        note for why, ids in groups.items() if why for note in listing(f"{sheet.assignment_id}: {why}", ids)
    ]


def listing(heading: str, names: list[str]) -> list[str]:
    """A note that names people, or none if there is nobody to name."""
    return [f"{heading} ({len(names)}): {', '.join(names)}"] if names else []
