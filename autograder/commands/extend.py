"""`bvkit extend`: later due dates."""

from datetime import timedelta

import click

from autograder.commands import current_course, why_option


@click.command()
@click.argument("names", metavar="[ID] STUDENT...", nargs=-1, required=True)
@click.option(
    "--until", metavar="DATE", help='The new due date, such as "2027-01-18 23:59", in the course\'s zone.'
)
@click.option("--days", type=click.IntRange(1, 999), help="Days after the class's due date.")
@click.option("--hours", type=click.IntRange(1, 9999), help="Hours after the class's due date.")
@click.option("--remove", is_flag=True, help="Go back to the class's due date.")
@click.option("--always", is_flag=True, help="On every assignment, past and future. Leave out the ID.")
@why_option
def command(
    names: tuple[str, ...],
    until: str | None,
    days: int | None,
    hours: int | None,
    remove: bool,
    always: bool,
    why: str,
) -> None:
    """Give students a later due date.

    It works before or after they submit, replaces any earlier extension, needs no regrading, and outlasts
    the close. Extensions are listed in extensions.csv.

    \b
      bvkit extend 02-knn ang1 --days 2
      bvkit extend 02-knn ang1 bcho --until "2027-02-01 17:00"
      bvkit extend --always ang1 --hours 48
    """
    longer = timedelta(days=days or 0, hours=hours or 0)
    if sum(map(bool, (until, longer, remove))) != 1:
        raise click.UsageError("Give one of --until, --days (or --hours) and --remove.")
    if always and until:
        raise click.UsageError("--always goes with --days, --hours or --remove.")
    if not always and len(names) < 2:
        raise click.UsageError("Name the assignment, and then the students.")
    from autograder.course.extending import extend, extend_always

    course = current_course(why)
    if always:
        lines = extend_always(course, list(names), longer or None)
    else:
        new_due = course.settings.read_time(until, "--until") if until else longer or None
        lines = extend(course, names[0], list(names[1:]), new_due)
    click.echo("\n".join(lines))
