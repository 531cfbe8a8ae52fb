"""Installs Python packages with uv, from wherever this machine's pip would, and the proxy with npm."""

import ast
import contextlib
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from packaging.requirements import Requirement
from uv import find_uv_bin

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.hub.folder import HubFolder
from autograder.hub.system import closed_parent, require_tools, run

PROXY, PROXY_VERSION = "configurable-http-proxy", "5.3.0"
SYSTEM_PYTHON = Path("/usr/bin/python3")
_STAMP = "bvkit-built.json"
# pip's option, with uv's variable for it and what separates several values there.
_UV_VARIABLES = {
    "index-url": ("UV_DEFAULT_INDEX", " "),
    "extra-index-url": ("UV_INDEX", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", " "),
    "proxy": ("ALL_PROXY", " "),
}


def shared_python(hub: HubFolder) -> Path:
    """A Python that every account can run."""
    chosen = hub.course.settings.hub.python
    for python in [chosen] if chosen else [Path(sys.executable).resolve(), SYSTEM_PYTHON]:
        is_shared = python.exists() and not closed_parent(python)
        if is_shared and run(python, "-c", "import sys; print(sys.version_info >= (3, 11))") == "True\n":
            return python
    raise CourseError(
        f"The Hub needs Python 3.11 or later where every account can run it, and {python} is not that. "
        'Install one outside any home folder, and put python = "/its/path" under [hub] in course.toml.'
    )


def build_environment(
    hub: HubFolder, env: Path, requirements: Sequence[str], say: Callable[[str], None]
) -> None:
    """Install the requirements at the versions that are running here. A finished environment is kept."""
    python = shared_python(hub)
    pinned = sorted({*requirements, *_running_versions(requirements)})
    wanted = json.dumps([str(python.resolve()), *pinned])
    if (env / _STAMP).exists() and (env / _STAMP).read_text() == wanted:
        return
    say(f"Building {env}. This takes a minute or so, once.")
    for entry in env.glob("*"):
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    variables = {
        **uv_variables(run(sys.executable, "-m", "pip", "config", "list")),
        # On the same disk, so that both environments share its files.
        "UV_CACHE_DIR": str(hub.private / "cache"),
        "UV_PYTHON_DOWNLOADS": "never",
    }
    run(find_uv_bin(), "venv", "--allow-existing", "--python", python, env, env=variables)
    # Nobody who runs these files can write their bytecode.
    options = ("--python", env / "bin/python", "--compile-bytecode")
    try:
        run(find_uv_bin(), "pip", "install", *options, "--", *pinned, env=variables)
    except CourseError as error:
        raise CourseError(
            f"{error}\nCheck that pip can reach its index, and `packages` under [hub] in course.toml. "
            f"If {python} is too old, name a newer one there as `python`."
        ) from None
    write_whole(env / _STAMP, wanted)


def install_wheel(env: Path, wheel: Path) -> None:
    """Always afresh, since its content can change while its version does not."""
    options = ("--python", env / "bin/python", "--no-deps", "--no-index", "--no-cache", "--reinstall")
    run(find_uv_bin(), "pip", "install", *options, wheel)


def _running_versions(requirements: Sequence[str]) -> Iterator[str]:
    """Their own dependencies are left free, since some need a later Python than the system's."""
    for requirement in map(Requirement, requirements):
        with contextlib.suppress(PackageNotFoundError):
            yield f"{requirement.name}=={version(requirement.name)}"


def site_packages(env: Path) -> Path:
    return next(env.glob("lib/python3*/site-packages"))


def uv_variables(pip_config: str) -> dict[str, str]:
    """uv's equivalent of the output of `pip config list`, which uv does not read."""
    listed = dict(line.split("=", 1) for line in pip_config.splitlines())
    # pip takes the best version from any of its indexes.
    variables = {"UV_INDEX_STRATEGY": "unsafe-best-match"}
    for section in ("global", "install", ":env:"):
        for option, (variable, separator) in _UV_VARIABLES.items():
            if value := listed.get(f"{section}.{option}"):
                variables[variable] = separator.join(ast.literal_eval(value).split())
    return {name: value for name, value in variables.items() if name not in os.environ}


def install_proxy(hub: HubFolder, say: Callable[[str], None]) -> Path:
    """JupyterHub's own proxy. It is a private copy, since gate.mjs is written for this version."""
    require_tools({"node": "nodejs"})
    folder = hub.private / f"proxy-{PROXY_VERSION}"
    if not (folder / "node_modules/.bin" / PROXY).exists():
        require_tools({"npm": "npm"})
        say(f"Installing {PROXY}.")
        run(
            "npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", f"{PROXY}@{PROXY_VERSION}"
        )
    return folder
