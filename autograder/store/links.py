"""The site's secrets: the key that signs its cookies, and each person's sign-in link."""

import json
import secrets
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.store.course import Course

# Whoever runs `bvkit serve`. They are always staff, and the space keeps the name from being a student's id.
OWNER = "the instructor"


def private_folder(course: Course) -> Path:
    folder = course.root / ".site"
    if not folder.is_dir():
        folder.mkdir(mode=0o700, exist_ok=True)
        write_whole(folder / ".gitignore", "*\n")
    return folder


def cookie_key(course: Course) -> str:
    path = private_folder(course) / "cookie-key"
    if not path.exists():
        write_whole(path, secrets.token_hex(32))
    return path.read_text()


def save_address(course: Course, url: str) -> None:
    write_whole(private_folder(course) / "address", url)


def saved_address(course: Course) -> str:
    path = private_folder(course) / "address"
    if not path.exists():
        raise CourseError("This course has no site yet. Start it with `bvkit serve`.")
    return path.read_text()


class Links:
    """A link's token is its holder's password, for pages and for the API."""

    def __init__(self, course: Course) -> None:
        self._path = private_folder(course) / "links.json"
        self._read: tuple[bytes, dict[str, str]] = (b"", {})

    def tokens(self) -> dict[str, str]:
        """By login. Read each time, so that a link revoked by another process stops at once."""
        content, (seen, tokens) = self._path.read_bytes() if self._path.exists() else b"{}", self._read
        if content != seen:
            self._read = content, (tokens := json.loads(content))
        return tokens

    def holder(self, token: str) -> str | None:
        if not token.isascii():
            return None
        return next((who for who, own in self.tokens().items() if secrets.compare_digest(own, token)), None)

    def issue(self, logins: Iterable[str]) -> dict[str, str]:
        """The token of each. Someone who has one keeps it."""
        with FileLock(self._path.with_suffix(".lock")):
            tokens = self.tokens()
            issued = {login: tokens.get(login) or secrets.token_urlsafe(24) for login in logins}
            write_whole(self._path, json.dumps(tokens | issued))
        return issued

    def revoke(self, login: str) -> bool:
        """Also signs out every browser that used it. False if there was none."""
        with FileLock(self._path.with_suffix(".lock")):
            tokens = self.tokens()
            write_whole(self._path, json.dumps({who: own for who, own in tokens.items() if who != login}))
        return login in tokens
