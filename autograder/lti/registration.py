"""Registers the site with an LMS: by one address where the LMS can do that, or else by values to paste."""

import json
from typing import Any, NamedTuple, cast
from urllib.parse import urlsplit

import requests
from pylti1p3.dynamic_registration import DynamicRegistration
from pylti1p3.exception import LtiException, LtiServiceException

from autograder.errors import CourseError
from autograder.lti.matching import CUSTOM_PARAMETERS
from autograder.lti.platform import LimitedSession, is_safe_address
from autograder.lti.spec import COLUMNS_SCOPE, ROSTER_SCOPE, SCORES_SCOPE, SPEC
from autograder.store.lti import Connection

_TOOL, _CANVAS = f"{SPEC}lti-tool-configuration", "https://canvas.instructure.com/lti/"
SCOPES = [COLUMNS_SCOPE, f"{SPEC}lti-ags/scope/result.readonly", SCORES_SCOPE, ROSTER_SCOPE]
# Canvas offers the picker only where it is asked to: for an assignment, and for an item of a module.
_PLACEMENTS = ("assignment_selection", "link_selection")
_DESCRIPTION = "Assignments, practice and quizzes"
_ADDRESSES = {"login_url": "login", "token_url": "token", "key_set_url": "key set"}


class Tool(NamedTuple):
    """The site, as an LMS is told of it."""

    name: str
    # It ends with a slash.
    url: str

    def at(self, page: str) -> str:
        return f"{self.url}lti/{page}"

    @property
    def picker_url(self) -> str:
        return self.at("launch?pick=1")

    @property
    def custom_parameters(self) -> str:
        return "\n".join(f"{name}={value}" for name, value in CUSTOM_PARAMETERS.items())

    @property
    def for_canvas(self) -> dict[str, object]:
        """What Canvas takes as a developer key's JSON."""
        picker = {"message_type": "LtiDeepLinkingRequest", "target_link_uri": self.picker_url}
        placements = [{"placement": each, "selection_height": 600, **picker} for each in _PLACEMENTS]
        return {
            "title": self.name,
            "description": _DESCRIPTION,
            "oidc_initiation_url": self.at("login"),
            "target_link_uri": self.at("launch"),
            "public_jwk_url": self.at("keys"),
            "scopes": SCOPES,
            "custom_fields": CUSTOM_PARAMETERS,
            "extensions": [
                {
                    "platform": "canvas.instructure.com",
                    "domain": urlsplit(self.url).netloc,
                    "privacy_level": "public",
                    "settings": {"text": self.name, "placements": placements},
                }
            ],
        }


def require_usable(connection: Connection) -> Connection:
    if not (connection.issuer and connection.client_id):
        raise CourseError("The LMS's issuer and client id are both needed.")
    for name, words in _ADDRESSES.items():
        if not is_safe_address(getattr(connection, name)):
            raise CourseError(f"The LMS's {words} address must be a whole address that starts with https://.")
    return connection


def register(tool: Tool, configuration_url: str, token: str | None) -> Connection:
    """Ask the LMS what it is, and tell it of the site. The messages never quote its token."""
    try:
        return require_usable(cast(Connection, _Registration(tool, configuration_url, token).register()))
    except LtiServiceException as error:
        said = " ".join(error.response.text.split())[:300]
        raise CourseError(
            f"The LMS refused the registration ({error.response.status_code}): {said}"
        ) from None
    except requests.RequestException as error:
        raise CourseError(
            f"The site could not talk to the LMS ({type(error).__name__}). It must reach it by HTTPS."
        ) from None
    # The library asserts what it expects of a reply.
    except (LtiException, AssertionError, LookupError, TypeError, ValueError, AttributeError):
        raise CourseError("The LMS's reply was not an LTI 1.3 registration. Use the form instead.") from None


class _Registration(DynamicRegistration):
    description = _DESCRIPTION

    def __init__(self, tool: Tool, configuration_url: str, token: str | None) -> None:
        self._tool, self._configuration_url, self._token = tool, configuration_url, token
        self._product = ""

    def get_request_session(self) -> LimitedSession:
        return LimitedSession()

    def get_openid_configuration_endpoint(self) -> str:
        return self._configuration_url

    def get_registration_token(self) -> Any:
        return self._token

    def get_openid_configuration(self) -> dict[str, Any]:
        """Unlike the library's, it sends the token, which Canvas wants here too."""
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        with self.get_request_session() as session:
            if not (reply := session.get(self._configuration_url, headers=headers)).ok:
                raise LtiServiceException("", reply)
        configuration: dict[str, Any] = json.loads(reply.content)
        self._product = configuration[f"{SPEC}lti-platform-configuration"].get("product_family_code") or ""
        return configuration

    def lti_registration_data(self) -> dict[str, Any]:
        tool = self._tool
        picker: dict[str, object] = {"target_link_uri": tool.picker_url, "label": tool.name}
        if self._product == "canvas":
            picker["placements"] = [_CANVAS + each for each in _PLACEMENTS]
        return {
            "application_type": "web",
            "response_types": self.response_types,
            "grant_types": self.grant_types,
            "token_endpoint_auth_method": "private_key_jwt",
            "client_name": tool.name,
            "initiate_login_uri": tool.at("login"),
            "redirect_uris": [tool.at("launch")],
            "jwks_uri": tool.at("keys"),
            "scope": " ".join(SCOPES),
            _TOOL: {
                "domain": urlsplit(tool.url).netloc,
                "description": _DESCRIPTION,
                "target_link_uri": tool.at("launch"),
                "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
                "custom_parameters": CUSTOM_PARAMETERS,
                "messages": [{"type": "LtiDeepLinkingRequest", **picker}],
                **({f"{_CANVAS}privacy_level": "public"} if self._product == "canvas" else {}),
            },
        }

    def complete_registration(
        self, openid_configuration: dict[str, Any], openid_registration: dict[str, Any]
    ) -> Connection:
        # Canvas gives a bare host here, and wants its token address instead.
        audience = openid_configuration.get("authorization_server") or ""
        return Connection(
            issuer=openid_configuration["issuer"],
            client_id=str(openid_registration["client_id"]),
            login_url=openid_configuration["authorization_endpoint"],
            token_url=openid_configuration["token_endpoint"],
            key_set_url=openid_configuration["jwks_uri"],
            token_audience="" if self._product == "canvas" else audience,
            product=self._product,
        )
