"""Canvas's gradebook CSV: who is in it, and filling it in."""

import re
from pathlib import Path

from autograder.errors import CourseError
from autograder.lms.grades import Grades, Sheet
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
from autograder.store.tables import Row, Table, read_table, squeeze, write_safe_rows

IDENTITY = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)
ASSIGNMENT_HEADING = re.compile(r"(.*)\(\d+\)")
EXCUSED, NOT_ASSIGNED = "EX", "N/A"
NOT_FOR_GRADING = {EXCUSED, NOT_ASSIGNED}


def read_gradebook(path: Path) -> Table | None:
    return read_table(path, _is_header)


def _is_header(names: set[str]) -> bool:
    by_canvas = "sisloginid" in names or {"student", "section"} <= names and "email" not in names
    return "id" in names and by_canvas


def students(table: Table) -> list[tuple[Row, Person]]:
    """Leaves out the rows of points and posting policy, and Canvas's own test student."""
    name, first, last = map(table.column, ("Student", "FirstName", "LastName"))
    number, login = table.column("ID"), table.column("SIS Login ID")
    found = []
    for row in table.rows:
        names = split_name(row[name]) if row[name] else (row[first], row[last])
        if (row[number] or row[login]) and names != ("Test", "Student"):
            # A data frame with a blank in a column writes its numbers as 101.0.
            found.append((row, Person(row[login], *names, lms_user_id=row[number].removesuffix(".0"))))
    return found


def fill_in(path: Path, grades: Grades, column_name: str | None) -> Upload:
    table = read_gradebook(path)
    if table is None or table.column("Section") is None:
        raise CourseError(
            f"{path} is not a Canvas gradebook, which has the columns Student, ID and Section. "
            "Download one from Grades, with Export."
        )
    sheets = _columns(table, grades.sheets, column_name)
    points = next((row for row in table.rows if "pointspossible" in map(squeeze, row.cells)), None)
    if points is None:
        raise CourseError(f"{path} has lost its Points Possible row. Download it from Canvas again.")
    maxima = {column: read_maximum(points[column] or "0", points.place) for column in sheets}
    listed = students(table)
    matches = Directory(grades.people.values()).match({row.place: person for row, person in listed})
    identity = [column for column in map(table.column, IDENTITY) if column is not None]
    rows = [
        [table.header[column].strip() for column in (*identity, *sheets)],
        ["    Points Possible", *[""] * (len(identity) - 1), *(points[column] for column in sheets)],
    ]
    for row, _ in listed:
        cells = {}
        for column, sheet in sheets.items():
            if row[column].upper() in NOT_FOR_GRADING:
                continue
            if sheet.is_excused(student := matches.get(row.place)):
                cells[column] = EXCUSED
            elif (grade := scaled_grade(sheet, student, maxima[column])) is not None:
                cells[column] = write_grade(grade, like=points[column])
        # Canvas takes a blank for "remove the grade", so other cells are repeated and other rows left out.
        if cells:
            rows.append([cells.get(column, row[column]) for column in (*identity, *sheets)])
    notes, warnings = [], []
    for column, sheet in sheets.items():
        exempt = [
            person.name
            for row, person in listed
            if row[column].upper() in NOT_FOR_GRADING and not sheet.is_excused(matches.get(row.place))
        ]
        notes.append(f'{sheet.summary()} Column "{table.header[column]}".')
        warnings += [
            *scaling_notes(sheet, maxima[column]),
            *listing(f"{sheet.assignment_id}: excused or not assigned in Canvas, and left so", exempt),
            *left_out_notes(sheet, set(matches.values())),
        ]
    placed = {sheet.assignment_id for sheet in sheets.values()}
    warnings += listing(
        "No Canvas column found; use --column",
        [s.assignment_id for s in grades.sheets if s.assignment_id not in placed],
    )
    warnings += listing("Not on the roster", [each.name for row, each in listed if row.place not in matches])
    require_grades(len(rows) - 2, notes + warnings)
    notes.append(f"Rows to upload: {len(rows) - 2} of {len(listed)}.")
    return Upload(write_safe_rows(rows, ";" if table.delimiter == ";" else ","), notes, warnings)


def _columns(table: Table, sheets: list[Sheet], column_name: str | None) -> dict[int, Sheet]:
    """Where each assignment goes. An unknown heading would make Canvas create a new assignment."""
    headings = {
        column: ASSIGNMENT_HEADING.fullmatch(name.strip()) for column, name in enumerate(table.header)
    }
    titles = {column: heading[1] for column, heading in headings.items() if heading}
    columns = {}
    for sheet in sheets:
        wanted = column_name or sheet.assignment_id
        found = [c for c in titles if squeeze(wanted) in (squeeze(titles[c]), squeeze(table.header[c]))]
        if len(found) > 1:
            raise CourseError(
                f'{table.path} has more than one column for "{wanted}".',
                by_command="Name one in full, as in "
                f'`bvkit export {sheet.assignment_id} --canvas FILE --column "{table.header[found[0]]}"`.',
                on_site=f'Give its title in full, as in "{table.header[found[0]]}".',
            )
        if found:
            columns[found[0]] = sheet
    if not columns:
        offered = ", ".join(table.header[column] for column in titles)
        wanted = column_name or " or ".join(sheet.assignment_id for sheet in sheets)
        raise CourseError(
            f'{table.path} has no column for "{wanted}". Its assignments are: {offered or "none"}.',
            by_command="Choose one with `bvkit export ID --canvas FILE --column TITLE`.",
            on_site="Give Canvas's title for this one.",
        )
    return columns
