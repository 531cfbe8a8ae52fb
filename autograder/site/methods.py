"""What a way to sign in must do, and the one that every site has: personal links.

To add another, write a `Method`, list it in app.py, and give it a view that ends in `access.sign_in_as`.
"""

from abc import ABC, abstractmethod
from concurrent.futures import Future
from typing import Literal

from autograder.store.links import Links
from autograder.store.sign_ins import SignIn, digest

# A login, or None for nobody. A method that must ask another server returns at once, and answers later.
FutureLogin = Future[str | None]


class NoAnswer(Exception):
    """The server that knows who this is did not say. Its message is shown to them."""


def answered(login: str | None) -> FutureLogin:
    (answer := FutureLogin()).set_result(login)
    return answer


class Method(ABC):
    # Stored with each sign-in.
    name: str
    # Whether a login may differ from the roster's in its capitals.
    ignores_case = False
    # Whether its word is good enough for staff and markers.
    vouches_for_staff = False
    # Whether the cookie stays when the browser is closed.
    outlasts_browser = False

    @abstractmethod
    def confirm(self, sign_in: SignIn) -> FutureLogin:
        """Who this is now. It is asked at every request, and must not block."""

    def holder(self, token: str) -> FutureLogin:
        """The same, for a token that was sent to the API."""
        return answered(None)

    def own_team_role(self, login: str) -> Literal["staff", "marker"] | None:
        """For a method that brings staff and markers of its own, who are not in course.toml."""
        return None

    def advice(self) -> str | None:
        """How to sign in this way, for a method that has no `entrance` and is in use."""
        return None

    def entrance(self, then: str) -> str | None:
        """The page that signs someone in, if there is one. `then` is the path to come back to."""
        return None

    def exit(self) -> str | None:
        """The page that finishes signing someone out, if there is one."""
        return None


class ByLink(Method):
    name, vouches_for_staff, outlasts_browser = "link", True, True

    def __init__(self, links: Links) -> None:
        self._links = links

    @classmethod
    def sign_in(cls, token: str) -> SignIn:
        return SignIn(cls.name, digest(token))

    def confirm(self, sign_in: SignIn) -> FutureLogin:
        return answered(self._links.holder_by_digest(sign_in.account))

    def holder(self, token: str) -> FutureLogin:
        return answered(self._links.holder(token))
