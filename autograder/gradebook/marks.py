"""The marks that people give: what counts now, who gave each, and for which answer."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Row

from autograder.gradebook import tables
from autograder.gradebook.book import Book, Entry
from autograder.gradebook.edits import Edits
from autograder.model.answers import Answers, has_changed, unknown_answer
from autograder.model.doubts import ANSWER_CHANGED, EARLIER, points_doubt, rubric_doubts
from autograder.model.history import FORMGRADER, Action
from autograder.model.rubric import Ticks
from autograder.model.standing import Mark
from autograder.store.changes import NOT_MARKED, TO_MARK, Change, InFormgrader, out_of
from autograder.store.times import stored_now


class MarkDetails(BaseModel):
    """What a row of bvkit_marks keeps in `answer`, beside the `Answers` that the mark was for."""

    # As they were when bvkit last looked. Only by these can a change in formgrader be told.
    extra_credit: float = 0
    # None in a row from an earlier bvkit, which kept neither.
    comment: str | None = None
    # Once another mark has taken its place in bvkit_ticks.
    ticks: Ticks | None = None

    @classmethod
    def of(cls, given: Row[Any]) -> "MarkDetails":
        return cls.model_validate_json(given.answer)

    def with_answer(self, answer: Answers) -> str:
        return json.dumps(answer.model_dump(mode="json") | self.model_dump(mode="json"))


_NOTHING = MarkDetails(comment="")


def marks_of(book: Book, entry: Entry, reopened_before: Collection[str] = ()) -> dict[str, Mark]:
    """By question. `reopened_before` are those that were reopened before the gradebook recorded it."""
    marks = {}
    for name, cell in book.scored.items():
        if (grade := entry.grades.get(cell.id)) is None:
            marks[name] = Mark(None, cell.points)
            continue
        automatic, manual, extra = grade.auto_score, grade.manual_score, grade.extra_credit
        comment = entry.comments.get(book.commented[name].id) if name in book.commented else None
        given = book.marks.get(grade.id)
        given = given if given and given.score == manual else None
        is_reopened = book.is_reopened(name, grade, reopened_before)
        score = None if is_reopened else automatic if manual is None else manual
        ticks = ticks_behind(book, name, grade) if given and not is_reopened else None
        doubts = doubts_about(book, name, grade, answers_shown(entry)) if given and is_reopened else []
        marks[name] = Mark(
            None if score is None else score + (extra or 0.0),
            cell.points,
            by_hand=manual is not None or bool(extra),
            comment=(comment.manual_comment or comment.auto_comment or "") if comment else "",
            reopened=manual if is_reopened else None,
            given_by=given.given_by if given else "",
            given_at=given.given_at if given else None,
            lines=book.rubrics[cell.id].lines(ticks, cell.points) if ticks else (),
            doubt=("; ".join(doubts) or ANSWER_CHANGED) if is_reopened else "",
            manual=None if is_reopened else manual,
            extra_credit=extra or 0.0,
        )
    return marks


def ticks_behind(book: Book, question: str, grade: Row[Any]) -> Ticks | None:
    """None once the mark has been changed or confirmed elsewhere, as in formgrader."""
    row, given = book.ticks.get(grade.id), book.marks.get(grade.id)
    if not (row and given and row.number == given.number) or _is_unnoted(grade, given):
        return None
    return Ticks.model_validate_json(row.ticks) if book.scored[question].id in book.rubrics else None


def doubts_about(book: Book, question: str, grade: Row[Any], now: Answers) -> list[str]:
    """Each reason why a recorded mark may not be right for the answers `now`."""
    given, cell = book.marks[grade.id], book.scored[question]
    doubts = [ANSWER_CHANGED] if has_changed(Answers.model_validate_json(given.answer), now, question) else []
    doubts += points_doubt(given.out_of, cell.points)
    if ticks := ticks_behind(book, question, grade):
        doubts += rubric_doubts(book.rubrics[cell.id], ticks, cell.points)
    return doubts


def answers_shown(entry: Entry) -> Answers:
    """What a marker of this submission now sees."""
    return Answers.model_validate_json(entry.graded.answers) if entry.graded else Answers()


def note_new_marks(
    edits: Edits, book: Book, earlier: Mapping[str, Mapping[str, Answers]] | None = None
) -> None:
    """Record the marks made through nbgrader since the last look. They are for the answers then shown.

    `earlier` has what is known of the marked answers, by student and question, where nothing was recorded.
    """
    for student, entry in book.entries.items():
        for name, cell in book.scored.items():
            if not (grade := entry.grades.get(cell.id)):
                continue
            last, comment = book.marks.get(grade.id), _comment(book, entry, name)
            then, now = MarkDetails.of(last) if last else _NOTHING, (grade.extra_credit or 0.0, comment)
            is_new_mark = _is_unnoted(grade, last)
            if not is_new_mark and now == (then.extra_credit, then.comment):
                continue
            if then.comment is not None and then.extra_credit != now[0]:
                old, new = (f"{each:g} extra" for each in (then.extra_credit, now[0]))
                edits.changes.append(InFormgrader(student, name, old, new, "extra credit changed"))
            if then.comment not in (None, comment) and (last or not is_new_mark):
                edits.actions.append(Action(_comment_change(name, then.comment), student, FORMGRADER))
            if last and not is_new_mark:
                _save_details(edits, last, extra_credit=now[0], comment=comment)
                if then.comment is None:
                    _take_as_it_stands(edits, book, name, grade)
            else:
                answer = (earlier or {}).get(student, {}).get(name) or answers_shown(entry).only(name)
                is_reopened = grade.needs_manual_grade and answer == unknown_answer(name)
                _note(edits, book, student, name, grade.manual_score, "", answer, is_reopened)


def give_mark(
    edits: Edits,
    book: Book,
    student: str,
    question: str,
    score: float | None,
    by: str,
    comment: str | None,
    keeps_marker: bool = False,
) -> None:
    """With `keeps_marker`, the mark stays in the name of whoever gave it. The history still names `by`."""
    entry = book.entries[student]
    grade = entry.grades[book.scored[question].id]
    is_unmarked = score is None and grade.auto_score is None
    edits.change(tables.grade, grade.id, manual_score=score, needs_manual_grade=is_unmarked)
    answer = answers_shown(entry).only(question)
    _note(edits, book, student, question, score, by, answer, comment=comment, keeps_marker=keeps_marker)
    if comment is not None:
        row = entry.comments[book.commented[question].id]
        edits.change(tables.comment, row.id, manual_comment=comment or None)
        if (old := row.manual_comment or "") != comment and (old or grade.manual_score is not None):
            edits.actions.append(Action(_comment_change(question, old), student))


def give_comment(edits: Edits, book: Book, student: str, question: str, by: str, comment: str) -> None:
    """The mark stays as it is."""
    entry = book.entries[student]
    row = entry.comments[book.commented[question].id]
    edits.change(tables.comment, row.id, manual_comment=comment or None)
    edits.actions.append(Action(_comment_change(question, row.manual_comment), student))
    if last := book.marks.get(entry.grades[book.scored[question].id].id):
        _save_details(edits, last, comment=comment.removeprefix(EARLIER))
    else:
        _note(edits, book, student, question, None, by, answers_shown(entry).only(question), comment=comment)


def archive_ticks(edits: Edits, book: Book, question: str, last: Row[Any]) -> None:
    """Call it when a mark is replaced. Its ticks are wanted if its answer ever counts again."""
    row, rubric = book.ticks.get(last.grade_id), book.rubrics.get(book.scored[question].id)
    if row and rubric and row.number == last.number:
        if (ticks := Ticks.model_validate_json(row.ticks)).seen is None:
            ticks.seen = [item.id for item in rubric.items]
        _save_details(edits, last, ticks=ticks)


def _take_as_it_stands(edits: Edits, book: Book, question: str, grade: Row[Any]) -> None:
    """An earlier bvkit let a mark stand when the points changed. An upgrade must not send it back."""
    given, cell, ticks = book.marks[grade.id], book.scored[question], ticks_behind(book, question, grade)
    adds_up = not ticks or book.rubrics[cell.id].score(ticks, cell.points) == given.score
    if adds_up and not given.is_reopened:
        edits.change(tables.marks, given.id, out_of=cell.points)


def _save_details(edits: Edits, given: Row[Any], **new: object) -> None:
    answer = (
        MarkDetails.of(given).model_copy(update=new).with_answer(Answers.model_validate_json(given.answer))
    )
    edits.change(tables.marks, given.id, answer=answer)


def _comment(book: Book, entry: Entry, question: str) -> str:
    row = entry.comments.get(book.commented[question].id) if question in book.commented else None
    return (row.manual_comment or "").removeprefix(EARLIER) if row else ""


def _comment_change(question: str, old: str | None) -> str:
    return f"Changed the comment on {question}" + (
        f", which was “{old.removeprefix(EARLIER)}”" if old else ""
    )


def _is_unnoted(grade: Row[Any], last: Row[Any] | None) -> bool:
    """Whether formgrader has changed or confirmed the mark since its last record."""
    if last is None:
        return grade.manual_score is not None
    return bool(grade.manual_score != last.score or (last.is_reopened and not grade.needs_manual_grade))


def _note(
    edits: Edits,
    book: Book,
    student: str,
    question: str,
    score: float | None,
    by: str,
    answer: Answers,
    is_reopened: bool = False,
    comment: str | None = None,
    keeps_marker: bool = False,
) -> None:
    """`by` is "" for formgrader. A comment of None is the one that the gradebook has."""
    cell = book.scored[question]
    grade = book.entries[student].grades[cell.id]
    if last := book.marks.get(grade.id):
        archive_ticks(edits, book, question, last)
    comment = _comment(book, book.entries[student], question) if comment is None else comment
    details = MarkDetails(extra_credit=grade.extra_credit or 0, comment=comment.removeprefix(EARLIER))
    edits.add(
        tables.marks,
        grade_id=grade.id,
        number=last.number + 1 if last else 1,
        assignment=book.name,
        student=student,
        question=question,
        score=score,
        out_of=cell.points,
        given_by=last.given_by if last and keeps_marker else by,
        given_at=last.given_at if last and keeps_marker else stored_now(),
        answer=details.with_answer(answer),
        is_reopened=is_reopened,
    )
    unmarked = TO_MARK if last else NOT_MARKED
    without = unmarked if grade.auto_score is None else out_of(grade.auto_score, cell.points)
    kind = "mark" if grade.auto_score is None else "override"
    if last is None or last.score is None:
        if score is None:
            return
        old, what = without, "marked" if kind == "mark" else "overridden"
    elif last.is_reopened:
        old, what = TO_MARK, f"{kind} {'confirmed' if score == last.score else 'given again'}"
    else:
        old, what = out_of(last.score, last.out_of), "marked again" if kind == "mark" else "overridden"
    new, what = (without, f"{kind} withdrawn") if score is None else (out_of(score, cell.points), what)
    edits.changes.append(
        (Change if by else InFormgrader)(student, question, old, new, f"{what} by {by or 'hand'}")
    )
