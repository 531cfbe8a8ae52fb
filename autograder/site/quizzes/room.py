"""Supervising a quiz that is sat on the site."""

from datetime import timedelta
from typing import NamedTuple

from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from autograder.course.quizzes import room as rooms
from autograder.course.quizzes.marks import now, read_quiz
from autograder.gradebook.connection import reading
from autograder.gradebook.people import read_people
from autograder.model.person import Person
from autograder.quiz.room import ADMITS_FOR, REOPENS_FOR, latest_on_site, may_get_time, time_left
from autograder.quiz.sitting import MINUTES, Record, Sitting
from autograder.reports.pages import counted, duration
from autograder.site import forms
from autograder.site.stale_pages import unchanged
from autograder.site.state import known_assignment, site
from autograder.site.wording import say

blueprint = Blueprint("quiz_room", __name__, url_prefix="/staff/<assignment_id>/quiz/room")


class Seat(NamedTuple):
    person: Person
    record: Record
    # Their latest on the site.
    sitting: Sitting | None
    left: timedelta

    @property
    def is_waiting(self) -> bool:
        return self.record.may_sit and not self.left

    @property
    def facts(self) -> object:
        """What a form about their sitting depends on. Their typing is no part of it."""
        return self.sitting and (self.sitting.paper, self.sitting.ends)


@blueprint.app_template_filter()
def on_clock(length: timedelta) -> str:
    return "{}:{:02}".format(*divmod(int(length.total_seconds()), 60))


@blueprint.get("")
def control(assignment_id: str) -> str:
    seats, room = _seats(assignment_id), rooms.room_of(site.course, assignment_id)
    seats.sort(key=lambda seat: (not seat.left, not seat.sitting, not seat.is_waiting))
    return render_template(
        "quizzes/room.html",
        assignment_id=assignment_id,
        room=room,
        is_open=bool(room and room.is_open(now())),
        facts=_room_facts(assignment_id),
        seats=seats,
        page=forms.Page([seat for seat in seats if forms.is_sought(seat.person)]),
        in_room=sum(rooms.is_in_room(seat.sitting, room) for seat in seats if seat.sitting),
        usual_minutes=room.minutes if room else MINUTES,
        admits_for=duration(ADMITS_FOR),
        reopens_for=duration(REOPENS_FOR),
    )


@blueprint.get("/code")
def code(assignment_id: str) -> str:
    """For the projector, so it shows no names, marks or messages."""
    room = rooms.room_of(site.course, known_assignment(assignment_id))
    is_open = bool(room and room.is_open(now()))
    return render_template("quizzes/room_code.html", assignment_id=assignment_id, room=room, is_open=is_open)


@blueprint.post("/open")
def open_room(assignment_id: str) -> ResponseReturnValue:
    minutes = forms.number("minutes")
    with unchanged("The room", lambda: _room_facts(assignment_id)):
        rooms.open_room(site.course, known_assignment(assignment_id), MINUTES if minutes is None else minutes)
    return redirect(url_for(".code", assignment_id=assignment_id), 303)


@blueprint.post("/close")
def close_room(assignment_id: str) -> ResponseReturnValue:
    with unchanged("The room", lambda: _room_facts(assignment_id)):
        rooms.close_room(site.course, known_assignment(assignment_id))
    return _back(assignment_id, "The code admits nobody else. Those who have begun carry on.")


@blueprint.post("/minutes")
def add_for_all(assignment_id: str) -> ResponseReturnValue:
    minutes = forms.number("minutes") or 0
    with unchanged("The room", lambda: _room_facts(assignment_id)):
        count = rooms.add_minutes_for_all(site.course, known_assignment(assignment_id), minutes)
    return _back(assignment_id, f"Added {counted(minutes, 'minute')} for {counted(count, 'student')}.")


@blueprint.get("/students/<student>")
def seat(assignment_id: str, student: str) -> str:
    found = _seat(assignment_id, student)
    return render_template(
        "quizzes/room_seat.html",
        assignment_id=assignment_id,
        seat=found,
        may_get_time=bool(found.sitting and may_get_time(found.sitting, now())),
        reopens_for=duration(REOPENS_FOR),
    )


@blueprint.post("/students/<student>/minutes")
def add_for_one(assignment_id: str, student: str) -> ResponseReturnValue:
    minutes = forms.number("minutes") or 0
    _seat(assignment_id, student)
    with unchanged("Their sitting", lambda: _seat(assignment_id, student).facts):
        rooms.add_minutes(site.course, assignment_id, student, minutes)
    return _back(assignment_id, f"Added {counted(minutes, 'minute')} for {student}.")


@blueprint.post("/students/<student>/void")
def void(assignment_id: str, student: str) -> ResponseReturnValue:
    _seat(assignment_id, student)
    with unchanged("Their sitting", lambda: _seat(assignment_id, student).facts):
        rooms.void_sitting(site.course, assignment_id, student)
    return _back(assignment_id, f"{student}'s sitting is void. With a code they can start a fresh paper.")


def _seats(assignment_id: str, students: list[str] | None = None) -> list[Seat]:
    records = read_quiz(site.course, known_assignment(assignment_id), students).records
    with reading(site.course) as db:
        people = read_people(db)
    seats = []
    for student, record in records.items():
        left = time_left(sitting, now()) if (sitting := latest_on_site(record)) else timedelta()
        seats.append(Seat(people.get(student, Person(student)), record, sitting, left))
    return seats


def _seat(assignment_id: str, student: str) -> Seat:
    if not (seats := _seats(assignment_id, [student])):
        abort(404, "The course has no such student. If they were dropped, they are listed under People.")
    return seats[0]


def _room_facts(assignment_id: str) -> object:
    room = rooms.room_of(site.course, assignment_id)
    return room and (room.code, room.minutes_added)


def _back(assignment_id: str, message: str) -> ResponseReturnValue:
    say(message)
    return redirect(url_for(".control", assignment_id=assignment_id), 303)
