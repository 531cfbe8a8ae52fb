"""One assignment as one student sees it, with the sentences that tell them where they stand."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

# Python 3.11's own has one lock for all instances, so every student would wait for the one before.
from werkzeug.utils import cached_property

from autograder.course.exchange.answer_names import answer_names
from autograder.course.exchange.choosing import just_undone, why_not_undo
from autograder.course.exchange.handing_out import Handout
from autograder.course.exchange.receiving import doubted_draft
from autograder.course.exchange.returning import Feedback, all_feedback, foremost
from autograder.course.slip_days import Account
from autograder.course.standing import standings
from autograder.errors import CourseError
from autograder.gradebook.book import Book, read_dates, read_rulings
from autograder.gradebook.connection import reading
from autograder.gradebook.deadlines import Deadlines, deadlines_in
from autograder.gradebook.settlements import read_settlement
from autograder.model.standing import Standing, Status
from autograder.reports.pages import counted, duration, number
from autograder.store.course import Course
from autograder.store.lateness import policy_in_words, slip_days_in_words
from autograder.store.receipts import Receipt, attempts_left, receipts_of
from autograder.store.returned import read_grant
from autograder.store.times import in_words, stored_now
from autograder.store.work_history import Work, WorkHistory, work_history

# A tone, which is "good", "warn" or "info", and a sentence.
Line = tuple[str, str]


@dataclass(frozen=True)
class Overview:
    course: Course
    id: str
    handout: Handout
    student: str
    # One student's overviews share it, so that their slip days are read once.
    read_account: Callable[[], Account | None]

    @cached_property
    def due(self) -> datetime | None:
        return self.deadlines.due(self.student)

    @property
    def is_extended(self) -> bool:
        return bool(self.deadlines.extension(self.student))

    @cached_property
    def history(self) -> WorkHistory:
        return work_history(self.course, self.student, self.id)

    @cached_property
    def has_work(self) -> bool:
        return self.course.submitted(self.student, self.id).exists()

    @cached_property
    def feedback(self) -> Feedback | None:
        return None if self.ruled else foremost(self._feedback)

    def feedback_on(self, work: Work) -> Feedback | None:
        return next((each for each in self._feedback if each.timestamp == work.time), None)

    def feedback_named(self, name: str) -> Feedback | None:
        return next((each for each in self._feedback if each.name == name), None)

    @cached_property
    def ruled(self) -> Standing | None:
        """Their standing, if they are excused or have been given a score."""
        if self.student not in self._book.rulings:
            return None
        standing = standings(self.course, self.id, [self.student]).get(self.student)
        return standing if standing and standing.status in ("excused", "given") else None

    @property
    def ruling_in_words(self) -> str:
        if self.ruled is None:
            return ""
        if self.ruled.status == "given":
            return f"Staff gave you {number(self.ruled.total)} of {number(self.ruled.out_of)}."
        return (
            "You are excused from this assignment. It is not a zero, and nothing that you hand in counts "
            "unless staff withdraw that."
        )

    @cached_property
    def attempts_left(self) -> int | None:
        """None if the course gives no instant feedback."""
        if not self.course.settings.hub.feedback_attempts:
            return None
        return attempts_left(self.course, self._receipts)

    @property
    def attempts_in_words(self) -> str:
        if self.attempts_left is None or self.ruled or not self.handout.is_open:
            return ""
        if not self.attempts_left:
            return "No instant feedback is left, but you can still hand in."
        return f"{counted(self.attempts_left, 'attempt')} with instant feedback left."

    @property
    def is_being_graded(self) -> bool:
        """Whether feedback may be on its way. Pages ask again and again, so it opens no gradebook."""
        return bool(self.attempts_left and any(receipt.outcome == "waiting" for receipt in self._receipts))

    @property
    def can_undo(self) -> bool:
        return not why_not_undo(self.course, self.history)

    @cached_property
    def undone(self) -> Receipt | None:
        """The hand-in that they may put back."""
        return just_undone(self.course, self.history)

    @cached_property
    def question(self) -> Receipt | None:
        """The work that counts only if they insist."""
        return doubted_draft(self.course, self.student, self.id, self.history)

    @property
    def late_now(self) -> str:
        return self.lateness(self._now)

    @property
    def warning_now(self) -> str:
        """What a hand-in would cost if it were sent now, or ""."""
        if not (self.handout.is_open and self.late_now):
            return ""
        return " ".join([f"Work handed in now is {self.late_now}.", *self._slip_day_effects(self._now)])

    @cached_property
    def account(self) -> Account | None:
        # A fault in another assignment's dates must not cost a student their receipt.
        with contextlib.suppress(CourseError):
            return self.read_account()
        return None

    @property
    def slip_days_now(self) -> int:
        """How many a hand-in would spend here if it were sent now, in place of any that are spent here."""
        return self._slip_days(self._now) if self.handout.is_open else 0

    @property
    def slip_days_left(self) -> str:
        if not self.account or not self.due:
            return ""
        return f"You have {self.account.left} of {slip_days_in_words(self.account.allowed)} left."

    @property
    def late_policy(self) -> str:
        policy = policy_in_words(self.course.settings.late)
        return f"{policy.capitalize()}." if policy and self.due and not self.ruled else ""

    @property
    def summary(self) -> str:
        closes = self.handout.closes and in_words(self.handout.closes)
        if self.ruled:
            return self.ruling_in_words
        if not self.handout.is_open:
            return f"Closed {closes}." if closes else "Closed."
        due = f"Due {in_words(self.due)}{', with your extension' * self.is_extended}." if self.due else ""
        until = f"It takes work until {closes}." if closes else ""
        slip_days = (self.slip_days_left, self.warning_now) if self.account else ()
        return " ".join(filter(None, (due, self.late_policy, *slip_days, until, self.attempts_in_words)))

    def lateness(self, timestamp: datetime | None) -> str:
        """Such as "3 hours late, which costs 10% of the points", or "". None is the work that counts."""
        late = self.deadlines.lateness(self.student, timestamp)
        if not late.by or self.ruled:
            return ""
        by, policy = "marked" if late.assumed else duration(late.by), self.course.settings.late
        if not late.days:
            return f"{by} late, within the grace period"
        if policy.slip_days and not self.account:
            return f"{by} late"
        free = self._slip_days(timestamp)
        percent = replace(late, slip_days=free).penalty(policy, 100)
        costs = [f"costs {percent:g}% of the points"] if percent else []
        if free == late.days:
            costs = ["costs no points here"]
        if free:
            costs.insert(0, f"spends {slip_days_in_words(free)}")
        return f"{by} late, which {' and '.join(costs)}" if costs else f"{by} late"

    def is_late(self, work: Work) -> bool:
        return bool((work.time or work.key == self.history.counting_key) and self.lateness(work.time))

    def named(self, answers: Iterable[str]) -> list[str]:
        return [self._names.get(name, name) for name in answers]

    def blank_lines(self, blank: list[str]) -> list[Line]:
        words = f"{counted(len(blank), 'answer')} left blank: {', '.join(self.named(blank))}."
        return [("warn", words)] if blank else []

    def doubts(self, draft: Receipt) -> list[str]:
        """What would be lost if this work counted."""
        doubts = []
        if draft.loses:
            absent = f"It lacks {_files(draft.absent)}. " if draft.absent else ""
            doubts.append(
                f"{absent}It leaves blank {counted(len(draft.loses), 'answer')} that you have handed in "
                f"before: {', '.join(self.named(draft.loses))}."
            )
        if draft.is_unchecked:
            doubts.append(
                "It could not be checked for blank answers, through no fault of yours, and it would replace "
                "your earlier work. Make sure that it has all your answers."
            )
        if draft.makes_late:
            late = self.lateness(draft.time) or "late"
            sentence = f"The work that counts now was in time. This would take its place, and is {late}."
            doubts.append(" ".join([sentence, *self._slip_day_effects(draft.time)]))
        return doubts

    def receipt_lines(self, work: Work, is_repeat: bool = False) -> list[Line]:
        """What arrived, and what becomes of it."""
        receipt, counts = work.receipt, work.key == self.history.counting_key
        lines = [self._arrival_line(work, is_repeat)]
        if (work.time or counts) and (late := self.lateness(work.time)):
            lines.append(("warn", f"It is {late}."))
            if counts and self.due and self._slip_days(work.time):
                lines.append(("info", self.slip_days_left))
        elif self.due and work.time and not self.ruled:
            lines.append(("good", "It is on time."))
        if counts and self._chosen_notebook:
            lines.append(("info", f"Staff chose {self._chosen_notebook} as the notebook that is graded."))
        elif receipt and receipt.passed_over:
            others = ", ".join(receipt.passed_over)
            lines.append(("warn", f"{', '.join(receipt.taken)} is what is graded, and not {others}."))
        if receipt and receipt.absent:
            lines.append(("warn", f"Not included: {_files(receipt.absent)}."))
        lines += self.blank_lines(receipt.blank if receipt else [])
        if counts and self.history.is_chosen and not (receipt and receipt.by_staff):
            lines.append(("info", "Staff chose this as the work that counts."))
        if is_repeat and self.attempts_left:
            lines.append(("info", "No attempt was used."))
        elif not is_repeat and (sentence := self._what_happens_next(work, counts)):
            lines.append(("info", sentence))
        return lines

    def _account_with(self, timestamp: datetime | None) -> Account | None:
        """If the work of this time counted. None where slip days do not come into it."""
        days = self.deadlines.lateness(self.student, timestamp).days
        return self.account.if_late(self.id, days) if days and not self.ruled and self.account else None

    def _slip_days(self, timestamp: datetime | None) -> int:
        account = self._account_with(timestamp)
        return account.spent.get(self.id, 0) if account else 0

    def _slip_day_effects(self, timestamp: datetime) -> list[str]:
        """What it would do to the rest of the term if the work of this time counted."""
        before, after = self.account, self._account_with(timestamp)
        if not (before and after):
            return []
        if before.spent == after.spent:
            return ["You have spent those slip days here already."] if self.id in before.spent else []
        effects = [f"You would have {slip_days_in_words(after.left)} left."]
        for name, had in before.spent.items():
            if name != self.id and (lost := had - after.spent.get(name, 0)) > 0:
                old, new = (each.percent_lost(name, self.course.settings.late) for each in (before, after))
                rise = f", and its late penalty would rise from {old:g}% to {new:g}%" if new > old else ""
                effects.append(
                    f"It would take {slip_days_in_words(lost)} from {name}, which is due later{rise}."
                )
        return effects

    @cached_property
    def _now(self) -> datetime:
        return stored_now()

    def _arrival_line(self, work: Work, is_repeat: bool) -> Line:
        on = f" on {work.time_in_words(self.course)}" if work.time else ""
        if is_repeat:
            return "warn", f"This is the same work that you handed in{on or ' before'}. That hand-in stands."
        if work.receipt:
            names = ", ".join(work.receipt.taken + work.receipt.passed_over) or _files(work.receipt.notebooks)
            if work.receipt.by_staff:
                return "good", f"Staff uploaded {names} for you, as handed in{on}."
            return "good", f"Received {names}{on}."
        if work.is_changed_by_staff:
            return (
                "good",
                f"Staff have changed the files or the time of your work. It stands as handed in{on}.",
            )
        return "good", f"Your work was handed in{on} outside this site."

    def _what_happens_next(self, work: Work, counts: bool) -> str:
        outcome = work.receipt.outcome if work.receipt else "kept"
        if not counts:
            why = {"undone": "You undid it, so it used no attempt. ", "replaced": "It used no attempt. "}
            return f"{why.get(outcome, '')}It does not count."
        if self.ruled:
            return self.ruling_in_words
        if self.feedback_on(work):
            return ""
        if read_grant(self.course, self.student, self.id, work.time):
            return "It has to be graded again. Your feedback will be back once staff have graded it."
        if self.attempts_left is None:
            return ""
        if outcome == "waiting" and self.attempts_left:
            return (
                f"Feedback is on its way, and uses an attempt. You will have {self.attempts_left - 1} left."
            )
        if self._status == "held" or (outcome == "held" and self._status == "ungraded"):
            return "It is waiting for staff to grade it. That is not a zero, and it used no attempt."
        return "It gets no instant feedback. The marks come when staff return them."

    @cached_property
    def _status(self) -> Status:
        """Today's. A receipt knows only what became of the work when it arrived."""
        with contextlib.suppress(CourseError):
            return standings(self.course, self.id, [self.student])[self.student].status
        return "ungraded"

    @cached_property
    def _chosen_notebook(self) -> str | None:
        """Where staff chose one in settling a hold on the work that counts."""
        with reading(self.course) as db:
            settlement = read_settlement(db, self.id, self.student)
        if not (settlement and settlement.notebook):
            return None
        stands = self.course.submission(self.student, self.id).in_force(settlement)
        return settlement.notebook if stands else None

    @cached_property
    def _receipts(self) -> list[Receipt]:
        return receipts_of(self.course, self.student, self.id)

    @cached_property
    def _feedback(self) -> list[Feedback]:
        # While the master cannot be read, they must still reach their receipt and any question.
        with contextlib.suppress(CourseError):
            return all_feedback(self.course, self.id, self.student)
        return []

    @cached_property
    def _names(self) -> dict[str, str]:
        # A master that is half edited must not cost a student their receipt.
        with contextlib.suppress(CourseError, LookupError, TypeError):
            return answer_names(self.course.assignment(self.id))
        return {}

    @cached_property
    def _book(self) -> Book:
        """Only its dates and rulings."""
        with reading(self.course) as db:
            return replace(read_dates(db, self.id, self.student), rulings=read_rulings(db, self.id))

    @cached_property
    def deadlines(self) -> Deadlines:
        return deadlines_in(self.course, self._book)


def _files(notebooks: list[str]) -> str:
    return ", ".join(f"{name}.ipynb" for name in notebooks)
