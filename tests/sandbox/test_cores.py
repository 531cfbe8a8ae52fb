import os

import pytest

from autograder.engine.cores import any_core, keeping_to
from autograder.sandbox.host.launch import start_python


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux keeps a process to a core")
def test_what_the_site_starts_may_use_every_core():
    every = os.sched_getaffinity(0)
    with keeping_to(any_core()):
        assert len(os.sched_getaffinity(0)) == 1
        process = start_python("json.tool", keep=(), pipes=True)
    with process:
        assert os.sched_getaffinity(process.pid) == every
        process.kill()
