"""The links that an instructor adds from the LMS's picker, and the signed answer that adds them."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from pylti1p3.deep_link import DeepLink

from autograder.course.quizzes.papers import templates_in_use
from autograder.course.scoring.grading import automatic_points
from autograder.engine import Runner
from autograder.gradebook.connection import reading
from autograder.gradebook.lms_grades import Graded
from autograder.gradebook.quizzes import read_quizzes
from autograder.lti.columns import tag_of
from autograder.lti.platform import registration_of
from autograder.lti.registration import Tool
from autograder.lti.spec import SPEC
from autograder.lti.targets import Target
from autograder.quiz.drawing import by_idea
from autograder.quiz.sitting import SUFFIX, Quiz
from autograder.store.course import Course
from autograder.store.former_names import lasting_key
from autograder.store.lti import Connection


def link_to(course: Course, engine: Runner, tool: Tool, target: Target, has_columns: bool) -> dict[str, Any]:
    """As the LMS takes it. The library's own form of a link cannot ask for a new window."""
    title, asked = tool.name, {}
    if target.assignment:
        title, asked = target.assignment, {"open": lasting_key(course, target.assignment)}
    if target.part != "work":
        title, asked = f"{title} {target.part}", asked | {"part": target.part}
    link: dict[str, Any] = {"type": "ltiResourceLink", "title": title, "url": tool.at("launch")}
    link["window"] = {"targetName": "_blank"}
    if asked:
        # Some versions of Canvas launch with the tool's address, and not the link's.
        link |= {"url": f"{link['url']}?{urlencode(asked)}", "custom": asked}
    if has_columns and (graded := target.graded) and (points := _points(course, engine, graded)) > 0:
        link["lineItem"] = {
            "scoreMaximum": points,
            "label": title,
            "tag": target.assignment + (SUFFIX if graded.part == "quiz" else ""),
            "resourceId": tag_of(course, graded),
        }
    return link


def signed_answer(
    course: Course, connection: Connection, deployment_id: str, settings: Any, links: Sequence[object]
) -> str:
    deep_link = DeepLink(registration_of(course, connection), deployment_id, settings)
    message = deep_link.get_message_jwt([]) | {f"{SPEC}lti-dl/claim/content_items": list(links)}
    return str(deep_link.encode_jwt({name: value for name, value in message.items() if value is not None}))


def _points(course: Course, engine: Runner, graded: Graded) -> float:
    if graded.part == "quiz":
        with reading(course) as db:
            quiz = read_quizzes(db).get(graded.assignment, Quiz())
        return quiz.points or len(by_idea(templates_in_use(course, graded.assignment)))
    assignment = course.assignment(graded.assignment)
    by_hand = (each.points or 0.0 for each in assignment.questions.values() if each.is_by_hand)
    return round(sum(automatic_points(assignment, engine).values()) + sum(by_hand), 6)
