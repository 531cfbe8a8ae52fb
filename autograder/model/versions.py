"""Digests that tell whether files, or the grader itself, have changed."""

import hashlib
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

KIT_PACKAGES = ("autograder", "bvcore")


def digest(*folders: Mapping[str, bytes]) -> str:
    total = hashlib.sha256()
    for files in folders:
        for name, content in sorted(files.items()):
            total.update(f"{name!a}{len(content)}:".encode())
            total.update(content)
    return total.hexdigest()[:32]


def stamp(facts: object) -> str:
    """A short digest of what a page showed, to tell later whether that has changed."""
    return digest({"": ascii(facts).encode()})[:16]


def installed_at(module: str) -> Path:
    spec = find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin)


@cache
def kit_version() -> str:
    """A digest of the code that decides scores."""
    kit = Path(__file__).parents[1]
    folders = [
        kit / name for name in ("engine", "judge", "model", "ordinary", "sandbox", "submission", "syntax")
    ]
    folders.append(installed_at("bvcore").parent)
    sources = {
        path.relative_to(folder.parent).as_posix(): path.read_bytes()
        for folder in folders
        for path in folder.rglob("*.py")
    }
    return digest(sources, {"bvhelper.py": installed_at("bvhelper").read_bytes()})


@cache
def this_grader() -> str:
    """What a result records about the software that gave it."""
    libraries = "".join(f", {name} {version(name)}" for name in ("numpy", "scikit-learn"))
    python = ".".join(map(str, sys.version_info[:2]))
    return f"bvkit {version('bvkit')} ({kit_version()[:8]}), Python {python}{libraries}"
