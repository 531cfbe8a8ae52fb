"""What filling in a Canvas gradebook and a Moodle worksheet have in common."""

import re
from typing import NamedTuple

from autograder.errors import CourseError
from autograder.lms.grades import Sheet


class Upload(NamedTuple):
    text: str
    # For the instructor: what was left out or changed, and why.
    notes: list[str]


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
    if standing is None or standing.status != "complete":
        return None
    return standing.total * (maximum / sheet.max if maximum and sheet.max else 1)


def write_grade(grade: float, like: str) -> str:
    """With the decimal mark that the LMS used in `like`."""
    return f"{grade:.2f}".replace(".", "," if re.search(r",\d+$", like) else ".")


def scaling_notes(sheet: Sheet, maximum: float) -> list[str]:
    if not (maximum and sheet.max) or round(maximum - sheet.max, 2) == 0:
        return []
    return [f"{sheet.assignment_id}: scaled from {sheet.max:g} points to the LMS's {maximum:g}."]


def unplaced_notes(sheet: Sheet, matched: set[str]) -> list[str]:
    graded = (s for s, standing in sheet.standings.items() if standing.status == "complete")
    return listing(
        f"{sheet.assignment_id}: graded, but not found in the file", [s for s in graded if s not in matched]
    )


def listing(heading: str, names: list[str]) -> list[str]:
    """A note that names people, or none if there is nobody to name."""
    return [f"{heading} ({len(names)}): {', '.join(names)}"] if names else []
