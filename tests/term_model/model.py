"""What a term should be, in plain data: one assignment, its students, and their work."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

# What `centre` and `spread` earn together, and what `scale` earns. None is a hold.
CODE_SCORES = {"right": (6, 4), "wrong": (6, 0), "blank": (0, 0), "held": (6, None)}
PERCENT_PER_DAY = 10


class Answers(NamedTuple):
    # The two that staff may mark: a key of CODE_SCORES, and the written answer.
    scale: str
    why: str


class Mark(NamedTuple):
    score: float
    out_of: float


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
    # Whether their work was last seen to wait for grading, or a step since may have made it wait.
    may_wait: bool = False

    @property
    def number(self):
        return self.counting and self.counting.number

    def count(self, work, is_chosen=False):
        if work and work not in self.works:
            work.replaces = self.counting
            self.works.append(work)
        self.counting, self.is_chosen, self.may_wait = work, is_chosen, True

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
    due: datetime
    students: list[Student]
    points: dict[str, float] = field(default_factory=lambda: {"scale": 4, "why": 2})
    is_closed: bool = False

    @property
    def enrolled(self):
        return [student for student in self.students if not student.is_dropped]

    @property
    def out_of(self):
        return 6 + sum(self.points.values())

    def due_of(self, student):
        return max(self.due, student.extension or self.due)

    def takes_work(self, student, now):
        return not self.is_closed or self.due < self.due_of(student) > now

    def days_late(self, student, time):
        return max(0, math.ceil((time - self.due_of(student)) / timedelta(days=1))) if time else 0

    def is_a_slip(self, student, answers, now):
        if (old := student.counting) is None:
            return False
        blanks_code = answers.scale == "blank" != old.answers.scale
        makes_late = self.days_late(student, now) and not self.days_late(student, old.time)
        return bool(blanks_code or (old.answers.why and not answers.why) or makes_late)

    def standing(self, student):
        """The status in the export's words, and the total so far, once the work is graded."""
        work, decisions = student.counting, student.decisions
        if decisions.is_excused or work is None:
            return "excused" if decisions.is_excused else "missing", None
        others, scale = CODE_SCORES[work.answers.scale]
        if scale is None and decisions.settlement and decisions.settlement[0] == work.number:
            scale = decisions.settlement[1]
        if scale is None:
            return "held", None
        scores = {"scale": scale, "why": None if work.answers.why else 0}
        for name, marks in decisions.marks.items():
            mark = marks.get(getattr(work.answers, name))
            scores[name] = mark.score if mark and mark.out_of == self.points[name] else None
        earned = others + sum(score or 0 for score in scores.values())
        penalty = self.out_of * self.days_late(student, work.time) * PERCENT_PER_DAY / 100
        return "awaiting marking" if None in scores.values() else "graded", round(max(0, earned - penalty), 4)
