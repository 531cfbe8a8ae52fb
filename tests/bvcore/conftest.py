"""Keeps the library's tests to one thread."""

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Threaded BLAS is many times slower on small matrices when other tests share the cores."""
    with threadpool_limits(1):
        yield
