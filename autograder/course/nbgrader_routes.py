"""Sends nbgrader's commands, and formgrader's buttons, through our engine.

nbgrader makes its configured exporter once, before it converts any notebook. Each of these does the whole job
at that point and leaves nothing to convert, which is what lets a class be graded in parallel.
"""

import fnmatch
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException

from autograder.course.feedback import draw_figures, write_feedback
from autograder.course.grading import grade
from autograder.course.release import release
from autograder.engine import Engine
from autograder.errors import CourseError
from autograder.store.course import Course


class _Route(NotebookExporter):
    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        self.converter, self.course = parent, Course(Path(parent.coursedir.root).resolve())
        wanted = parent.coursedir.assignment_id
        try:
            with Engine(self.course.root) as engine:
                for assignment_id in fnmatch.filter(self.course.assignment_ids(), wanted) or [wanted]:
                    self.run(assignment_id, engine)
        except (CourseError, OSError) as error:
            parent.log.error(str(error))
            raise NbGraderException(str(error)) from None
        parent.assignments = {}

    def run(self, assignment_id: str, engine: Engine) -> None:
        raise NotImplementedError

    def students(self, assignment_id: str) -> Iterator[str]:
        folders = self.converter.coursedir
        for student in fnmatch.filter(self.course.submitters(assignment_id), folders.student_id):
            if student not in folders.student_id_exclude.split(","):
                yield student


class Release(_Route):
    def run(self, assignment_id: str, engine: Engine) -> None:
        release(self.course, assignment_id, engine)
        self.converter.log.info("Built release/%s and solutions/%s", assignment_id, assignment_id)


class Grade(_Route):
    def run(self, assignment_id: str, engine: Engine) -> None:
        course, log = self.course, self.converter.log
        with course.lock():
            results = grade(course, assignment_id, engine, self.students(assignment_id), self.converter.force)
            for student, _ in draw_figures(course, course.assignment(assignment_id), engine, results):
                result = results[student]
                flags = "".join(f"; {flag}" for flag in result.flags)
                log.info("%s: %g of %g%s", student, result.score, sum(result.points.values()), flags)
        held = [f"{student} is held: {result.reason}" for student, result in results.items() if result.reason]
        # Formgrader shows the log only when the button fails.
        if held and len(results) == 1:
            raise CourseError(held[0])
        for line in held:
            log.warning(line)


class Feedback(_Route):
    def run(self, assignment_id: str, engine: Engine) -> None:
        pages = write_feedback(self.course, assignment_id, engine, self.students(assignment_id))
        self.converter.log.info("Wrote %d feedback pages for %s", len(pages), assignment_id)
