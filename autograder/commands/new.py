"""`bvkit new`: a small assignment to edit."""

import click

from autograder.commands import current_course


@click.command()
@click.argument("assignment_id", metavar="ID")
def command(assignment_id: str) -> None:
    """Make a small working assignment to edit.

    It has one exercise, two checks and two known mistakes.
    """
    from autograder.course.starting.create import create_assignment

    course = current_course()
    for path in create_assignment(course, assignment_id):
        click.echo(f"Wrote {path.relative_to(course.root)}")
    click.echo(f"Edit them, then run `bvkit audit {assignment_id}` and `bvkit release {assignment_id}`.")
