"""`bvkit roster`: adds students."""

from pathlib import Path

import click

from autograder.commands import EXISTING_FILE, current_course


@click.command()
@click.argument("file", type=EXISTING_FILE)
def command(file: Path) -> None:
    """Add students from a list, Canvas or Moodle.

    \b
    FILE is one of:
      a list              one id or email address on each line
      a table             with the column id, and any of first_name, last_name, name and email
      a Canvas gradebook  a student's id is their login
      a Moodle worksheet  a student's id is their username, or their address up to the @

    Run it again whenever the class changes. It updates names and removes nobody.
    """
    course = current_course()

    from autograder.lms.roster import enrol

    click.echo("\n".join(enrol(course, file)))
