"""Alembic runs this file to find the database."""

from alembic import context

from autograder.gradebook.tables import our_version

context.configure(connection=context.config.attributes["connection"], version_table=our_version.name)
context.run_migrations()
