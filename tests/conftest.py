"""Fixtures for every test: a warm engine, and a released course."""

import logging
import shutil
from logging.handlers import BufferingHandler
from pathlib import Path

import pytest
import tiny
from hypothesis import settings
from tiny import OWN_FAILURE

from autograder.course.releasing.release import release
from autograder.course.starting.create import create_course
from autograder.engine import Engine
from autograder.store.course import Course

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    here = Path(__file__).parent
    long = {here / line for line in (here / "long.txt").read_text().splitlines() if not line.startswith("#")}
    for item in items:
        if item.path in long:
            item.add_marker("long")


@pytest.fixture(scope="session", autouse=True)
def one_seed():
    """A new course draws its own seed, which would make the checks' inputs differ from run to run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("autograder.course.starting.create.new_seed", lambda: 20270101)
        yield


@pytest.fixture(autouse=True)
def own_failures():
    """bvkit carries on past a failure of its own, so each test looks. One that expects some clears them."""
    handler = BufferingHandler(capacity=10_000)
    handler.addFilter(lambda record: OWN_FAILURE in record.getMessage())
    logging.getLogger().addHandler(handler)
    yield handler.buffer
    logging.getLogger().removeHandler(handler)
    assert not handler.buffer, "\n".join(map(handler.format, handler.buffer))


@pytest.fixture(scope="session")
def engine():
    with Engine(None, workers=2) as engine:
        yield engine


@pytest.fixture(scope="session")
def released_course(tmp_path_factory, engine):
    course = create_course(tmp_path_factory.mktemp("template") / "course", assignments=[])
    tiny.write_into(course)
    release(course, tiny.ID, engine)
    return course


@pytest.fixture
def course(released_course, tmp_path):
    """A fresh course with the released assignment `tiny`."""
    return Course(shutil.copytree(released_course.root, tmp_path / "course"))
