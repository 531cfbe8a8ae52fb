"""Checks the signed message with which an LMS launches the site."""

import logging
import threading
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import jwt
import requests
from pylti1p3.exception import LtiException
from pylti1p3.message_validators import DeepLinkMessageValidator, ResourceMessageValidator

from autograder.lti.claims import AGAIN, Launch, Refused
from autograder.lti.platform import LimitedSession
from autograder.store.lti import Connection

log = logging.getLogger(__name__)

# How far the two servers' clocks may differ.
LEEWAY_SECONDS = 60
# A key set is fetched again when it is this old, or lacks a token's key. If that fails, the old one serves.
FRESH_SECONDS, USABLE_SECONDS = 3600, 24 * 3600
# After a fetch that did not help, so that strangers cannot make the site hammer the LMS.
PAUSE_SECONDS = 10
_FETCH_SECONDS, _QUEUE_SECONDS = 8, 3


def login_address(
    connection: Connection, hints: dict[str, str], launch_url: str, state: str, nonce: str
) -> str:
    """Where the browser asks the LMS for a launch."""
    asked = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"}
    asked |= {"client_id": connection.client_id, "redirect_uri": launch_url, "state": state, "nonce": nonce}
    return f"{connection.login_url}{'&' if '?' in connection.login_url else '?'}{urlencode(hints | asked)}"


@dataclass
class KeySet:
    """The LMS's public keys. One thread fetches them, and nobody whose key is known waits for it."""

    url: str
    _keys: dict[str | None, jwt.PyJWK] = field(default_factory=dict)
    _fetched: float = float("-inf")
    _paused_until: float = float("-inf")
    _has_failed: bool = False
    _fetching: threading.Lock = field(default_factory=threading.Lock)

    def key(self, name: str | None) -> jwt.PyJWK:
        if not self._known(name, FRESH_SECONDS):
            patience = 0 if self._known(name, USABLE_SECONDS) else _QUEUE_SECONDS
            if self._fetching.acquire(timeout=patience):
                try:
                    self._fetch_for(name)
                finally:
                    self._fetching.release()
        if key := self._known(name, USABLE_SECONDS):
            return key
        if self._has_failed or self._fetching.locked():
            raise Refused("The site could not fetch your LMS's keys. Try again in a minute.", 502)
        raise Refused(f"The launch was signed with a key that your LMS does not publish. {AGAIN}")

    def _known(self, name: str | None, seconds: float) -> jwt.PyJWK | None:
        return self._keys.get(name) if time.monotonic() - self._fetched < seconds else None

    def _fetch_for(self, name: str | None) -> None:
        if self._known(name, FRESH_SECONDS) or time.monotonic() < self._paused_until:
            return
        try:
            with LimitedSession(_FETCH_SECONDS) as session:
                (reply := session.get(self.url)).raise_for_status()
            found = jwt.PyJWKSet([dict(key) for key in reply.json()["keys"]]).keys
            self._keys = {key.key_id: key for key in found if key.key_type == "RSA"}
            self._fetched, self._has_failed = time.monotonic(), False
        except (requests.RequestException, jwt.PyJWTError, LookupError, TypeError, ValueError) as error:
            log.warning("The LMS's keys could not be fetched from %s: %s", self.url, error)
            self._has_failed = True
        if not self._known(name, FRESH_SECONDS):
            self._paused_until = time.monotonic() + PAUSE_SECONDS


def verified(token: str, nonce: str, connection: Connection, keys: KeySet) -> Launch:
    """It is from this LMS, for this site and this login, and in date. Its course is not looked at here.

    pylti1p3's own check takes a token with no expiry, and allows nothing for a clock that is a second ahead.
    """
    try:
        header = jwt.get_unverified_header(token)
        if header.get("alg") != "RS256":
            raise jwt.InvalidAlgorithmError("it is not signed with RS256")
        claims = jwt.decode(
            token,
            keys.key(header.get("kid")),
            algorithms=["RS256"],
            audience=connection.client_id,
            issuer=connection.issuer,
            leeway=LEEWAY_SECONDS,
            options={"require": ["exp", "iat"]},
        )
    except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
        raise Refused(f"This launch has expired. {AGAIN} If it recurs, a server's clock is wrong.") from None
    except (jwt.InvalidAudienceError, jwt.InvalidIssuerError):
        raise Refused("This launch was meant for another tool, or came from another LMS.") from None
    except jwt.PyJWTError as error:
        raise Refused(f"This launch could not be trusted ({error}). {AGAIN}") from None
    audience = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    if claims.get("azp", audience[0] if len(audience) == 1 else None) != connection.client_id:
        raise Refused("This launch was meant for another tool.")
    if claims.get("nonce") != nonce:
        raise Refused(f"This launch belongs to another sign-in. {AGAIN}")
    _require_known_kind(claims)
    return Launch(claims)


def _require_known_kind(claims: dict[str, Any]) -> None:
    if not claims.get("sub"):
        raise Refused("Your LMS did not say who you are. Sign in there, and click the link again.", 403)
    try:
        kinds = (ResourceMessageValidator(), DeepLinkMessageValidator())
        if not any(kind.can_validate(claims) and kind.validate(claims) for kind in kinds):
            raise LtiException("it is neither a link nor the picker")
    except (LtiException, AttributeError) as error:
        raise Refused(f"Your LMS sent a launch that this site cannot use ({error}).") from None
