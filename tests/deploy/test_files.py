"""The files in deploy/, without a container engine. `make test-image` builds and uses the image."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from autograder.errors import CourseError
from autograder.site.address import find_address

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def output(*command, folder=DEPLOY, **variables):
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def echoing(tmp_path):
    """A PATH on which `docker` and `bvkit` only print their arguments."""
    (folder := tmp_path / "bin").mkdir()
    for name in ("docker", "bvkit"):
        (folder / name).write_text('#!/bin/sh\nprintf "%s|" "$@"\n')
        (folder / name).chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def test_an_image_takes_only_what_the_package_is_built_from():
    first, *rules = (line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] != "#")
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["only-include"], "LICENSE", "README.md", "constraints.txt", "pyproject.toml"}
    assert first == "*" and {rule[1:] for rule in rules if rule[0] == "!"} == needed


def test_git_takes_no_backup_or_setting_that_is_left_in_the_folder(tmp_path):
    output("git", "init", "--quiet", folder=tmp_path)
    shutil.copy(ROOT / ".gitignore", tmp_path)
    left = ["deploy/.env", "deploy/course.tar.gz", "deploy/site.log", "deploy/key.pem"]
    ours = [f"deploy/{name}" for name in ("Caddyfile", "bvkit", "bvkit-backup.timer", "compose.yaml")]
    assert output("git", "check-ignore", *left, *ours, folder=tmp_path).split() == left


def test_a_laptop_mounts_the_whole_course_as_its_owner(tmp_path, echoing):
    (inside := tmp_path / "my course" / "source").mkdir(parents=True)
    (inside.parent / "course.toml").touch()
    ran = output(DEPLOY / "bvkit", "link", "the instructor", folder=inside, PATH=echoing)
    assert f"|--volume|{inside.parent}:{inside.parent}|--workdir|{inside}|" in ran
    assert f"|--user|{os.getuid()}:{os.getgid()}|" in ran and "--publish" not in ran
    assert ran.endswith("|--pull|never|bvkit|link|the instructor|")


@pytest.mark.parametrize(("options", "port"), [([], 8080), (["--port", "9000"], 9000), (["--port=81"], 81)])
def test_a_laptops_site_is_published_on_loopback_alone(tmp_path, echoing, options, port):
    ran = output(DEPLOY / "bvkit", "serve", *options, folder=tmp_path, PATH=echoing)
    assert f"|--publish|127.0.0.1:{port}:{port}|--env|BVKIT_PUBLISHED_ON_LOOPBACK=1|" in ran
    assert ran.endswith("|--host|0.0.0.0|")


def test_plain_http_from_a_container_is_still_only_for_this_machine():
    published = {"BVKIT_PUBLISHED_ON_LOOPBACK": "1"}
    assert find_address(published, None, "0.0.0.0", None).url == "http://127.0.0.1:8080/"
    for environ, url in (({}, None), (published, "http://stats.example")):
        with pytest.raises(CourseError, match="Plain HTTP"):
            find_address(environ, url, "0.0.0.0", None)


@pytest.mark.slow
def test_compose_needs_only_a_host_name_and_makes_a_course_only_in_an_empty_volume(tmp_path, echoing):
    config = output("docker-compose", "config", "--format", "json", BVKIT_HOST="stats.example")
    site = json.loads(config)["services"]["site"]
    assert "ports" not in site and site["cap_drop"] == ["ALL"]
    command = [word.replace("$$", "$") for word in site["command"]]
    (volume := tmp_path / "volume").mkdir()
    (tmp_path / "bin/bvkit").write_text(
        '#!/bin/sh\nprintf "%s|" "$@"\n[ "$1" != init ] || echo "id = 0" > course.toml'
    )
    serving = "serve|--host|0.0.0.0|--url|https://stats.example|"
    assert output(*command, folder=volume, PATH=echoing, **site["environment"]) == f"init|.|{serving}"
    assert tomllib.loads((volume / "course.toml").read_text()) == {"id": "stats"}
    # What is left of a course must not be given a new seed.
    (volume / "course.toml").rename(volume / ".site")
    assert output(*command, folder=volume, PATH=echoing, **site["environment"]) == serving


@pytest.mark.slow
def test_systemd_has_no_complaint(tmp_path):
    units = [Path(shutil.copy(unit, tmp_path)) for unit in DEPLOY.glob("bvkit*.*")]
    for unit in units:
        unit.write_text(unit.read_text().replace("/opt/bvkit", sys.prefix))
    assert len(units) == 3 and "bvkit" not in output("systemd-analyze", "verify", *units)
