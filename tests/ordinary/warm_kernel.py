"""A program that forks a real ipykernel for each line of its input, which is faster than starting one.

A kernel differs from a fresh one only so that its scores are repeatable, and free of warnings.
"""

import contextlib
import gc
import importlib
import json
import os
import signal
import sys
import tempfile
import time
import warnings

# What a kernel loads as it starts, and numpy.
LOADED = [
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "IPython.core.magics",
    "IPython.core.completerlib",
    "IPython.extensions.storemagic",
    "numpy",
]


def wait_for_descriptor(echo, write=os.write, sleep=time.sleep):
    """A thread relays what is written to descriptor 2, and may be a cell late. Wait until it is through.

    It echoes what it has relayed. The oracle ignores the zero byte.
    """
    start = os.fstat(echo).st_size
    write(2, b"\0")
    while b"\0" not in os.pread(echo, 1 << 20, start):
        sleep(0.0005)


def run_kernel(arguments, folder):
    from ipykernel.kernelapp import IPKernelApp

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.chdir(folder)
    nothing, echo = os.open(os.devnull, os.O_RDWR), tempfile.mkstemp()[0]
    for source, target in ((nothing, 0), (nothing, 1), (echo, 2)):
        os.dup2(source, target)
    sys.argv = ["ipykernel_launcher.py", *arguments]
    kernel = IPKernelApp.instance(parent_handle=os.getppid())
    # A long traceback is slow, and bears on no score.
    kernel.initialize([*arguments, "--InteractiveShell.xmode=Minimal"])
    kernel.shell.events.register("post_execute", lambda: wait_for_descriptor(echo))
    # With us a warning costs nothing. Any library may give one, so the generator cannot know of them all.
    warnings.showwarning = lambda *_: None
    kernel.start()


def serve():
    # As ipykernel's launcher does. With -P, IPython would not import from the notebook's folder.
    del sys.path[0]
    for module in LOADED:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        if (pid := os.fork()) == 0:
            os.setsid()
            # It ends as a program does, so that files left open are flushed.
            sys.exit(run_kernel(*json.loads(line)))
        print(pid, flush=True)


if __name__ == "__main__":
    serve()
