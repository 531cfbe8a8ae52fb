"""Staff settle one student's hold, or change their marks."""

from dataclasses import replace

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from autograder.course.by_hand.marking import set_mark
from autograder.course.scoring.settling import notebooks_in, settle
from autograder.errors import Outdated
from autograder.model.standing import Mark, Standing
from autograder.model.versions import digest
from autograder.site import forms
from autograder.site.state import known_student, site, user
from autograder.site.wording import say
from autograder.site.work_page import WORK, back_to_work, standing_of

blueprint = Blueprint("scores", __name__, url_prefix=WORK)


def shown(assignment_id: str, standing: Standing) -> dict[str, object]:
    """For staff/work/scores.html."""
    return {
        "marks_seen": {name: _as_seen(standing, mark) for name, mark in standing.marks.items()},
        "notebooks": notebooks_in(site.course.submission(standing.student, assignment_id))
        if standing.status == "held"
        else [],
    }


@blueprint.post("/settle")
def settle_hold(assignment_id: str, student: str) -> ResponseReturnValue:
    known_student(assignment_id, student)
    result = settle(
        site.course,
        assignment_id,
        student,
        site.engine,
        by=user.id,
        accept="accept" in request.form,
        notebook=request.form.get("notebook") or None,
        score=forms.number("score"),
    )
    if result.status == "held":
        say("It is held.", tone="warn")
    else:
        say(f"It is settled, with an autograded score of {result.score:g}.")
    return back_to_work(assignment_id, student)


@blueprint.post("/marks")
def override(assignment_id: str, student: str) -> ResponseReturnValue:
    known_student(assignment_id, student)
    standing = standing_of(assignment_id, student)
    question, score = forms.text("question"), forms.number("score")
    mark = standing.marks.get(question)
    if mark is None or forms.text("seen") != _as_seen(standing, mark):
        raise Outdated("This work or its mark has changed since you opened the page. Nothing was saved.")
    comment = forms.text("comment") if "comment" in request.form else None
    saved = set_mark(
        site.course, assignment_id, student, question, score, by=user.id, comment=comment, replaces=mark
    )
    say(f"{question} now awaits marking." if saved.score is None else f"{question} now has {saved.score:g}.")
    return back_to_work(assignment_id, student)


def _as_seen(standing: Standing, mark: Mark) -> str:
    """A form carries this, so that it cannot undo what a colleague or the student has done since."""
    work = standing.result.fingerprint if standing.result else ""
    return digest({work: ascii(replace(mark, given_at=None)).encode()})[:16]
