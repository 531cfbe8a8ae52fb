"""`bvkit backup`: puts the whole course in one private file."""

import os
import stat
import sys
from pathlib import Path

import click

from autograder.commands import clearing_up_if_stopped, current_course, why_option


@click.command()
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@why_option
def command(file: str, why: str) -> None:
    """Put the whole course in one private file.

    It has the gradebook, everyone's work, receipts, feedback and links, and your own files, as they were at
    one moment. The site can keep running. FILE is a .tar.gz outside the course, or - for standard output.
    `bvkit init DIR --from-backup FILE` makes a course from it.
    """
    from autograder.course.whole_backup.taking import take_backup

    if file.endswith("/"):
        raise click.UsageError(f"{file} is a folder. Name a file, such as {file}course.tar.gz.")
    if is_piped := file == "-":
        if sys.stdout.isatty():
            raise click.UsageError("A backup cannot be shown. Name a file, or send the output to one.")
        if stat.S_ISREG((about := os.fstat(sys.stdout.fileno())).st_mode) and about.st_uid == os.geteuid():
            os.fchmod(sys.stdout.fileno(), 0o600)
    with clearing_up_if_stopped():
        manifest, size, notes = take_backup(
            current_course(why), sys.stdout.buffer if is_piped else Path(file)
        )
    where = "standard output" if is_piped else file
    heading = f"Backed up {manifest.course} to {where} ({max(size / 1e6, 0.1):,.1f} MB), and checked it."
    click.echo("\n  ".join([heading, *notes]), err=is_piped)
    click.echo(
        "It holds everyone's work and sign-in links. Keep it private, on another machine.", err=is_piped
    )
