"""Issues, replaces and revokes personal links. The history says that it happened, and holds no link."""

from collections.abc import Iterable

from autograder.gradebook.history import noted
from autograder.model.history import Action
from autograder.store.course import Course
from autograder.store.links import Links

_ISSUED = "Issued a personal link"


def issue_links(course: Course, logins: Iterable[str], skip_revoked: bool = False) -> dict[str, str]:
    """The token of each, by login. Someone who has one keeps it."""
    links = Links(course)
    skipped, tokens = links.revoked() if skip_revoked else set(), links.tokens()
    wanted = [login for login in dict.fromkeys(logins) if login not in skipped]
    if not (new := [login for login in wanted if login not in tokens]):
        return {login: tokens[login] for login in wanted}
    with noted(course, "", *(Action(_ISSUED, login) for login in new)):
        return links.issue(wanted)


def replace_link(course: Course, login: str) -> str:
    """The new token. Any earlier link stops."""
    links = Links(course)
    with noted(course, "", Action("Replaced a personal link" if login in links.tokens() else _ISSUED, login)):
        return links.replace(login)


def revoke_link(course: Course, login: str) -> bool:
    """False if they have none."""
    links = Links(course)
    if login not in links.tokens():
        return False
    with noted(course, "", Action("Revoked a personal link", login)):
        links.revoke(login)
    return True
