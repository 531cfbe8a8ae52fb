"""Confinement, the releases, and whether every way to grade gives the same scores."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from autograder.course.exchange.handing_out import FOLDER, handed_out_ids, is_as_built
from autograder.course.releasing.staleness import is_stale
from autograder.course.simulate import submission_with
from autograder.course.standing import standings
from autograder.engine import Engine
from autograder.errors import CourseError
from autograder.files import read_folder, write_files
from autograder.hub.accounts import own_accounts, site_account
from autograder.hub.doctor.findings import SET_UP_AGAIN, Finding
from autograder.hub.folder import HubFolder
from autograder.hub.system import run, run_as
from autograder.store import config, settings
from autograder.store.course import Course

_STUDENT = "simulated"
_BVKIT = "from autograder.cli import main; main()"
_NBGRADER = "from nbgrader.apps.nbgraderapp import main; main()"
# What formgrader's server does when its Autograde button is pressed.
_BUTTON = """
import sys
from nbgrader.apps import NbGrader, NbGraderAPI
app = NbGrader()
app.initialize([])
outcome = NbGraderAPI(app.coursedir, parent=app).autograde(*sys.argv[1:])
sys.exit(None if outcome["success"] else outcome["error"])
"""
_RESTORE_CONFIG = (
    "Restore nbgrader_config.py from a new course (`bvkit init`), and look for another in ~/.jupyter."
)

Route = Callable[[Path], subprocess.CompletedProcess[str]]


def check_confinement(hub: HubFolder) -> Iterator[Finding]:
    with Engine(hub.course.root, workers=1) as engine:
        engine.jobs.ready()
    yield Finding("ok", "Students' code can be confined.")


def check_releases(hub: HubFolder) -> Iterator[Finding]:
    course = hub.course
    built = [name for name in course.assignment_ids() if course.release(name).exists()]
    stale = [name for name in built if is_stale(course, name, dates_matter=False)]
    for name in stale:
        yield Finding("FAULT", f"release/{name} does not match its source.", f"Run `bvkit release {name}`.")
    handed_out = handed_out_ids(course)
    for name in sorted(set(handed_out) - set(stale)):
        if not is_as_built(course, name):
            remedy = f"Run `bvkit release {name}`, or withdraw it by deleting {FOLDER}/{name}."
            yield Finding("FAULT", f"What students fetch as {name} is not release/{name}.", remedy)
            stale.append(name)
    if not built:
        yield Finding("note", "No assignment has been built.", "Run `bvkit release ID`.")
    elif not stale:
        yield Finding(
            "ok", f"Each release matches its source ({len(built)} built, {len(handed_out)} handed out)."
        )


def check_routes(hub: HubFolder) -> Iterator[Finding]:
    """Each route grades one simulated submission in its own copy of the course."""
    if not (ids := hub.course.assignment_ids()):
        return
    name, course = ids[0], hub.course
    places = (course.source(name), course.submitted(_STUDENT, name), course.autograded(_STUDENT, name))
    has_whole_paths = any(str(value).startswith("/") for value in course.config.directory.values())
    if has_whole_paths or not all(place.resolve().is_relative_to(course.root) for place in places):
        yield Finding(
            "note", "The course's folders are not all inside it, so grading was not tried on a copy."
        )
        return
    routes: dict[str, tuple[Route, str]] = {
        "`bvkit grade`": (
            partial(_run_here, _BVKIT, ["grade", name]),
            "Run `bvkit release` to find the cause.",
        ),
        "`nbgrader autograde`": (partial(_run_here, _NBGRADER, ["autograde", name]), _RESTORE_CONFIG),
        "formgrader's button": (partial(_run_here, _BUTTON, [name, _STUDENT]), _RESTORE_CONFIG),
    }
    if hub.is_set_up and not os.geteuid() and site_account(hub) in own_accounts(hub):
        routes["the site's account"] = partial(_run_as_site, hub, name), SET_UP_AGAIN
    with ThreadPoolExecutor() as threads:
        tried = {label: threads.submit(_try, hub.course, name, route) for label, (route, _) in routes.items()}
    agreed, faults = None, []
    for label, (_, remedy) in routes.items():
        try:
            agreed = agreed or tried[label].result()
            if tried[label].result() != agreed:
                faults.append(Finding("FAULT", f"{label} gives other scores, or has another bvkit.", remedy))
        except CourseError as error:
            faults.append(Finding("FAULT", f"{label} failed: {error}", remedy))
    yield from faults or [Finding("ok", f"{', '.join(routes)}: the same scores on {name}.")]


def _try(course: Course, assignment_id: str, route: Route) -> object:
    assignment = course.assignment(assignment_id)
    # The site's account could not reach a private TMPDIR.
    with tempfile.TemporaryDirectory(prefix="bvkit-doctor-", dir="/tmp") as scratch:
        copy = Course(Path(scratch).resolve())
        # course.toml may name any assignment.
        for folder in (*map(course.source, course.assignment_ids()), course.checks(assignment_id)):
            write_files(copy.root / folder.relative_to(course.root), read_folder(folder))
        for file in (settings.FILE_NAME, config.FILE_NAME):
            if (course.root / file).exists():
                shutil.copyfile(course.root / file, copy.root / file)
        if (file_copy := copy.root / config.FILE_NAME).exists():
            # It may give whole paths, and the course's own files must not be touched.
            own = {"root": str(copy.root), "db_url": f"sqlite:///{copy.root}/gradebook.db"}
            file_copy.write_text(f"{file_copy.read_text()}\nget_config().CourseDirectory.update({own!r})\n")
        one_blank = dict.fromkeys(list(assignment.solutions)[-1:], "")
        write_files(copy.submitted(_STUDENT, assignment_id), submission_with(assignment, one_blank).files)
        done = route(copy.root)
        result = copy.result(_STUDENT, assignment_id)
        if not result:
            raise CourseError(done.stderr.strip().rpartition("\n")[2] or "it did not go through bvkit.")
        if result.status == "held":
            raise CourseError(result.reason)
        return result.fingerprint, standings(copy, assignment_id)[_STUDENT].marks


def _run_here(code: str, arguments: list[str], root: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-P", "-c", code, *arguments], cwd=root, capture_output=True, text=True
    )


def _run_as_site(hub: HubFolder, assignment_id: str, root: Path) -> subprocess.CompletedProcess[str]:
    run("chown", "--recursive", site_account(hub), root)
    return run_as(site_account(hub), hub.staff_env / "bin/bvkit", "grade", assignment_id, cwd=root)
