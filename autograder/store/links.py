"""The site's secrets: the key that signs its cookies, and each person's sign-in link."""

import contextlib
import json
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.store.course import Course
from autograder.store.places import SITE
from autograder.store.sign_ins import SignIns, digest

# Whoever runs `bvkit serve`. They are always staff, and the space keeps the name from being a student's id.
OWNER = "the instructor"


def private_folder(course: Course) -> Path:
    folder = SITE.at(course)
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


class _Stored(NamedTuple):
    content: bytes
    # Each login's token, or None where it was revoked.
    entries: dict[str, str | None]
    tokens: dict[str, str]
    # Logins by their token's digest, so that the time that a search takes says nothing of any token.
    holders: dict[str, str]


class Links:
    """A link's token is its holder's password, for pages and for the API.

    Staff change links through `course/linking.py`, which records it.
    """

    def __init__(self, course: Course) -> None:
        folder = private_folder(course)
        self.sign_ins, self._path = SignIns(folder), folder / "links.json"
        self._latest = _Stored(b"{}", {}, {}, {})

    def tokens(self) -> dict[str, str]:
        """By login."""
        return self._read().tokens

    def revoked(self) -> set[str]:
        """The logins whose link was revoked, and who have had none since."""
        return {login for login, token in self._read().entries.items() if token is None}

    def holder(self, token: str) -> str | None:
        return self.holder_by_digest(digest(token))

    def holder_by_digest(self, token_digest: str) -> str | None:
        return self._read().holders.get(token_digest)

    def issue(self, logins: Iterable[str]) -> dict[str, str]:
        """The token of each, even if theirs was revoked. Someone who has one keeps it."""
        with self._changing() as entries:
            issued = {login: entries.get(login) or _new_token() for login in logins}
            entries.update(issued)
        return issued

    def replace(self, login: str) -> str:
        """The new token. Every browser that used the old one is signed out."""
        with self._changing() as entries:
            entries[login] = token = _new_token()
        return token

    def revoke(self, login: str) -> None:
        """Also signs out every browser that used it."""
        with self._changing() as entries:
            entries[login] = None

    def sign_out(self, login: str) -> None:
        """In every browser, however they signed in. Their link can sign them in again."""
        self.sign_ins.end_all(login.lower())
        if token := self.tokens().get(login):
            self.sign_ins.end_all(digest(token))

    def rename(self, old: str, new: str) -> None:
        """The link keeps working, as do its sign-ins. To a Hub, the new login is another person."""
        with self._changing() as entries:
            if old in entries:
                entries[new] = entries.pop(old)
        if old.lower() != new.lower():
            self.sign_ins.end_all(old.lower())

    def forget(self, login: str) -> None:
        """Leaves no link, no sign-in and no record of a revocation."""
        self.sign_out(login)
        with self._changing() as entries:
            entries.pop(login, None)

    def _read(self) -> _Stored:
        """Read each time, so that a link revoked by another process stops at once."""
        content, latest = self._path.read_bytes() if self._path.exists() else b"{}", self._latest
        if content != latest.content:
            try:
                entries = json.loads(content)
                tokens = {login: token for login, token in entries.items() if token}
                holders = {digest(token): login for login, token in tokens.items()}
            except (ValueError, AttributeError):
                raise CourseError(
                    f"{self._path} is damaged. Put back a copy, or delete it and issue everyone a new link."
                ) from None
            self._latest = latest = _Stored(content, entries, tokens, holders)
        return latest

    @contextlib.contextmanager
    def _changing(self) -> Iterator[dict[str, str | None]]:
        with FileLock(self._path.with_suffix(".lock")):
            before = self._read()
            yield (entries := dict(before.entries))
            if entries != before.entries:
                write_whole(self._path, json.dumps(entries), durable=True)
        for stopped in set(before.tokens.values()) - set(entries.values()):
            self.sign_ins.end_all(digest(stopped))


def _new_token() -> str:
    return secrets.token_urlsafe(24)
