"""What a launch says, once it has been checked."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from autograder.lti.roles import Role, is_test_student, role_of
from autograder.lti.spec import SPEC
from autograder.store.lti import Connection, LmsCourse

AGAIN = "Go back to your course, reload the page, and click the link again."


class Refused(Exception):
    """Its message is for whoever clicked."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Launch:
    claims: dict[str, Any]

    @property
    def account(self) -> str:
        return str(self.claims["sub"])

    @property
    def name(self) -> str:
        parts = (_text(self.claims, key) for key in ("given_name", "family_name"))
        return _text(self.claims, "name") or " ".join(parts).strip()

    @property
    def role(self) -> Role | None:
        return role_of(self._roles)

    @property
    def is_test_student(self) -> bool:
        return is_test_student(self._roles)

    @property
    def deployment_id(self) -> str:
        return _text(self.claims, f"{SPEC}lti/claim/deployment_id")

    @property
    def product(self) -> str:
        return _text(self._part("lti/claim/tool_platform"), "product_family_code")

    @property
    def course(self) -> LmsCourse:
        context = self._part("lti/claim/context")
        return LmsCourse(
            context_id=_text(context, "id"),
            title=(_text(context, "title") or _text(context, "label"))[:200],
            memberships_url=_text(self._part("lti-nrps/claim/namesroleservice"), "context_memberships_url"),
            line_items_url=_text(self._part("lti-ags/claim/endpoint"), "lineitems"),
        )

    def line_item(self, known: LmsCourse) -> str:
        """The address of the link's column, or "". It is put under the host name that is `known`."""
        url = _text(self._part("lti-ags/claim/endpoint"), "lineitem")
        used, usual = (urlsplit(each.line_items_url).netloc for each in (self.course, known))
        return url.replace(f"//{used}/", f"//{usual}/", 1) if used and usual else url

    @property
    def picker_settings(self) -> dict[str, Any]:
        """Empty unless the LMS wants something picked."""
        is_picking = self.claims.get(f"{SPEC}lti/claim/message_type") == "LtiDeepLinkingRequest"
        return self._part("lti-dl/claim/deep_linking_settings") if is_picking else {}

    @property
    def asked(self) -> dict[str, str]:
        """The link's parameters. Nothing else of its address is used, so it can lead nowhere else."""
        query = _text(self.claims, f"{SPEC}lti/claim/target_link_uri").partition("?")[2]
        custom = self._part("lti/claim/custom")
        # The two are never mixed, or an edited address could give one link's column to another part.
        said = custom if "open" in custom else dict(parse_qsl(query))
        return {key: _text(said, key) for key in ("open", "part")}

    def is_from_bound_course(self, connection: Connection) -> bool:
        is_same = connection.bound is not None and connection.bound.context_id == self.course.context_id
        return is_same and self.deployment_id in connection.deployment_ids

    @property
    def _roles(self) -> list[str]:
        roles = self.claims.get(f"{SPEC}lti/claim/roles")
        return list(map(str, roles)) if isinstance(roles, list) else []

    def _part(self, name: str) -> dict[str, Any]:
        part = self.claims.get(SPEC + name)
        return part if isinstance(part, dict) else {}


def _text(said: dict[str, Any], key: str) -> str:
    return str(value).replace("\0", "") if isinstance(value := said.get(key), str | int) else ""
