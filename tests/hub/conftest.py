"""Fixtures for the Hub's tests."""

import pytest
from hub.running import set_hub

from autograder.hub.folder import HubFolder
from autograder.hub.student_package import KIT
from autograder.store.course import Course


@pytest.fixture
def hub_folder(course, tmp_path):
    """A Hub with no accounts or environments."""
    set_hub(course.root, folder=str(tmp_path / "hub"))
    hub = HubFolder(Course(course.root))
    for folder in (hub.received, hub.private):
        folder.mkdir(parents=True)
    hub.course_link.symlink_to(course.root)
    return hub


@pytest.fixture
def kit(monkeypatch):
    """Makes the students' package importable, here and in commands that a test runs."""
    monkeypatch.syspath_prepend(KIT)
    monkeypatch.setenv("PYTHONPATH", str(KIT))
