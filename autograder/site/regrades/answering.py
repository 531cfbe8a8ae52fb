"""The team's list of requests, and the screen on which one is answered."""

from collections.abc import Callable
from typing import Any

from flask import abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from autograder.course.regrades import Request, all_requests, requests_of
from autograder.course.regrades.answering import Case, Entered, answer, pass_on
from autograder.errors import CourseError, Outdated
from autograder.gradebook.connection import reading
from autograder.gradebook.people import read_people, read_person
from autograder.gradebook.requests import read_requests
from autograder.model.answer_texts import answer_texts
from autograder.model.identity import without_names
from autograder.model.person import Person
from autograder.model.regrade import Referral
from autograder.model.versions import stamp
from autograder.reports.outline import pictures_of, tasks_of
from autograder.site import forms
from autograder.site.access import for_markers
from autograder.site.forms import Page
from autograder.site.marking.common import desk_for
from autograder.site.marking.replies import for_screen
from autograder.site.regrades.common import blueprint, question_title, typed
from autograder.site.state import site, user
from autograder.site.wording import say
from autograder.site.work_page import standing_of

# What of the address is kept from one request to the next.
_KEPT = "show", "assignment", "names"


@blueprint.get("/regrades/")
@for_markers
def inbox() -> str:
    lists = _lists()
    page = Page(lists.get(show := request.values.get("show", ""), []))
    with reading(site.course) as db:
        people = read_people(db)
    reasons = {
        each.id: _as_read(people.get(each.student) or Person(each.student))(each.reason)
        for each in page.items
    }
    counts = {name: len(found) for name, found in lists.items()}
    return render_template(
        "regrades/inbox.html",
        page=page,
        show=show,
        counts=counts,
        reasons=reasons,
        people=people if request.values.get("names") else None,
        address=_address,
    )


@blueprint.route("/regrades/<request_id>", methods=["GET", "POST"])
@for_markers
def one(request_id: str) -> ResponseReturnValue:
    """A refusal is shown at once, with all that was typed."""
    if not (found := all_requests(site.course, id=request_id)):
        abort(404, "There is no such request.")
    asked, refusal = found[0], None
    if request.method == "POST":
        try:
            say(_act(asked))
            return redirect(_after(asked), 303)
        except CourseError as error:
            refusal = error
    elif not (user.is_staff or asked.to == user.id or asked.state != "waiting"):
        abort(403, "This request is with someone else.")
    try:
        shown = _shown(Case(site.course, request_id, user.id, user.is_staff), refusal)
    except Outdated as closed:
        return _closed(asked, str(closed)), 409 if refusal else 200
    return render_template("regrades/request.html", address=_address, **shown), 409 if refusal else 200


@blueprint.get("/regrades/<request_id>/next")
@for_markers
def skip(request_id: str) -> ResponseReturnValue:
    found = all_requests(site.course, id=request_id)
    return redirect(_after(found[0]) if found else _address("inbox"))


@blueprint.app_template_global()
def count_requests(assignment_id: str) -> int:
    """All that were made and not withdrawn. Telling which are open would slow a large class's list."""
    with reading(site.course) as db:
        return sum(not each.is_withdrawn for each in read_requests(db, assignment=assignment_id))


@blueprint.app_template_global()
def requests_on(assignment_id: str, student: str) -> list[Request]:
    return [each for each in requests_of(site.course, student) if each.assignment == assignment_id]


def _lists() -> dict[str, list[Request]]:
    """By the address's `show`. A marker has only their own."""
    login, is_staff = user.id, user.is_staff
    kinds: dict[str, Callable[[Request], object]] = {
        "": lambda each: each.is_for(login, is_staff),
        "others": lambda each: is_staff and each.state == "waiting" and not each.is_for(login, is_staff),
        "paused": lambda each: is_staff and each.state == "paused",
        "lapsed": lambda each: is_staff and each.state == "lapsed",
        "answered": lambda each: each.state == "answered" and _may_read(each),
    }
    only = {"assignment": name} if (name := request.values.get("assignment")) else {}
    everything = all_requests(site.course, **only)
    lists = {name: list(filter(wanted, everything)) for name, wanted in kinds.items()}
    lists["answered"].sort(key=lambda each: each.reply.at if each.reply else each.asked_at, reverse=True)
    return lists


def _may_read(asked: Request) -> bool:
    """Whether this person may read a request that is no longer waiting."""
    return user.is_staff or bool(asked.reply and asked.reply.by == user.id)


def _address(view: str, **values: Any) -> str:
    kept = {name: request.values.get(name) for name in _KEPT} | values
    given: dict[str, Any] = {name: value for name, value in kept.items() if value}
    return url_for(f"regrades.{view}", **given)


def _after(last: Request) -> str:
    """The next on the same list, going round to any that were skipped. With none, the list itself."""
    show = "others" if request.values.get("show") == "others" else ""
    rest = [each for each in _lists()[show] if each.id != last.id]
    later = [each for each in rest if each.asked_at > last.asked_at] or rest
    return _address("one", request_id=later[0].id, show=show) if later else _address("inbox", show="")


def _act(asked: Request) -> str:
    course, text, title = site.course, typed("reply"), question_title(asked).striptags()
    # A double press sends the form twice, and the second must change nothing.
    if "pass" in request.form:
        if asked.referral != Referral(by=user.id, note=text):
            pass_on(course, asked.id, user.is_staff, text)
        return f"The request on {title} is now with the staff."
    reply = asked.reply if asked.state == "answered" else None
    if not (reply and (reply.by, reply.text) == (user.id, text)):
        entered = Entered(_ticked(), forms.number("score"), _new_comment())
        reply = answer(course, asked.id, user.is_staff, text, entered, forms.text("seen"))
    return f"Your reply on {title} is sent. You {reply.outcome}."


def _ticked() -> dict[str, float]:
    whole, half = request.form.getlist("whole"), request.form.getlist("half")
    return dict.fromkeys(whole, 1.0) | dict.fromkeys(half, 0.5)


def _new_comment() -> str | None:
    """None where its box was left alone."""
    comment = typed("comment")
    return comment if "comment" in request.form and stamp(comment) != forms.text("comment_was") else None


def _person(asked: Request) -> Person:
    with reading(site.course) as db:
        return read_person(db, asked.student) or Person(asked.student)


def _as_read(person: Person) -> Callable[[str], str]:
    """For what a student wrote, which they may have signed."""
    return str if request.values.get("names") else lambda text: without_names(text, person)


def _closed(asked: Request, why: str) -> str:
    asked = next(iter(all_requests(site.course, id=asked.id)), asked)
    may_read = _may_read(asked) and asked.state != "withdrawn"
    marks = standing_of(asked.assignment, asked.student).marks if asked.state == "answered" else {}
    with reading(site.course) as db:
        is_enrolled = read_person(db, asked.student) is not None
    return render_template(
        "regrades/closed.html",
        asked=asked,
        mark=marks.get(asked.question),
        why=why
        if _may_read(asked) or asked.state == "withdrawn"
        else "This request does not wait for you now.",
        may_read=may_read,
        is_enrolled=is_enrolled,
        as_read=_as_read(_person(asked)),
        unsent=typed("reply"),
        address=_address,
    )


def _shown(case: Case, refusal: CourseError | None) -> dict[str, object]:
    asked, question, person = case.request, case.question, _person(case.request)
    earlier = all_requests(site.course, assignment=asked.assignment, student=asked.student)
    shown: dict[str, object] = {
        "case": case,
        "kept": {name: request.values[name] for name in _KEPT if request.values.get(name)},
        "person": person,
        "as_read": _as_read(person),
        "task": tasks_of(case.assignment).get(asked.question),
        "earlier": [e for e in earlier if e.question == asked.question and e.reply and e.id != asked.id],
        "refusal": refusal and refusal.on_site,
        "form": _form(case, refusal),
    }
    if question and question.is_by_hand:
        desk = desk_for(asked.assignment, asked.question)
        shown["paper"] = for_screen(desk, desk.open(case.grade_id), bool(request.values.get("names")))
        shown["pictures"] = pictures_of(case.assignment, question.cell, case.scheme.model)
    elif question and (result := case.standing.result):
        shown["code"] = (
            result.answers.get(question.name) or answer_texts(case.assignment, result)[question.name]
        )
        shown["verdict"], shown["helpers"] = result.exercises.get(question.name), result.helpers
    return shown


def _form(case: Case, refusal: CourseError | None) -> dict[str, object]:
    start, asked = case.start, case.request
    comment = forms.as_sent(case.mark.comment) if case.mark else ""
    form: dict[str, object] = {
        "shares": start.shares,
        "score": forms.as_typed(start.typed),
        "reply": typed("reply") if refusal else asked.reply.text if asked.reply else "",
        "comment": comment if (new := _new_comment()) is None else new,
        "comment_was": stamp(comment),
        "mark_was": stamp([case.score, start.shares, start.typed, case.rubric.version]),
    }
    # Ticks that were meant to keep an older mark must not now replace a colleague's.
    if refusal and forms.text("mark_was") == form["mark_was"]:
        form |= {"shares": _ticked(), "score": forms.text("score")}
    return form
