"""Shows each person's server to that person alone.

A student can make their server send any page. On the origin that it shares with the Hub, the site and the
other servers, that page could act as whoever opened it. So the proxy, which students cannot touch, lets a
browser through to a server only if it holds the owner's pass. A pass is a cookie that is given only for
typing a password into the Hub's own form: no link or token can put one in somebody else's browser.
This needs no wildcard name or certificate, as a host name for each server would.
"""

import hmac
from typing import Any

from jupyterhub.handlers.login import LoginHandler
from jupyterhub.proxy import ConfigurableHTTPProxy

# Longer than any sign-in. The next person to sign in with the browser replaces it.
_DAYS = 365


def _pass_of(name: str, secret: bytes, url: str) -> dict[str, str]:
    # No other host, and no port without TLS, can set a cookie that has this prefix.
    prefix = "__Host-" if url.startswith("https:") else ""
    return {
        "name": f"{prefix}bvkit-pass",
        "value": hmac.digest(secret, f"pass/{name}".encode(), "sha256").hex(),
    }


def is_own_form(handler: Any) -> bool:
    is_from_here = handler.request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    return isinstance(handler, LoginHandler) and is_from_here


def give_pass(handler: Any, name: str) -> None:
    app = handler.settings["app"]
    cookie, is_https = _pass_of(name, app.cookie_secret, app.public_url), app.public_url.startswith("https:")
    secure = {"secure": True} if is_https else {}
    handler.set_cookie(**cookie, expires_days=_DAYS, httponly=True, samesite="Lax", **secure)


class GatedProxy(ConfigurableHTTPProxy):
    """Its command is templates/gate.mjs, which does the checking."""

    async def add_route(self, routespec: str, target: str, data: dict[str, Any]) -> None:
        if "user" in data:
            data = {**data, "pass": _pass_of(data["user"], self.app.cookie_secret, self.app.public_url)}
        await super().add_route(routespec, target, data)
