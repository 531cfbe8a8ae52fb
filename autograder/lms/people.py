"""Finds the student whom an LMS means."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from autograder.model.person import Person
from autograder.store.tables import squeeze

Key = TypeVar("Key", bound=Hashable)

NAME_SUFFIX = r"(?i:jr|sr|ii|iii|iv)\.?"


def split_name(name: str) -> tuple[str, str]:
    """First and last names, from "Ng, Al", "King, Jr., Martin" or "Al Ng"."""
    if last_first := re.fullmatch(rf"([^,]+(?:, ?{NAME_SUFFIX})?), ?(?! ?{NAME_SUFFIX}$)(.+)", name):
        return last_first[2].strip(), last_first[1].strip()
    first, _, last = name.partition(" ")
    return first, last.strip()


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
            found = [p for p in found if p.id == wanted.id] or found
            if len(found) == 1:
                return found[0]
        return None

    def resembling(self, wanted: Person) -> Person | None:
        """By the address's first part, or by a name that only one student has, if nothing disagrees."""
        for guess in (wanted.email, wanted.email.partition("@")[0]):
            if (person := self.identified(Person(guess))) and not _differ(person.email, wanted.email):
                return person
        if len(found := self.namesakes(wanted)) != 1:
            return None
        clash = _differ(found[0].email, wanted.email) or _differ(found[0].lms_user_id, wanted.lms_user_id)
        return None if clash else found[0]

    def namesakes(self, wanted: Person) -> list[Person]:
        return self._index.get(("name", squeeze(wanted.name)), [])

    def match(self, wanted: Mapping[Key, Person]) -> dict[Key, str]:
        """The student id of each. A student with two equally good claims goes to neither."""
        claims: dict[str, dict[bool, list[Key]]] = defaultdict(lambda: defaultdict(list))
        for key, description in wanted.items():
            sure = self.identified(description)
            if person := sure or self.resembling(description):
                claims[person.id][bool(sure)].append(key)
        best = {student: by_sureness[max(by_sureness)] for student, by_sureness in claims.items()}
        return {keys[0]: student for student, keys in best.items() if len(keys) == 1}


def _identifiers(person: Person) -> list[tuple[str, str]]:
    keys = [("number", person.lms_user_id), ("id", person.id), ("email", person.email)]
    return [(kind, value.casefold()) for kind, value in keys if value]


def _names(person: Person) -> list[tuple[str, str]]:
    orders = (person.first_name + person.last_name, person.last_name + person.first_name)
    return [("name", name) for name in map(squeeze, orders) if name]


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one.casefold() != other.casefold()
