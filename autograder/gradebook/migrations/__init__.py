"""Brings bvkit's own tables up to date, with Alembic. nbgrader migrates its own."""

import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from autograder.errors import CourseError

# Alembic keeps the running migration in a global.
_one_at_a_time = threading.Lock()


def migrate(db: Connection) -> None:
    """Within the caller's transaction, so it happens whole or not at all."""
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    try:
        with _one_at_a_time:
            command.upgrade(config, "head")
    except CommandError as error:
        raise CourseError(
            f"A later version of bvkit has changed this gradebook ({error}). Install that version."
        ) from None
