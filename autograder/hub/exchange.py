"""The staff's side of the exchange. Students use nbgrader's own classes, each on their own mailbox."""

from traitlets.config import Config

from autograder.errors import CourseError
from autograder.files import read_folder, replace_folder
from autograder.hub.site import Site
from autograder.store.course import Course


def configure(c: Config, course: Course) -> None:
    """Point nbgrader at the course's exchange, if `bvkit hub` has made one."""
    site = Site(course)
    if site.is_set_up:
        c.Exchange.root = str(site.exchange)
        c.ExchangeFactory.release_assignment = "autograder.hub.plugins.ReleaseAssignment"
        c.ExchangeFactory.collect = "autograder.hub.plugins.Collect"
        c.ExchangeFactory.release_feedback = "autograder.hub.plugins.ReleaseFeedback"


def hand_out(course: Course, assignment_id: str) -> bool:
    """Let students fetch release/ID. False where no exchange is set up."""
    site = Site(course)
    if not site.is_set_up:
        return False
    files = read_folder(course.release(assignment_id))
    if not files:
        raise CourseError(f"release/{assignment_id} has not been built. Run `bvkit release {assignment_id}`.")
    replace_folder(site.outbound / assignment_id, files)
    return True
