"""A real Jupyter kernel in an enclosure: for other languages, and for Python that starts programs."""

import ast
import contextlib
import json
import os
import queue
import secrets
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager

from autograder.errors import Held
from autograder.files import write_files
from autograder.model.ordinary import Shown
from autograder.ordinary.report import Report
from autograder.ordinary.running import GRACE_SECONDS, Briefing
from autograder.sandbox.host.enclosure import Enclosure
from autograder.sandbox.host.session import KILLED, TOO_BUSY, Host, Killed, Stopped
from autograder.sandbox.host.watch import INTERVAL, PATIENCE
from autograder.sandbox.inside.outputs import Outputs

MAX_MESSAGE_BYTES = 64 << 20
STARTING_SECONDS = 120
# `-m` would look for the launcher among the student's files, and with `-P` the notebook would not find them.
_LAUNCH = (
    "import sys; del sys.path[0]; import ipykernel_launcher, ipykernel.kernelapp as app; "
    "sys.argv[0] = ipykernel_launcher.__file__; app.launch_new_instance()"
)
_PYTHON = [sys.executable, "-c", _LAUNCH, "-f", "{connection_file}"]
# The kernel cannot read bvkit's files, so it is sent the referee's, each after those that it imports.
_REFEREE_FILES = ("shared/obstacles", "refereeing/guard", "refereeing/tools", "refereeing/referee")
_INSTALL_REFEREE = """
import __future__, sys, types
for name, text in files:
    sys.modules[name] = module = types.ModuleType(name)
    exec(compile(text, name, "exec", __future__.annotations.compiler_flag), vars(module))
for name, _ in files:
    del sys.modules[name]
module.Referee(shell, *briefing)
"""
_R_LIBRARIES = ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE")
_PORTS = ("shell_port", "iopub_port", "stdin_port", "control_port", "hb_port")


@cache
def kernel_spec(name: str, language: str) -> KernelSpec | None:
    """The installed kernel that a master names, or else one for its language. None is our own Python."""
    manager = KernelSpecManager()
    specs = {each: manager.get_kernel_spec(each) for each in manager.find_kernel_specs()}
    spec = specs.get(name.lower())
    if language.lower() == "python":
        program = Path(spec.argv[0]) if spec else Path()
        is_another = (
            program.is_absolute() and program.exists() and program.parent != Path(sys.executable).parent
        )
        return spec if is_another else None
    if spec := spec or next((s for s in specs.values() if s.language.lower() == language.lower()), None):
        return spec
    raise Held(f"The {language} kernel {name} is not installed on the machine that grades. Install it.")


@contextlib.contextmanager
def real_kernel(
    host: Host, files: dict[str, bytes], spec: KernelSpec | None, briefing: Briefing | None
) -> Iterator["RealKernel"]:
    """`briefing` is None unless the language is Python."""
    with Enclosure(host) as box, contextlib.ExitStack() as cleanup:
        write_files(box.folder, files)
        # Only their bytes have travelled, and confined code cannot make a file a program.
        for path in (path for path, content in files.items() if content.startswith((b"#!", b"\x7fELF"))):
            (box.folder / path).chmod(0o755)
        connection: Any = {"transport": "ipc", "ip": str(box.home / "k"), "key": secrets.token_hex()}
        connection |= {"signature_scheme": "hmac-sha256"} | {port: n for n, port in enumerate(_PORTS, 1)}
        (file := box.home / "kernel.json").write_text(json.dumps(connection))
        folder = spec.resource_dir if spec else ""
        argv = [
            word.replace("{connection_file}", str(file)).replace("{resource_dir}", folder)
            for word in (spec.argv if spec else _PYTHON)
        ]
        argv += ["--HistoryManager.enabled=False"] if briefing else []
        inline = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
        env = {"NBGRADER_EXECUTION": "autograde", **inline, **(spec.env if spec else {})}
        # R finds a user's own packages by way of HOME, and the kernel has another.
        if own := os.pathsep.join(map(str, sorted(Path.home().glob("R/*-library/*"), reverse=True))):
            env.setdefault("R_LIBS_USER", os.environ.get("R_LIBS_USER", own))
        lists = [folder, *({**os.environ, **env}.get(name, "") for name in _R_LIBRARIES)]
        box.start(argv, env, [path for paths in lists for path in paths.split(os.pathsep) if path])
        context = zmq.Context()
        cleanup.callback(context.destroy, linger=0)
        context.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
        client = BlockingKernelClient(context=context)
        client.load_connection_info(connection)
        kernel = RealKernel(box, client, host, has_referee=briefing is not None)
        kernel.wait_until_ready(argv[0], briefing)
        yield kernel


class RealKernel:
    def __init__(self, box: Enclosure, client: Any, host: Host, has_referee: bool) -> None:
        self._box, self._client, self._has_referee = box, client, has_referee
        self._seconds, self._spend = host.limits.seconds, host.spend
        self.folder = box.folder

    def wait_until_ready(self, program: str, briefing: Briefing | None) -> None:
        deadline = time.monotonic() + STARTING_SECONDS
        # What a kernel publishes before we have subscribed is lost, so ask until something is heard.
        while not self._receive(self._client.iopub_channel):
            if self._box.ended() or time.monotonic() > deadline:
                last = self._box.output().strip().rpartition("\n")[2]
                raise Held(
                    f"The kernel {program} did not start in the sandbox: {last or 'it gave no reason'}"
                )
            self._client.kernel_info()
            self._spend(0)
        if briefing:
            folder = Path(__file__).parents[1] / "sandbox"
            files = [
                (f"autograder.sandbox.{name.replace('/', '.')}", (folder / f"{name}.py").read_text())
                for name in _REFEREE_FILES
            ]
            given = f"dict(shell=get_ipython(), files={files!r}, briefing={tuple(briefing)!r})"
            try:
                self._evaluate(f"exec({_INSTALL_REFEREE!r}, {given})", 60)
            except Stopped:
                raise Held(f"The kernel {program} ended before the notebook began. Grade again.") from None

    def run(self, source: str, number: int, role: str) -> Report:
        if self._has_referee:
            self._evaluate(f"__referee__.before({number}, {role!r})", self._seconds)
        outputs = Outputs()
        request = self._client.execute(source, allow_stdin=False, stop_on_error=False)
        reply, stopped = self._reply(request, outputs, self._seconds), ""
        if reply is None:
            self._box.interrupt()
            reply, stopped = self._reply(request, outputs, GRACE_SECONDS), "time"
        if reply is None:
            raise Stopped("time")
        failed = bool(stopped) or reply.get("status") != "ok" or outputs.has_error
        known = {"failed": failed, "stopped": stopped, "result": outputs.result, "outputs": outputs.items}
        try:
            report = Report.model_validate(self._details(reply, outputs) | known)
        except (ValueError, TypeError, SyntaxError):
            raise Stopped("crashed") from None
        if report.raw_stderr:
            report.outputs.append(Shown(kind="stderr", text=report.raw_stderr))
        return report

    def _details(self, reply: dict[str, Any], outputs: Outputs) -> dict[str, Any]:
        if self._has_referee:
            # As one string, since IPython would shorten a long list.
            text = self._evaluate("__import__('json').dumps(__referee__.after())", self._seconds)
            return dict(json.loads(ast.literal_eval(text)))
        streams = [item["text"] for item in outputs.items if item["kind"] == "stderr"]
        details: dict[str, Any] = {
            "stderr": "".join(t for t in streams if not t.lower().startswith("warning"))
        }
        if reply.get("status") == "error":
            text = str(reply.get("evalue"))
            # This is how R reports a missing library.
            missing = text.partition("there is no package called ")[2].strip("‘’'\" \n")
            details["error"] = {"kinds": [], "text": text[:1000]}
            if library := missing[:100]:
                cause = f"it loads `{library}`, which is not installed here"
                details["obstacles"] = [{"cause": cause, "library": library}]
        return details

    def _evaluate(self, expression: str, seconds: float) -> str:
        request = self._client.execute("", silent=True, user_expressions={"value": expression})
        match self._reply(request, Outputs(), seconds):
            case {"user_expressions": {"value": {"status": "ok", "data": data}}}:
                return str(data.get("text/plain"))
        raise Stopped("crashed")

    def _reply(self, request: str, outputs: Outputs, seconds: float) -> dict[str, Any] | None:
        """None if time ran out. As in a fork, processor time and sleep count, but no wait for a core."""
        began = looked = time.monotonic()
        used, spent, is_idle = None, 0.0, False
        while spent <= seconds:
            message = self._receive(self._client.shell_channel if is_idle else self._client.iopub_channel)
            if message and message["parent_header"].get("msg_id") == request:
                if is_idle:
                    return dict(message["content"])
                outputs.add(message["msg_type"], message["content"])
                is_idle = message["content"].get("execution_state") == "idle"
            if (now := time.monotonic()) - looked < INTERVAL:
                continue
            if ending := self._box.ended():
                raise Killed(KILLED) if ending == "killed" else Stopped(ending.replace("exited", "crashed"))
            usage = self._box.usage()
            # Programs that run side by side are charged no more than the clock would.
            step = min(usage.seconds - (usage.seconds if used is None else used), now - looked)
            self._spend(step := step if usage.running else now - looked)
            # Read again, so that the wait for the answer to that is not taken for the code's sleep.
            spent, used, looked = spent + step, usage.seconds, time.monotonic()
            if now - began > PATIENCE * max(seconds, 5):
                raise Held(TOO_BUSY)
        return None

    def _receive(self, channel: Any) -> dict[str, Any] | None:
        try:
            message = channel.get_msg(timeout=INTERVAL)
        except queue.Empty:
            return None
        except (ValueError, TypeError, LookupError):
            raise Stopped("garbled") from None
        return dict(message)
