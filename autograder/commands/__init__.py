"""One module for each subcommand. They import inside their functions, which keeps `--help` quick."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from autograder.course.folder import Course

optional_assignment = click.argument("assignment_id", metavar="[ID]", required=False)
unconfined_option = click.option(
    "--unconfined", is_flag=True, help="Run notebooks with your own rights. Only for notebooks you trust."
)


def current_course() -> "Course":
    from autograder.course.folder import Course

    return Course.around(Path.cwd())
