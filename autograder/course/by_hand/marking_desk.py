"""Marking one question across the class, with its rubric. It never waits for a grading run."""

from collections import Counter
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

# In Python 3.11, functools' has one lock for all the markers' desks.
from werkzeug.utils import cached_property

from autograder.course.by_hand.allotment import Allotment, is_own_work
from autograder.course.by_hand.pile import Marker, Pile
from autograder.course.by_hand.rubric_changes import differences, require_sound, successor
from autograder.course.by_hand.shown_work import Work, work_of
from autograder.course.scoring.recording import adopt, amend, keeping_deadlines
from autograder.errors import CourseError, Outdated
from autograder.gradebook.backups import SECONDS_BETWEEN_WHILE_MARKING, back_up
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.edits import Edits
from autograder.gradebook.history import note
from autograder.gradebook.marks import answers_shown
from autograder.gradebook.marksheet import FIELD, RECORD, Given, Listed, Marksheet, has_unrecorded_answers
from autograder.model.assignment import Assignment
from autograder.model.doubts import EARLIER
from autograder.model.history import Action
from autograder.model.mark_scheme import is_behind, read_scheme
from autograder.model.rubric import Item, Rubric, Ticks
from autograder.store.changes import TO_MARK
from autograder.store.course import Course

_GONE = "This answer cannot be marked now: its submission is held, is being graded, or no longer counts."
_OWN = "This is your own work, so a colleague must mark it."


@dataclass(frozen=True)
class Opened:
    student: str
    work: Work
    given: Given
    # How many other students have the same answer and the same mark, and so get this one.
    copies: int
    # The mark of an identical answer, if this one awaits marking.
    precedent: Given | None


def record_answers(course: Course, assignment: Assignment) -> None:
    """Scores from stock nbgrader or bvkit 0.1.0 come with no record of the answers, which marking needs."""
    with reading(course) as db:
        is_needed = has_unrecorded_answers(db, assignment.id)
    if is_needed:
        adopt(course, assignment.id)


class Desk:
    """The question as it stands now. The pile outlasts it, and is shared by the question's markers."""

    points: float
    rubric: Rubric

    def __init__(self, course: Course, assignment: Assignment, question: str, pile: Pile) -> None:
        self.course, self.assignment, self._pile = course, assignment, pile
        self.question = assignment.questions[question]
        self.scheme = read_scheme(self.question, assignment.options)
        self._look()
        if FIELD + RECORD in self._listing or self._listing.endswith(FIELD):
            # An empty field means that the answers have no record yet.
            adopt(course, assignment.id)
            self._look()

    @cached_property
    def pile(self) -> Pile:
        """Filling it reads every student's work, which a list can do without."""
        self._pile.refresh(self._listing, self.works)
        return self._pile

    @cached_property
    def pending(self) -> set[str]:
        """The ids of the answers that can be marked now, and await it."""
        return self._awaiting & self.pile.papers.keys()

    @cached_property
    def _allotment(self) -> Allotment:
        return Allotment.read(self.course, self.assignment.id)

    @property
    def edition(self) -> str:
        """Changes with anything that gives a tick its key or its worth."""
        return f"{self.rubric.version}-{self.points:g}"

    @property
    def is_rubric_current(self) -> bool:
        """False while it has yet to follow the master or the question's points."""
        return not (is_behind(self.rubric, self.scheme.rubric) or self.rubric.falls_short_of(self.points))

    def is_own(self, student: str, login: str = "") -> bool:
        """Whether the work is that of this marker, or else of the one who is acting."""
        return is_own_work(self.course.settings.hub, login or self.course.actor.by, student)

    def can_keep_ticks(self, given: Given) -> bool:
        """Whether a reopened mark's ticks still say what it should be, unless a new item applies."""
        is_typed_for_other_points = given.ticks and given.ticks.adjustment and given.out_of != self.points
        is_outdated = given.is_for_earlier_answer or is_typed_for_other_points
        return bool(given.is_reopened and given.ticks and not is_outdated and self.is_rubric_current)

    def offered(self, login: str, among: Container[str] | None = None, any_share: bool = False) -> set[str]:
        """The ids of the pending answers in this person's share or in nobody's, `among` these students."""
        papers = self.pile.papers
        ids = {papers[each].student: each for each in self.pending if each in papers}
        students = [student for student in ids if among is None or student in among]
        allotment = replace(self._allotment, shares=[]) if any_share else self._allotment
        return {ids[student] for student in allotment.offered(login, self.question.name, students)}

    def take(
        self,
        marker: Marker,
        holding: Collection[str],
        skipped: Collection[str],
        like: str,
        offered: set[str] | None = None,
    ) -> Opened | None:
        """Claim and open the next of the `offered` answers, which are the marker's share unless given."""
        offered = self.offered(marker.login) if offered is None else offered
        while chosen := self.pile.take(marker, offered & self.pending, holding, skipped, like):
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
        if self.is_own(student):
            raise CourseError(_OWN)
        marks = {author: given for author, given in marks.items() if not self.is_own(author)}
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
        edition: str = "",
        alone: bool = False,
    ) -> int:
        """Mark an answer and its copies, and return how many that was. With no `shares`, withdraw the mark.

        `work`, `replaces` and `edition` are the versions of the answer, its mark and the rubric that the
        marker saw. Nothing is saved over a newer one, and sending the same mark twice does no harm.
        """
        if (paper := self.pile.papers.get(answer_id)) is None:
            raise Outdated(_GONE)
        if self.is_own(paper.student, by):
            raise CourseError(_OWN)
        papers = self.pile.papers
        ids = [answer_id] if alone else self.pile.identical(answer_id)
        ids = [each for each in ids if each in papers and not self.is_own(papers[each].student, by)]
        with self._sheet(to_write=True) as sheet:
            marks, rubric = sheet.read(ids), self.rubric
            now = self._work(sheet, paper.student) if paper.student in marks else None
            if now is None:
                raise Outdated(_GONE)
            if not now.version == paper.version == work:
                raise Outdated("The student has changed this answer since you read it.")
            ticks = None if shares is None else rubric.ticks(shares, typed, sheet.points)
            given = marks[paper.student]
            if given.version == Given(answer_id, None, ticks, comment).version:
                return sum(each.version == given.version for each in marks.values())
            if ticks:
                self._require_edition(edition)
                ticks.master = self.scheme.rubric.version
            if given.version != replaces:
                who = given.by if given.by != by else "You, on another page,"
                raise Outdated(f"After you saw it, {who or 'someone in formgrader'} changed this mark.")
            # A copy that was graded again in the last instant is left for later.
            graded = {
                s: e.graded.fingerprint + e.graded.grader for s, e in sheet.book.entries.items() if e.graded
            }
            ids = [
                each.id
                for student, each in marks.items()
                if each.version == replaces and papers[each.id].graded == graded.get(student)
            ]
            self._note(sheet, sheet.give(dict.fromkeys(ids, ticks), rubric, comment, by))
        self._finish(sheet)
        if ticks:
            self.pending -= set(ids)
        return len(ids)

    def keep_ticks(self, ids: Collection[str], *, by: str, edition: str) -> int:
        """Confirm reopened marks without a look, as their ticks now add up. Returns how many could be."""
        with self._sheet(to_write=True) as sheet:
            self._require_edition(edition)
            now = {"waived": [item.id for item in self.rubric.items], "master": self.scheme.rubric.version}
            marks = {
                given.id: given.ticks.model_copy(update=now)
                for given in sheet.read(ids).values()
                if given.ticks and self.can_keep_ticks(given)
            }
            if not marks:
                return 0
            # The judgement is still its marker's, so their mean has it, and they get any request about it.
            edits = sheet.give(marks, self.rubric, None, by, keeps_marker=True)
            edits.actions.append(Action(f"Confirmed marks on {self.question.name} without looking again"))
            self._note(sheet, edits)
        self._finish(sheet)
        return len(marks)

    def change_rubric(self, items: list[Item], *, by: str, replaces: str, why: str = "") -> tuple[int, int]:
        """Returns how many scores changed, and how many were sent back. `replaces` was being edited."""
        with self._sheet(to_write=True) as sheet:
            if sheet.cell is None:
                raise CourseError(
                    "Release or grade the assignment first. Until then, edit the master's rubric."
                )
            old, rubric = self.rubric, successor(self.rubric, items, self.scheme.rubric, by)
            if old.version not in (replaces, rubric.version):
                who = f"Your colleague {old.by}" if old.by not in ("", by) else "Another page, or the master,"
                raise Outdated(f"{who} has changed the rubric since you opened it.")
            require_sound(items, self.points, self.question.points or 0)
            what = differences(old, rubric)
            if not what and is_behind(old, self.scheme.rubric):
                what = ["kept it in place of the master notebook's"]
            if not what:
                return 0, 0
            edits = sheet.change_rubric(old, rubric)
            edits.actions.append(Action(f"Changed the rubric of {self.question.name}: {'; '.join(what)}"))
            self._note(sheet, edits, why)
        self._finish(sheet)
        self.rubric = rubric
        sent_back = Counter(change.new == TO_MARK for change in edits.changes if not change.by)
        return sent_back[False], sent_back[True]

    def overview(self) -> list[Listed]:
        with self._sheet() as sheet:
            return [each for each in sheet.overview() if not self.is_own(each.student)]

    def marks(self, ids: Collection[str] | None = None) -> dict[str, Given]:
        """These answers' marks, or the whole class's, by student."""
        with self._sheet() as sheet:
            return sheet.read(ids)

    def works(self, ids: Collection[str]) -> dict[str, Work]:
        """By id. Held work is left out."""
        with self._sheet() as sheet:
            marks = sheet.read(ids)
        return {given.id: work for student, given in marks.items() if (work := self._work(sheet, student))}

    def uses(self) -> Counter[str]:
        """How many answers have each item."""
        ticks = (Ticks.model_validate_json(each.ticks) for each in self.overview() if each.ticks)
        return Counter(item for each in ticks for item in each.shares)

    def comments(self) -> list[str]:
        """The paragraphs that markers have written on this question, the commonest first."""
        uses = Counter[str]()
        with self._sheet() as sheet:
            for comment, count in sheet.comments():
                parts = comment.removeprefix(EARLIER).split("\n\n")
                uses.update({part.strip(): count for part in parts if part.strip()})
        return [paragraph for paragraph, _ in uses.most_common()]

    def _look(self) -> None:
        with self._sheet() as sheet:
            self._listing, self._awaiting = sheet.listing()

    @contextmanager
    def _sheet(self, to_write: bool = False) -> Iterator[Marksheet]:
        """It also brings the points and the rubric up to date."""
        with (writing if to_write else reading)(self.course) as db:
            sheet = Marksheet(db, self.assignment, self.question.name)
            self.points, self.rubric = sheet.points, sheet.rubric or self.scheme.rubric
            yield sheet

    def _require_edition(self, edition: str) -> None:
        """A request that came from no page has seen none, and goes ahead."""
        if edition and edition != self.edition:
            raise Outdated("The rubric or the question's points changed after you saw them.")

    def _note(self, sheet: Marksheet, edits: Edits, why: str = "") -> None:
        course = self.course.acting(why=why or None)
        note(sheet.db, course, self.assignment.id, edits.actions, edits.changes)

    def _work(self, sheet: Marksheet, student: str) -> Work | None:
        entry = sheet.book.entries[student]
        if entry.graded is None:
            return None
        graded = entry.graded.fingerprint, entry.graded.grader
        return work_of(self.course, self.assignment, self.question, student, answers_shown(entry), graded)

    def _finish(self, sheet: Marksheet) -> None:
        # Where only sections have a due date, nbgrader's tables cannot say who was late.
        is_unknown = not sheet.book.due and self.course.settings.section_dates(self.assignment.id)
        if late := list(sheet.book.entries) if is_unknown else sheet.late_students():
            # A late penalty can depend on the score.
            amend(self.course, self.assignment, late, keeping_deadlines(self.course, self.assignment))
        back_up(self.course, SECONDS_BETWEEN_WHILE_MARKING)
