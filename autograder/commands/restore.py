"""`bvkit restore`: brings back a copy of the gradebook."""

from pathlib import Path

import click

from autograder.commands import EXISTING_FILE, current_course, why_option
from autograder.errors import CourseError


@click.command()
@click.argument("backup", required=False, type=EXISTING_FILE)
@click.option("--list", "only_list", is_flag=True, help="Show the backups, and change nothing.")
@click.option("--empty", is_flag=True, help="Start an empty gradebook, with no roster or manual marks.")
@click.option("--yes", is_flag=True, help="Do not ask before replacing a gradebook that still works.")
@why_option
def command(backup: Path | None, only_list: bool, empty: bool, yes: bool, why: str) -> None:
    """Bring back the gradebook from a backup, by default the newest.

    Backups are made as you grade and mark, in gradebook-backups/. What is replaced is kept there too. The
    history, and who is in the class, stay as they are. Run `bvkit grade` afterwards to bring the automatic
    scores up to date.
    """
    from autograder.course.restoring import restore
    from autograder.gradebook import backups
    from autograder.gradebook.connection import backups as all_backups

    if sum(map(bool, (backup, only_list, empty))) > 1:
        raise click.UsageError("Give only one of BACKUP, --list and --empty.")
    course = current_course(why)
    if only_list:
        lines = [f"{course.shown(path)}  {backups.describe(course, path)}" for path in all_backups(course)]
        click.echo("\n".join(lines) or "There are no backups.")
        return
    if not (empty or (backup := backup or backups.newest_sound_backup(course))):
        raise CourseError("There is no sound backup. Name a copy of your own, or start again with --empty.")
    if not yes and backups.is_working(course):
        click.confirm(
            "The gradebook works, and may have newer marks, settlements and excusals. Replace it?", abort=True
        )
    replaced, moved = restore(course, backup)
    if backup:
        click.echo(f"Restored {course.shown(backup)} ({backups.describe(course, backup)}).")
    click.echo("Marks given since then are not in it." if backup else "The gradebook is now empty.")
    if moved:
        click.echo(f"Scores that moved: {moved}. The site's history and score-changes.csv list them.")
    if replaced:
        click.echo(f"What it replaced is in {course.shown(replaced)}.")
    click.echo("Run `bvkit grade` to bring the automatic scores up to date.")
