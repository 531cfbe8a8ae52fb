"""Packs student_kit/ as a wheel. It is pure Python and plain files, so no build tool or network is needed."""

import base64
import hashlib
import tomllib
from pathlib import Path

from autograder.files import read_folder, write_whole, zipped

KIT = Path(__file__).with_name("student_kit")
_EXTENSION, _SCRIPT = "share/jupyter/labextensions/bvkit-student", "static/extension.js"
_WHEEL = "Wheel-Version: 1.0\nGenerator: bvkit\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def wheel() -> tuple[str, bytes]:
    """The file's name and its content."""
    project = tomllib.loads((KIT / "pyproject.toml").read_text())["project"]
    stem = f"bvkit_student-{project['version']}"
    metadata = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {project['version']}",
        f"Summary: {project['description']}",
        f"License-Expression: {project['license']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {needed}" for needed in project["dependencies"]),
    ]
    files = {
        **{f"bvkit_student/{path}": data for path, data in read_folder(KIT / "bvkit_student").items()},
        **{f"{stem}.data/data/{path}": data for path, data in _data().items()},
        f"{stem}.dist-info/METADATA": "".join(f"{line}\n" for line in metadata).encode(),
        f"{stem}.dist-info/WHEEL": _WHEEL.encode(),
    }
    record = f"{stem}.dist-info/RECORD"
    rows = [f"{path},sha256={_hash(data)},{len(data)}\n" for path, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()
    return f"{stem}-py3-none-any.whl", zipped(files, repeatable=True)


def write_wheel(folder: Path) -> Path:
    name, content = wheel()
    write_whole(folder / name, content)
    return folder / name


def _data() -> dict[str, bytes]:
    """Browsers keep the extension's script for a year, so it is named after its content."""
    files = read_folder(KIT / "data")
    script = files.pop(f"{_EXTENSION}/{_SCRIPT}")
    name = f"static/extension.{hashlib.sha256(script).hexdigest()[:16]}.js"
    manifest = files[f"{_EXTENSION}/package.json"].replace(_SCRIPT.encode(), name.encode())
    return files | {f"{_EXTENSION}/{name}": script, f"{_EXTENSION}/package.json": manifest}


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
