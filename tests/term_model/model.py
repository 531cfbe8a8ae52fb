"""What a term should be, in plain data: an assignment, a simpler second one, the students and the team."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

# What `centre` and `spread` earn together, and what `scale` earns. None is a hold.
CODE_SCORES = {"right": (6, 4), "wrong": (6, 0), "blank": (0, 0), "held": (6, None)}
PERCENT_PER_DAY, SLIP_DAYS, MOST_REQUESTS = 10, 3, 2
STAFF, MARKERS = "ta1", ("m1", "m2")
# Work on the second assignment always has the right code and no written answer.
SECOND, SECOND_EARNS, SECOND_OUT_OF = "second", 10, 12


class Answers(NamedTuple):
    # The two that staff may mark: a key of CODE_SCORES, and the written answer.
    scale: str
    why: str


class Dates(NamedTuple):
    """A section's own."""

    open: datetime | None = None
    due: datetime | None = None
    close: datetime | None = None


@dataclass(frozen=True)
class Mark:
    score: float
    out_of: float
    by: str = field(compare=False)


@dataclass
class Work:
    number: int
    answers: Answers
    time: datetime | None
    # "site", "staff" or "lms".
    way: str
    replaces: "Work | None" = None
    # The site's name for it, once that has been seen.
    key: str = ""
    is_undone: bool = False
    is_opened: bool = False
    is_returned: bool = False


@dataclass
class Decisions:
    """What the gradebook alone holds, and so what a backup brings back."""

    # By question, and by the answer that each was given for.
    marks: dict[str, dict[str, Mark]] = field(default_factory=dict)
    # The work's number, and the score given for `scale`.
    settlement: tuple[int, float] | None = None
    is_excused: bool = False
    is_excused_from_second: bool = False
    # The replies whose new marks it has had, from them or given again since.
    replies: set[str] = field(default_factory=set)


@dataclass
class Request:
    question: str
    # The number of the work that it is about.
    work: int
    reason: str
    is_withdrawn: bool = False
    is_passed_on: bool = False
    reply: str = ""
    # The new mark that came with the reply.
    given: float | None = None


@dataclass
class Second:
    """A student's part in the second assignment."""

    time: datetime | None = None
    extension: datetime | None = None
    may_wait: bool = field(default=False, compare=False)


@dataclass
class Student:
    id: str
    lms_id: int
    works: list[Work] = field(default_factory=list)
    counting: Work | None = None
    is_chosen: bool = False
    extension: datetime | None = None
    decisions: Decisions = field(default_factory=Decisions)
    is_dropped: bool = False
    is_erased: bool = False
    # Whether their work was last seen to wait for grading, or a step since may have made it wait.
    may_wait: bool = field(default=False, compare=False)
    # Each letter is a section.
    sections: str = ""
    requests: list[Request] = field(default_factory=list)
    # The work's number and the question, where the time for asking has ended.
    too_late: set[tuple[int, str]] = field(default_factory=set)
    # Whether a step since then may have changed a mark and so started it again. Their page then says.
    may_have_more_time: bool = field(default=False, compare=False)
    second: Second = field(default_factory=Second)

    @property
    def number(self):
        return self.counting and self.counting.number

    def count(self, work, is_chosen=False):
        if work and work not in self.works:
            work.replaces = self.counting
            self.works.append(work)
        self.counting, self.is_chosen, self.may_wait = work, is_chosen, True

    def start_the_time_again(self, *questions):
        self.too_late = {(work, name) for work, name in self.too_late if name not in questions}

    def import_(self, work):
        """Work from the LMS counts only if it is known to be the later, and staff have not chosen since."""
        old = self.counting
        if (
            old is None
            or (old.way == "lms" and not (self.is_chosen and work.time))
            or work.time
            and old.time
            and work.time > old.time
            and not self.is_chosen
        ):
            self.count(work)


@dataclass
class Term:
    name: str
    now: datetime
    due: datetime
    students: list[Student]
    uses: tuple[str, ...]
    points: dict[str, float] = field(default_factory=lambda: {"scale": 4, "why": 2})
    is_closed: bool = False
    markers: set[str] = field(default_factory=set)
    section_dates: dict[str, Dates] = field(default_factory=dict)
    # By question and section, either of which may be "" for all.
    shares: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    # Only a term with slip days has the second assignment.
    second_due: datetime | None = None

    @property
    def enrolled(self):
        return [student for student in self.students if not student.is_dropped]

    @property
    def out_of(self):
        return 6 + sum(self.points.values())

    @property
    def team(self):
        return [*sorted(self.markers), STAFF]

    @property
    def sections(self):
        return {name for student in self.enrolled for name in student.sections}

    def usual_due(self, student):
        return max(self._dates_of(student, "due"), default=self.due)

    def _dates_of(self, student, kind):
        """Of their sections that set one."""
        own = (dates for name, dates in self.section_dates.items() if name in student.sections)
        return [date for dates in own if (date := getattr(dates, kind))]

    def is_shown_to(self, student):
        return not student.is_dropped and min(self._dates_of(student, "open"), default=self.now) <= self.now

    @property
    def closed_sections(self):
        return [name for name, dates in self.section_dates.items() if dates.close and dates.close < self.now]

    def due_of(self, student):
        return max(usual := self.usual_due(student), student.extension or usual)

    def takes_work(self, student):
        due, closes = self.due_of(student), self._dates_of(student, "close")
        if not self.is_shown_to(student) or (closes and max(due, *closes) < self.now):
            return False
        return not self.is_closed or self.due < due > self.now

    def days_late(self, student, time):
        return _days_begun(self.due_of(student), time)

    def is_a_slip(self, student, answers, now):
        if (old := student.counting) is None:
            return False
        blanks_code = answers.scale == "blank" != old.answers.scale
        makes_late = self.days_late(student, now) and not self.days_late(student, old.time)
        return bool(blanks_code or (old.answers.why and not answers.why) or makes_late)

    def scores(self, student):
        """Of the two that staff may mark, or None while one is awaited. Empty without graded work."""
        work, decisions = student.counting, student.decisions
        if decisions.is_excused or work is None:
            return {}
        scale = CODE_SCORES[work.answers.scale][1]
        if scale is None and decisions.settlement and decisions.settlement[0] == work.number:
            scale = decisions.settlement[1]
        if scale is None:
            return {}
        scores = {"scale": scale, "why": None if work.answers.why else 0}
        for name, marks in decisions.marks.items():
            mark = marks.get(getattr(work.answers, name))
            scores[name] = mark.score if mark and mark.out_of == self.points[name] else None
        return scores

    def scores_now(self, student):
        return {} if student.may_wait or student.is_dropped else self.scores(student)

    def standing(self, student):
        """The status in the export's words, and the total so far, once the work is graded."""
        if student.decisions.is_excused or student.counting is None:
            return "excused" if student.decisions.is_excused else "missing", None
        if not (scores := self.scores(student)):
            return "held", None
        earned = CODE_SCORES[student.counting.answers.scale][0] + sum(score or 0 for score in scores.values())
        total = round(max(0, earned - self.penalty(student, self.name)), 4)
        return "awaiting marking" if None in scores.values() else "graded", total

    def give_mark(self, student, question, score, by):
        if (old := self.scores_now(student).get(question)) is None:
            student.may_have_more_time = True
        elif old != score:
            student.start_the_time_again(question)
        answer = getattr(student.counting.answers, question)
        student.decisions.marks.setdefault(question, {})[answer] = Mark(score, self.points[question], by)
        student.decisions.replies |= {
            r.reply for r in student.requests if (r.question, r.given) == (question, score)
        }

    # Slip days.

    def second_due_of(self, student):
        return student.second.extension or self.second_due

    def second_standing(self, student):
        if student.decisions.is_excused_from_second or not student.second.time:
            return "excused" if student.decisions.is_excused_from_second else "missing", None
        return "graded", round(SECOND_EARNS - self.penalty(student, SECOND), 4)

    def lateness(self, student):
        """The days late by assignment, in the order in which slip days go to them."""
        work, decisions = student.counting, student.decisions
        first = {self.name: self.days_late(student, work.time) if work and not decisions.is_excused else 0}
        if not self.second_due:
            return first
        time = None if decisions.is_excused_from_second else student.second.time
        second = {SECOND: _days_begun(self.second_due_of(student), time)}
        return first | second if self.usual_due(student) < self.second_due else second | first

    def slip_days_spent(self, student):
        spent = {}
        for name, days in self.lateness(student).items():
            spent[name] = min(days, SLIP_DAYS - sum(spent.values())) if self.second_due else 0
        return spent

    def penalty(self, student, name):
        days = self.lateness(student)[name] - self.slip_days_spent(student)[name]
        return round((SECOND_OUT_OF if name == SECOND else self.out_of) * days * PERCENT_PER_DAY / 100, 4)

    # Sharing out the marking.

    @property
    def left_to_mark(self):
        return [student for student in self.students if self.scores_now(student).get("why", 0) is None]

    def offered_to(self, login):
        return [student for student in self.left_to_mark if login in self._markers_of(student)]

    def _markers_of(self, student):
        for question, sections in (
            ("why", student.sections),
            ("why", [""]),
            ("", student.sections),
            ("", [""]),
        ):
            given = {login for name in sections for login in self.shares.get((question, name), ())}
            if given := given.intersection(self.team):
                return given
        return self.team

    # Regrade requests.

    def state_of(self, student, request):
        score = self.scores_now(student).get(request.question)
        is_lost = request.given is not None and request.reply not in student.decisions.replies
        if request.is_withdrawn:
            return "withdrawn"
        if request.reply and not (is_lost and self._mark_of(student, request.question) != request.given):
            return "answered"
        if request.work != student.number and not student.is_dropped:
            return "lapsed"
        return "paused" if score is None else "waiting"

    def _mark_of(self, student, question):
        marks = student.decisions.marks.get(question, {})
        mark = student.counting and marks.get(getattr(student.counting.answers, question))
        return mark and mark.score

    def answerer_of(self, student, request):
        mark = student.decisions.marks.get("why", {}).get(student.counting.answers.why)
        is_theirs = (
            request.question == "why" and mark and mark.by in self.markers and not request.is_passed_on
        )
        return mark.by if is_theirs else STAFF

    def requests_that_are(self, *states):
        """Each as the student's place in the class, and its own among their requests."""
        return [
            (who, place)
            for who, student in enumerate(self.students)
            for place, request in enumerate(student.requests)
            if self.state_of(student, request) in states
        ]

    def askable(self, student):
        states = [(request.question, self.state_of(student, request)) for request in student.requests]
        used = sum(state not in ("withdrawn", "lapsed") for _, state in states)
        if (
            "regrades" not in self.uses
            or not self.is_shown_to(student)
            or used >= MOST_REQUESTS
            or not (student.counting and student.counting.is_returned)
        ):
            return []
        open_ = {question for question, state in states if state in ("waiting", "paused")}
        scores = self.scores_now(student)
        in_time = (name for name in ("why", "scale") if (student.number, name) not in student.too_late)
        return [name for name in in_time if scores.get(name) is not None and name not in open_]


def _days_begun(due, time):
    return max(0, math.ceil((time - due) / timedelta(days=1))) if time else 0
