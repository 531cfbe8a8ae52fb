"""Releases and grades with stock nbgrader's own preprocessors, on a real ipykernel."""

import copy
import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from jupyter_client import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner
from nbgrader import preprocessors as steps
from nbgrader.utils import determine_grade, is_grade, is_locked

from autograder.files import write_files

RELEASE = [
    steps.LockCells,
    steps.ClearSolutions,
    steps.ClearOutput,
    steps.ComputeChecksums,
    steps.ClearHiddenTests,
    steps.ClearMarkScheme,
    steps.ComputeChecksums,
]


def release(master):
    notebook = nbformat.from_dict(copy.deepcopy(master))
    for step in RELEASE:
        notebook, _ = step().preprocess(notebook, {"nbgrader": {}})
    return notebook


def _name(cell):
    return cell["metadata"]["nbgrader"]["grade_id"]


def _with_tests(work, master):
    """All that `OverwriteCells` does to an undamaged notebook. Its gradebook would double our time."""
    notebook = nbformat.from_dict(copy.deepcopy(work))
    sources = {_name(cell): cell["source"] for cell in master["cells"] if cell["metadata"]}
    for cell in filter(is_locked, notebook.cells):
        cell.source = sources[_name(cell)]
    return notebook


def _score(cell):
    """None where nbgrader gives no grade."""
    with suppress(ValueError):
        return determine_grade(cell)[0]


class _Forked(psutil.Process):
    """Stands for the `Popen` of a kernel that is not our child."""

    stdin = stdout = stderr = None

    def poll(self):
        return None if self.is_running() else 0


class Stock:
    def __init__(self, folder):
        self._folder = folder
        # Under pytest's variable, ipykernel does not watch its file descriptors.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
        environment |= {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "IPYTHONDIR": str(folder),
            "TMPDIR": str(folder),
            "NBGRADER_EXECUTION": "autograde",
            "OPENBLAS_NUM_THREADS": "1",
            "PYDEVD_DISABLE_FILE_VALIDATION": "1",
        }
        self._warm = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("warm_kernel.py")],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def close(self):
        self._warm.communicate()

    def grade(self, master, notebooks, files):
        """The score of each test cell, by its name."""
        editable = master.options.editable_files
        scores = {}
        with tempfile.TemporaryDirectory(dir=self._folder) as temporary:
            folder = Path(temporary)
            write_files(folder, files | {k: v for k, v in master.files.items() if k not in editable})
            for name in sorted(notebooks):
                notebook = _with_tests(notebooks[name], master.notebooks[name])
                # nbgrader would write the hidden tests too, for `%run` to find. Ours are never on disk.
                (folder / f"{name}.ipynb").write_text(json.dumps(notebooks[name]))
                self._execute(notebook, folder, is_last=name == max(notebooks))
                scores |= {_name(cell): _score(cell) for cell in notebook.cells if is_grade(cell)}
        return scores

    def _execute(self, notebook, folder, is_last):
        warm = self._warm

        class Provisioner(LocalProvisioner):
            async def launch_kernel(self, cmd, **_):
                print(json.dumps([cmd[cmd.index("-f") :], str(folder)]), file=warm.stdin, flush=True)
                self.pid = self.pgid = int(warm.stdout.readline())
                self.process = _Forked(self.pid)
                return self.connection_info

        # Not in pytest's folder, since the path of a socket must be short.
        with tempfile.TemporaryDirectory() as sockets:

            class Manager(AsyncKernelManager):
                def __init__(self, **options):
                    super().__init__(transport="ipc", ip=f"{sockets}/k", cache_ports=False, **options)
                    self.provisioner = Provisioner(parent=self, kernel_spec=self.kernel_spec)

            execute = steps.Execute(
                kernel_manager_class=Manager,
                # A busy machine must not change a score.
                timeout=300,
                iopub_timeout=300,
                shutdown_kernel="immediate" if is_last else "graceful",
            )
            execute.preprocess(notebook, {"metadata": {"path": str(folder)}})
        steps.IgnorePattern(pattern=r"\A\x00+\Z").preprocess(notebook, {})
