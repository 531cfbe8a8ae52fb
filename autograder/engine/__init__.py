"""Runs jobs on all cores. A job takes and returns plain data, and never touches the course folder."""

from autograder.engine.pool import Engine
from autograder.engine.runner import Runner

__all__ = ["Engine", "Runner"]
