"""What the test LMS stores, and how Canvas and Moodle each describe a person. All of this is ours.

The shapes follow Canvas's lib/lti/substitutions_helper.rb and names_and_roles_serializer.rb, and Moodle's
mod/lti/locallib.php and memberships.php. Every person is simulated.
"""

import itertools
import json
from dataclasses import dataclass, field

from jwcrypto.jwk import JWK

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_VOCABULARY = "http://purl.imsglobal.org/vocab/"
_CANVAS_ROLES = {
    "teacher": ["lis/v2/membership#Instructor"],
    "assistant": ["lis/v2/membership#Instructor", "lis/v2/membership/Instructor#TeachingAssistant"],
    "student": ["lis/v2/membership#Learner"],
    "observer": ["lis/v2/membership#Mentor"],
    "test student": ["lis/v2/membership#Learner", "lti/system/person#TestUser"],
}
STUDENTS = [f"s{n}" for n in range(1, 8)]


@dataclass
class Course:
    id: str
    title: str
    roles: dict
    links: dict = field(default_factory=dict)
    items: dict = field(default_factory=dict)
    # Every accepted score, oldest first, by line item and login.
    scores: dict = field(default_factory=dict)

    def grade(self, item, login):
        """As the gradebook shows it, scaled to the column's maximum."""
        score = (self.scores.get((item, login)) or [{}])[-1]
        if "scoreGiven" not in score or score["gradingProgress"] != "FullyGraded":
            return None
        return round(score["scoreGiven"] / score["scoreMaximum"] * self.items[item]["scoreMaximum"], 6)


class School:
    client_id, deployment_id = "10000000000042", "7"

    def __init__(self, url, product):
        self.url, self.product, self.like_canvas = url, product, product == "canvas"
        # Hosted Canvas has one issuer for every school, and serves nothing from it that a tool needs.
        self.issuer = "https://canvas.invalid" if self.like_canvas else url
        key = JWK.generate(kty="RSA", size=2048)
        self.private_key = key.export_to_pem(private_key=True, password=None).decode()
        self.public_key = key.export_to_pem().decode()
        self.tool = {}
        roles = {"teacher": "teacher", "assistant": "assistant"} | dict.fromkeys(STUDENTS, "student")
        if self.like_canvas:
            roles |= {"observer": "observer", "preview": "test student"}
        others = {"teacher": "teacher", "s1": "student", "outsider": "student"}
        self.courses = {"2": Course("2", "Statistics", roles), "3": Course("3", "Another course", others)}
        self.logins = list(roles | others)
        self._numbers = itertools.count(11)
        self.behave()

    def behave(self):
        """A test sets these to make the LMS go wrong."""
        self.broken_roster_page, self.refuses_scores = None, False
        self.wrong_claims, self.token_seconds = {}, 60

    def id_of(self, login):
        return str(100 + self.logins.index(login))

    def login_of(self, user_id):
        return next((login for login in self.logins if self.id_of(login) == user_id), None)

    def roster_url(self, course):
        return f"{self.url}/courses/{course.id}/members"

    def items_url(self, course):
        return f"{self.url}/courses/{course.id}/items"

    def with_query(self, url):
        return url if self.like_canvas else f"{url}?type_id={self.deployment_id}"

    def add_item(self, course, item):
        number = str(next(self._numbers))
        course.items[number] = item | {"id": self.with_query(f"{self.items_url(course)}/{number}")}
        return course.items[number]

    def add_link(self, course, picked):
        number = str(next(self._numbers))
        course.links[number] = link = dict(picked)
        if "lineItem" in picked:
            item = {"label": picked["title"], **picked["lineItem"], "resourceLinkId": number}
            link["item_url"] = self.add_item(course, item)["id"]

    def launch_roles(self, course, login):
        role = course.roles[login]
        if self.like_canvas:
            # Canvas adds what the person is anywhere in the school, and a student may teach elsewhere.
            everywhere = ["lis/v2/system/person#User", "lis/v2/institution/person#Instructor"]
            return [_VOCABULARY + name for name in _CANVAS_ROLES[role] + everywhere]
        return [f"{_VOCABULARY}lis/v2/membership#{'Learner' if role == 'student' else 'Instructor'}"]

    def names(self, login):
        return {
            "name": f"Simulated {login.title()}",
            "given_name": "Simulated",
            "family_name": login.title(),
            "email": f"{login}@school.invalid",
        }

    def custom(self, login, link):
        """A variable that the LMS does not know stays as it was written."""
        known = {"$User.username": login}
        if self.like_canvas:
            known |= {
                "$Canvas.user.id": self.id_of(login),
                "$com.instructure.User.sectionNames": json.dumps(["A"]),
            }
        asked = link.get("custom", {}) | self.tool.get("custom", {})
        return {name: known.get(value, value) for name, value in asked.items()}

    def launch_claims(self, login):
        claims = self.names(login) | {
            CLAIM + "tool_platform": {"product_family_code": self.product, "guid": "school"},
            CLAIM + "lis": {"person_sourcedid": f"sis-{login}" if self.like_canvas else ""},
        }
        return claims if self.like_canvas else claims | {CLAIM + "ext": {"user_username": login}}

    def member(self, course, login, link_id):
        member, role = {"user_id": self.id_of(login), **self.names(login)}, course.roles[login]
        if not self.like_canvas:
            # Moodle's roster calls a non-editing teacher a learner, though their launch does not.
            roles = ["Instructor" if role == "teacher" else "Learner"]
            return member | {"roles": roles, "ext_user_username": login, "lis_person_sourcedid": ""}
        if link_id:
            member["message"] = [{CLAIM + "custom": self.custom(login, course.links.get(link_id, {}))}]
        roles = [_VOCABULARY + name for name in _CANVAS_ROLES[role]]
        return member | {"roles": roles, "lis_person_sourcedid": f"sis-{login}"}
