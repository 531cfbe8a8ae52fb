"""Students, and finding the one whom an LMS means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields

from nbgrader.api import Gradebook, Student
from sqlalchemy import select

from autograder.lms.table import squeeze

# An id names a folder, and nbgrader puts it in glob patterns and between plus signs in the exchange.
STUDENT_ID = re.compile(r"\w[\w.@'-]{0,63}(?<!\.)")


@dataclass(frozen=True)
class Person:
    """The columns of nbgrader's student table. What is not known is ""."""

    id: str = ""
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    # Canvas's number for the user. Moodle's participant numbers differ between assignments, and are not kept.
    lms_user_id: str = ""


def read_people(gradebook: Gradebook) -> dict[str, Person]:
    rows = gradebook.db.execute(select(*(getattr(Student, field.name) for field in fields(Person))))
    return {row.id: Person(*(cell or "" for cell in row)) for row in rows}


def split_name(name: str) -> tuple[str, str]:
    """First and last names, from "Ng, Al" or "Al Ng"."""
    if "," in name and not re.search(r"(?i)^[^,]+, *(jr|sr|ii|iii|iv)\.?$", name):
        last, _, first = name.rpartition(",")
        if re.fullmatch(r"(?i) *(jr|sr|ii|iii|iv)\.?", first):
            last, _, first = name.partition(",")
    else:
        first, _, last = name.partition(" ")
    return first.strip(), last.strip()


class Directory:
    """Finds students by what an LMS knows of them. It never guesses between two."""

    def __init__(self, people: Iterable[Person]) -> None:
        self._index: dict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in people:
            for key in {*_identifiers(person), *_names(person)}:
                self._index[key].append(person)

    def identified(self, wanted: Person) -> Person | None:
        """By Canvas number, id or email address."""
        for key in _identifiers(wanted):
            found = [p for p in self._index.get(key, []) if not _differ(p.lms_user_id, wanted.lms_user_id)]
            if len(found) == 1:
                return found[0]
        return None

    def find(self, wanted: Person) -> Person | None:
        """As `identified`, or else by a name that only one student has and nothing contradicts."""
        if person := self.identified(wanted):
            return person
        for guess in (wanted.email, wanted.email.partition("@")[0]):
            person = self.identified(Person(guess))
            if person and not _differ(person.email, wanted.email):
                return person
        found = self.namesakes(wanted)
        if len(found) != 1 or _differ(found[0].email, wanted.email):
            return None
        return None if _differ(found[0].lms_user_id, wanted.lms_user_id) else found[0]

    def namesakes(self, wanted: Person) -> list[Person]:
        return self._index.get(("name", squeeze(wanted.first_name + wanted.last_name)), [])


def _identifiers(person: Person) -> list[tuple[str, str]]:
    keys = [("number", person.lms_user_id), ("id", person.id), ("email", person.email)]
    return [(kind, value.casefold()) for kind, value in keys if value]


def _names(person: Person) -> list[tuple[str, str]]:
    orders = (person.first_name + person.last_name, person.last_name + person.first_name)
    return [("name", name) for name in map(squeeze, orders) if name]


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one.casefold() != other.casefold()
