"""Signs members in to the Hub that `bvkit hub` runs."""

import asyncio
from functools import cached_property
from pathlib import Path
from typing import Any

from jupyterhub.auth import PAMAuthenticator
from tornado.ioloop import PeriodicCallback
from tornado.web import HTTPError
from traitlets import Instance

from autograder.errors import CourseError
from autograder.hub import gate, passwords, signing_out
from autograder.hub.enrolment import Login, read_logins
from autograder.hub.folder import HubFolder
from autograder.store.course import Course

RESETS_SECONDS = 1


class MemberAuthenticator(PAMAuthenticator):
    """Checks a member's password against their Unix account, whose name is not their login."""

    logins_file = Instance(Path, config=True)
    passwords_file = Instance(Path, config=True)

    @cached_property
    def folder(self) -> HubFolder:
        return HubFolder(Course(self.config.MemberSpawner.course))

    def check_allow_config(self) -> None:
        """JupyterHub calls it once as it starts, with its database open and before it serves anyone."""
        super().check_allow_config()
        signing_out.sign_out_requested(self.folder, self.parent.db)
        PeriodicCallback(self._sign_out_requested, 1000 * RESETS_SECONDS).start()

    async def _sign_out_requested(self) -> None:
        for name in signing_out.sign_out_requested(self.folder, self.parent.db):
            # Until the Hub notices that their server has gone, it would send them to it.
            for spawner in list(self.parent.users[name].spawners.values()):
                if spawner.ready:
                    await spawner.poll_and_notify()

    def member(self, name: str) -> Login | None:
        return read_logins(self.logins_file).get(name)

    async def authenticate(self, handler: Any, data: dict[str, str]) -> str | None:
        name, typed = self.normalize_username(data.get("username", "").strip()), data.get("password", "")
        member = self.member(name)
        if not (member and gate.is_own_form(handler)):
            return None
        if not await super().authenticate(handler, {"username": member.account, "password": typed}):
            return None
        first = passwords.first_passwords(self.passwords_file).get(member.account, "")
        if chosen := data.get("chosen", ""):
            if fault := passwords.fault_in(chosen, data.get("again", ""), (first, typed)):
                raise HTTPError(403, fault)
            try:
                await asyncio.to_thread(passwords.set_passwords, {member.account: chosen})
            except CourseError as error:
                raise HTTPError(403, "%s", f"The machine refused that new password. {error}") from None
            signing_out.request_sign_out(self.folder, [name])
        elif typed == first:
            raise HTTPError(
                403, "That is your first password. Type it again, and choose a new password below."
            )
        # Now, or it would end the sign-in that is about to begin.
        await self._sign_out_requested()
        gate.give_pass(handler, name)
        return name

    async def refresh_user(self, user: Any, handler: Any = None) -> bool:
        """A sign-in can outlast a place on the roster."""
        return self.member(user.name) is not None

    def system_user_exists(self, user: Any) -> bool:
        # Former members stay in the Hub's database, and are refused above.
        return True
