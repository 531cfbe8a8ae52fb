"""The zip of feedback pages that Canvas takes as re-uploaded submissions, and Moodle as feedback files."""

import json
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Literal

from autograder.course.scoring.unplaced import current_submitters
from autograder.errors import CourseError
from autograder.files import write_whole, zipped
from autograder.lms.download import File, Sender, versions
from autograder.lms.importing import match_download, read_version
from autograder.lms.upload import listing
from autograder.store.course import Course
from autograder.store.hand_ins import has_work
from autograder.store.places import FEEDBACK_ZIP
from autograder.submission.archive import open_download

Lms = Literal["canvas", "moodle"]
_HOW_TO_UPLOAD = {
    "canvas": "Upload it with Re-Upload Submissions on the assignment's page. Canvas gives each page "
    "the name of the file that the student sent.",
    "moodle": "Upload it with Upload multiple feedback files in a zip, on the assignment's grading page.",
}


def write_feedback_zip(
    course: Course,
    assignment_id: str,
    download: Path,
    lms: Lms,
    worksheet: Path | None = None,
    students: Iterable[str] | None = None,
) -> list[str]:
    """Pack the pages in feedback/ for the senders in an imported download, and say what was done.

    A page goes to a sender only if their files in the download are the ones that were graded.
    """
    assignment = course.assignment(assignment_id)
    packed: dict[str, bytes] = {}
    wanted = set(current_submitters(course, assignment_id, students))
    sent_to, unfinished, changed, unwrappable = [], [], [], []
    with open_download(download) as archive:
        matched = match_download(course, archive, worksheet)
        sent = matched.senders.values()
        if any(sender.submission or bool(sender.participant) != (lms == "moodle") for sender in sent):
            raise CourseError(f"{download} is not a download from {lms.title()}. Check the option's name.")
        for student, sender in matched.senders.items():
            if student not in wanted:
                continue
            files = versions(sender.files, assignment)[-1]
            work, _ = read_version(archive, files, assignment)
            paths = sorted(course.feedback(student, assignment_id).glob("*.html"))
            pages = {path.name: path.read_bytes() for path in paths}
            if not has_work(course, course.submitted(student, assignment_id), work):
                changed.append(student)
            elif not pages:
                unfinished.append(student)
            elif own := _for_moodle(sender, pages) if lms == "moodle" else _for_canvas(sender, files, pages):
                packed |= own
                sent_to.append(student)
            else:
                unwrappable.append(student)
    advice = "; add --worksheet to tell namesakes apart" if lms == "moodle" and not worksheet else ""
    notes = [
        *listing("Held, and so without a page", unfinished),
        *listing("Left out, since other files were graded than this download has; import it first", changed),
        *listing("Left out, having sent no notebook, zip or web page to attach a page to", unwrappable),
        *listing(f"Not found in this download{advice}", sorted(wanted - matched.senders.keys())),
    ]
    target = FEEDBACK_ZIP.at(course, assignment=assignment_id, rest=lms)
    if not packed:
        target.unlink(missing_ok=True)
        raise CourseError("\n".join([f"There is no page for anyone in {download}.", *notes]))
    write_whole(target, zipped(packed))
    summary = f"Students with feedback in {target.relative_to(course.root)}: {len(sent_to)}."
    return [summary, *notes, _HOW_TO_UPLOAD[lms]]


def _for_moodle(sender: Sender, pages: dict[str, bytes]) -> dict[str, bytes]:
    """Moodle goes by the number after the first underscore."""
    start = f"{_label(sender)}_{sender.participant}_assignsubmission_file"
    return {f"{start}_feedback-{name}": page for name, page in pages.items()}


def _for_canvas(sender: Sender, files: list[File], pages: dict[str, bytes]) -> dict[str, bytes]:
    """Canvas goes by the first two numbers, and names the result after the upload that the second is of.

    So the pages are put in a file of that upload's kind, which the student can then open.
    """
    uploads = {PurePosixPath(file.name).suffix.lower(): file.attachment for file in files}
    for suffix, pack in ((".html", _joined), (".zip", zipped), (".ipynb", _as_notebook)):
        if suffix in uploads:
            name = f"{_label(sender)}_{sender.person.lms_user_id}_{uploads[suffix]}_feedback{suffix}"
            return {name: pack(pages)}
    return {}


def _label(sender: Sender) -> str:
    """For people to read. It has nothing that an LMS could take for a number, a folder or "anon"."""
    return "-".join(["for", *re.findall(r"[^\W\d_]+", sender.person.name)])[:50]


def _joined(pages: dict[str, bytes]) -> bytes:
    return b"\n".join(pages.values())


def _as_notebook(pages: dict[str, bytes]) -> bytes:
    cells: list[dict[str, object]] = [
        {
            "cell_type": "code",
            "id": f"feedback-{number}",
            "metadata": {},
            "execution_count": None,
            "source": "# Your feedback is below. Do not run this cell. In Jupyter, trust it for colours.",
            "outputs": [
                {
                    "output_type": "display_data",
                    "data": {"text/html": page.decode()},
                    "metadata": {"text/html": {"isolated": True}},
                }
            ],
        }
        for number, page in enumerate(pages.values())
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode()
