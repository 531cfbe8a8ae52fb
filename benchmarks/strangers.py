"""Time a signed-in student's pages while a stranger's requests stall, and print a Markdown table.

It starts a site of its own on loopback, and speaks to nothing else. Meanwhile a slow 100 MB hand-in arrives.
It needs Linux.
"""

import contextlib
import os
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import psutil
import requests

from autograder.course.exchange.handing_out import hand_out, open_for_handing_out
from autograder.course.starting.create import create_course
from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people
from autograder.model.person import Person
from autograder.store.course import Course
from autograder.store.links import Links

ID = "01-sample-mean"
BVKIT = Path(sys.executable).with_name("bvkit")
HAND_INS = f"api/assignments/{ID}/hand-ins"
HOST = "HTTP/1.1\r\nHost: 127.0.0.1\r\n"
UPLOAD_BYTES, UPLOAD_SECONDS = 100_000_000, 8
# What each connection sends at first, and what it adds every half second.
STALLS = {
    "no bytes": ("", b""),
    "slow headers": (f"GET / {HOST}X-Slow: ", b"x"),
    "slow bodies": (f"POST /sign-out {HOST}Content-Length: 30000\r\n\r\n", b"x"),
    "huge bodies": (f"POST /{HAND_INS} {HOST}Content-Length: {UPLOAD_BYTES}\r\n\r\n", bytes(8192)),
    "answers never read": (f"GET /static/site.css {HOST}\r\n" * 50, b""),
}


@contextlib.contextmanager
def serving(course: Course, port: int) -> Iterator[psutil.Process]:
    """With the 1,024 open files that a service usually starts with."""
    limit = 1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with subprocess.Popen(
        [BVKIT, "serve", f"--port={port}"],
        cwd=course.root,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limit),
    ) as process:
        try:
            assert process.stdout and process.stdout.readline()
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def hand_in_slowly(course: Course, url: str, token: str) -> int:
    notebook = (course.release(ID) / f"{ID}.ipynb").read_bytes()
    files = [("files", (f"{ID}.ipynb", notebook)), ("files", ("data.bin", os.urandom(UPLOAD_BYTES)))]
    made = requests.Request("POST", url, data={"insist": "yes"}, files=files).prepare()

    def slowly(body: bytes) -> Iterator[bytes]:
        for start in range(0, len(body), step := len(body) // 100):
            time.sleep(UPLOAD_SECONDS / 100)
            yield body[start : start + step]

    headers = {"Content-Type": made.headers["Content-Type"], "Authorization": f"token {token}"}
    return requests.post(url + HAND_INS, data=slowly(made.body), headers=headers).status_code


def stall(port: int, count: int, first: str, more: bytes, until: float) -> None:
    with contextlib.ExitStack() as opened:
        connections = []
        for _ in range(count):
            connections.append(each := opened.enter_context(socket.create_connection(("127.0.0.1", port))))
            each.sendall(first.encode())
            each.setblocking(False)
        while time.monotonic() < until:
            time.sleep(0.5)
            for each in connections if more else []:
                with contextlib.suppress(OSError):
                    each.send(more)


def spooled_bytes(site: psutil.Process) -> int:
    """In the site's temporary files, which have no names."""
    total = 0
    for link in Path(f"/proc/{site.pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            total += link.stat().st_size if str(link.readlink()).endswith("(deleted)") else 0
    return total


def measure(course: Course, site: psutil.Process, port: int, kind: str, count: int, token: str) -> None:
    url, browser = f"http://127.0.0.1:{port}/", requests.Session()
    form = re.findall(r'name="csrf-token" content="([^"]+)"', browser.get(f"{url}link/{token}").text)
    browser.post(f"{url}link/{token}", data={"csrf_token": form[0]}).raise_for_status()
    seconds, spooled = [], 0
    with ThreadPoolExecutor(2) as others:
        upload = others.submit(hand_in_slowly, course, url, token)
        time.sleep(1)
        stalling = others.submit(stall, port, count, *STALLS[kind], time.monotonic() + UPLOAD_SECONDS - 3)
        while not stalling.done():
            # On a new connection each time, which is the harder case.
            (page := requests.get(url, cookies=browser.cookies, timeout=30)).raise_for_status()
            seconds.append(page.elapsed.total_seconds())
            spooled = max(spooled, spooled_bytes(site))
            time.sleep(0.1)
        stalling.result()
    times = f"{statistics.median(seconds) * 1000:,.0f} ms | {max(seconds) * 1000:,.0f} ms"
    print(f"| {count:,} | {kind} | {times} | {upload.result()} | {spooled / 1e6:.0f} MB |", flush=True)


@click.command(help=__doc__)
@click.option("--count", "counts", multiple=True, default=[800, 5000], type=click.IntRange(0, 10_000))
def main(counts: tuple[int, ...]) -> None:
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (max(counts) + 200, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    rounds = [(count, kind) for count in counts for kind in STALLS]
    with tempfile.TemporaryDirectory() as scratch:
        course = create_course(Path(scratch) / "course", [ID])
        subprocess.run([BVKIT, "release", ID], cwd=course.root, check=True, stdout=subprocess.DEVNULL)
        open_for_handing_out(course)
        hand_out(course, ID)
        students = [f"simulated{number}" for number in range(len(rounds))]
        with writing(course) as db:
            add_people(db, map(Person, students))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        print("| Stalled | Kind | Median page | Slowest page | Hand-in's status | Most in temporary files |")
        print("|--:|---|--:|--:|--:|--:|")
        with serving(course, port) as site:
            for (count, kind), token in zip(rounds, Links(course).issue(students).values(), strict=True):
                measure(course, site, port, kind, count, token)


if __name__ == "__main__":
    main()
