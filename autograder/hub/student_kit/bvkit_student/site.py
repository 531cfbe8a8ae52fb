"""Speaks to the course's site."""

import io
import os
import zipfile
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests

# To connect, and then to wait for an answer.
_SECONDS, _SECONDS_TO_LOOK = (10, 300), (10, 30)


class Refused(Exception):
    """Its text is for the person at the keyboard."""


class NotAMember(Refused):
    """The site is there, and does not admit this person."""


class Doubted(Refused):
    """The site takes this hand-in only if it is sent again with `token`."""

    def __init__(self, doubts: list[str], token: str) -> None:
        super().__init__(" ".join(doubts))
        self.doubts, self.token = doubts, token


def site_variables() -> list[str]:
    """BVKIT_SITE names the first course's site. A Hub with more has a BVKIT_SITE_NAME for each."""
    return sorted(
        name for name, value in os.environ.items() if value and f"{name}_".startswith("BVKIT_SITE_")
    )


def unzipped(archive: bytes) -> dict[str, bytes]:
    """By path, without any that would lead out of a folder."""
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        paths = {name: Path(name) for name in opened.namelist() if not name.endswith("/")}
        return {
            name: opened.read(name)
            for name, path in paths.items()
            if not path.anchor and ".." not in path.parts
        }


def in_words(time: datetime) -> str:
    return f"{time:%A} {time.day} {time:%B %Y at %H:%M}"


class Site:
    def __init__(self, variable: str) -> None:
        """The variable holds the site's address or, away from a JupyterHub, a personal link."""
        url, _, personal = os.environ.get(variable, "").strip().rstrip("/").partition("/link/")
        self._url, self._token = url, personal or os.environ.get("JUPYTERHUB_API_TOKEN", "")
        self.is_first = variable == "BVKIT_SITE"
        if not (self._url and self._token):
            raise Refused("The course's site is not known here. Set BVKIT_SITE to your personal link.")

    def overview(self) -> dict[str, Any]:
        """The course's name, address and limits, and each assignment that is handed out, with receipts."""
        return self._json("GET", timeout=_SECONDS_TO_LOOK)

    def files(self, assignment_id: str) -> dict[str, bytes]:
        return self._zip(assignment_id, "files")

    def hand_in(
        self,
        assignment_id: str,
        files: Mapping[str, bytes],
        main: str | None = None,
        insist: str | None = None,
    ) -> dict[str, Any]:
        """The receipt. `main` is the notebook on the screen, and `insist` the token of a `Doubted`."""
        fields = {"main": main, "insist": insist}
        return self._json("POST", assignment_id, "hand-ins", files=_parts(files), data=fields)

    def check(self, assignment_id: str, files: Mapping[str, bytes]) -> dict[str, Any]:
        """What the grader would find blank. Nothing is stored."""
        return self._json("POST", assignment_id, "check", files=_parts(files), timeout=_SECONDS_TO_LOOK)

    def undo(self, assignment_id: str, receipt: str) -> list[str]:
        return self._json("POST", assignment_id, "undo", data={"receipt": receipt})["lines"]

    def handed_in(self, assignment_id: str, receipt: str) -> dict[str, bytes]:
        return self._zip(assignment_id, "hand-ins", receipt)

    def feedback(self, assignment_id: str) -> dict[str, Any]:
        return self._json("GET", assignment_id, "feedback")

    def hand_out(self, assignment_id: str) -> list[str]:
        return self._json("POST", assignment_id, "hand-out")["lines"]

    def withdraw(self, assignment_id: str) -> list[str]:
        return self._json("POST", assignment_id, "withdraw")["lines"]

    def submissions(self, assignment_id: str) -> list[dict[str, str]]:
        return self._json("GET", assignment_id, "submissions")["submissions"]

    def submission(self, assignment_id: str, student: str) -> dict[str, bytes]:
        return self._zip(assignment_id, "submissions", student)

    def return_feedback(self, assignment_id: str, students: list[str] | None) -> dict[str, Any]:
        return self._json("POST", assignment_id, "return", json={"students": students} if students else {})

    def _zip(self, *path: str) -> dict[str, bytes]:
        return unzipped(self._ask("GET", *path).content)

    def _json(self, method: str, *path: str, **body: Any) -> Any:
        return self._ask(method, *path, **body).json()

    def _ask(
        self, method: str, *path: str, timeout: tuple[int, int] = _SECONDS, **body: Any
    ) -> requests.Response:
        url = "/".join([self._url, "api/assignments", *(quote(part, safe="") for part in path)])
        headers = {"Authorization": f"token {self._token}", "Accept": "application/json"}
        try:
            answer = requests.request(
                method, url, headers=headers, timeout=timeout, allow_redirects=False, **body
            )
        except requests.RequestException as error:
            raise Refused(
                f"The course's site, {self._url}, did not answer ({type(error).__name__}). Try again."
            ) from None
        kind = answer.headers.get("Content-Type", "")
        if answer.status_code >= 300 and "json" in kind and "error" in (said := answer.json()):
            if "insist" in said:
                raise Doubted(said["doubts"], said["insist"])
            raise (NotAMember if answer.status_code in (401, 403) else Refused)(said["error"])
        # A web server in front, or a wrong address, answers with a page of its own.
        if answer.status_code >= 300 or "html" in kind:
            raise Refused(
                f"{self._url} answered {answer.status_code} {answer.reason}, and not as a course's site. "
                "Try again, and tell your instructor if it goes on."
            )
        return answer


def _parts(files: Mapping[str, bytes]) -> list[tuple[str, tuple[str, bytes]]]:
    return [("files", (path, content)) for path, content in files.items()]
