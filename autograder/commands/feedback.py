"""`bvkit feedback`: a page for each student."""

from pathlib import Path
from typing import Literal

import click

from autograder.commands import (
    EXISTING_FILE,
    current_course,
    open_engine,
    optional_assignment,
    scheduler_option,
    students_option,
    unconfined_option,
)

DOWNLOAD = "ZIP is the download that you imported."


@click.command()
@optional_assignment
@students_option
@click.option(
    "--canvas",
    metavar="ZIP",
    type=EXISTING_FILE,
    help=f"Also write the zip to re-upload to Canvas. {DOWNLOAD}",
)
@click.option(
    "--moodle", metavar="ZIP", type=EXISTING_FILE, help=f"Also write Moodle's feedback files. {DOWNLOAD}"
)
@click.option(
    "--worksheet", type=EXISTING_FILE, help="Moodle's grading worksheet, which tells namesakes apart."
)
@scheduler_option
@unconfined_option
def command(
    assignment_id: str | None,
    students: tuple[str, ...],
    canvas: Path | None,
    moodle: Path | None,
    worksheet: Path | None,
    scheduler: str | None,
    unconfined: bool,
) -> None:
    """Write a page of marks and hints for each student.

    It grades whatever is new, and then writes feedback/STUDENT/ID/ID.html. Each page has the scores, hints,
    manual marks and the student's own figures, which also go into the notebook that formgrader shows. Run it
    again after marking written answers.
    """
    from autograder.store.misfiled import submitted_ids

    if (canvas and moodle) or (worksheet and not moodle):
        raise click.UsageError("Choose one of --canvas and --moodle. --worksheet goes with --moodle.")
    if (download := canvas or moodle) and not assignment_id:
        raise click.UsageError("Name the assignment that the download is for.")
    course = current_course()
    if not (ids := submitted_ids(course, assignment_id, students)):
        click.echo(
            f"Nothing is submitted. Notebooks go in {course.shown(course.submitted('STUDENT', 'ID'))}/."
        )
    with open_engine(course, unconfined, scheduler) as engine:
        if ids:
            engine.expect(course.assignment(ids[0]))
        # Loaded while the engine warms up.
        from autograder.course.feedback import write_feedback
        from autograder.course.scoring.unplaced import current_submitters
        from autograder.lms.feedback_zip import write_feedback_zip

        for name in ids:
            pages = write_feedback(course, name, engine, students or None)
            folder = course.shown(course.feedback("STUDENT", name))
            click.echo(f"Feedback pages written to {folder}/: {len(pages)}.")
            if held := len(current_submitters(course, name, students or None)) - len(
                {page.parent for page in pages}
            ):
                click.echo(f"Held, and so without a page: {held}. `bvkit grade {name}` says why.")
            if download:
                lms: Literal["canvas", "moodle"] = "canvas" if canvas else "moodle"
                click.echo(
                    "\n".join(write_feedback_zip(course, name, download, lms, worksheet, students or None))
                )
