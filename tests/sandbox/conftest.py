import pytest
from machines import CONFINING, engine_on


@pytest.fixture(scope="session", params=CONFINING)
def machine(request):
    return request.param


@pytest.fixture(scope="session")
def confined(machine):
    """An engine for each way of confining, with the ways before it denied by the kernel."""
    with engine_on(machine) as engine:
        yield engine
