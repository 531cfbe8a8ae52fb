"""Signs someone out of the Hub, their server and the site, because their password has changed.

Only the Hub's own process may write to its database. So whatever resets a password leaves a request, as a
file, and the Hub carries it out at once or when it next starts.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from autograder.hub import accounts
from autograder.hub.folder import HubFolder
from autograder.store.links import Links


def request_sign_out(hub: HubFolder, logins: Iterable[str]) -> None:
    _requests(hub).mkdir(exist_ok=True)
    for login in logins:
        (_requests(hub) / quote(login.lower(), safe="")).touch()


def sign_out_requested(hub: HubFolder, db: Any) -> list[str]:
    """`db` is JupyterHub's session. Returns the Hub's names for those whom it signed out."""
    from jupyterhub import orm
    from jupyterhub.utils import new_token

    names = []
    for request in list(_requests(hub).glob("*")):
        if user := orm.User.find(db, name := unquote(request.name)):
            # Every cookie of the Hub's holds this id. Those of a server and of the site rest on a token.
            user.cookie_id = new_token()
            for granted in (*user.api_tokens, *user.oauth_codes):
                db.delete(granted)
            db.commit()
            Links(hub.course).sign_out(name)
            # A server remembers a token for minutes, and never checks a terminal that is already open.
            accounts.end_processes(hub, [accounts.account_name(hub, name)])
            names.append(name)
        request.unlink()
    return names


def _requests(hub: HubFolder) -> Path:
    return hub.private / "sign-out"
