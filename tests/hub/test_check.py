"""The Check button's work, on a real kernel."""

import copy

import pytest
import tiny

from autograder.files import read_folder, write_files

pytestmark = pytest.mark.usefixtures("kit")
ANSWER, EMPTY = "Signs would cancel.", "Nothing is written in this cell."


@pytest.fixture
def problems(course, tmp_path):
    from bvkit_student.check import check

    def problems(work, **options):
        write_files(tmp_path / "work", read_folder(course.release(tiny.ID)) | {tiny.FILE: bytes(work)})
        found = check(tmp_path / "work" / tiny.FILE, lambda done, total: None, **options)
        return {problem["title"]: problem["message"] for problem in found}

    return problems


def test_a_copied_cell_is_no_problem_but_an_emptied_answer_is(course, problems):
    work = tiny.Work(course, why="  \n")
    work.cells.insert(3, copy.deepcopy(work["centre"]))
    assert problems(work) == {"why": EMPTY}


def test_a_blank_notebook_lists_each_answer_once(course, problems):
    assert problems(tiny.Work(course, blank=True)) == dict.fromkeys([*tiny.RIGHT, "why"], EMPTY)


def test_the_grader_has_the_last_word_on_what_is_blank(course, problems):
    work = tiny.Work(course, blank=True)
    for name, source in tiny.RIGHT.items():
        work.add(source, after=name)
    work.remove("why")
    ((title, message),) = problems(work, unanswered={"why": "Why square?"}).items()
    assert title == "Why square?" and "its cell is not in this notebook" in message


def test_a_syntax_error_is_called_one_and_what_follows_from_it_is_left_out(course, problems):
    work = tiny.Work(
        course, why=ANSWER, centre="def centre(x)\n    return 1", scale="def scale(x, k): return x"
    )
    found = problems(work)
    assert found.pop("centre") == "SyntaxError: expected ':' (line 1)"
    assert list(found) == ["check_scale"] and "should give" in found["check_scale"]


def test_an_endless_loop_is_stopped_and_placed(course, problems):
    work = tiny.Work(course, why=ANSWER)
    work.cells[:] = [
        {"cell_type": "code", "metadata": {}, "source": text} for text in ("while 1: print(1)", "x")
    ]
    ((title, message),) = problems(work, seconds=1).items()
    assert title == "Cell 1" and "endless loop" in message


def test_a_file_that_is_no_notebook_is_named(problems):
    assert problems(b"{") == {tiny.FILE: "This file cannot be read as a notebook."}
