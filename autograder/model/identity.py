"""Finds where a student's work says whose it is, and hides that from markers."""

import re

from autograder.model.person import Person

HIDDEN = "[hidden]"
# Such as `NAME = "..."` in nbgrader's usual header, or "**Student number:** ...".
_WHO = re.compile(
    r"(?im)^([^\w\n]*(?:(?:your|full|first|last|student)[ _]?)?"
    r"(?:names?|student(?:[ _]?(?:number|no\.?))?|id|e-?mail|authors?|collaborators?)[*_ ]*[:=][* ]*).*$"
)


def only_says_who(text: str) -> bool:
    return not _WHO.sub("", text).strip()


def without_names(text: str, person: Person) -> str:
    """For text from outside the answers, where a name is a heading's or a comment's and earns nothing."""
    words = {person.id, person.email, person.name, *person.name.split()} - {""}
    known = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{known})(?!\w)", HIDDEN, _WHO.sub(rf"\1{HIDDEN}", text))
