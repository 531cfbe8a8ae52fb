"""One module for each subcommand. They import inside their functions, which keeps `--help` quick."""

import contextlib
import signal
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from autograder.engine import Runner
    from autograder.store.course import Course

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
optional_assignment = click.argument("assignment_id", metavar="[ID]", required=False)
unconfined_option = click.option(
    "--unconfined", is_flag=True, help="Run notebooks with your own rights. Only for notebooks you trust."
)
students_option = click.option(
    "--student", "students", metavar="STUDENT", multiple=True, help="Only this student. May be repeated."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers. Needs the `cluster` extra."
)
why_option = click.option("--why", metavar="TEXT", default="", help="Your reason, which the history keeps.")


def current_course(why: str = "") -> "Course":
    from autograder.course.record.resuming import resumed
    from autograder.course.starting.privacy import make_private_once
    from autograder.store.course import Course

    make_private_once(course := Course.around(Path.cwd()))
    return resumed(course).acting(why=why)


@contextlib.contextmanager
def clearing_up_if_stopped() -> Iterator[None]:
    """Stopping a service or a container then acts as Ctrl-C does, and leaves nothing half made."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def open_engine(
    course: "Course", unconfined: bool, scheduler: str | None = None, trusted: bool = False
) -> "Runner":
    """`trusted` is for commands that run only the instructor's own code."""
    from autograder.engine import Engine

    if scheduler is None:
        engine = Engine(course.root, confined=not unconfined, trusted=trusted)
        engine.start_parent()
        return engine
    if find_spec("distributed") is None:
        raise click.ClickException("--scheduler needs Dask. Install bvkit with its `cluster` extra.")
    if unconfined:
        raise click.UsageError("A cluster's workers always confine students' code. Leave out --unconfined.")
    from autograder.engine.cluster import Cluster

    return Cluster(scheduler)
