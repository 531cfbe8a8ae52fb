import click

from autograder.commands import (
    current_course,
    open_engine,
    optional_assignment,
    scheduler_option,
    students_option,
    unconfined_option,
)


@click.command()
@optional_assignment
@students_option
@scheduler_option
@unconfined_option
def command(
    assignment_id: str | None, students: tuple[str, ...], scheduler: str | None, unconfined: bool
) -> None:
    """Write feedback/STUDENT/ID/ID.html for each submission.

    Grades whatever is new first. Each page has the scores, hints, manual marks and the student's own figures,
    which also go into the notebook that formgrader shows. Run it again after marking written answers.
    """
    from autograder.course.feedback import write_feedback

    course = current_course()
    if not (ids := course.submitted_ids(assignment_id, students)):
        click.echo("Nothing is submitted. Notebooks go in submitted/STUDENT/ID/.")
    with open_engine(course, unconfined, scheduler) as engine:
        for name in ids:
            pages = write_feedback(course, name, engine, students or None)
            click.echo(f"Feedback pages written to feedback/STUDENT/{name}/: {len(pages)}.")
            if held := len(course.submitters(name, students or None)) - len(pages):
                click.echo(f"Held, and so without a page: {held}. `bvkit grade {name}` says why.")
