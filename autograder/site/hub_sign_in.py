"""Signs people in through JupyterHub, with its own OAuth client."""

import secrets
from urllib.parse import urlencode

from flask import abort, request, session

from autograder.site.access import methods
from autograder.site.address import Address
from autograder.site.hub_lookups import HubLookups, Lookup
from autograder.site.methods import FutureLogin, Method, NoAnswer, answered
from autograder.store.sign_ins import SignIn, SignIns

# In the cookie, the sign-ins that have been sent to the Hub and have not come back.
BEGUN = "begun"


class ByHub(Method):
    # JupyterHub puts logins in lower case.
    name, ignores_case = "hub", True

    def __init__(self, address: Address, sign_ins: SignIns) -> None:
        from jupyterhub.services.auth import HubOAuth

        # It finds the rest of its settings in the variables that JupyterHub gives a service.
        self._client = HubOAuth(hub_host=address.hub, oauth_redirect_uri=f"{address.url}oauth_callback")
        self._lookups = HubLookups(self._client, sign_ins.last_ending)
        self.vouches_for_staff = address.hub_vouches_for_staff

    def confirm(self, sign_in: SignIn) -> FutureLogin:
        login, token, hub_session = sign_in.details
        # Signing out of the Hub changes its cookie, and then only the Hub's own word will do.
        is_same_visit = hub_session == _hub_session()
        return self._lookups.login(Lookup(token, _hub_session()), known_as=login if is_same_visit else None)

    def holder(self, token: str) -> FutureLogin:
        is_possible = token.isascii() and token.isprintable()
        return self._lookups.login(Lookup(token)) if is_possible else answered(None)

    def entrance(self, then: str) -> str:
        verifier, challenge, method = self._client.generate_pkce_code_challenge()
        state = secrets.token_urlsafe(16)
        # A few are kept, since several tabs may be signing in at once.
        session[BEGUN] = [*session.get(BEGUN, [])[-3:], [state, verifier, then[:300]]]
        asked = {"state": state, "code_challenge": challenge, "code_challenge_method": method}
        return f"{self._client.login_url}&{urlencode(asked)}"

    def finish(self, state: str, code: str) -> tuple[SignIn | None, str]:
        """Their sign-in, if the Hub lets them use the site, and the path to go back to."""
        begun = {each[0]: each[1:] for each in session.get(BEGUN, [])}
        if state not in begun or not code:
            abort(400, "This sign-in was not begun in this browser, or was cancelled. Open the site again.")
        verifier, then = begun[state]
        try:
            token, login = self._lookups.redeem(code, verifier, _hub_session()).result()
        except NoAnswer as silence:
            abort(502, str(silence))
        return SignIn(self.name, login.lower(), (login, token, _hub_session())) if login else None, then

    def exit(self) -> str:
        return self.page("logout")

    def page(self, name: str) -> str:
        return f"{self._client.hub_host}{self._client.hub_prefix}{name}"


def hub_page(name: str) -> str:
    hub = methods()[ByHub.name]
    assert isinstance(hub, ByHub)
    return hub.page(name)


def _hub_session() -> str:
    return request.cookies.get("jupyterhub-session-id", "")
