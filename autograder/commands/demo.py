"""`bvkit demo`: a simulated class, from release to report."""

from pathlib import Path

import click

ASSIGNMENT = "01-sample-mean"
CLASS_SIZE = 30


@click.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), required=False)
def command(folder: Path | None) -> None:
    """Grade a simulated class of 30, from release to report.

    Works in DIR, or in a new scratch folder, and leaves the course there for you to look at.
    """
    import tempfile

    from autograder.course.starting.create import create_course
    from autograder.engine import Engine

    course = create_course(folder or Path(tempfile.mkdtemp(prefix="bvkit-demo-")))
    click.echo(f"Made a course in {course.root}")
    with Engine(course.root, trusted=True) as engine:
        engine.warm_up()
        from autograder.commands._demo_steps import run_demo

        run_demo(course, engine, ASSIGNMENT, CLASS_SIZE)
