"""nbgrader's exchange commands, each as a request to the course's site."""

import hashlib
import shlex
import tempfile
from collections.abc import Iterable
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from nbgrader.exchange import abc
from nbgrader.utils import parse_utc
from traitlets import Bool

from .copies import copies_of
from .courses import Assignment, Course, courses, named
from .fetching import fetch, fetch_mended, mended_since_fetched
from .folders import INSIST_FILES, add_missing, read_record, read_work, update_record
from .site import Doubted, Refused, Site, in_words


class Exchange(abc.Exchange):
    # It has the name of nbgrader's own class and option, so `c.Exchange.path_includes_course` reaches it.
    path_includes_course = Bool(False, help="Keep assignments in a folder for the course.").tag(config=True)

    def start(self) -> Any:
        try:
            return self.run_among(courses(self.coursedir.course_id))
        except (Refused, OSError) as error:
            cause = str(error)
        # Outside the `except`, since the Assignment List shows every traceback that led here.
        return self.fail(cause)

    def run_among(self, known: list[Course]) -> Any:
        found = named(self.wanted, known)
        self.course = found.course if found else known[0]
        return self.run()

    def run(self) -> Any:
        raise NotImplementedError

    @property
    def site(self) -> Site:
        return self.course.site

    @property
    def overview(self) -> dict[str, Any]:
        return self.course.overview

    def folder(self, assignment: Assignment) -> Path:
        return assignment.folder(Path(self.assignment_dir).absolute(), self.path_includes_course)

    @property
    def wanted(self) -> str:
        return self.coursedir.assignment_id.rstrip("/")

    @property
    def assignment(self) -> Assignment:
        if not (found := named(self.wanted, [self.course])):
            raise Refused(f"{self.wanted} has not been handed out. `nbgrader list` shows what has.")
        return found

    def handed_out(self) -> list[Assignment]:
        pattern = self.wanted or "*"
        return [
            each for each in self.course.assignments if any(fnmatch(name, pattern) for name in each.names)
        ]

    def chosen(self, submissions: Iterable[dict[str, str]]) -> list[dict[str, str]]:
        """Those that --student and `student_id_exclude` leave."""
        pattern, excluded = self.coursedir.student_id or "*", self.coursedir.student_id_exclude.split(",")
        return [s for s in submissions if fnmatch(s["student"], pattern) and s["student"] not in excluded]

    def course_path(self, step: str, student: str) -> Path:
        return Path(self.coursedir.format_path(step, student, self.wanted))


class FetchAssignment(Exchange, abc.ExchangeFetchAssignment):
    def run(self) -> None:
        folder = self.folder(assignment := self.assignment)
        if folder.exists() and not self.replace_missing_files:
            raise Refused(f"You already have {folder}. Rename it to get a clean copy, or add --replace.")
        if mended_since_fetched(assignment, folder):
            self.log.info(" ".join(fetch_mended(assignment, folder)["lines"]))
        else:
            added = fetch(assignment, folder)
            self.log.info("Fetched into %s: %s", folder, ", ".join(added) or "nothing was missing")


class Submit(Exchange, abc.ExchangeSubmit):
    """It cannot ask, and the Assignment List takes no options, so a student insists by making a file."""

    def run(self) -> None:
        folder = self.folder(assignment := self.assignment)
        if self.coursedir.student_id not in ("*", "", self.overview["user"]):
            raise Refused(f"You can hand in only as {self.overview['user']}. Leave out --student.")
        if not folder.is_dir():
            raise Refused(f"There is no folder {folder}. Run this in the folder that holds {self.wanted}.")
        files = read_work(folder, self.overview["limits"], self.coursedir.ignore)
        missing = [name for name in assignment.notebooks if not copies_of(name, files, assignment.notebooks)]
        if self.strict and missing:
            raise Refused(f"Nothing was handed in, since {', '.join(missing)} is missing.")
        token = read_record(folder).get("asked", "")
        is_insisting = (folder / _insist_file_name(token)).exists()
        try:
            receipt = self.site.hand_in(assignment.id, files, insist=token if is_insisting else None)
        except Doubted as doubted:
            update_record(folder, asked=doubted.token)
            file = folder / _insist_file_name(doubted.token)
            raise Refused(
                f"Nothing was handed in. {doubted}\nTo hand it in all the same, make an empty file named "
                f"{file.name} in {folder}, and submit again. In a terminal: touch {shlex.quote(str(file))}\n"
                "Or open the notebook in JupyterLab and press Hand in, which asks you."
            ) from None
        for file in folder.glob(INSIST_FILES):
            file.unlink()
        for line in receipt["lines"]:
            self.log.info(line)
        if receipt["can_undo"]:
            self.log.info("You can undo this at %s", receipt["page"])
        if news := _mended(assignment, folder):
            self.log.warning(news)


class FetchFeedback(Exchange, abc.ExchangeFetchFeedback):
    def run(self) -> None:
        for each in self.handed_out() or [self.assignment]:
            if not each.facts["feedback"]:
                self.log.warning("There is no feedback on %s yet.", each.id)
                continue
            feedback = self.site.feedback(each.id)
            folder = _feedback_folder(self.folder(each), feedback["timestamp"])
            folder.mkdir(parents=True, exist_ok=True)
            for name, page in feedback["pages"].items():
                (path := folder / Path(name).name).write_text(page, encoding="utf-8")
                self.log.info("Fetched feedback: %s", path)
            (folder / ".version").write_text(str(feedback["version"]))


class List(Exchange, abc.ExchangeList):
    """Returns what nbgrader's Assignment List expects."""

    def run_among(self, known: list[Course]) -> list[dict[str, Any]]:
        if self.remove:
            return super().run_among(known)
        listed = []
        for course in known:
            self.course = course
            listed += self.run()
        return listed

    def run(self) -> list[dict[str, Any]]:
        if self.remove:
            return self._withdraw()
        if not (self.inbound or self.cached):
            self.log.info("Released assignments:")
            return [self._released(each) for each in self.handed_out()]
        self.log.info("Submitted assignments:")
        groups = []
        for each in self.handed_out():
            if self.inbound and self.overview["is_staff"]:
                everyone = self.chosen(self.site.submissions(each.id))
                groups += [self._submitted(each, s["student"], [s]) for s in everyone]
            elif each.facts["receipts"]:
                groups.append(self._submitted(each, self.overview["user"], each.facts["receipts"]))
        return groups

    def _withdraw(self) -> list[dict[str, Any]]:
        if self.inbound or self.cached:
            raise Refused("The site keeps everything that is handed in.")
        for each in self.handed_out():
            self.log.info(" ".join(self.site.withdraw(each.id)))
        return []

    def _released(self, assignment: Assignment) -> dict[str, Any]:
        course, folder = self.overview["course"], self.folder(assignment)
        note = " (already downloaded)" if folder.exists() else ""
        self.log.info("%s %s%s: %s", course, assignment.id, note, assignment.facts["summary"])
        if news := _mended(assignment, folder):
            self.log.warning(news)
        notebooks = sorted(folder.glob("*.ipynb"))
        return {
            "course_id": course,
            "assignment_id": assignment.id,
            "status": "fetched" if folder.exists() else "released",
            "path": str(folder),
            "notebooks": [{"notebook_id": path.stem, "path": str(path)} for path in notebooks],
        }

    def _submitted(self, assignment: Assignment, student: str, receipts: list[Any]) -> dict[str, Any]:
        course, feedback = self.overview["course"], assignment.facts["feedback"]
        group = {"course_id": course, "assignment_id": assignment.id, "student_id": student}
        group["status"], submissions = "submitted", []
        for time in (receipt["timestamp"] or "" for receipt in receipts):
            folder = _feedback_folder(self.folder(assignment), time)
            is_here, is_there = (
                (folder / ".version").exists(),
                bool(feedback and feedback["timestamp"] == time),
            )
            is_newer = is_here and is_there and (folder / ".version").read_text() != str(feedback["version"])
            if is_here and not is_newer:
                note = "feedback already fetched"
            else:
                note = "feedback ready to be fetched" if is_there else "no feedback available"
            self.log.info("%s %s %s %s (%s)", course, student, assignment.id, _shown(time), note)
            submissions.append(
                {
                    **group,
                    "timestamp": _shown(time),
                    "notebooks": [],
                    "has_local_feedback": is_here,
                    "has_exchange_feedback": is_there,
                    "feedback_updated": is_newer,
                    "local_feedback_path": str(folder) if is_here else None,
                }
            )
        return {**group, "submissions": submissions}


class ReleaseAssignment(Exchange, abc.ExchangeReleaseAssignment):
    def run(self) -> None:
        for line in self.site.hand_out(self.wanted):
            self.log.info(line)
        self.log.info("That is the release in the site's own course folder. No file was sent from here.")


class Collect(Exchange, abc.ExchangeCollect):
    def run(self) -> None:
        if self.before_duedate:
            raise Refused("The latest submission counts, less its late penalty. Leave out --before-duedate.")
        new = 0
        for each in self.chosen(self.site.submissions(self.wanted)):
            folder = self.course_path(self.coursedir.submitted_directory, each["student"])
            if folder.exists():
                if not _is_older(folder / "timestamp.txt", each["timestamp"]):
                    continue
                if not self.update:
                    self.log.warning("%s has handed in again. Add --update to take it.", each["student"])
                    continue
            archive = self.site.submission(self.wanted, each["student"])
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
                add_missing(archive, draft := Path(scratch, "new"))
                if folder.exists():
                    folder.rename(Path(scratch, "old"))
                draft.rename(folder)
            new += 1
        self.log.info("New submissions of %s: %d", self.wanted, new)


class ReleaseFeedback(Exchange, abc.ExchangeReleaseFeedback):
    def run(self) -> None:
        everyone = self.site.submissions(self.wanted)
        students = [each["student"] for each in self.chosen(everyone)]
        if not students:
            raise Refused(f"Nobody whom you chose has handed in {self.wanted}.")
        done = self.site.return_feedback(self.wanted, students)
        for student, why in done["left_out"].items():
            self.log.warning("Not returned to %s: %s", student, why)
        if "warning" in done:
            self.log.warning("%s", done["warning"])
        self.log.info("Feedback pages on %s returned: %d", self.wanted, len(done["returned"]))


def _insist_file_name(token: str) -> str:
    """The name of the file that answers one refusal, and no later one."""
    return f"insist-{hashlib.sha256(token.encode()).hexdigest()[:4]}.txt"


def _mended(assignment: Assignment, folder: Path) -> str:
    if not (time := mended_since_fetched(assignment, folder)):
        return ""
    return (
        f"A mended version was handed out on {in_words(time)}. To get it beside your work, run: "
        f"nbgrader fetch_assignment {shlex.quote(assignment.id)} --replace"
    )


def _shown(time: str | None) -> str:
    return f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M:%S.%f %z}" if time else "no time"


def _feedback_folder(assignment: Path, time: str | None) -> Path:
    # Windows allows no colon in a name.
    return assignment / "feedback" / _shown(time).replace(":", ".")


def _is_older(timestamp_file: Path, time: str | None) -> bool:
    if not (time and timestamp_file.exists()):
        return bool(time)
    return bool(parse_utc(timestamp_file.read_text().strip()) < parse_utc(time))
