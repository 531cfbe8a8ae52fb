"""Finds whose marks or comments differ from bvkit's last record of them, without reading whole books."""

from collections import Counter, defaultdict

from sqlalchemy import ColumnElement, Connection, or_, select

from autograder.gradebook import tables
from autograder.gradebook.connection import has_table
from autograder.gradebook.marks import MarkDetails
from autograder.model.doubts import EARLIER


def touched_elsewhere(db: Connection, assignment_id: str = "", student: str = "") -> dict[str, set[str]]:
    """By assignment, those for whom `note_new_marks` may find something. "" means any."""
    if not has_table(db, marks := tables.marks):
        return {}
    grade, comment, submitted = tables.grade.c, tables.comment.c, tables.submitted_assignment
    whose = tables.assignment.c.name, submitted.c.student_id
    # Work with no row in bvkit_graded has yet to be adopted, which records all of its marks.
    wanted: list[ColumnElement[bool]] = [submitted.c.id.in_(select(tables.graded.c.id))]
    wanted += [
        column == value for column, value in zip(whose, (assignment_id, student), strict=True) if value
    ]
    grades, comments = (
        select(*whose).select_from(
            table.join(tables.submitted_notebook).join(submitted).join(tables.assignment)
        )
        for table in (tables.grade, tables.comment)
    )
    has_mark = or_(
        grade.manual_score.is_not(None), grade.extra_credit != 0, grade.id.in_(select(marks.c.grade_id))
    )
    columns = grade["id", "manual_score", "extra_credit", "needs_manual_grade"]
    # Counted up for each that the gradebook has, and down for each that is on record.
    texts = Counter(
        (name, who, text.removeprefix(EARLIER))
        for name, who, text in db.execute(
            comments.add_columns(comment.manual_comment).where(comment.manual_comment != "", *wanted)
        )
    )
    query = select(*marks.c["grade_id", "score", "is_reopened", "answer"]).order_by(marks.c.number)
    query = query.filter_by(**{k: v for k, v in (("assignment", assignment_id), ("student", student)) if v})
    latest, found = {row.grade_id: row for row in db.execute(query)}, defaultdict(set)
    for name, who, grade_id, score, extra, awaits in db.execute(
        grades.add_columns(*columns).where(has_mark, *wanted)
    ):
        if (last := latest.get(grade_id)) is None:
            found[name].add(who)
            continue
        then = MarkDetails.of(last)
        if (last.score, then.extra_credit) != (score, extra or 0) or (last.is_reopened and not awaits):
            found[name].add(who)
        if then.comment:
            texts[name, who, then.comment] -= 1
    for name, who, _ in (key for key, count in texts.items() if count):
        found[name].add(who)
    return found
