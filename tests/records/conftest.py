"""A fixture that runs the `bvkit` command."""

import pytest
from click.testing import CliRunner

from autograder.cli import main


@pytest.fixture
def bvkit(course, engine, monkeypatch):
    """Runs a command in the course, on the tests' warm engine, and returns all that it printed."""
    monkeypatch.chdir(course.root)
    monkeypatch.setattr("autograder.engine.Engine", lambda *_, **__: engine)
    monkeypatch.setattr(engine, "close", lambda: None)

    def run(*words, succeeds=True):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert (result.exit_code == 0) == succeeds, result.output
        return result.output

    return run
