"""The wheel."""

import hashlib
import io
import json
import subprocess
import sys
import zipfile

from click.testing import CliRunner

from autograder.cli import main
from autograder.hub.student_package import wheel


def test_pip_installs_the_wheel_with_the_extension_in_its_place(tmp_path):
    path = CliRunner().invoke(main, ["hub", "--wheel", str(tmp_path)]).output.strip()
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--ignore-installed"]
    subprocess.run([*install, "--prefix", tmp_path / "env", path], check=True)
    extension = tmp_path / "env/share/jupyter/labextensions/bvkit-student"
    script = json.loads((extension / "package.json").read_text())["jupyterlab"]["_build"]["load"]
    # A browser keeps a script for as long as its name is the same.
    assert hashlib.sha256((extension / script).read_bytes()).hexdigest()[:16] in script
    assert list(tmp_path.glob("env/**/bvkit_student/missing.html"))
    assert list(tmp_path.glob("env/**/bvkit_student/exchange.py"))


def test_the_wheel_has_nothing_of_the_grader():
    archive = zipfile.ZipFile(io.BytesIO(wheel()[1]))
    everything = b"".join(map(archive.read, archive.namelist()))
    assert b"autograder" not in everything and b"bvcore" not in everything
