"""Staff change one student's marks, settle their hold, excuse them, or give them a score."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from autograder.course.by_hand.marking import NewMark, set_marks
from autograder.course.scoring import rulings
from autograder.course.scoring.held_work import other_work
from autograder.course.scoring.recording import book_of
from autograder.course.scoring.settling import decided_on, notebooks_in, settle
from autograder.errors import CourseError, Outdated
from autograder.model.answer_texts import answer_texts
from autograder.model.ruling import work_in
from autograder.model.standing import Mark, Standing
from autograder.model.versions import stamp
from autograder.site import forms
from autograder.site.stale_pages import unchanged
from autograder.site.state import known_student, site
from autograder.site.wording import say
from autograder.site.work_page import WORK, back_to_work, standing_of

blueprint = Blueprint("scores", __name__, url_prefix=WORK)


def shown(assignment_id: str, standing: Standing) -> dict[str, object]:
    """For staff/work/scores.html."""
    course, result = site.course, standing.work.result
    assignment = course.assignment(assignment_id)
    texts = answer_texts(assignment, result) if result else {}
    # Unlike nbgrader, our grader records under a test's own name all the code that it tested.
    texts |= {name: text for name, text in (result.answers if result else {}).items() if name in texts}
    found: dict[str, object] = {
        "answer_texts": texts,
        "marks_shown": {name: " ".join(_as_shown(standing, name)) for name in standing.marks},
        "typed_marks": {name: forms.as_typed(mark.manual) for name, mark in standing.marks.items()},
        "hold_seen": _hold_facts(standing),
        "ruling_seen": _ruling_facts(standing),
        "worths": {} if standing.is_graded else book_of(course, assignment, students=()).points,
    }
    if standing.status == "held" and standing.given is None:
        submission = course.submission(standing.student, assignment_id)
        in_view = [text for name, text in texts.items() if text and not assignment.questions[name].is_by_hand]
        found["notebooks"] = notebooks_in(submission)
        found["own_files"], found["more_files"] = other_work(course, assignment, submission, in_view)
    return found


@blueprint.post("/settle")
def settle_hold(assignment_id: str, student: str) -> ResponseReturnValue:
    """With no decision in the form, it undoes the last."""
    known_student(assignment_id, student)
    typed = {name: forms.number(f"score:{name}") for name in _questions_in_form()}
    scores = {name: score for name, score in typed.items() if score is not None}
    total, notebook = forms.number("score"), forms.text("notebook") or None
    if total is None and "score" in request.form:
        raise CourseError("Type the total first.")
    standing = standing_of(assignment_id, student)
    # `settle` checks again that nothing has changed since `standing`, before it saves.
    with unchanged("This hold", lambda: _hold_facts(standing)):
        result = settle(
            site.course,
            assignment_id,
            student,
            site.engine,
            accept="accept" in request.form or bool(typed),
            notebook=notebook,
            score=scores or total,
            shown=standing.work.result,
        )
    if result.status == "held":
        say("It is held.", tone="warn")
    else:
        say(f"It is settled, with an autograded score of {result.score:g}.")
    return back_to_work(assignment_id, student)


@blueprint.post("/marks")
def save_marks(assignment_id: str, student: str) -> ResponseReturnValue:
    known_student(assignment_id, student)
    standing = standing_of(assignment_id, student)
    if not standing.is_graded:
        raise Outdated(f"This work has no marks now: it is {standing.in_words}. Nothing was saved.")
    entered = {name: _entered(standing, name) for name in _questions_in_form()}
    if not (new := {name: mark for name, mark in entered.items() if mark}):
        say("You changed no mark, so there was nothing to save.", tone="info")
        return back_to_work(assignment_id, student)
    work = standing.result.fingerprint if standing.result else ""
    saved = set_marks(site.course, assignment_id, student, new, work)
    say(*(_saved_in_words(name, mark, saved[name]) for name, mark in new.items()))
    return back_to_work(assignment_id, student)


@blueprint.post("/<any(excuse, score):kind>")
def rule(assignment_id: str, student: str, kind: str) -> ResponseReturnValue:
    known_student(assignment_id, student)
    course = site.course
    with unchanged("This student's standing", lambda: _ruling_facts(standing_of(assignment_id, student))):
        if "undo" in request.form:
            withdraw = rulings.withdraw_excusal if kind == "excuse" else rulings.withdraw_score
            standing = withdraw(course, assignment_id, student)
        elif kind == "excuse":
            standing = rulings.excuse(course, assignment_id, student)
        elif (score := forms.number("score")) is None:
            raise CourseError("Type the score first.")
        else:
            standing = rulings.give_score(course, assignment_id, student, score)
    say(f"It is now {standing.in_words}." if standing.status != "excused" else f"{student} is excused.")
    return back_to_work(assignment_id, student)


def _questions_in_form() -> list[str]:
    return [field.removeprefix("score:") for field in request.form if field.startswith("score:")]


def _entered(standing: Standing, name: str) -> NewMark | None:
    """What the person changed of this mark, or None. A field that they left alone never overwrites."""
    now = _as_shown(standing, name) if name in standing.marks else ["", "", ""]
    facts, score_shown, comment_shown = [*(forms.text(f"shown:{name}").split() or now), "", ""][:3]
    score, comment = forms.number(f"score:{name}"), forms.text(f"comment:{name}")
    is_score_new = stamp(score) != score_shown
    is_comment_new = f"comment:{name}" in request.form and stamp(comment) != comment_shown
    about_reopened = forms.text(f"reopened:{name}")
    if not (is_score_new or is_comment_new or about_reopened):
        return None
    if name not in standing.marks or facts != now[0]:
        raise Outdated(
            f"The work or the mark for {name} has changed since you opened the page. Nothing was saved. "
            "Look at it, and save again."
        )
    mark = standing.marks[name]
    if about_reopened == "keep" and not is_score_new:
        score = mark.reopened
    return NewMark(
        score if is_score_new or about_reopened else ..., comment if is_comment_new else None, replaces=mark
    )


def _saved_in_words(name: str, entered: NewMark, saved: Mark) -> str:
    if entered.score is ...:
        return f"The comment on {name} is {'saved' if saved.comment else 'removed'}."
    return f"{name} now awaits marking." if saved.score is None else f"{name} now has {saved.score:g}."


def _as_shown(standing: Standing, name: str) -> list[str]:
    """Stamps of what the mark rests on, and of what its two fields began with."""
    mark, work = standing.marks[name], standing.result.fingerprint if standing.result else ""
    facts = work, mark.score, mark.max, mark.by_hand, mark.reopened, mark.comment
    typed = forms.as_typed(mark.manual)
    return [stamp(facts), stamp(float(typed) if typed else None), stamp(forms.as_sent(mark.comment))]


def _hold_facts(standing: Standing) -> object:
    return standing.status in ("excused", "given"), standing.work.result and decided_on(standing.work.result)


def _ruling_facts(standing: Standing) -> object:
    """A given score depends on any work, too: giving it again passes that work over."""
    over = standing.given is not None and (standing.status, work_in(standing.work.result))
    return standing.status == "excused", standing.given, over
