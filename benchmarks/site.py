"""Time `bvkit serve` over HTTP with simulated students and markers, and print a Markdown table.

Run it on a quiet Linux machine. The visitors share its two cores with the site.
"""

import contextlib
import json
import shutil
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
from courses import graded, simulated
from nbformat import v4
from ordinary import marked
from timing import level_the_field, run, script
from visiting import HEADINGS, Site, row, share_by_section, started, timed

from autograder.course.exchange.handing_out import hand_out, open_for_handing_out
from autograder.course.simulate import answered
from autograder.files import write_whole
from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people, read_people
from autograder.model.person import Person
from autograder.reports.feedback import NEEDS_A_RUN
from autograder.site.arrivals import SECONDS_APART
from autograder.store.course import Course
from autograder.store.links import Links

ID, TESTED = "01-sample-mean", "tested"
STAFF, MARKERS = ["instructor1"], [f"marker{number}" for number in range(12)]
SECONDS_FOR_A_MARK = 3
SECONDS_BETWEEN_LOOKS = 0.4


@contextlib.contextmanager
def serving(root: Path, students: list[str]) -> Iterator[Site]:
    team = f"staff = {STAFF}\nmarkers = {MARKERS}"
    settings = (root / "course.toml").read_text().replace("staff = []", team)
    settings = settings.replace("submit = false", "submit = true").replace("attempts = 0", "attempts = 3")
    write_whole(root / "course.toml", settings)
    open_for_handing_out(course := Course(root))
    hand_out(course, ID)
    with writing(course) as db:
        add_people(db, map(Person, set(students) - read_people(db).keys()))
    with started(course) as site:
        yield site


def rush(size: int) -> None:
    """Five students a second. The markers have a section each, and start on the work that came earlier."""
    group = simulated(ID, size + len(MARKERS) * 4 + 1)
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

    with serving(root, group.students) as site, ThreadPoolExecutor(size + len(MARKERS)) as visitors:
        share_by_section(Course(root), ID, group.students, MARKERS)
        # A site that has been up for a while.
        hand_in(first)
        markers, students = [], []
        for session in [site.signed_in(login) for login in MARKERS]:
            markers.append(visitors.submit(mark, session))
            time.sleep(SECONDS_FOR_A_MARK / len(MARKERS))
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
    row("Meanwhile, twelve markers: fetching an answer", nexts, "100 ms")
    row("Meanwhile, twelve markers: saving a mark", saves, "")


def with_tested_assignment(root: Path, students: list[str]) -> Callable[[str], bytes]:
    """Adds one with nbgrader's test cells, which these have handed in. Gives a copy with any answer."""
    answer = "def one():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION"
    test = marked("assert one() == 1", "test", grade=True, locked=True, points=1)
    master = v4.new_notebook(cells=[marked(answer, "answer", solution=True), test])
    write_whole(Course(root).master(TESTED), json.dumps(master))
    run(root, ["bvkit", "release", TESTED])
    notebook = json.loads((Course(root).release(TESTED) / f"{TESTED}.ipynb").read_bytes())

    def copy_with(body: str) -> bytes:
        notebook["cells"][0]["source"] = f"def one():\n    {body}"
        return json.dumps(notebook).encode()

    for student in students:
        write_whole(Course(root).submitted(student, TESTED) / f"{TESTED}.ipynb", copy_with("return 1"))
    return copy_with


def waiting(times: int) -> None:
    """Each right hand-in comes straight after the loops, or while the class is being graded."""
    group = simulated(ID, 100)
    tested = with_tested_assignment(root := group.fresh(group.students), [f"t{n}" for n in range(300)])
    best = next(student for student in group.students if not group.wrong[student])
    right = (group.course.submitted(best, ID) / f"{ID}.ipynb").read_bytes()
    first = next(iter(group.course.assignment(ID).solutions))
    unused = [f"late{number}" for number in range(40 * times + 2)]
    tokens = Links(Course(root)).issue(unused)

    def checked(body: str) -> bytes:
        return answered(json.loads(right), {first: f"def {first}(*args):\n    {body}"})

    def ask(method: str, student: str, path: str, **options: Any) -> Any:
        headers = {"Authorization": f"token {tokens[student]}"}
        address = f"{site.url}api/assignments/{path}"
        return timed(requests.request, method, address, headers=headers, **options)[1].json()

    def hand_in(student: str, name: str, work: bytes) -> str:
        ask("POST", student, f"{name}/hand-ins", files={"files": (f"{name}.ipynb", work)})
        return student

    def until_hints(student: str, name: str = ID, work: bytes = right) -> float:
        start = time.perf_counter()
        hand_in(student, name, work)
        while ask("GET", student, f"{name}/progress")["busy"]:
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        if not ask("GET", student, name)["feedback"]:
            raise SystemExit(f"{student} got no feedback.")
        return seconds

    def behind(what: str, count: int, name: str, loop: bytes) -> None:
        seconds = []
        for _ in range(times):
            looping = [hand_in(unused.pop(), name, loop) for _ in range(count)]
            seconds.append(until_hints(unused.pop()))
            # Mended work ends the loop that it replaces.
            mended.extend(until_hints(s, name, right if name == ID else tested("return 1")) for s in looping)
            # Or the next round would be taken for a rush.
            time.sleep((count + 1) * SECONDS_APART)
        row(f"Behind {what}", seconds, "1,500 ms")

    def during(what: str, name: str, is_running: Callable[[], bool]) -> None:
        while is_running() and not any(root.glob(f"autograded/[st]*/{name}")):
            time.sleep(0.1)
        seconds: list[float] = []
        while is_running() and len(seconds) < 3 * times:
            seconds.append(until_hints(unused.pop()))
        while is_running():
            time.sleep(0.2)
        row(f"While {what}", seconds, "1,500 ms")
        for folder in root.glob(f"autograded/[st]*/{name}"):
            shutil.rmtree(folder)

    mended: list[float] = []
    spin, sleep = "while True: pass", "import time\n    while True: time.sleep(0.01)"
    with serving(root, unused) as site:
        hand_out(site.course, TESTED)
        # A site that has been up for a while.
        until_hints(unused.pop())
        until_hints(unused.pop(), TESTED, tested("return 1"))
        row("A right hand-in's hints, alone", [until_hints(unused.pop()) for _ in range(times)], "")
        behind("three endless loops", 3, ID, checked(spin))
        behind("three in another assignment's test cells", 3, TESTED, tested(spin))
        behind("three that sleep", 3, ID, checked(sleep))
        behind("eight endless loops", 8, ID, checked(spin))
        row("Behind the student's own loop, and others'", mended, "")
        staff = site.signed_in(STAFF[0])
        for name, whose in ((ID, "its own class"), (TESTED, "another class")):
            address = f"{site.url}staff/{name}/"
            timed(staff.post, f"{address}grade")
            during(
                f"the site grades {whose}", name, lambda at=address: staff.get(f"{at}progress").json()["busy"]
            )
        with subprocess.Popen(["bvkit", "grade", ID], cwd=root, stdout=subprocess.DEVNULL) as command:
            during("`bvkit grade` grades its class", ID, lambda: command.poll() is None)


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
        ours = {student: in_two_parts(staff, pages[student]) for student in others}
    row("One student's feedback, formgrader's button", [theirs], "")
    right, wrong = ([ours[s] for s in others if bool(group.wrong[s]) == has] for has in (False, True))
    row("On the site, all answers right: the whole page", [whole for _, whole in right], "100 ms")
    row("With their own figures to draw: scores and hints", [hints for hints, _ in wrong], "100 ms")
    row("The same: with the figures", [whole for _, whole in wrong], "")


def in_two_parts(session: requests.Session, address: str) -> tuple[float, float]:
    """The seconds until a feedback page has all its scores and hints, and until it is whole."""
    start, page, until_hints = time.perf_counter(), b"", 0.0
    for chunk in timed(session.get, address, stream=True)[1].iter_content(None):
        if NEEDS_A_RUN.encode() in (page := page + chunk) and not until_hints:
            until_hints = time.perf_counter() - start
    if not until_hints or b"figures could not be drawn" in page:
        raise SystemExit(f"{address} has no figures.")
    return until_hints, time.perf_counter() - start


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["rush", "waiting", "feedback"]))
@click.option("--students", default=300, help="In the rush.")
@click.option("--times", default=2, help="How often each case of waiting is tried.")
def main(parts: tuple[str, ...], students: int, times: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        level_the_field(Path(scratch))
        print(HEADINGS)
        if not parts or "rush" in parts:
            rush(students)
        if not parts or "waiting" in parts:
            waiting(times)
        if not parts or "feedback" in parts:
            one_feedback()


if __name__ == "__main__":
    main()
