"""Reads a roster, and adds it to the gradebook's students."""

from collections import Counter, defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from autograder.course.record.sections import before_moving
from autograder.course.record.students import ADDED, ADDED_AGAIN, changed_details
from autograder.errors import CourseError
from autograder.gradebook.backups import back_up
from autograder.gradebook.connection import writing
from autograder.gradebook.deadlines import empty_sections
from autograder.gradebook.history import note
from autograder.gradebook.moved_work import dates_before, lateness_notes
from autograder.gradebook.people import add_people, departed_ids, read_people, undrop, update_people
from autograder.gradebook.regrouping import move
from autograder.gradebook.sections import dividing_sections, members, read_sections
from autograder.lms import canvas, moodle, sections
from autograder.lms.people import Directory, split_name
from autograder.lms.upload import listing
from autograder.model.history import Action
from autograder.model.person import ID_RULE, Person, is_valid_id
from autograder.store.course import Course
from autograder.store.former_names import changed_id
from autograder.store.tables import Table, read_table, squeeze
from autograder.store.text import read_text

ID_COLUMNS = ("id", "username", "login", "login id", "netid", "student id", "user id", "user", "student")
EMAIL_COLUMNS = ("email", "email address", "mail")

_FROM_A_FILE = ", from a roster file"


class Entry(NamedTuple):
    # The file and line.
    place: str
    person: Person
    sections: list[sections.Cell]


Entries = list[Entry]


def read_roster(path: Path) -> Entries:
    """A student's id is "" where the file gives none, though it may give an address."""
    if table := canvas.read_gradebook(path):
        if table.column("SIS Login ID") is None:
            raise CourseError(
                f"{path} looks like a Canvas gradebook, but has no column SIS Login ID to take the students' "
                "ids from. Export it from an account that may see logins."
            )
        return [
            Entry(row.place, person, sections.from_canvas(table, row))
            for row, person in canvas.students(table)
        ]
    if table := moodle.read_worksheet(path):
        # An ID number is rarely a login, and the address is the better guess.
        by_address = table.column("Username") is None
        return [
            Entry(
                row.place,
                replace(person, id="") if by_address and person.email else person,
                sections.from_worksheet(table, row),
            )
            for row, person in moodle.participants(table).values()
        ]
    if table := read_table(path, set(map(squeeze, ID_COLUMNS + EMAIL_COLUMNS)).intersection):
        return _plain_table(table)
    lines = enumerate((line.strip().strip(',;"') for line in read_text(path).splitlines()), start=1)
    return [
        Entry(f"{path}, line {number}", Person(email=line) if "@" in line else Person(line), [])
        for number, line in lines
        if line and not line.startswith("#")
    ]


def _plain_table(table: Table) -> Entries:
    student, email = table.column(*ID_COLUMNS), table.column(*EMAIL_COLUMNS)
    first = table.column("first name", "first", "given name", "forename")
    last = table.column("last name", "last", "surname", "family name")
    name, number = table.column("name", "full name", "student name", "student"), table.column("lms user id")
    if student == name and email is not None and any(" " in row[name] for row in table.rows):
        student = None
    # Gradescope's roster, known by its column SID, lists the staff too.
    role = None if table.column("SID") is None else table.column("role")
    entries = []
    for row in table.rows:
        if squeeze(row[role]) in ("instructor", "ta", "reader"):
            continue
        names = (
            (row[first], row[last]) if row[last] or name == student else split_name(row[name] or row[first])
        )
        # Brightspace puts # before each id.
        person = Person(row[student].removeprefix("#"), *names, row[email], row[number])
        entries.append(Entry(row.place, person, sections.from_table(table, row)))
    return entries


def enrol(course: Course, path: Path, split_sections: bool = False) -> list[str]:
    """Add or update the file's students, all or none, and say what was done. Nobody is dropped.

    `split_sections` is the instructor's word that "A and B" is two sections.
    """
    entries = read_roster(path)
    before_moving(course)
    with writing(course) as db:
        enrolled, dropped = read_people(db), read_people(db, dropped=True)
        before = enrolled | dropped
        listed, cells = _with_ids([each for each in entries if each.person.id or each.person.email], before)
        if entries and not listed:
            raise CourseError(
                f"{path} gives no id, login or email address for any of its students. Have the LMS show "
                "addresses or usernames, and download it again."
            )
        if not listed:
            raise CourseError(
                f"{path} lists no students. Give one id on each line, or a table with a column `id`."
            )
        new = [person for person in listed.values() if person.id not in before]
        changed = [person for person in listed.values() if before.get(person.id, person) != person]
        back = sorted(departed_ids(db) & listed.keys())
        add_people(db, new)
        update_people(db, changed)
        undrop(db, back)
        actions = [Action(ADDED, person.id) for person in new]
        actions += (Action(ADDED_AGAIN, student) for student in back if student in dropped)
        actions += (Action(changed_details(before[person.id], person), person.id) for person in changed)
        note(db, course, "", (action._replace(what=action.what + _FROM_A_FILE) for action in actions))
        old, dates = members(db), dates_before(db, course)
        placed = sections.place(cells, old, course.settings, split_sections)
        regrouped = move(db, course, placed.sections, _FROM_A_FILE)
        lateness = lateness_notes(db, dates, regrouped)
        shown, in_use = dividing_sections(db), read_sections(db)
    back_up(course)
    nameless = [person.name or place for place, person, _ in entries if not (person.id or person.email)]
    added = {*back, *(person.id for person in new)}
    updated = {*regrouped, *(person.id for person in changed)} - added
    moved = [f"{person.id}, now {now}" for person in new if (now := changed_id(course, person.id))]
    return [
        f"{len(added)} added, {len(updated)} updated, {len(listed) - len(added | updated)} unchanged.",
        *listing("Sections", [f'"{name}" with {len(students)}' for name, students in shown.items() if cells]),
        *listing("Changed sections", sorted(set().union(*old.values()).intersection(regrouped))),
        *lateness,
        *placed.notes(in_use),
        *empty_sections(course, in_use),
        *listing("Had been dropped, and are now back on the roster", back),
        *listing("Added as new students, though each id was once another's", moved),
        *listing("Left out, having no id, login or email address", nameless),
        *listing("Kept, though not in this file", sorted(set(enrolled) - set(listed))),
    ]


def _with_ids(
    entries: Entries, known: dict[str, Person]
) -> tuple[dict[str, Person], dict[str, list[sections.Cell]]]:
    """And their sections. A student who is already known keeps their id, and what the file leaves blank."""
    directory = Directory(known.values())
    mailboxes = Counter(
        _mailbox(address) for address in {person.email.casefold() for _, person, _ in entries}
    )
    seen: dict[str, tuple[str, Person]] = {}
    people = {}
    cells: dict[str, list[sections.Cell]] = defaultdict(list)
    for place, person, own in entries:
        old = known.get(person.id) or directory.identified(person)
        student = old.id if old else person.id
        if not student:
            mailbox = _mailbox(person.email)
            old = directory.resembling(Person(email=person.email))
            taken = mailboxes[mailbox] > 1 or (old is None and directory.identified(Person(mailbox)))
            student = person.email.casefold() if taken else old.id if old else mailbox
        if student not in known and not (is_valid_id(student) and _is_address(person.email, person.id)):
            raise CourseError(
                f'{place}: "{(person.id or person.email)[:80]}" cannot be a student id, which is '
                f"{ID_RULE}. A file with several "
                "columns needs a header, such as id,first_name,last_name,email, and a Moodle "
                "worksheet must be downloaded in English. Nothing was changed."
            )
        first_place, first = seen.setdefault(student.casefold(), (place, person))
        if first != person:
            raise CourseError(
                f"{place}: {student} is also at {first_place}, with other details. Mend or remove one. "
                "Nothing was changed."
            )
        given = {key: value for key, value in asdict(person).items() if value}
        people[student] = replace(known.get(student, person), **{**given, "id": student})
        if own:
            # A table may have a row for each of a student's sections.
            cells[student] += own
    return people, cells


def _mailbox(address: str) -> str:
    return address.partition("@")[0].casefold()


def _is_address(email: str, student: str) -> bool:
    """An id is taken only from something that is one address, and not from a whole line of a table."""
    return bool(student) or all(map(is_valid_id, email.split("@")))
