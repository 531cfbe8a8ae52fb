from datetime import timedelta

import click

from autograder.commands import current_course


@click.command()
@click.argument("assignment_id", metavar="ID")
@click.argument("students", metavar="STUDENT...", nargs=-1, required=True)
@click.option(
    "--until", metavar="DATE", help='The new due date, such as "2027-01-18 23:59", in the course\'s zone.'
)
@click.option("--days", type=click.IntRange(1, 999), help="Days after the class's due date.")
@click.option("--hours", type=click.IntRange(1, 9999), help="Hours after the class's due date.")
@click.option("--remove", is_flag=True, help="Go back to the class's due date.")
def command(
    assignment_id: str,
    students: tuple[str, ...],
    until: str | None,
    days: int | None,
    hours: int | None,
    remove: bool,
) -> None:
    """Give students a later due date.

    It works before or after they submit, replaces any earlier extension, and needs no regrading. Extensions
    are listed in extensions.csv.

    \b
      bvkit extend 02-knn ang1 --days 2
      bvkit extend 02-knn ang1 bcho --until "2027-02-01 17:00"
    """
    longer = timedelta(days=days or 0, hours=hours or 0)
    if sum(map(bool, (until, longer, remove))) != 1:
        raise click.UsageError("Give one of --until, --days (or --hours) and --remove.")
    course = current_course()
    (assignment_id,) = course.assignment_ids(assignment_id)
    new_due = course.settings.read_time(until, "--until") if until else longer or None

    from autograder.course.extending import extend

    click.echo("\n".join(extend(course, assignment_id, list(students), new_due)))
