"""Sends nbgrader's commands, and formgrader's buttons, through our engine.

nbgrader has no hook around a whole run. But it makes its configured exporter once, before it converts any
notebook. Each of these does the whole job at that point and leaves nothing to convert, which is what lets a
class be graded in parallel. A test holds nbgrader to that order.
"""

import copy
import fnmatch
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException

from autograder.course.feedback import draw_figures, write_feedback
from autograder.course.nbgrader_setup import ROUTES
from autograder.course.releasing.release import release
from autograder.course.scoring.grading import from_older_graders, grade
from autograder.course.scoring.unplaced import current_submitters
from autograder.engine import Engine
from autograder.errors import CourseError
from autograder.store.config import DEFAULTS
from autograder.store.course import Course


def course_of(tool: Any) -> Course:
    """The course as one of nbgrader's tools has it, with any options from the command line."""
    config = copy.deepcopy(tool.config)
    config.CourseDirectory.update({name: getattr(tool.coursedir, name) for name in DEFAULTS})
    for converter in ROUTES:
        config[converter].pop("exporter_class", None)
    # The route runs these, and the converter that builds an ordinary release must not run them again.
    config.GenerateAssignment.update(pre_convert_hook=_nothing, post_convert_hook=_nothing)
    return Course(Path(tool.coursedir.root).resolve(), config)


def _nothing(**_: Any) -> None:
    pass


def selected(tool: Any, course: Course, students: Iterable[str]) -> list[str]:
    """Those of `students` whom one of nbgrader's tools was asked to work on."""
    chosen = fnmatch.filter(students, tool.coursedir.student_id)
    return [student for student in chosen if student not in course.config.excluded_students]


class _Route(NotebookExporter):
    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        self.converter, self.course = parent, course_of(parent)
        wanted = parent.coursedir.assignment_id
        try:
            parent.notebooks = sorted(path for paths in parent.assignments.values() for path in paths)
            parent.run_pre_convert_hook()
            with Engine(self.course.root) as engine:
                for assignment_id in fnmatch.filter(self.course.assignment_ids(), wanted) or [wanted]:
                    self.run(assignment_id, engine)
            parent.run_post_convert_hook()
        except (CourseError, OSError) as error:
            parent.log.error(str(error))
            raise NbGraderException(str(error)) from None
        parent.assignments = {}

    def run(self, assignment_id: str, engine: Engine) -> None:
        raise NotImplementedError

    def students(self, assignment_id: str) -> list[str]:
        return selected(self.converter, self.course, current_submitters(self.course, assignment_id))


class Release(_Route):
    def run(self, assignment_id: str, engine: Engine) -> None:
        release(self.course, assignment_id, engine)
        self.converter.log.info("Built %s", self.course.shown(self.course.release(assignment_id)))


class Grade(_Route):
    def run(self, assignment_id: str, engine: Engine) -> None:
        course, log = self.course, self.converter.log
        students = None if self.converter.coursedir.student_id == "*" else self.students(assignment_id)
        results = grade(course, assignment_id, engine, students, self.converter.force)
        list(draw_figures(course, course.assignment(assignment_id), engine, results))
        for student, result in results.items():
            if result.status == "graded":
                flags = "".join(f"; {flag}" for flag in result.flags)
                log.info("%s: %g of %g%s", student, result.score, sum(result.points.values()), flags)
        if older := from_older_graders(results):
            log.info("Scores from an older grader, which stand: %d. Use --force to regrade.", len(older))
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
