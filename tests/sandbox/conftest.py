"""Fixtures for running code under each way of confining it."""

import wsgiref
from pathlib import Path

import pytest
from machines import CONFINING, engine_on


@pytest.fixture(scope="session", params=CONFINING)
def machine(request):
    return request.param


@pytest.fixture(scope="session")
def confined(machine):
    """An engine for each way of confining, with the ways before it denied by the kernel."""
    # A module that nothing needs stands for a course that lies among the libraries.
    with engine_on(machine, private=Path(wsgiref.__file__).parent) as engine:
        yield engine
