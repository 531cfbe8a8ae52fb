"""Joins lti1p3platform (MIT licence), a platform side of LTI 1.3 that we did not write, to a `School`.

The library starts the login, builds and signs the id_token, publishes its keys, checks the tool's signatures,
issues and checks access tokens, validates the picker's reply, and answers AGS and NRPS requests. The classes
here fill the gaps that it leaves for an LMS: storage, and the shape of Flask's requests.
"""

from datetime import datetime
from urllib.parse import parse_qsl

import flask
from lti1p3platform.exceptions import LineItemNotFoundException, LtiServiceException
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.response import generate_next_link
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService, NamesRoleProvisioningService

PAGE_SIZE = 3


class Platform(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, school):
        self._registration = (
            Registration()
            .set_iss(school.issuer)
            .set_client_id(school.client_id)
            .set_deployment_id(school.deployment_id)
            .set_platform_private_key(school.private_key)
            .set_platform_public_key(school.public_key)
            .set_oidc_login_url(school.tool.get("login"))
            .set_launch_url(school.tool.get("launch"))
            .set_deeplink_launch_url(school.tool.get("picker"))
            .set_tool_key_set_url(school.tool.get("keys"))
        )

    def get_registration_by_params(self, **_):
        return self._registration


class FlaskRequest(Request):
    def build_metadata(self, request):
        query = request.args.to_dict()
        return {
            "method": request.method,
            "form_data": request.form.to_dict(),
            "get_data": query | {name: int(query[name]) for name in ("page", "limit") if name in query},
            "headers": request.headers,
            "json": request.get_json(silent=True),
        }


class Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        """Canvas and Moodle both send this as a form."""
        address, _, query = url.partition("?")
        return address, dict(parse_qsl(query))


class Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data.pop("launch_url"), launch_data


class Roster(NamesRoleProvisioningService):
    def __init__(self, school, course):
        super().__init__(FlaskRequest(flask.request), Platform(school=school), school.roster_url(course))
        self.school, self.course = school, course
        # The library only makes pages when it is given a limit.
        self.request.get_data.setdefault("limit", PAGE_SIZE)

    def get_context_by_id(self):
        return Context(self.course.id, self.course.id, self.course.title)

    def is_resource_link_valid(self, context_id, resource_link_id):
        return resource_link_id in self.course.links or (
            self.school.like_canvas and resource_link_id == context_id
        )

    def get_member_data_page(self, page=1, limit=None, rlid=None, **_):
        if page == self.school.broken_roster_page:
            raise LtiServiceException("This page is broken on purpose.", 503)
        people = list(self.course.roles)
        content = [self.school.member(self.course, login, rlid) for login in people]
        return {"content": content[(page - 1) * limit : page * limit], "has_next": page * limit < len(people)}


class Grades(AssignmentsGradesService):
    def __init__(self, school, course):
        super().__init__(FlaskRequest(flask.request), Platform(school=school), school.items_url(course))
        self.school, self.course = school, course

    def find_lineitems(self, resource_id=None, tag=None, resource_link_id=None, **_):
        wanted = {"resourceId": resource_id, "tag": tag, "resourceLinkId": resource_link_id}
        found = [
            item
            for item in self.course.items.values()
            if all(value in (None, item.get(name)) for name, value in wanted.items())
        ]
        return {"content": found, "has_next": False}

    def find_lineitem(self, line_item_id):
        if line_item_id not in self.course.items:
            raise LineItemNotFoundException
        return self.course.items[line_item_id]

    def create_lineitem(self, creation_data):
        return self.school.add_item(self.course, creation_data)

    def update_score(self, line_item_id, score):
        """The library checks nothing in a score. These rules are the stricter of Canvas's and Moodle's."""
        self.find_lineitem(line_item_id)
        if self.school.refuses_scores:
            raise LtiServiceException("This assignment is still unpublished", 422)
        login = self.school.login_of(score["userId"])
        if self.course.roles.get(login) != "student":
            raise LtiServiceException("User not found in course or is not a student", 422)
        if flask.request.content_type != "application/vnd.ims.lis.v1.score+json":
            raise LtiServiceException("That is not a score.", 400)
        if not {"activityProgress", "gradingProgress", "timestamp"} <= score.keys():
            raise LtiServiceException("The score is incomplete.", 400)
        if "scoreGiven" in score and not (score["scoreGiven"] >= 0 and score.get("scoreMaximum", 0) > 0):
            raise LtiServiceException("The score is out of range.", 422)
        earlier = self.course.scores.setdefault((line_item_id, login), [])
        if earlier and _second(score) <= _second(earlier[-1]):
            return UpdateScoreStatus.OLD_TIMESTAMP
        earlier.append(score)
        return UpdateScoreStatus.SUCCESS

    def not_offered(self, *_, **__):
        raise LtiServiceException("This LMS does not offer that.", 405)

    update_lineitem = delete_lineitem = get_results = not_offered


def _second(score):
    return int(datetime.fromisoformat(score["timestamp"]).timestamp())


def answer(service, handler, **arguments):
    """The library's reply, as Flask's."""
    reply = service.handle_resp(handler, **arguments)
    if reply.code >= 400:
        return {"error": reply.message}, reply.code
    headers, body = {"Content-Type": reply.media_type}, reply.result or {}
    if following := body.pop("next", None):
        headers["Link"] = generate_next_link(following)
    return flask.json.dumps(body.get("content", reply.result)), reply.code, headers
