"""From a receipt to submitted/, and from feedback/ back to the student's mailbox."""

from collections.abc import Iterable

from nbgrader.utils import notebook_hash

from autograder.files import write_whole
from autograder.hub.receipts import Receipt, receipts_of
from autograder.hub.site import Site
from autograder.store.attempts import HandIn, store
from autograder.submission.files import SECRET_FILE, read_submission


def collect(site: Site, receipt: Receipt) -> bool:
    """Make it the submission to grade, unless that one is as new. The caller holds the course's lock."""
    current = read_submission(site.course.submitted(receipt.student, receipt.assignment)).timestamp
    if current and current >= receipt.time:
        return False
    store(site.course, receipt.student, receipt.assignment, HandIn(receipt.files(site), receipt.time))
    return True


def collect_latest(site: Site, assignment_id: str, students: Iterable[str]) -> list[Receipt]:
    """Collect each student's last submission. Returns those that were new."""
    with site.course.handing_in():
        histories = (receipts_of(site, student, assignment_id) for student in students)
        return [history[-1] for history in histories if history and collect(site, history[-1])]


def return_feedback(site: Site, student: str, assignment_id: str) -> bool:
    """Send the page in feedback/. False if it is not about a submission that came through the Hub."""
    folder = site.course.feedback(student, assignment_id)
    if not (folder / SECRET_FILE).is_file():
        return False
    secret = (folder / SECRET_FILE).read_bytes().decode("ascii", "replace")
    receipts = [receipt for receipt in receipts_of(site, student, assignment_id) if receipt.secret == secret]
    if receipts:
        send(site, receipts[-1], (folder / f"{assignment_id}.html").read_bytes())
    return bool(receipts)


def send(site: Site, receipt: Receipt, page: bytes | str) -> None:
    # The student's list offers feedback only once every notebook that they submitted has some.
    for notebook in receipt.notebooks:
        name = notebook_hash(secret=receipt.secret, notebook_id=notebook)
        write_whole(site.feedback(receipt.student) / f"{name}.html", page)
