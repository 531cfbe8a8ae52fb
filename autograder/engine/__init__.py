"""Runs jobs on all cores. A job takes and returns plain data, and never touches the course folder."""

from autograder.engine.lanes import Unwanted
from autograder.engine.pool import Engine
from autograder.engine.runner import Need, Runner

__all__ = ["Engine", "Need", "Runner", "Unwanted"]
