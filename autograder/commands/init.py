"""`bvkit init`: makes a course, joins an nbgrader course, starts a new term, or unpacks a backup."""

import shlex
from pathlib import Path

import click

from autograder.commands import clearing_up_if_stopped


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--only", metavar="ID", multiple=True, help="Take just this assignment. May be repeated.")
@click.option("--empty", is_flag=True, help="Take no assignments, to write your own with `bvkit new`.")
@click.option(
    "--from",
    "old",
    metavar="OLD",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Start a new term with that course's assignments, and none of its students, work or dates.",
)
@click.option(
    "--from-backup",
    "backup",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help="Make the course that `bvkit backup` put in FILE, with all its marks, work and links.",
)
@click.option("--private", is_flag=True, help="Close a bvkit course again, as a new one is closed.")
def command(
    folder: Path, only: tuple[str, ...], empty: bool, old: Path | None, backup: Path | None, private: bool
) -> None:
    """Make a course in DIR, or join the nbgrader course there.

    It gets its own fixed seed, and its own copies of the notebooks and checks for you to edit. An existing
    course keeps its assignments, configuration and marks. Other accounts cannot enter the folder, and git
    takes nothing about students from it.
    """
    from autograder.course.starting.create import create_course
    from autograder.course.starting.joining import is_nbgrader_course, join_course
    from autograder.course.starting.new_term import start_term
    from autograder.course.starting.privacy import make_private
    from autograder.store.course import Course
    from autograder.store.settings import FILE_NAME

    if backup:
        if old or only or empty or private:
            raise click.UsageError("--from-backup makes the whole course as it was. Give no other option.")
        _from_backup(folder, backup)
        return
    if private and (folder / FILE_NAME).is_file():
        click.echo("\n".join(make_private(Course(folder.resolve()))) or "The course is already private.")
        return
    if old and (only or empty):
        raise click.UsageError(
            "--from takes all of the old course's assignments. Leave out --only and --empty."
        )
    wanted, notes = only if only or empty else None, list[str]()
    if not old and is_nbgrader_course(folder):
        course, notes = join_course(folder, wanted)
        heading, then = f"Joined the nbgrader course in {course.root}.", "grade ID"
    else:
        course, notes = start_term(folder, old) if old else (create_course(folder, wanted), [])
        heading = (
            f"Made a course in {course.root}, with: {', '.join(course.assignment_ids()) or 'no assignments'}."
        )
        then = "upgrade" if old else "new ID" if empty else "release ID"
    click.echo("\n  ".join([heading, *notes]))
    _say_next(folder, then)


def _from_backup(folder: Path, backup: Path) -> None:
    from autograder.course.whole_backup.unpacking import course_from_backup
    from autograder.store.times import in_words

    with clearing_up_if_stopped(), click.open_file(backup, "rb") as file:
        manifest, notes = course_from_backup(folder, file, None if str(backup) == "-" else backup.resolve())
    heading = f"Made a course in {folder.resolve()}, as it was on {in_words(manifest.taken)}."
    click.echo(
        "\n  ".join([heading, *notes, "If the original's site still runs, stop it before you serve this."])
    )
    _say_next(folder, "doctor")


def _say_next(folder: Path, then: str) -> None:
    go_there = "" if folder.samefile(".") else f"\n  cd {shlex.quote(str(folder))}"
    click.echo(f"Next:{go_there}\n  bvkit {then}")
