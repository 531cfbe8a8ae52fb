"""Sends nbgrader's commands and formgrader through bvkit. The course's settings are in course.toml."""

from pathlib import Path

from autograder.course.nbgrader_setup import configure

configure(get_config(), Path(__file__).parent)
