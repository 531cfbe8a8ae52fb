"""Runs notebooks in real ipykernels. To save time, each is forked from one warm process."""

import ast
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from jupyter_client import BlockingKernelClient
from jupyter_client.connect import write_connection_file

VERDICTS = {}
# Bound now, since a notebook may replace numpy's own.
_X, _CLOSE = np.array([131.0, 124.5, 126.25, 140.0, 123.75]), np.allclose
_CASES = {
    "centre": [((), _X.mean())],
    "spread": [((), _X.var())],
    "scale": [((2.5,), _X * 2.5), ((-1.5,), _X * -1.5)],
}


def judge(name):
    """Inside a kernel: note whether the tiny assignment's function is right at this moment."""
    try:
        function = vars(sys.modules["__main__"])[name]
        results = [(function(_X.copy(), *more), expected) for more, expected in _CASES[name]]
        VERDICTS[name] = all(np.shape(a) == np.shape(b) and _CLOSE(a, b) for a, b in results)
    except Exception:
        VERDICTS[name] = False


class Kernels:
    def __init__(self, libraries):
        """`libraries` is a folder that only these kernels can import from."""
        self._home = tempfile.TemporaryDirectory()
        environment = {"IPYTHONDIR": self._home.name, "PYTHONPATH": f"{Path(__file__).parent}:{libraries}"}
        self._warm = subprocess.Popen(
            [sys.executable, "-P", "-c", "import real_kernel; real_kernel.serve()"],
            env=os.environ | environment | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def close(self):
        self._warm.communicate()
        self._home.cleanup()

    def right_answers(self, cells, folder):
        """Run every cell, past any error, and judge each answer just before its self-check."""
        with tempfile.TemporaryDirectory() as sockets:
            connection, _ = write_connection_file(f"{sockets}/k.json", transport="ipc", ip=f"{sockets}/k")
            print(json.dumps([connection, str(folder)]), file=self._warm.stdin, flush=True)
            pid = int(self._warm.stdout.readline())
            client = BlockingKernelClient(connection_file=connection)
            client.load_connection_file()
            try:
                for cell in cells:
                    if (label := cell.get("id", "")).startswith("check_"):
                        client.execute(
                            f"__import__('real_kernel').judge({label[6:]!r})",
                            silent=True,
                            stop_on_error=False,
                            allow_stdin=False,
                        )
                    if cell["cell_type"] == "code":
                        client.execute("".join(cell["source"]), stop_on_error=False, allow_stdin=False)
                asked = client.execute("", user_expressions={"all": "__import__('real_kernel').VERDICTS"})
                while (reply := client.get_shell_msg(timeout=600))["parent_header"]["msg_id"] != asked:
                    pass
            finally:
                os.kill(pid, signal.SIGKILL)
                client.context.destroy(linger=0)
        verdicts = ast.literal_eval(reply["content"]["user_expressions"]["all"]["data"]["text/plain"])
        return {name for name, is_right in verdicts.items() if is_right}


def serve():
    import gc
    import importlib

    from ipykernel.kernelapp import IPKernelApp

    for module in [
        "matplotlib.pyplot",
        "matplotlib_inline.backend_inline",
        "IPython.core.magics",
        "nbformat",
    ]:
        importlib.import_module(module)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        connection, folder = json.loads(line)
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.chdir(folder)
            ready = os.dup(1)
            for descriptor in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            kernel = IPKernelApp.instance(parent_handle=os.getppid())
            # Neither the history nor a long traceback bears on what code does, and both are slow.
            kernel.initialize(
                ["-f", connection, "--HistoryManager.enabled=False", "--InteractiveShell.xmode=Minimal"]
            )
            os.write(ready, b"%d\n" % os.getpid())
            kernel.start()
            os._exit(0)
