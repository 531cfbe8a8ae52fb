"""The Python, the libraries and the bvkit that are running, so that another machine can be given the same."""

import re
import sys
import tomllib
from collections.abc import Iterable
from importlib.metadata import distribution, distributions

from autograder.files import read_folder
from autograder.model.assignment import HELPER_FILE
from autograder.model.versions import KIT_PACKAGES, installed_at

PYTHON_VERSION = "{}.{}".format(*sys.version_info)
_NOT_LIBRARIES = {"bvkit", "pip", "setuptools", "uv", "wheel"}


def library_versions() -> dict[str, str]:
    """By name. Of two copies, the one that comes first on the path counts."""
    found = {_plain(name): each.version for each in reversed(list(distributions())) if (name := each.name)}
    return {name: found[name] for name in sorted(found.keys() - _NOT_LIBRARIES)}


def pins_for(requirements: Iterable[str]) -> list[str]:
    """Those that are installed, at their versions. What they need in turn varies by machine."""
    installed = library_versions()
    names = {_plain(re.split(r"[^\w.-]", requirement.strip())[0]) for requirement in requirements}
    # A version such as 2.1+cpu is one machine's own build.
    return [f"{name}=={installed[name].partition('+')[0]}" for name in sorted(names & installed.keys())]


def kit_requirements() -> list[str]:
    # In a checkout, what was recorded at installation may be out of date.
    if (project := installed_at("autograder").parents[1] / "pyproject.toml").is_file():
        declared = tomllib.loads(project.read_text()).get("project", {})
        if declared.get("name") == "bvkit":
            return declared["dependencies"]
    return [line for line in distribution("bvkit").requires or [] if "extra ==" not in line]


def kit_files() -> dict[str, bytes]:
    """The running bvkit, however it was installed, by path within a site-packages folder."""
    files = {
        f"{package}/{path}": content
        for package in KIT_PACKAGES
        for path, content in read_folder(installed_at(package).parent).items()
    }
    files[HELPER_FILE] = installed_at("bvhelper").read_bytes()
    files["bvkit.dist-info/METADATA"] = (distribution("bvkit").read_text("METADATA") or "").encode()
    return files


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
