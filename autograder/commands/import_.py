"""`bvkit import`: takes in an LMS's bulk download."""

from pathlib import Path

import click

from autograder.commands import EXISTING_FILE, current_course


@click.command()
@click.argument("assignment_id", metavar="ID")
@click.argument("download", metavar="ZIP", type=EXISTING_FILE)
@click.option(
    "--worksheet",
    type=EXISTING_FILE,
    help="Moodle's grading worksheet for this assignment. It gives the times, and tells namesakes apart.",
)
@click.option(
    "--times",
    type=EXISTING_FILE,
    help="A CSV with the columns student and time, since Canvas gives no times.",
)
def command(assignment_id: str, download: Path, worksheet: Path | None, times: Path | None) -> None:
    """Import submissions from Canvas, Moodle or Gradescope.

    ZIP is Canvas's or Moodle's bulk download, or Gradescope's Export Submissions.

    Each student's files go to submitted/STUDENT/ID/, and whatever could not be matched is listed. Import
    again as often as you like: a submission that is replaced is kept in superseded/, and a file that you
    repaired stays repaired.
    """
    course = current_course()
    (assignment_id,) = course.assignment_ids(assignment_id)

    from autograder.lms.importing import import_download

    click.echo("\n".join(import_download(course, assignment_id, download, worksheet, times)))
