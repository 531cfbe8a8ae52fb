"""A warm fork as a kernel: the quick way to run a Python notebook."""

import contextlib
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from autograder.errors import Held
from autograder.files import write_files
from autograder.ordinary.report import Report
from autograder.ordinary.running import GRACE_SECONDS, Briefing, NeedsRealKernel
from autograder.sandbox.confining import scratch
from autograder.sandbox.host.requests import Request
from autograder.sandbox.host.session import Fork, Host, Stopped
from autograder.sandbox.shared.channel import Cut, Raised


@contextlib.contextmanager
def forked_kernel(
    host: Host, files: dict[str, bytes], briefing: Briefing, kind: Request
) -> Iterator["ForkedKernel"]:
    folder = Path(tempfile.mkdtemp(dir=host.base))
    try:
        write_files(folder, files)
        with Fork(host, folder, files, kind) as fork:
            try:
                fork.channel.call("open_kernel", *briefing)
            except (Cut, Raised) as failure:
                raise Held(f"The sandbox did not start: {failure}. Grade again.") from None
            yield ForkedKernel(fork, folder)
    finally:
        scratch.remove(folder)


class ForkedKernel:
    def __init__(self, fork: Fork, folder: Path) -> None:
        self._fork, self.folder = fork, folder

    def run(self, source: str, number: int, role: str) -> Report:
        self._fork.watch.start()
        try:
            report = Report.model_validate(self._fork.channel.call("run", source, number, role))
        except Cut as cut:
            report = self._after(str(cut.args[0]))
        except (Raised, ValueError):
            raise NeedsRealKernel from None
        # A library is missing from both alike.
        if report.wants_kernel or any(not obstacle.library for obstacle in report.obstacles):
            raise NeedsRealKernel
        return report

    def _after(self, cause: str) -> Report:
        self._fork.hold_unless_own_fault(cause)
        if cause == "disk":
            raise Stopped(cause)
        if cause != "time":
            raise NeedsRealKernel
        # As in nbgrader, an interrupt keeps what the notebook has computed so far.
        last_resort = threading.Timer(GRACE_SECONDS, self._signal, [signal.SIGKILL])
        last_resort.start()
        self._fork.watch.start()
        self._signal(signal.SIGINT)
        try:
            reply: Any = self._fork.channel.answer()
            return Report.model_validate({**reply[1], "failed": True, "stopped": "time"})
        except (Cut, ValueError, TypeError, LookupError):
            raise Stopped("time") from None
        finally:
            last_resort.cancel()

    def _signal(self, number: int) -> None:
        with contextlib.suppress(psutil.Error):
            self._fork.watch.process.send_signal(number)
