"""One assignment's rows in nbgrader's gradebook, read and written in batches."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from nbgrader import api
from sqlalchemy import delete, insert, select, update

from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.model.cells import SELF_CHECK_PREFIX
from autograder.model.results import Result
from autograder.store.changes import Change

# Stock autograding, which would trust the notebook, stops here if our configuration did not load.
_NO_KERNEL = "bvkit-needs-its-nbgrader_config.py"
_KERNELSPEC = json.dumps({"name": _NO_KERNEL, "display_name": _NO_KERNEL, "language": "python"})
CHANGED_SINCE_MARKED = "answer or points changed since it was marked by hand"


class Scores:
    """Nothing here commits."""

    def __init__(self, gradebook: api.Gradebook, assignment: Assignment) -> None:
        self._db, self._assignment = gradebook.db, assignment
        name = assignment.id
        row = self._db.scalar(select(api.Assignment).filter_by(name=name))
        row = row or api.Assignment(name=name, course_id=gradebook.course_id)
        notebook = next((each for each in row.notebooks if each.name == name), None)
        self._notebook = notebook or api.Notebook(name=name, assignment=row)
        self._notebook.kernelspec = _KERNELSPEC
        self._db.add_all([row, self._notebook])
        self._db.flush()
        self._assignment_id, self._notebook_id = row.id, self._notebook.id
        self._read_cells()

    def has_submissions(self) -> bool:
        return bool(
            self._db.scalar(select(api.SubmittedNotebook.id).filter_by(notebook_id=self._notebook_id))
        )

    def set_cells(self, points: Mapping[str, float], may_drop_marks: bool) -> list[Change]:
        """Make the gradebook's cells those of the assignment. Returns the manual marks that this affects."""
        written = self._assignment.of_kind("written")
        graded = {SELF_CHECK_PREFIX + name: (worth, "code") for name, worth in points.items()}
        graded |= {cell.name: (cell.points, "markdown") for cell in written}
        commented = [*points, *(cell.name for cell in written)]
        notebook = self._notebook
        gone = [cell for cell in notebook.grade_cells if cell.name not in graded]
        gone += [cell for cell in notebook.solution_cells if cell.name not in commented]
        dropped = [change for cell in gone for change in self._drop(cell)]
        if dropped and not may_drop_marks:
            raise CourseError(
                f"{self._assignment.id} no longer has {dropped[0].exercise}, which has manual marks. "
                "Give the cell its old id back, or grade with --force to move them to score-changes.csv."
            )
        kept = {cell.name: cell for cell in notebook.grade_cells if cell not in gone}
        revalued = [change for name, cell in kept.items() for change in self._revalue(cell, graded[name][0])]
        for name, (worth, kind) in graded.items():
            cell = kept.get(name) or api.GradeCell(name=name, notebook=notebook)
            cell.max_score, cell.cell_type = worth, kind
            self._db.add(cell)
        known = {cell.name for cell in notebook.solution_cells}
        self._db.add_all(
            api.SolutionCell(name=name, notebook=notebook) for name in commented if name not in known
        )
        # Only stock autograding reads these. Without them it blames the notebook before it names the kernel.
        kinds = {name: kind for name, (_, kind) in graded.items()}
        kinds |= {
            c.name: "code" for c in self._assignment.cells if c.name and c.kind in ("supplied", "answer")
        }
        kinds |= {c.name: "markdown" for c in self._assignment.of_kind("text") if c.name}
        self._db.add_all(
            api.SourceCell(name=name, cell_type=kinds[name], checksum="0" * 32, notebook=notebook)
            for name in kinds.keys() - {cell.name for cell in notebook.source_cells}
        )
        self._db.flush()
        self._db.expire(notebook)
        self._read_cells()
        return dropped + revalued

    def disagreeing(self, results: Mapping[str, Result]) -> list[str]:
        """The students whose rows do not hold these results, as after restoring an older gradebook."""
        stored: dict[str, dict[str, float | None]] = defaultdict(dict)
        for student, cell_id, score in self._db.execute(self._by_student(api.Grade, "cell_id", "auto_score")):
            stored[student][cell_id] = score

        def agrees(student: str, result: Result) -> bool:
            if result.status == "held":
                return all(score is None for score in stored[student].values())
            return stored[student] == {
                cell: self._auto_score(name, result) for name, cell in self._graded.items()
            }

        return [student for student, result in results.items() if not agrees(student, result)]

    def record(self, results: Mapping[str, Result], previous: Mapping[str, Result | None]) -> None:
        """Replace the automatic scores. Manual marks stay, and are flagged if their answer changed."""
        self._inserts: dict[Any, list[dict[str, Any]]] = defaultdict(list)
        self._updates: dict[Any, list[dict[str, Any]]] = defaultdict(list)
        students, db = list(results), self._db
        enrolled = set(db.scalars(select(api.Student.id).where(api.Student.id.in_(students))))
        submitted = api.SubmittedAssignment
        rows = db.execute(
            select(
                submitted.student_id,
                submitted.id,
                submitted.extension,
                api.SubmittedNotebook.id.label("notebook"),
            )
            .outerjoin(api.SubmittedNotebook, self._notebook_of_submission())
            .where(submitted.assignment_id == self._assignment_id, submitted.student_id.in_(students))
        )
        submissions = {row.student_id: row for row in rows}
        grades = self._cells_of(students, api.Grade, "manual_score", "extra_credit", "needs_manual_grade")
        comments = self._cells_of(students, api.Comment, "manual_comment")
        for student, result in results.items():
            if student not in enrolled:
                self._inserts[api.Student].append({"id": student})
            row = submissions.get(student)
            by_hand = any(g.manual_score is not None or g.extra_credit for g in grades[student].values())
            by_hand = by_hand or any(comment.manual_comment for comment in comments[student].values())
            # nbgrader reads a row without scores as zero, so a held submission keeps one only to save work.
            if result.status == "held" and not by_hand and not (row and row.extension):
                if row:
                    self._forget(row.id, row.notebook)
                continue
            notebook = self._submission(student, row, result)
            self._scores(notebook, grades[student], result, previous[student])
            missing = (cell for cell in self._commented.values() if cell not in comments[student])
            self._inserts[api.Comment] += [{"notebook_id": notebook, "cell_id": cell} for cell in missing]
        for table in (api.Student, api.SubmittedAssignment, api.SubmittedNotebook, api.Grade, api.Comment):
            if self._inserts[table]:
                db.execute(insert(table.__table__), self._inserts[table])
            if self._updates[table]:
                db.execute(update(table), self._updates[table])

    def _submission(self, student: str, row: Any, result: Result) -> str:
        submission, notebook = row.id if row else api.new_uuid(), (row and row.notebook) or api.new_uuid()
        values = {"id": submission, "timestamp": result.timestamp}
        if row:
            self._updates[api.SubmittedAssignment].append(values)
        else:
            owner = {"student_id": student, "assignment_id": self._assignment_id}
            self._inserts[api.SubmittedAssignment].append(values | owner)
        if not (row and row.notebook):
            links = {"id": notebook, "assignment_id": submission, "notebook_id": self._notebook_id}
            self._inserts[api.SubmittedNotebook].append(links)
        return notebook

    def _scores(
        self, notebook: str, grades: Mapping[str, Any], result: Result, previous: Result | None
    ) -> None:
        changed = []
        for name, cell in self._graded.items():
            score, grade = self._auto_score(name, result), grades.get(cell)
            needs_marking = score is None
            if grade and grade.manual_score is not None:
                # Saving the mark again in formgrader clears this, and until then the flag stays.
                was_edited = previous is not None and previous.answers.get(name) != result.answers.get(name)
                if needs_marking := grade.needs_manual_grade or was_edited:
                    changed.append(name)
            values = {"auto_score": score, "needs_manual_grade": needs_marking}
            if grade:
                self._updates[api.Grade].append({"id": grade.id, **values})
            else:
                self._inserts[api.Grade].append({"notebook_id": notebook, "cell_id": cell, **values})
        result.flags = [flag for flag in result.flags if not flag.startswith(CHANGED_SINCE_MARKED)]
        if changed:
            result.flags.append(f"{CHANGED_SINCE_MARKED}: {', '.join(changed)}")
            self._updates[api.SubmittedNotebook].append({"id": notebook, "flagged": True})

    def _auto_score(self, name: str, result: Result) -> float | None:
        if result.status == "held":
            return None
        if name in result.exercises:
            return result.exercises[name].score
        return 0.0 if result.answers.get(name) == "" else None

    def _read_cells(self) -> None:
        """Cell ids by the answer's name."""
        self._graded = {answer_of(cell): cell.id for cell in self._notebook.grade_cells}
        self._commented = {cell.name: cell.id for cell in self._notebook.solution_cells}

    def _notebook_of_submission(self) -> Any:
        # Naming the notebook lets SQLite use an index, where it would read the whole class for each batch.
        submitted = api.SubmittedNotebook
        return (submitted.notebook_id == self._notebook_id) & (
            submitted.assignment_id == api.SubmittedAssignment.id
        )

    def _by_student(self, table: Any, *columns: str) -> Any:
        return (
            select(api.SubmittedAssignment.student_id, *(getattr(table, column) for column in columns))
            .select_from(table)
            .join(api.SubmittedNotebook, api.SubmittedNotebook.id == table.notebook_id)
            .join(api.SubmittedAssignment, self._notebook_of_submission())
            .where(api.SubmittedAssignment.assignment_id == self._assignment_id)
        )

    def _cells_of(self, students: list[str], table: Any, *columns: str) -> dict[str, dict[str, Any]]:
        query = self._by_student(table, "id", "cell_id", *columns)
        # Naming the cells lets SQLite use nbgrader's only index on these tables.
        cells = (self._graded if table is api.Grade else self._commented).values()
        query = query.where(api.SubmittedAssignment.student_id.in_(students), table.cell_id.in_(cells))
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        for row in self._db.execute(query):
            found[row.student_id][row.cell_id] = row
        return found

    def _forget(self, submission: str, notebook: str | None) -> None:
        for table in (api.Grade, api.Comment):
            self._db.execute(delete(table).filter_by(notebook_id=notebook))
        self._db.execute(delete(api.SubmittedNotebook).filter_by(id=notebook))
        self._db.execute(delete(api.SubmittedAssignment).filter_by(id=submission))

    def _revalue(self, cell: Any, worth: float) -> list[Change]:
        """A manual mark stays as it is, but one above the new maximum awaits marking again."""
        if cell.max_score == worth:
            return []
        too_high = update(api.Grade).where(api.Grade.cell_id == cell.id, api.Grade.manual_score > worth)
        self._db.execute(too_high.values(needs_manual_grade=True))
        marks = self._db.execute(
            self._by_student(api.Grade, "manual_score").where(api.Grade.cell_id == cell.id)
        )
        return [
            Change(
                student,
                answer_of(cell),
                f"{mark:g} of {cell.max_score:g}",
                f"{mark:g} of {worth:g}",
                "marked by hand, and the points changed",
            )
            for student, mark in marks
            if mark is not None
        ]

    def _drop(self, cell: Any) -> list[Change]:
        is_grade = isinstance(cell, api.GradeCell)
        table = api.Grade if is_grade else api.Comment
        name = answer_of(cell) if is_grade else cell.name
        dropped = [
            Change(student, name, str(value), "", f"{column} of a removed question")
            for column in (("manual_score", "extra_credit") if is_grade else ("manual_comment",))
            for student, value in self._db.execute(
                self._by_student(table, column).where(table.cell_id == cell.id)
            )
            if value not in (None, "")
        ]
        self._db.execute(delete(table).filter_by(cell_id=cell.id))
        self._db.delete(cell)
        return dropped


def answer_of(cell: Any) -> str:
    return cell.name.removeprefix(SELF_CHECK_PREFIX) if cell.cell_type == "code" else cell.name
