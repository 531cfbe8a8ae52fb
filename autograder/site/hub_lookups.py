"""Asks JupyterHub whose a token is. Look-ups run side by side in one event loop, so none holds a thread."""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from autograder.site.methods import FutureLogin, NoAnswer, answered

if TYPE_CHECKING:
    from jupyterhub.services.auth import HubOAuth

# In seconds. The longest that the Hub is waited for.
TIMEOUT = 10
# How long its word is taken before it is asked again.
FRESH_FOR = 60
# How long someone who is known waits for that. A Hub that is well answers sooner, so that a token which it
# has revoked does not get one last request through.
PATIENCE = 0.3
# How long they stay signed in while it does not answer.
STANDS_FOR = 24 * 3600
# JupyterHub's client has 100 connections. Tokens that anyone could have made up get no more than this.
MOST_UNKNOWN = 64
_FORGOTTEN_AFTER = 14 * 24 * 3600

log = logging.getLogger(__name__)


class Lookup(NamedTuple):
    token: str
    # The Hub's cookie in that browser. When it changes, the Hub is asked again.
    hub_session: str = ""


@dataclass
class _Known:
    # None once the Hub has refused it.
    login: str | None
    asked_at: float = -float("inf")
    last_ending: int = 0
    # Since when the Hub has been asked and has not answered.
    silent_since: float | None = None

    def is_fresh(self, last_ending: int) -> bool:
        is_recent = time.monotonic() - self.asked_at < FRESH_FOR and last_ending == self.last_ending
        return is_recent and self.stands()

    def stands(self) -> bool:
        return self.silent_since is None or time.monotonic() - self.silent_since < STANDS_FOR


class HubLookups:
    """Its coroutines all run in one thread, so they need no lock."""

    def __init__(self, client: "HubOAuth", last_ending: Callable[[], int]) -> None:
        self._client, self._last_ending = client, last_ending
        # Only tokens that the Hub once vouched for, so that strangers cannot make it grow.
        self._known: dict[Lookup, _Known] = {}
        self._asking: dict[Lookup, asyncio.Task[str | None]] = {}
        self._turn_for_unknown = asyncio.Semaphore(MOST_UNKNOWN)
        self._loop = asyncio.new_event_loop()
        self._loop.call_soon(self._forget_old)
        threading.Thread(target=self._loop.run_forever, name="hub", daemon=True).start()

    def login(self, lookup: Lookup, known_as: str | None = None) -> FutureLogin:
        """`known_as` is what the Hub said when they signed in, which may have been before a restart."""
        if (known := self._known.get(lookup)) and known.is_fresh(self._last_ending()):
            return answered(known.login)
        return asyncio.run_coroutine_threadsafe(self._login(lookup, known_as), self._loop)

    def redeem(self, code: str, verifier: str, hub_session: str) -> Future[tuple[str, str | None]]:
        """The token that an OAuth code stands for, and its holder."""

        async def redeem() -> tuple[str, str | None]:
            async with self._in_time():
                token = await self._client.token_for_code(code, code_verifier=verifier, sync=False)
            return token, await self._ask(Lookup(token, hub_session))

        return asyncio.run_coroutine_threadsafe(redeem(), self._loop)

    async def _login(self, lookup: Lookup, known_as: str | None) -> str | None:
        if known_as:
            self._known.setdefault(lookup, _Known(known_as))
        if lookup not in self._asking:
            self._asking[lookup] = task = asyncio.create_task(self._ask(lookup, is_unproven=True))
            # Taking the exception keeps asyncio from logging it, when nobody has waited for it.
            task.add_done_callback(lambda _: self._asking.pop(lookup).exception())
        task, known = self._asking[lookup], self._known.get(lookup)
        if known is None or not known.stands():
            return await asyncio.shield(task)
        await asyncio.wait([task], timeout=0 if known.silent_since else PATIENCE)
        if not task.done() or task.exception():
            known.asked_at, known.last_ending = time.monotonic(), self._last_ending()
            known.silent_since = known.silent_since or known.asked_at
            return known.login
        return task.result()

    async def _ask(self, lookup: Lookup, is_unproven: bool = False) -> str | None:
        """Only a token for this service counts, since a student's server is sent its visitors' own tokens."""
        client, last_ending = self._client, self._last_ending()
        must_queue = is_unproven and lookup not in self._known
        async with self._in_time(), self._turn_for_unknown if must_queue else contextlib.nullcontext():
            found = await client.user_for_token(lookup.token, use_cache=False, sync=False)
        is_user = found and found.get("kind") == "user" and client.check_scopes(client.access_scopes, found)
        login = found["name"] if is_user else None
        if login or lookup in self._known:
            self._known[lookup] = _Known(login, time.monotonic(), last_ending)
        return login

    @contextlib.asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(TIMEOUT):
                yield
        # The client turns only some failures into its own. An answer that is cut off or garbled is not one.
        except Exception as error:
            log.warning("JupyterHub: %s", str(error) or f"no answer in {TIMEOUT} seconds")
            raise NoAnswer("JupyterHub could not confirm who you are. Try again in a moment.") from None

    def _forget_old(self) -> None:
        cutoff = time.monotonic() - _FORGOTTEN_AFTER
        self._known = {lookup: known for lookup, known in self._known.items() if known.asked_at > cutoff}
        self._loop.call_later(3600, self._forget_old)
