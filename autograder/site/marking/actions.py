"""What the marking screen's script asks for. Every reply also says how far the class has got."""

from typing import Annotated, Any, TypeVar

from flask import abort, render_template, request
from pydantic import BaseModel, Field, ValidationError

from autograder.course.by_hand.marking_desk import Desk, Opened
from autograder.course.by_hand.pile import Marker
from autograder.course.by_hand.shown_work import is_run_for_markers, run_answer
from autograder.gradebook.connection import reading
from autograder.gradebook.marksheet import Given
from autograder.gradebook.people import read_person
from autograder.model.mark_scheme import follow_master
from autograder.model.rubric import Item, Ticks, read_points
from autograder.reports.outputs import safe_outputs
from autograder.reports.text import MAX_CHARACTERS
from autograder.site.marking.common import QUESTION, blueprint, desk_for, student_of
from autograder.site.state import site, user

MOST_ITEMS = 60

Json = dict[str, Any]
# PostgreSQL cannot store a NUL.
Text = Annotated[str, Field(max_length=MAX_CHARACTERS, pattern=r"^[^\x00]*$")]


class Asking(BaseModel):
    tab: Text = ""
    # The answers that the page shows, has ready, or has yet to save.
    holding: list[Text] = []
    skipped: list[Text] = []
    # The answer to open, or the one that the next should be like.
    answer: Text = ""
    names: bool = False
    # The version of the rubric that the page has.
    rubric: Text = ""

    @property
    def marker(self) -> Marker:
        return Marker(user.id, self.tab)


class Saving(BaseModel):
    answer: Text
    # The versions of the answer and the mark that were on the screen.
    work: Text
    replaces: Text
    # None withdraws the mark.
    shares: dict[str, float] | None
    score: Text = ""
    comment: Text = ""
    alone: bool = False


class TypedItem(BaseModel):
    id: Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
    points: Text
    text: Text
    note: Text = ""


class Editing(BaseModel):
    rubric: Text
    items: Annotated[list[TypedItem], Field(max_length=MOST_ITEMS)]


@blueprint.post(f"{QUESTION}/next")
def next_answer(assignment_id: str, question: str) -> Json:
    desk, asked = desk_for(assignment_id, question), _sent(Asking)
    opened = desk.take(asked.marker, asked.holding, asked.skipped, asked.answer)
    return _state(desk, asked) | {"answer": opened and _answer(desk, opened, asked.names)}


@blueprint.post(f"{QUESTION}/open")
def open_answer(assignment_id: str, question: str) -> Json:
    desk, asked = desk_for(assignment_id, question), _sent(Asking)
    asked.holding.append(asked.answer)
    return {"answer": _answer(desk, desk.open(asked.answer), asked.names)} | _state(desk, asked, hold=True)


@blueprint.post(f"{QUESTION}/hold")
def hold(assignment_id: str, question: str) -> Json:
    return _state(desk_for(assignment_id, question), _sent(Asking), hold=True)


@blueprint.post(f"{QUESTION}/save")
def save(assignment_id: str, question: str) -> Json:
    desk, sent = desk_for(assignment_id, question), _sent(Saving)
    typed = read_points(sent.score) if sent.score.strip() else None
    seen = {"work": sent.work, "replaces": sent.replaces}
    count = desk.save(
        sent.answer, sent.shares, typed, sent.comment.strip(), by=user.id, alone=sent.alone, **seen
    )
    return {"saved": count, "total": len(desk.pile.papers), "pending": len(desk.pending)}


@blueprint.post(f"{QUESTION}/run")
def run(assignment_id: str, question: str) -> Json:
    desk = desk_for(assignment_id, question)
    student = student_of(desk, _sent(Asking).answer)
    if not is_run_for_markers(desk.assignment, desk.question):
        abort(404, "This question has no code to run.")
    outputs = run_answer(desk.course, desk.assignment, desk.question, student, site.engine)
    return {"html": render_template("marking/run.html", outputs=safe_outputs(outputs))}


@blueprint.get(f"{QUESTION}/comments")
def comments(assignment_id: str, question: str) -> Json:
    return {"comments": desk_for(assignment_id, question).comments()}


@blueprint.get(f"{QUESTION}/rubric")
def rubric_editor(assignment_id: str, question: str) -> Json:
    """With `?master=1`, the editor starts from the master notebook's present items."""
    desk = desk_for(assignment_id, question)
    rubric = follow_master(desk.rubric, desk.scheme.rubric) if request.args.get("master") else desk.rubric
    kept = {item.id for item in rubric.items}
    gone = [item for item in desk.rubric.items if item.id not in kept]
    html = render_template("marking/editor.html", items=rubric.items, gone=gone, uses=desk.uses())
    return {"html": html, "version": desk.rubric.version}


@blueprint.post(f"{QUESTION}/rubric")
def change_rubric(assignment_id: str, question: str) -> Json:
    desk, sent = desk_for(assignment_id, question), _sent(Editing)
    items = [
        Item(id=item.id, points=read_points(item.points), text=item.text.strip(), note=item.note.strip())
        for item in sent.items
    ]
    return {"changed": desk.change_rubric(items, by=user.id, replaces=sent.rubric)}


_Sent = TypeVar("_Sent", bound=BaseModel)


def _sent(kind: type[_Sent]) -> _Sent:
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as error:
        fault = error.errors()[0]
        abort(422, f"Nothing was saved. {' '.join(map(str, fault['loc']))}: {fault['msg']}.")


def _state(desk: Desk, asked: Asking, hold: bool = False) -> Json:
    version = f"{desk.rubric.version} {desk.rubric.based_on} {desk.scheme.rubric.version} {desk.points}"
    state = {
        "taken": desk.pile.hold(asked.marker, asked.holding) if hold else None,
        "total": len(desk.pile.papers),
        "pending": len(desk.pending),
        "unready": len(desk.unready),
        "colleagues": desk.pile.colleagues(asked.marker),
    }
    if version == asked.rubric:
        return state
    html = render_template("marking/rubric.html", desk=desk)
    return state | {"rubric": {"version": version, "points": desk.points, "html": html}}


def _answer(desk: Desk, opened: Opened, shows_names: bool) -> Json:
    name = ""
    if shows_names:
        with reading(desk.course) as db:
            person = read_person(db, opened.student)
        name = f"{person.name} ({person.id})" if person and person.name else opened.student
    given = opened.given
    is_to_run = bool(opened.work.text) and is_run_for_markers(desk.assignment, desk.question)
    # An earlier answer's mark is described, but not filled in, so that Enter alone cannot give it again.
    start = opened.precedent or (Given(given.id, None, None, given.comment) if given.is_reopened else given)
    ticks = start.ticks or Ticks()
    is_typed = start.score is not None and (not ticks.shares or bool(ticks.adjustment))
    return {
        "id": given.id,
        "work": opened.work.version,
        "version": given.version,
        "is_pending": given.is_pending,
        "is_marked": given.score is not None,
        "copies": opened.copies,
        "is_to_run": is_to_run,
        "form": {
            "shares": ticks.shares,
            "score": f"{start.score:g}" if is_typed else "",
            "comment": start.comment,
        },
        "html": render_template(
            "marking/answer.html", desk=desk, opened=opened, name=name, is_to_run=is_to_run
        ),
    }
