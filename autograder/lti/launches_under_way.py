"""Ties each launch to the browser that began it, and lets it be used once.

The browser keeps a secret, whose digest is the launch's nonce. The state is that nonce, signed and dated.
So the site stores nothing until the LMS has signed a launch, and a stranger can fill nothing.
"""

import secrets
import threading
import time
from typing import NamedTuple

from itsdangerous import BadSignature, TimestampSigner

from autograder.lti.claims import AGAIN, Launch, Refused
from autograder.store.sign_ins import digest

LAUNCH_SECONDS = 600
# In that time, by one person.
MOST_LAUNCHES = 100


class Begun(NamedTuple):
    secret: str
    nonce: str
    state: str


class Arrived(NamedTuple):
    nonce: str
    launch: Launch


class _Used(NamedTuple):
    at: float
    account: str
    ticket: str


class LaunchesUnderWay:
    def __init__(self) -> None:
        # A restart forgets which nonces were used, so it also ends every state.
        self._signer = TimestampSigner(secrets.token_bytes(32))
        self._used: dict[str, _Used] = {}
        self._tickets: dict[str, Arrived] = {}
        self._lock = threading.Lock()

    def begin(self) -> Begun:
        nonce = digest(secret := secrets.token_urlsafe(24))
        return Begun(secret, nonce, self._signer.sign(nonce).decode())

    def nonce_in(self, state: str) -> str:
        try:
            return self._signer.unsign(state, max_age=LAUNCH_SECONDS).decode()
        except BadSignature:
            raise Refused(f"This launch has expired, or was not begun here. {AGAIN}") from None

    def use(self, nonce: str, launch: Launch) -> str:
        """A ticket for the browser that brought it. Someone else may know the state."""
        with self._lock:
            now = time.time()
            for old in [each for each, used in self._used.items() if now - used.at > LAUNCH_SECONDS + 1]:
                self._tickets.pop(self._used.pop(old).ticket, None)
            if nonce in self._used:
                raise Refused(f"This launch has been used already. {AGAIN}")
            if sum(used.account == launch.account for used in self._used.values()) >= MOST_LAUNCHES:
                raise Refused("You have opened this site very many times. Wait ten minutes.", 429)
            ticket = secrets.token_urlsafe(24)
            self._used[nonce], self._tickets[ticket] = (
                _Used(now, launch.account, ticket),
                Arrived(nonce, launch),
            )
        return ticket

    def redeem(self, ticket: str) -> Arrived:
        with self._lock:
            arrived = self._tickets.pop(ticket, None)
            if arrived is None or time.time() - self._used[arrived.nonce].at > LAUNCH_SECONDS:
                raise Refused(f"This launch has expired, or has been used already. {AGAIN}")
        return arrived
