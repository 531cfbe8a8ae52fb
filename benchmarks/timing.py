"""Runs commands as whole processes, and measures them."""

import compileall
import contextlib
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
CORES = 2
SECONDS_BETWEEN_SAMPLES = 0.25

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    folder: Path
    seconds: float
    output: str
    peak_mb: float


def level_the_field(scratch: Path) -> None:
    """Give every grader the same cores, compiled bytecode, one BLAS thread and nobody's Jupyter settings."""
    for folder in (sysconfig.get_path("purelib"), HERE.parent / "autograder", HERE.parent / "bvcore"):
        compileall.compile_dir(folder, quiet=2, workers=CORES)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(
        PATH=f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}",
        JUPYTER_CONFIG_DIR=str(scratch / "jupyter"),
        JUPYTER_DATA_DIR=str(scratch / "jupyter"),
        IPYTHONDIR=str(scratch / "ipython"),
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
    )


def script(name: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-P", HERE / name, *arguments]


def run(folder: Path, *commands: Command, watch_memory: bool = False) -> Run:
    """Start the commands together, and time them until the last has ended."""
    with (
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
        contextlib.ExitStack() as running,
    ):
        start, peak = time.perf_counter(), 0
        processes = [
            running.enter_context(subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors))
            for command in commands
        ]
        while watch_memory and any(process.poll() is None for process in processes):
            peak = max(peak, sum(_memory_under(process.pid) for process in processes))
            time.sleep(SECONDS_BETWEEN_SAMPLES)
        failed = [process.args for process in processes if process.wait()]
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if failed:
            raise SystemExit(f"{failed[0]} failed:\n{output.read()[-2000:]}{errors.read()[-4000:]}")
        return Run(folder, seconds, output.read(), peak / 1e6)


def median_seconds(folder: Path, command: Command, turns: int) -> float:
    return statistics.median(run(folder, command).seconds for _ in range(turns))


def _memory_under(pid: int) -> int:
    """Proportional set size, which counts a page once however many forks share it."""
    total, root = 0, psutil.Process(pid)
    for process in (root, *root.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            try:
                total += process.memory_full_info().pss
            except psutil.AccessDenied:
                # A process that is ending can refuse. Its resident size is an upper bound.
                total += process.memory_info().rss
    return total
