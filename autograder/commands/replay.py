"""`bvkit replay`: one answer's inputs and outputs."""

import click

from autograder.commands import current_course, open_engine, unconfined_option


@click.command()
@click.argument("student")
@click.argument("assignment_id", metavar="ID")
@click.argument("exercise")
@unconfined_option
def command(student: str, assignment_id: str, exercise: str, unconfined: bool) -> None:
    """Show one answer's exact inputs, both outputs and verdict.

    For staff only: it shows the hidden inputs. It changes no grade.
    """
    from autograder.errors import CourseError
    from autograder.store.misfiled import submitted_ids

    course = current_course()
    submitted_ids(course, assignment_id, (student,))
    assignment = course.assignment(assignment_id)
    if assignment.runs_whole and exercise not in assignment.solutions:
        raise CourseError(
            f"No hidden check judges {exercise}. The notebook as it ran, with every output, is in "
            f"{course.autograded(student, assignment.id)}."
        )
    if exercise not in assignment.solutions:
        raise CourseError(
            f"{assignment.id} has no exercise {exercise}. It has: {', '.join(assignment.solutions)}."
        )
    submission = course.submission(student, assignment.id)
    with open_engine(course, unconfined) as engine:
        click.echo(engine.jobs.replay(assignment, submission, exercise))
