"""`bvkit score`: gives a score where nothing was handed in."""

import click

from autograder.commands import current_course, why_option


@click.command()
@click.argument("assignment_id", metavar="ID")
@click.argument("student", metavar="STUDENT")
@click.argument("points", metavar="[POINTS]", required=False)
@click.option("--undo", is_flag=True, help="Withdraw the score, so that any work counts instead.")
@why_option
def command(assignment_id: str, student: str, points: str | None, undo: bool, why: str) -> None:
    """Give a score where nothing was handed in.

    It is for the whole assignment, has no late penalty, and the student sees it at once. If work comes in
    later, it is held until you withdraw the score or give it again.

    \b
      bvkit score 02-knn ang1 24 --why "Oral examination"
    """
    from autograder.course.scoring.rulings import give_score, withdraw_score
    from autograder.model.rubric import read_points

    if undo == (points is not None):
        raise click.UsageError("Give either POINTS or --undo.")
    course = current_course(why)
    (name,) = course.assignment_ids(assignment_id)
    if points is None:
        standing = withdraw_score(course, name, student)
    else:
        standing = give_score(course, name, student, read_points(points))
    click.echo(f"{name}, {student}: {standing.in_words}.")
