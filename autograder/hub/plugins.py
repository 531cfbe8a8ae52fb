"""nbgrader's release_assignment, collect and release_feedback, for an exchange with a mailbox per student."""

import fnmatch
from pathlib import Path

from nbgrader.exchange import abc, default

from autograder.errors import CourseError
from autograder.hub.delivery import collect_latest, return_feedback
from autograder.hub.exchange import hand_out
from autograder.hub.receipts import names_in, receive
from autograder.hub.site import Site
from autograder.store.course import Course


class _Step(default.Exchange):
    def start(self) -> None:
        try:
            site = Site(Course(Path(self.coursedir.root).resolve()))
            wanted = self.coursedir.assignment_id
            known = fnmatch.filter(site.course.assignment_ids(), wanted)
            for assignment_id in known or site.course.assignment_ids(wanted):
                self.run(site, assignment_id)
        except (CourseError, OSError) as error:
            self.fail(str(error))

    def run(self, site: Site, assignment_id: str) -> None:
        raise NotImplementedError

    def students(self, folder: Path) -> list[str]:
        chosen = fnmatch.filter(names_in(folder), self.coursedir.student_id or "*")
        return sorted(set(chosen) - set(self.coursedir.student_id_exclude.split(",")))


class ReleaseAssignment(_Step, abc.ExchangeReleaseAssignment):
    def run(self, site: Site, assignment_id: str) -> None:
        hand_out(site.course, assignment_id)
        self.log.info("Students can now fetch %s", assignment_id)


class Collect(_Step, abc.ExchangeCollect):
    def run(self, site: Site, assignment_id: str) -> None:
        if self.before_duedate:
            raise CourseError(
                "The latest submission counts, less its [late] penalty. Leave out --before-duedate."
            )
        receive(site)
        new = collect_latest(site, assignment_id, self.students(site.received))
        for receipt in new:
            for left in receipt.left:
                self.log.warning("Not collected from %s: %s", receipt.student, left)
        self.log.info("New submissions of %s: %d", assignment_id, len(new))


class ReleaseFeedback(_Step, abc.ExchangeReleaseFeedback):
    def run(self, site: Site, assignment_id: str) -> None:
        course = site.course
        with course.lock():
            students = self.students(course.root / "feedback")
            written = [student for student in students if course.feedback(student, assignment_id).is_dir()]
            if not written:
                raise CourseError(f"There is no feedback on {assignment_id} yet. Generate it first.")
            unsent = [student for student in written if not return_feedback(site, student, assignment_id)]
        if unsent:
            self.log.warning("Not submitted through the Hub, so not returned here: %s", ", ".join(unsent))
        self.log.info("Feedback pages on %s returned: %d", assignment_id, len(written) - len(unsent))
