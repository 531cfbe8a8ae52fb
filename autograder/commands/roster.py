"""`bvkit roster`: adds, drops and erases students, and changes their ids."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.commands import EXISTING_FILE, current_course, why_option

if TYPE_CHECKING:
    from autograder.store.course import Course


@click.command()
@click.argument("file", type=EXISTING_FILE, required=False)
@click.option("--split-sections", is_flag=True, help='Read "A and B" or "A, B" in FILE as two sections.')
@click.option("--drop", metavar="ID", multiple=True, help="Drop them, and keep their marks. May be repeated.")
@click.option("--change-id", nargs=2, metavar="OLD NEW", help="Give a student another id.")
@click.option("--erase", metavar="ID", help="Delete every record of them, also in gradebook-backups/.")
@click.option("--yes", is_flag=True, help="Do not ask before erasing.")
@why_option
def command(
    file: Path | None,
    split_sections: bool,
    drop: tuple[str, ...],
    change_id: tuple[str, str] | None,
    erase: str | None,
    yes: bool,
    why: str,
) -> None:
    """Add students from a list, Canvas or Moodle, or drop one.

    \b
    FILE is one of:
      a list              one id or email address on each line
      a table             with the column id, and any of first_name, last_name, name, email and section
      a Canvas gradebook  a student's id is their login
      a Moodle worksheet  a student's id is their username, or their address up to the @

    Run it again whenever the class changes. It updates names and sections, and drops nobody. A dropped
    student who is in the file comes back, with their marks.
    """
    if sum(map(bool, (file, drop, change_id, erase))) != 1:
        raise click.UsageError("Give one of FILE, --drop, --change-id and --erase.")
    if split_sections and not file:
        raise click.UsageError("--split-sections goes with FILE.")
    course = current_course(why)
    if file:
        from autograder.lms.roster import enrol

        click.echo("\n".join(enrol(course, file, split_sections)))
    elif drop:
        _drop(course, drop)
    elif change_id:
        from autograder.course.record import students

        students.change_id(course, *change_id)
        click.echo(
            f"{change_id[0]} is now {change_id[1]}. Their work, marks and personal link have followed."
        )
    elif erase:
        _erase(course, erase, yes)


def _drop(course: "Course", students: tuple[str, ...]) -> None:
    from autograder.course.record.students import drop_students

    dropped = drop_students(course, students)
    for student in dict.fromkeys(students):
        click.echo(f"Dropped {student}." if student in dropped else f"{student} had already left the course.")
    click.echo("Their work and marks are kept, and come back if they are added again.")


def _erase(course: "Course", student: str, yes: bool) -> None:
    from autograder.course.record.students import erasable
    from autograder.hub.removal import erase_member

    person = erasable(course, student)
    if not yes:
        who = f"{person.name} ({student})" if person.name else student
        click.echo(
            f"This deletes all the work, marks and history of {who}, "
            "from the course and from every backup of the gradebook.\n"
            "It cannot be undone. To keep their marks, use --drop."
        )
        if click.prompt("Type their id to erase them", default="", show_default=False).strip() != student:
            raise click.ClickException("That is not their id, so nothing was erased.")
    click.echo("\n".join(erase_member(course, student)))
