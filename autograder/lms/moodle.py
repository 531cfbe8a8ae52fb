"""Moodle's grading worksheet: who is in it, and filling it in."""

import re
from pathlib import Path

from autograder.errors import CourseError
from autograder.lms.grades import Grades
from autograder.lms.people import Directory, split_name
from autograder.lms.upload import (
    Upload,
    left_out_notes,
    listing,
    read_maximum,
    require_grades,
    scaled_grade,
    scaling_notes,
    write_grade,
)
from autograder.model.person import Person
from autograder.store.tables import Row, Table, read_table, write_safe_rows

SUBMITTED_AT = "Last modified (submission)"
GRADED_AT = "Last modified (grade)"
# Moodle's worksheet has the teachers' comments without their markup, and it would store them so.
UPLOADED_COLUMNS = ("Identifier", "Full name", "Grade", GRADED_AT)
_USE_POINTS = "Set the assignment's grade type to Point in Moodle, and download the worksheet again."
NEEDED_COLUMNS = {
    "Grade": _USE_POINTS,
    "Maximum grade": _USE_POINTS,
    GRADED_AT: "Moodle refuses an upload without it. Download the worksheet again, and delete no column.",
}


def read_worksheet(path: Path) -> Table | None:
    return read_table(path, lambda names: "identifier" in names and names & {"grade", "status", "fullname"})


def require_worksheet(path: Path) -> Table:
    if table := read_worksheet(path):
        return table
    raise CourseError(
        f"{path} is not a Moodle grading worksheet with English headings, such as Identifier and Grade. "
        "Set Moodle's language to English, and choose Download grading worksheet on the assignment's page."
    )


def participants(table: Table) -> dict[str, tuple[Row, Person]]:
    """By participant number, which holds for one assignment only."""
    identifier, name, email = map(table.column, ("Identifier", "Full name", "Email address"))
    username, id_number = table.column("Username"), table.column("ID number")
    found = {}
    for row in table.rows:
        if number := re.fullmatch(r"\D*(\d+)", row[identifier]):
            student = row[username] or row[id_number]
            found[number[1]] = row, Person(student, *split_name(row[name]), row[email])
    if found and not any(person != Person() for _, person in found.values()):
        raise CourseError(
            f"{table.path} names nobody, as happens under anonymous marking. "
            "Choose Reveal student identities in Moodle, and download it again."
        )
    return found


def is_draft(status: str) -> bool:
    return status.lower().startswith("draft")


def fill_in(path: Path, grades: Grades) -> Upload:
    table = require_worksheet(path)
    for needed, advice in NEEDED_COLUMNS.items():
        if table.column(needed) is None:
            raise CourseError(f'{path} has no column "{needed}". {advice}')
    grade_at, maximum_at, open_at = map(table.column, ("Grade", "Maximum grade", "Grade can be changed"))
    status_at = table.column("Status")
    (sheet,) = grades.sheets
    listed = participants(table)
    matches = Directory(grades.people.values()).match({number: listed[number][1] for number in listed})
    columns = [column for column in map(table.column, UPLOADED_COLUMNS) if column is not None]
    rows = [[table.header[column].strip() for column in columns]]
    locked, capped, drafts, maximum = [], [], [], 0.0
    for number, (row, person) in listed.items():
        maximum = read_maximum(row[maximum_at], row.place)
        if (grade := scaled_grade(sheet, matches.get(number), maximum)) is None:
            continue
        if row[open_at].lower() == "no":
            locked.append(person.name)
            continue
        if round(grade, 2) > maximum:
            capped.append(person.name)
        if is_draft(row[status_at]):
            drafts.append(person.name)
        written = write_grade(min(grade, maximum), like=row[maximum_at])
        rows.append([written if column == grade_at else row[column] for column in columns])
    excused = [
        person.name + f" (who has {row[grade_at]} there)" * bool(row[grade_at])
        for number, (row, person) in listed.items()
        if sheet.is_excused(matches.get(number))
    ]
    warnings = [
        *scaling_notes(sheet, maximum),
        *listing("Locked in Moodle, and left so", locked),
        *listing("Extra credit cut to the maximum, since Moodle skips a higher grade", capped),
        *listing("Only a draft in Moodle, but graded and filled in", drafts),
        *listing("Excused, which a worksheet cannot say. Exclude each grade in Moodle's gradebook", excused),
        *left_out_notes(sheet, set(matches.values())),
        *listing("Not on the roster", [listed[number][1].name for number in listed if number not in matches]),
    ]
    require_grades(len(rows) - 1, [sheet.summary(), *warnings])
    notes = [
        sheet.summary(),
        f"Rows to upload: {len(rows) - 1} of {len(listed)}.",
        "Moodle skips a grade that was changed there after this worksheet was downloaded, unless you tick "
        "Allow updating records that have been modified more recently.",
    ]
    return Upload(write_safe_rows(rows), notes, warnings)
