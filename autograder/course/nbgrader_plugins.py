"""nbgrader's release_assignment, collect and release_feedback, in the folder of a course that has a site."""

import fnmatch

from nbgrader.exchange import abc

from autograder.course.exchange.handing_out import hand_out, in_words
from autograder.course.exchange.receiving import collect
from autograder.course.exchange.returning import return_feedback
from autograder.course.nbgrader_routes import course_of, selected
from autograder.course.scoring.unplaced import current_submitters
from autograder.errors import CourseError
from autograder.store.course import Course
from autograder.store.receipts import senders


class _Step(abc.Exchange):
    def start(self) -> None:
        try:
            course, wanted = course_of(self), self.coursedir.assignment_id
            # With no match, asking for it by name gives an error that lists the assignments.
            ids = fnmatch.filter(course.assignment_ids(), wanted) or course.assignment_ids(wanted)
            for assignment_id in ids:
                self.run(course, assignment_id)
        except (CourseError, OSError) as error:
            self.fail(str(error))

    def run(self, course: Course, assignment_id: str) -> None:
        raise NotImplementedError


class ReleaseAssignment(_Step, abc.ExchangeReleaseAssignment):
    def run(self, course: Course, assignment_id: str) -> None:
        hand_out(course, assignment_id)
        self.log.info(in_words(course, assignment_id))


class Collect(_Step, abc.ExchangeCollect):
    def run(self, course: Course, assignment_id: str) -> None:
        if self.before_duedate:
            raise CourseError(
                "The latest submission counts, less its [late] penalty. Leave out --before-duedate."
            )
        collect(course, assignment_id, selected(self, course, senders(course)))
        count = len(selected(self, course, current_submitters(course, assignment_id)))
        self.log.info("Submissions of %s: %d. The site collects each as it arrives.", assignment_id, count)


class ReleaseFeedback(_Step, abc.ExchangeReleaseFeedback):
    def run(self, course: Course, assignment_id: str) -> None:
        students = selected(self, course, current_submitters(course, assignment_id))
        for line in return_feedback(course, assignment_id, students).in_words():
            self.log.info(line)
