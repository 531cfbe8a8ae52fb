"""`bvkit bundle`: an assignment as a Gradescope autograder."""

from pathlib import Path
from typing import BinaryIO

import click

from autograder.commands import current_course, open_engine


@click.command()
@click.argument("assignment_id", metavar="ID")
@click.option("--gradescope", is_flag=True, help="Write it in Gradescope's format.")
@click.option(
    "--attempts",
    type=click.IntRange(0),
    default=3,
    show_default=True,
    help="How many of a student's uploads show their results at once.",
)
@click.option(
    "--minutes",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="The autograder's timeout, as it is set on Gradescope.",
)
@click.option(
    "--with", "libraries", metavar="LIBRARY", multiple=True, help="Install this there too. May be repeated."
)
@click.option(
    "--setup", type=click.File("rb"), metavar="SCRIPT", help="Run this as root when the image is built."
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="[default: bundles/ID-gradescope.zip]",
)
def command(
    assignment_id: str,
    gradescope: bool,
    attempts: int,
    minutes: int,
    libraries: tuple[str, ...],
    setup: BinaryIO | None,
    output: Path | None,
) -> None:
    """Write an assignment's autograder as a zip for Gradescope.

    It gives the same scores as `bvkit grade`, with hints and figures. It holds the solutions, so keep it
    from students.
    """
    from autograder.files import write_whole
    from autograder.gradescope.bundle import bundle
    from autograder.store.places import BUNDLE

    if not gradescope:
        raise click.UsageError("Name the format: --gradescope.")
    course = current_course()
    with open_engine(course, unconfined=False, trusted=True) as engine:
        content, parcel = bundle(
            course, assignment_id, engine, attempts, libraries, setup.read() if setup else b"", minutes
        )
        points = sum(engine.jobs.points(parcel.assignment).values())
    write_whole(output := output or BUNDLE.at(course, assignment=parcel.assignment.id), content)
    click.echo(f"Wrote {output}. It holds the solutions: keep it from students.")
    click.echo(
        f"On Gradescope, make a programming assignment with {points:g} autograder points, and upload it."
    )
    if by_hand := [f"{q.name} ({q.points:g})" for q in parcel.assignment.questions.values() if q.is_by_hand]:
        click.echo(f"Enable manual grading there, and add these questions: {', '.join(by_hand)}.")
