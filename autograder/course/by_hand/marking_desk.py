"""Marking one question across the class, with its rubric. It never waits for a grading run."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from autograder.course.by_hand.pile import Marker, Pile
from autograder.course.by_hand.shown_work import Work, work_of
from autograder.course.scoring.recording import adopt, amend, keeping_deadlines
from autograder.errors import CourseError, Outdated
from autograder.gradebook.backups import SECONDS_BETWEEN_WHILE_MARKING, back_up
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import note
from autograder.gradebook.marks import answers_shown
from autograder.gradebook.marksheet import (
    FIELD,
    RECORD,
    Given,
    Marksheet,
    count_answers,
    has_unrecorded_answers,
)
from autograder.model.assignment import Assignment
from autograder.model.mark_scheme import read_scheme
from autograder.model.rubric import Item, Rubric, Ticks
from autograder.store.course import Course

_GONE = "This answer cannot be marked now: its submission is held, is being graded again, or was removed."


@dataclass(frozen=True)
class Opened:
    student: str
    work: Work
    given: Given
    # How many other students have the same answer and the same mark, and so get this one.
    copies: int
    # The mark of an identical answer, if this one awaits marking.
    precedent: Given | None


def progress(course: Course, assignment: Assignment) -> dict[str, tuple[int, int]]:
    """By question that a person marks: how many answers there are, and how many await marking."""
    with reading(course) as db:
        is_behind = has_unrecorded_answers(db, assignment.id)
    if is_behind:
        adopt(course, assignment.id)
    with reading(course) as db:
        return count_answers(db, assignment)


class Desk:
    """The question as it stands now. The pile outlasts it, and is shared by the question's markers."""

    def __init__(self, course: Course, assignment: Assignment, question: str, pile: Pile) -> None:
        self.course, self.assignment, self.pile = course, assignment, pile
        self.question = assignment.questions[question]
        self.scheme = read_scheme(self.question, assignment.options)
        listing = self._look()
        if FIELD + RECORD in listing or listing.endswith(FIELD):
            # An empty field means scores from stock nbgrader or bvkit 0.1.0, with no record of the answers.
            adopt(course, assignment.id)
            listing = self._look()
        pile.refresh(listing, self._read_work)
        # Those that await marking, but whose submission is held or being graded.
        self.unready = self.pending - pile.papers.keys()
        self.pending -= self.unready

    def take(
        self, marker: Marker, holding: Collection[str], skipped: Collection[str], like: str
    ) -> Opened | None:
        """Claim and open the next answer that awaits marking."""
        while chosen := self.pile.take(marker, self.pending, holding, skipped, like):
            # A colleague may have marked it, and let go of it, since this desk looked.
            with suppress(Outdated):
                if (opened := self.open(chosen)).given.is_pending:
                    return opened
            self.pending.discard(chosen)
        return None

    def open(self, answer_id: str) -> Opened:
        with self._sheet() as sheet:
            marks = sheet.read(self.pile.identical(answer_id))
        student = next((student for student, given in marks.items() if given.id == answer_id), "")
        if not (work := student and self._work(sheet, student)):
            raise Outdated(_GONE)
        if (paper := self.pile.papers.get(answer_id)) and paper.version != work.version:
            # The answer changed without new files, as when staff choose another of the student's notebooks.
            self.pile.forget(answer_id)
        given = marks[student]
        marked = [each for each in marks.values() if each.score is not None and not each.is_pending]
        copies = sum(each.version == given.version for each in marks.values()) - 1
        return Opened(student, work, given, copies, marked[0] if marked and given.is_pending else None)

    def save(
        self,
        answer_id: str,
        shares: dict[str, float] | None,
        typed: float | None = None,
        comment: str = "",
        *,
        by: str,
        work: str,
        replaces: str,
        alone: bool = False,
    ) -> int:
        """Mark an answer and its copies, and return how many that was. With no `shares`, withdraw the mark.

        `work` and `replaces` are the versions of the answer and its mark that the marker saw. Nothing is
        saved over a newer one, and sending the same mark twice does no harm.
        """
        if (paper := self.pile.papers.get(answer_id)) is None:
            raise Outdated(_GONE)
        papers = self.pile.papers
        ids = [answer_id] if alone else [each for each in self.pile.identical(answer_id) if each in papers]
        with self._sheet(to_write=True) as sheet:
            marks, rubric = sheet.read(ids), sheet.rubric or self.scheme.rubric
            now = self._work(sheet, paper.student) if paper.student in marks else None
            if now is None:
                raise Outdated(_GONE)
            if not now.version == paper.version == work:
                raise Outdated("The student has changed this answer since you read it.")
            ticks = None if shares is None else rubric.ticks(shares, typed, sheet.points)
            given = marks[paper.student]
            if given.version == Given(answer_id, None, ticks, comment).version:
                return sum(each.version == given.version for each in marks.values())
            if given.version != replaces:
                who = given.by if given.by != by else "You, on another page,"
                raise Outdated(f"{who or 'Someone in formgrader'} changed this mark after you saw it.")
            # A copy that was graded again in the last instant is left for later.
            graded = {
                s: e.graded.fingerprint + e.graded.grader for s, e in sheet.book.entries.items() if e.graded
            }
            ids = [
                each.id
                for student, each in marks.items()
                if each.version == replaces and papers[each.id].graded == graded.get(student)
            ]
            note(
                sheet.db, self.course, self.assignment.id, changes=sheet.give(ids, rubric, ticks, comment, by)
            )
        self._finish(sheet.late_students())
        if ticks:
            self.pending -= set(ids)
        return len(ids)

    def change_rubric(self, items: list[Item], *, by: str, replaces: str) -> int:
        """Returns how many scores changed. `replaces` is the version that was being edited."""
        if not items:
            raise CourseError("A rubric needs at least one item.")
        if len({item.id for item in items}) < len(items):
            raise CourseError("Two items have the same id. Close the rubric and open it again.")
        for number, item in enumerate(items, 1):
            if not item.text.strip():
                raise CourseError(f"Item {number} needs some words for students to read.")
            if abs(item.points) > self.points:
                raise CourseError(
                    f"Item {number} is worth {item.points:g}, and the question only {self.points:g}."
                )
        rubric = Rubric(items=items, based_on=self.scheme.rubric.version)
        with self._sheet(to_write=True) as sheet:
            if sheet.cell is None:
                raise CourseError(
                    "Release or grade the assignment first. Until then, edit the master's rubric."
                )
            if (sheet.rubric or self.scheme.rubric).version not in (replaces, rubric.version):
                raise Outdated(
                    "A colleague has just changed the rubric. Close this, and open it again to see how."
                )
            changes = sheet.change_rubric(rubric, by)
            note(sheet.db, self.course, self.assignment.id, changes=changes)
        self._finish(sheet.late_students())
        self.rubric = rubric
        return len(changes)

    def marks(self) -> dict[str, Given]:
        """The whole class's, by student."""
        with self._sheet() as sheet:
            return {s: given for s, given in sheet.read().items() if given.id in self.pile.papers}

    def texts(self, ids: Collection[str]) -> dict[str, str | None]:
        """By student."""
        with self._sheet() as sheet:
            sheet.read(ids)
        return {s: answers_shown(entry).text(self.question.name) for s, entry in sheet.book.entries.items()}

    def uses(self) -> Counter[str]:
        """How many answers have each item."""
        return Counter(item for given in self.marks().values() for item in (given.ticks or Ticks()).shares)

    def comments(self) -> list[str]:
        """The paragraphs that markers have written on this question, the commonest first."""
        uses = Counter[str]()
        with self._sheet() as sheet:
            for comment, count in sheet.comments():
                uses.update({part.strip(): count for part in comment.split("\n\n") if part.strip()})
        return [paragraph for paragraph, _ in uses.most_common()]

    def _look(self) -> str:
        """Reads the question's points, rubric and pending answers, and returns its listing."""
        with self._sheet() as sheet:
            listing, self.pending = sheet.listing()
        self.points, self.rubric = sheet.points, sheet.rubric or self.scheme.rubric
        return listing

    @contextmanager
    def _sheet(self, to_write: bool = False) -> Iterator[Marksheet]:
        with (writing if to_write else reading)(self.course) as db:
            yield Marksheet(db, self.assignment, self.question.name)

    def _read_work(self, ids: Collection[str]) -> dict[str, Work]:
        with self._sheet() as sheet:
            marks = sheet.read(ids)
        return {given.id: work for student, given in marks.items() if (work := self._work(sheet, student))}

    def _work(self, sheet: Marksheet, student: str) -> Work | None:
        entry = sheet.book.entries[student]
        if entry.graded is None:
            return None
        graded = entry.graded.fingerprint, entry.graded.grader
        return work_of(self.course, self.assignment, self.question, student, answers_shown(entry), graded)

    def _finish(self, late: list[str]) -> None:
        if late:
            # A late penalty can depend on the score.
            amend(self.course, self.assignment, late, keeping_deadlines(self.course, self.assignment))
        back_up(self.course, SECONDS_BETWEEN_WHILE_MARKING)
