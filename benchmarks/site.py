"""Time `bvkit serve` over HTTP with simulated students and markers, and print a Markdown table.

Run it on a quiet Linux machine. The visitors share its two cores with the site.
"""

import contextlib
import re
import shutil
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click
import peers
import requests
from courses import Class, graded, simulated
from timing import level_the_field, run, script

from autograder.course.exchange.handing_out import hand_out, open_for_handing_out
from autograder.course.exchange.returning import return_feedback
from autograder.course.scoring.grading import grade
from autograder.engine import Runner
from autograder.files import write_whole
from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people, read_people
from autograder.model.person import Person
from autograder.model.results import Result
from autograder.store.course import Course
from autograder.store.links import Links

ID = "01-sample-mean"
STAFF = [f"marker{number}" for number in range(6)]
SECONDS_FOR_A_MARK = 3
SECONDS_BETWEEN_LOOKS = 0.4


def row(what: str, seconds: list[float], target: str) -> None:
    ordered = sorted(seconds)
    figures = statistics.median(ordered), ordered[int(0.95 * (len(ordered) - 1) + 0.5)], ordered[-1]
    cells = (f"{value * 1000:,.0f} ms" for value in figures)
    print(f"| {what} | {len(seconds)} | {' | '.join(cells)} | {target} |", flush=True)


def timed(
    call: Callable[..., requests.Response], *args: Any, **options: Any
) -> tuple[float, requests.Response]:
    start = time.perf_counter()
    answer = call(*args, **options)
    answer.raise_for_status()
    return time.perf_counter() - start, answer


class Site:
    def __init__(self, course: Course, url: str) -> None:
        self.course, self.url = course, url

    def signed_in(self, login: str) -> requests.Session:
        def csrf_token(page: requests.Response) -> str:
            return re.findall(r'name="csrf-token" content="([^"]+)"', page.text)[0]

        session, token = requests.Session(), Links(self.course).issue([login])[login]
        link = f"{self.url}link/{token}"
        home = session.post(link, data={"csrf_token": csrf_token(session.get(link))})
        session.headers.update({"X-CSRFToken": csrf_token(home), "Authorization": f"token {token}"})
        return session


@contextlib.contextmanager
def serving(root: Path, students: list[str]) -> Iterator[Site]:
    settings = (root / "course.toml").read_text().replace("staff = []", f"staff = {STAFF}")
    settings = settings.replace("submit = false", "submit = true").replace("attempts = 0", "attempts = 3")
    write_whole(root / "course.toml", settings)
    open_for_handing_out(course := Course(root))
    hand_out(course, ID)
    with writing(course) as db:
        add_people(db, map(Person, set(students) - read_people(db).keys()))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(["bvkit", "serve", f"--port={port}"], cwd=root, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout and process.stdout.readline()
            yield Site(course, f"http://127.0.0.1:{port}/")
        finally:
            process.terminate()


def rush(size: int) -> None:
    """Five students a second. The markers start on the work of those who came earlier."""
    group = simulated(ID, size + len(STAFF) * 4 + 1)
    (first, *rushing), earlier = group.students[: size + 1], group.students[size + 1 :]
    run(root := group.fresh(earlier), ["bvkit", "grade", ID])
    question = next(name for name, each in Course(root).assignment(ID).questions.items() if each.is_by_hand)
    tokens, over = Links(Course(root)).issue(group.students), threading.Event()
    nexts: list[float] = []
    saves: list[float] = []

    def hand_in(student: str) -> tuple[float, float]:
        address, start, session = f"{site.url}api/assignments/{ID}", time.perf_counter(), requests.Session()
        session.headers["Authorization"] = f"token {tokens[student]}"
        work = (group.course.submitted(student, ID) / f"{ID}.ipynb").read_bytes()
        receipt, _ = timed(session.post, f"{address}/hand-ins", files={"files": (f"{ID}.ipynb", work)})
        while (waited := time.perf_counter() - start) < 120:
            # Less and less often, as the student's page does.
            time.sleep(max(SECONDS_BETWEEN_LOOKS, waited / 5))
            if not session.get(f"{address}/progress").json()["busy"]:
                break
        if not session.get(address).json()["feedback"]:
            raise SystemExit(f"{student} got no feedback.")
        return receipt, time.perf_counter() - start

    def mark(session: requests.Session) -> None:
        desk = f"{site.url}staff/{ID}/marking/{question}/-/"
        while not over.is_set():
            seconds, answer = timed(session.post, f"{desk}next", json={"tab": "1"})
            nexts.append(seconds)
            over.wait(SECONDS_FOR_A_MARK)
            if shown := answer.json()["answer"]:
                seen = {"answer": shown["id"], "work": shown["work"], "replaces": shown["version"]}
                saves.append(timed(session.post, f"{desk}save", json=seen | {"shares": {}, "score": "1"})[0])

    with serving(root, group.students) as site, ThreadPoolExecutor(size + len(STAFF)) as visitors:
        # A site that has been up for a while.
        hand_in(first)
        markers, students = [], []
        for session in [site.signed_in(login) for login in STAFF]:
            markers.append(visitors.submit(mark, session))
            time.sleep(SECONDS_FOR_A_MARK / len(STAFF))
        try:
            start = time.perf_counter()
            for number, student in enumerate(rushing):
                time.sleep(max(0, start + number / 5 - time.perf_counter()))
                students.append(visitors.submit(hand_in, student))
            receipts, scores = zip(*(each.result() for each in students), strict=True)
        finally:
            over.set()
        for marker in markers:
            marker.result()
    for student in rushing:
        result = site.course.result(student, ID)
        right = {name for name, verdict in result.exercises.items() if verdict.outcome == "right"}
        group.require_agreement("The site", student, right, follows_through=True)
    row(f"Receipt, as {size} hand in at five a second", list(receipts), "1,000 ms")
    row("From handing in to scores and hints", list(scores), "5,000 ms")
    row("Meanwhile, six markers: fetching an answer", nexts, "100 ms")
    row("Meanwhile, six markers: saving a mark", saves, "")


class Replay(Runner):
    """Gives each copy of a notebook its original's result. Only the lists are being timed."""

    def __init__(self, results: dict[bytes, Result]) -> None:
        super().__init__(workers=1)
        self._results = results

    def send(self, job: str, /, *args: Any, **_: Any) -> Any:
        if job == "points":
            return next(iter(self._results.values())).points
        return self._results[args[1].files[f"{ID}.ipynb"]].model_copy(deep=True)

    def _stop(self) -> None:
        pass


def large_class(group: Class, size: int) -> Course:
    source, course = Course(graded(group).folder), Course(group.fresh([]))
    results = {source.submission(s, ID).files[f"{ID}.ipynb"]: source.result(s, ID) for s in group.students}
    for number in range(size):
        original = source.submitted(group.students[number % len(group.students)], ID)
        shutil.copytree(original, course.submitted(f"student{number:04}", ID))
    with Replay(results) as engine:
        grade(course, ID, engine)
    return_feedback(course, ID, autograded_only=True)
    return course


def lists(size: int) -> None:
    course = large_class(simulated(ID, 12), size)
    pages = {
        "the assignments": "",
        "one assignment's students": f"staff/{ID}/",
        "a search of them": f"staff/{ID}/?q=student001",
        "one student's work": f"staff/{ID}/students/student0001/",
        "the questions to mark": f"staff/{ID}/marking/",
        "people": "people/",
    }
    with serving(course.root, []) as site:
        staff, student = site.signed_in(STAFF[0]), site.signed_in("student0001")
        for name, path in pages.items():
            row(f"{size:,} students: {name}", [timed(staff.get, site.url + path)[0] for _ in range(5)], "")
        row(f"{size:,} students: a student's home", [timed(student.get, site.url)[0] for _ in range(5)], "")


def one_feedback() -> None:
    """Both start from graded work, in a process that has already made another student's page."""
    group = simulated(ID, 12)
    stock = peers.stock(group, 2, 1).run.folder
    theirs = float(run(stock, script("feedback_button.py", ID, *group.sample(2))).output)
    root = shutil.copytree(graded(group).folder, tempfile.mkdtemp(), dirs_exist_ok=True)
    with serving(Path(root), []) as site:
        staff = site.signed_in(STAFF[0])
        pages = {s: f"{site.url}staff/{ID}/students/{s}/feedback" for s in group.students}
        first, *others = sorted(group.students, key=lambda student: -len(group.wrong[student]))
        timed(staff.get, pages[first])
        ours = {student: timed(staff.get, pages[student])[0] for student in others}
    row("One student's feedback, formgrader's button", [theirs], "")
    target = f"{theirs / 5 * 1000:,.0f} ms"
    row("On the site, all answers right", [ours[s] for s in others if not group.wrong[s]], target)
    row("On the site, with their own figures to draw", [ours[s] for s in others if group.wrong[s]], target)


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["rush", "lists", "feedback"]))
@click.option("--students", default=300, help="In the rush.")
@click.option("--large", default=3000, help="For the lists.")
def main(parts: tuple[str, ...], students: int, large: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        level_the_field(Path(scratch))
        print("| | Times | Median | 95th percentile | Slowest | Target |\n|---|--:|--:|--:|--:|--:|")
        if not parts or "rush" in parts:
            rush(students)
        if not parts or "lists" in parts:
            lists(large)
        if not parts or "feedback" in parts:
            one_feedback()


if __name__ == "__main__":
    main()
