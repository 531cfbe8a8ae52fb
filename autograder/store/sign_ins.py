"""Who is signed in, one file to a browser. A cookie holds only a key, which is worthless once its file goes.

Deleting needs no room, so signing out works on a full disk.
"""

import contextlib
import hashlib
import json
import secrets
import shutil
import time
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from autograder.files import write_whole

SIGNED_IN_FOR = timedelta(days=30)
# One more signs out the oldest, so that nobody can fill the disk by signing in.
MOST_BROWSERS = 50


class SignIn(NamedTuple):
    # The name of the method that vouched for them.
    method: str
    # Their login in lower case or, for a personal link, its digest.
    account: str
    # Whatever else the method needs to check it again.
    details: tuple[str, ...] = ()


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:40]


class SignIns:
    def __init__(self, private_folder: Path) -> None:
        self._folder = private_folder / "sign-ins"
        self._mark = private_folder / "signed-out"

    def begin(self, sign_in: SignIn) -> str:
        """The key for the browser to keep."""
        key = f"{digest(sign_in.account)}/{secrets.token_urlsafe(24)}"
        write_whole(path := self._path(key), json.dumps([time.time(), *sign_in]))
        # Another browser of theirs may be signing in or out just now.
        with contextlib.suppress(FileNotFoundError):
            others = sorted(set(path.parent.iterdir()) - {path}, key=lambda other: -other.stat().st_mtime)
            for oldest in others[MOST_BROWSERS - 1 :]:
                oldest.unlink()
        return key

    def find(self, key: str) -> SignIn | None:
        return _read(self._path(key)) if key else None

    def is_for(self, key: str, account: str) -> bool:
        """Also true of a key whose sign-in has ended."""
        return key.startswith(f"{digest(account)}/")

    def end(self, key: str) -> None:
        if key:
            self._path(key).unlink(missing_ok=True)

    def end_all(self, account: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self._folder / digest(account))
        with contextlib.suppress(OSError):
            write_whole(self._mark, "")

    def last_ending(self) -> int:
        """It changes with each `end_all`, which tells a running site to check again what it remembers."""
        try:
            return self._mark.stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    def clear_expired(self) -> None:
        for path in self._folder.glob("*/*"):
            if _read(path) is None:
                path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        """The file's name does not give the key away."""
        account = key.partition("/")[0]
        return self._folder / (account if account.isalnum() else "none") / digest(key)


def _read(path: Path) -> SignIn | None:
    """None if it has ended, has expired or is damaged."""
    try:
        began, method, account, details = json.loads(path.read_bytes())
        is_live = time.time() - began < SIGNED_IN_FOR.total_seconds()
        return SignIn(method, account, tuple(details)) if is_live else None
    except (FileNotFoundError, ValueError, TypeError):
        return None
