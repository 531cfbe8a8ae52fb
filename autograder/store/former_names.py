"""The names that assignments had before they were renamed, and the ids that students had."""

import json
from itertools import takewhile

from pydantic import TypeAdapter

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.model.versions import digest
from autograder.store.places import CHANGED_IDS, FORMER_NAMES, SOURCE, HasPlaces

_NAMES = TypeAdapter(dict[str, tuple[str, ...]])


def former_names(course: HasPlaces) -> dict[str, tuple[str, ...]]:
    """By each renamed assignment's name today, oldest first. The last to be renamed is last."""
    path = FORMER_NAMES.at(course)
    try:
        return _NAMES.validate_json(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        raise CourseError(f"{path} is damaged. Restore it from your version control or backup.") from None


def current_name(course: HasPlaces, name: str) -> str:
    """What the assignment that had this name is called now. A name that is in use means what it says."""
    heirs = [now for now, before in former_names(course).items() if name in before]
    return heirs[-1] if heirs and not SOURCE.at(course, assignment=name).is_dir() else name


def remember_rename(course: HasPlaces, old: str, new: str, is_graded_anew: bool) -> None:
    """Safe to repeat. The first name in each list is the one that its scores were worked out under."""
    names = former_names(course)
    if old in names or old not in names.get(new, ()):
        names.pop(new, None)
        names[new] = (*[new] * is_graded_anew, *names.pop(old, ()), old)
        write_whole(FORMER_NAMES.at(course), json.dumps(names, indent=1) + "\n", durable=True)


def former_ids(course: HasPlaces, assignment_id: str) -> list[str]:
    """The earlier names that still mean this assignment."""
    before = dict.fromkeys(former_names(course).get(assignment_id, ()))
    return [name for name in before if name != assignment_id == current_name(course, name)]


def lasting_key(course: HasPlaces, assignment_id: str) -> str:
    """It stays the same through a rename, and differs for a later assignment that is given the old name."""
    names = former_names(course)
    first, *_ = names.get(assignment_id) or [assignment_id]
    earlier = takewhile(lambda now: now != assignment_id, names)
    return f"{first}/{sum(names[now][0] == first for now in earlier)}"


def changed_id(course: HasPlaces, login: str) -> str | None:
    """The id that a student who had this one has now, for a Hub to carry their home across."""
    return _changed_ids(course).get(_unreadable(login))


def remember_id(course: HasPlaces, old: str, new: str | None) -> None:
    """With None, all that is known of this student is forgotten. Safe to repeat."""
    ids = {before: new if now == old else now for before, now in _changed_ids(course).items()}
    ids |= {_unreadable(old): new} | ({_unreadable(new): None} if new else {})
    if (kept := {before: now for before, now in ids.items() if now}) != _changed_ids(course):
        write_whole(CHANGED_IDS.at(course), json.dumps(kept), durable=True)


def _changed_ids(course: HasPlaces) -> dict[str, str]:
    try:
        return dict(json.loads(CHANGED_IDS.at(course).read_bytes()))
    # A colleague who shares the course cannot read the site's own folder.
    except (FileNotFoundError, PermissionError, ValueError):
        return {}


def _unreadable(login: str) -> str:
    """An id may have been changed because it gave a name that the student no longer uses."""
    return digest({"": login.lower().encode()})
