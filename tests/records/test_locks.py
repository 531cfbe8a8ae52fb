"""What each of the course's locks keeps out, between threads and between processes."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.errors import CourseError
from autograder.store import locks
from autograder.store.course import Course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere each lock is the whole course's.")
CLAIMS = st.one_of(
    st.tuples(st.just("handing in"), st.sampled_from([None, "x", "y"])),
    st.just(()),
    st.tuples(st.sampled_from("ab")),
    st.tuples(st.sampled_from("ab"), st.frozensets(st.sampled_from("xyz"))),
)


def taking(course, claim):
    return course.handing_in(claim[1]) if "handing in" in claim else course.lock(*claim)


def clash(one, other):
    if () in (one, other):
        return True
    if one[0] == other[0] == "handing in":
        return one == other or None in (one[1], other[1])
    return one[0] == other[0] and (1 in (len(one), len(other)) or bool(one[1] & other[1]))


def is_free(course, claim):
    """For another thread, which is stopped where it would begin to wait."""

    def attempt():
        with taking(course, claim):
            return True

    def refuse(*_):
        raise TimeoutError

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as thread:
        patch.setattr(locks, "_queue_for", refuse)
        outcome = thread.submit(attempt)
        return not isinstance(outcome.exception(), TimeoutError) and outcome.result()


@given(outer=CLAIMS, inner=CLAIMS, other=CLAIMS)
def test_a_lock_keeps_out_just_what_it_names_while_it_is_held(tmp_path_factory, outer, inner, other):
    course = Course(tmp_path_factory.mktemp("course"))
    with taking(course, outer):
        with taking(course, inner):
            assert is_free(course, other) != (clash(outer, other) or clash(inner, other))
        assert is_free(course, other) != clash(outer, other)
    assert is_free(course, ())


def test_another_process_holds_its_students_until_it_is_killed(tmp_path):
    code = "import pathlib, sys; from autograder.store.locks import *\n"
    code += "with locked(pathlib.Path(sys.argv[1]), spans_of('a', ['x'])): print(flush=True); input()"
    course, pipes = Course(tmp_path), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        assert [is_free(course, each) for each in [("a", ["y"]), ("a", ["x"]), ()]] == [True, False, False]
        holder.kill()
    assert is_free(course, ())


def test_a_whole_class_takes_one_descriptor_and_leaves_no_name(tmp_path):
    with Course(tmp_path).lock("a", [f"s{number}" for number in range(2000)]):
        assert sum(file.path.startswith(str(tmp_path)) for file in psutil.Process().open_files()) == 1
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(locks.FILE_NAME, b"")]


def test_threads_that_want_the_same_students_in_any_order_take_turns(tmp_path):
    course, inside = Course(tmp_path), dict.fromkeys("xyz", 0)

    def work(students):
        with course.lock("a", students) if students != "xyz" else course.lock():
            for student in students:
                before = inside[student]
                time.sleep(0.001)
                inside[student] = before + 1

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(work, ["xy", "yz", "zx", "xyz"] * 10))
    assert inside == dict.fromkeys("xyz", 30)


def test_two_who_each_want_what_the_other_holds_do_not_wait_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "SECONDS_FOR_ANOTHER", 0.05)
    course, both_hold = Course(tmp_path), threading.Barrier(2)

    def widen(student):
        with course.lock("a", [student]):
            both_hold.wait()
            with course.lock("a"):
                pass

    with ThreadPoolExecutor(2) as threads:
        errors = [each.exception() for each in [threads.submit(widen, student) for student in "xy"]]
    assert {type(error) for error in errors if error} == {CourseError}
    assert is_free(course, ())


def test_without_ranges_each_lock_keeps_out_every_other(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_HAS_RANGES", False)
    course = Course(tmp_path)
    with course.lock("a", ["x"]):
        with course.handing_in():
            pass
        assert not is_free(course, ("b", ["y"]))
    assert is_free(course, ())
