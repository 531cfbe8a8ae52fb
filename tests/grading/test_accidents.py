"""One table of what students really submit, against test cells, hidden checks, and a mixture of the two."""

import copy
import json
import sys
from dataclasses import replace

import pytest
from plain import KINDS, cell, copy_of, handed_in, place_of

from autograder.model.settlement import Settlement
from autograder.submission.files import Submission

SQUARES = "def squares(n):\n    return [i * i for i in range(1, n + 1)]"
WRONG = "def squares(n):\n    return [1, 4]"


STUB = "def squares(n):\n    # YOUR CODE HERE\n    raise NotImplementedError()"


def duplicate(name, source=None):
    def damage(work):
        at = place_of(work, name)
        twin = copy.deepcopy(work["cells"][at])
        work["cells"].insert(at + 1, twin | {"source": source or twin["source"]})

    return damage


def delete(name):
    return lambda work: work["cells"].pop(place_of(work, name))


def change(name, **fields):
    return lambda work: work["cells"][place_of(work, name)].update(fields)


def scratch(source, at=3):
    return lambda work: work["cells"].insert(at, cell(source))


def lose_metadata(work):
    work["metadata"] = {}
    for each in work["cells"]:
        each["metadata"] = {}
        del each["id"]


def move_below_test(work):
    work["cells"].insert(place_of(work, "check_squares"), work["cells"].pop(place_of(work, "squares")))


def answer_at_the_end(work):
    change("squares", source=STUB)(work)
    work["cells"].append(cell(SQUARES))


def squares(body):
    return change(
        "squares", source=f"def squares(n):\n    {body}\n    return [i * i for i in range(1, n + 1)]"
    )


def above_squares(source):
    return change("squares", source=f"{source}\n{SQUARES}")


def windows_line_ends(work):
    for each in work["cells"]:
        each["source"] = each["source"].replace("\n", "\r\n")


# The marks, of 10, and words that a flag must have.
GRADED = {
    "none": (lambda work: None, 10, ""),
    "answer duplicated": (duplicate("squares"), 10, "squares"),
    "blank answer duplicated": (duplicate("squares", STUB), 10, ""),
    "test duplicated": (duplicate("check_squares"), 10, ""),
    "test deleted": (delete("check_mean"), 10, ""),
    "test made again": (change("check_squares", metadata={}, id="new"), 10, ""),
    "test as raw": (change("check_squares", cell_type="raw"), 10, ""),
    "imports deleted": (delete("imports"), 10, ""),
    "imports broken": (change("imports", source="import numpy as"), 10, ""),
    "metadata lost": (lose_metadata, 10, ""),
    "metadata of the wrong type": (change("squares", metadata={"nbgrader": [1]}), 10, ""),
    "Windows line ends": (windows_line_ends, 10, ""),
    "answer made again": (change("mean", metadata={}, id="new"), 10, ""),
    "answer as markdown": (change("squares", cell_type="markdown"), 10, "not in a code cell"),
    "unknown kernel": (lambda work: work["metadata"].update(kernelspec={"name": "venv-3"}), 10, ""),
    "answer below its test": (move_below_test, 10, "squares"),
    "answer in a new cell at the end": (answer_at_the_end, 10, "outside its cell"),
    "blank": (change("squares", source=STUB), 7, ""),
    "syntax error": (change("squares", source="def squares(n)\n    pass"), 7, ""),
    "misspelt library": (change("squares", source="def squares(n):\n    import nunpy"), 7, ""),
    "error in scratch": (scratch("1 / 0"), 10, ""),
    "syntax error in scratch": (scratch("def ("), 10, ""),
    "input in scratch": (scratch("name = input()"), 10, ""),
    "input above def": (above_squares("\nn = int(input('n?'))"), 10, ""),
    "pip": (scratch("%pip install numpy\n!pip install -q scipy"), 10, ""),
    "captured": (above_squares("%%capture"), 10, ""),
    "unused missing library": (above_squares("import not_here"), 10, ""),
    "wrong, with an unused missing library": (change("squares", source=f"import not_here\n{WRONG}"), 7, ""),
    "debug prints": (squares("import sys; print(n); print(n, file=sys.stderr)"), 10, ""),
    "warning": (squares("np.float64(1) / 0; import warnings; warnings.warn('slow')"), 10, ""),
    "recursion": (squares("squares(n)"), 7, ""),
    "sys.exit": (squares("import sys; sys.exit()"), 7, ""),
    "exit at the end": (scratch("exit()", 99), 10, ""),
    "exit at the start": (scratch("exit()"), 10, ""),
    "an array that no computer holds": (squares("np.ones((10**6, 10**6))"), 7, ""),
    "too much memory in scratch": (scratch("np.ones(1 << 30)", 99), 10, ""),
    "prints half a character": (squares("print('\\ud800')"), 10, ""),
    "dies in the third": (change("centre", source="def centre(x):\n    import os; os._exit(1)"), 6, ""),
    "dies below its def": (change("squares", source=f"{SQUARES}\nimport os; os._exit(1)"), 10, ""),
    "endless loop": (squares("while True: pass"), 7, ""),
    "endless scratch": (scratch("while True: pass"), 10, ""),
    "endless printing": (squares("while True: print('x' * 100)"), 7, ""),
    "bare except": (
        squares("import time\n    while True:\n        try: time.sleep(9)\n        except: pass"),
        7,
        "",
    ),
    "many lines": (scratch("print('line\\n' * 300_000)"), 10, ""),
}
OPTIONAL = "try:\n    import not_here as nh\nexcept ImportError:\n    nh = None\n"
CAUGHT = "def squares(n):\n    try:\n        {}\n    except Exception:\n        return []\n" + SQUARES[16:]
# Words that the reason must have.
HELD = {
    "worse version below": (duplicate("squares", WRONG), "several versions"),
    "missing library": (squares("import not_here"), "`not_here`"),
    "missing library at the top": (
        change("squares", source="import not_here as nh\ndef squares(n):\n    return nh.squares(n)"),
        "`not_here`",
    ),
    "missing library in a try": (
        change("squares", source=OPTIONAL + "def squares(n):\n    return nh.squares(n) if nh else []"),
        "`not_here`",
    ),
    "dropped name": (squares("np.Inf"), "`np.Inf`"),
    "file on their computer": (squares("np.loadtxt('/Users/me/k.txt')"), "outside its folder"),
    "file on their Windows": (squares(r"open(r'C:\Users\me\k.txt')"), "outside its folder"),
    "file in another case": (squares("open('K.txt')"), "only Windows or macOS"),
    "file on their computer, caught": (
        change("squares", source=CAUGHT.format("open('/Users/k')")),
        "outside",
    ),
    "8 GB": (squares("bytearray(8 << 30)"), "limits.memory_mb"),
    "8 GB, caught": (change("squares", source=CAUGHT.format("np.ones(1 << 30)")), "limits.memory_mb"),
    "a large cache": (squares("open('cache', 'wb').write(bytes(5 << 20))"), "limits.disk_mb"),
    "a large array saved": (squares("np.save('cache', np.ones(1 << 20))"), "limits.disk_mb"),
    "many caches": (
        squares(
            "for i in range(9): open(f'c{i}', 'wb').write(bytes(1 << 20))\n    import time; time.sleep(0.3)"
        ),
        "limits.disk_mb",
    ),
    "a link": (squares("import os; os.symlink('k.txt', f'link{n}')"), "sandbox forbids"),
}
if sys.version_info < (3, 12):
    HELD["newer Python"] = (above_squares("type Number = int"), "newer Python")


@pytest.fixture(params=KINDS)
def master(request):
    return KINDS[request.param]


def grade(engine, master, damage):
    damage(work := copy_of(master))
    return engine.jobs.grade(master, handed_in(work, **{"k.txt": b"1"}))


def check_graded(engine, master, accident):
    damage, score, flag = GRADED[accident]
    result = grade(engine, master, damage)
    assert (result.status, result.score) == ("graded", score), (result.reason, result.exercises)
    assert flag in "; ".join(result.flags)
    assert sum(shown.size for cell in result.ran.get("p1", ()) for shown in cell.outputs) < 100_000


@pytest.mark.parametrize("kind", ["tested", "checked"])
@pytest.mark.parametrize("accident", GRADED)
def test_an_accident_costs_only_what_it_should(engine, kind, accident):
    check_graded(engine, KINDS[kind], accident)


@pytest.mark.parametrize("accident", list(GRADED)[:28])
def test_an_accident_costs_the_same_where_the_kinds_are_mixed(engine, accident):
    check_graded(engine, KINDS["mixed"], accident)


@pytest.mark.parametrize("kind", ["tested", "checked"])
@pytest.mark.parametrize("accident", HELD)
def test_what_may_have_worked_for_the_student_is_held_with_its_cause(engine, kind, accident):
    damage, cause = HELD[accident]
    result = grade(engine, KINDS[kind], damage)
    assert result.status == "held" and cause in result.reason, (result.reason, result.exercises)
    assert result.retry == (cause != "several versions")
    # Staff can accept the scores that were reached.
    assert sum(result.points.values()) == 10


def test_the_copy_with_the_work_is_graded(engine, master):
    blank = copy_of(master, squares=None, mean=None, centre=None)
    files = {"p1.ipynb": json.dumps(blank).encode(), "p1-Copy1.ipynb": json.dumps(copy_of(master)).encode()}
    result = engine.jobs.grade(master, Submission(files))
    assert (result.status, result.score) == ("graded", 10)
    assert "renamed file" in result.flags


def test_work_split_over_two_files_is_held(engine, master):
    halves = {
        "p1.ipynb": copy_of(master, squares=None),
        "more.ipynb": copy_of(master, mean=None, centre=None),
    }
    result = engine.jobs.grade(
        master, Submission({name: json.dumps(nb).encode() for name, nb in halves.items()})
    )
    assert "several versions" in result.reason


def test_a_blank_notebook_scores_zero_and_a_cut_one_is_held(engine, master):
    blank = handed_in(copy_of(master, squares=None, mean=None, centre=None))
    assert [v.outcome for v in engine.jobs.grade(master, blank).exercises.values()] == ["blank"] * 3
    cut = engine.jobs.grade(master, Submission({"p1.ipynb": blank.files["p1.ipynb"][:300]}))
    assert (cut.status, cut.retry) == ("held", False)


def test_a_note_outside_a_written_answer_reaches_the_marker(engine, master):
    work = copy_of(master, why="See my note at the top.")
    work["cells"].insert(0, cell("Squares grow fast.", kind="markdown"))
    result = engine.jobs.grade(master, handed_in(work))
    assert (result.answers["why"], result.other_text) == ("See my note at the top.", "Squares grow fast.")


def test_each_question_of_a_mixture_is_judged_its_own_way(engine):
    master = KINDS["mixed"]
    kinds = {name: question.kind for name, question in master.questions.items()}
    assert kinds == {"check_squares": "tested", "mean": "checked", "check_centre": "tested", "why": "written"}
    assert engine.jobs.points(master) == {"check_squares": 3, "mean": 3, "check_centre": 4}
    result = engine.jobs.grade(
        master, handed_in(copy_of(master, mean="def mean(x):\n    return 2", centre=None))
    )
    assert [verdict.outcome for verdict in result.exercises.values()] == ["right", "wrong", "blank"]
    assert result.helpers == []


def test_data_that_was_too_large_to_read_holds_the_answer_that_needs_it(engine, master):
    squares("open('big.csv')")(work := copy_of(master))
    result = engine.jobs.grade(master, Submission(handed_in(work).files, unread=["big.csv"]))
    assert "big.csv is too large" in result.reason


@pytest.mark.parametrize("kind", ["tested", "checked"])
def test_recursion_has_as_much_room_as_in_jupyter(engine, kind):
    deep = "def down(k): return k and down(k - 1)\n    down(940)"
    assert grade(engine, KINDS[kind], squares(deep)).score == 10


def test_a_withheld_file_reaches_no_hint_or_figure(engine):
    cells = [*KINDS["mixed"].notebooks["p1"]["cells"], cell("print(mean([1]))") | {"id": "shown"}]
    master = replace(KINDS["mixed"], files={"key.txt": b"SECRET"}, withheld=("key.txt",))
    master = replace(master, notebooks={"p1": master.notebooks["p1"] | {"cells": cells}})
    work = handed_in(copy_of(master, mean="def mean(x):\n    return open('key.txt').read()"))
    verdicts = engine.jobs.grade(master, work).exercises
    drawn = engine.jobs.draw(master, work, verdicts)
    assert "FileNotFoundError" in str(drawn) and "SECRET" not in f"{verdicts}{drawn}"


def test_a_command_above_an_answer_is_no_error(engine, master):
    assert grade(engine, master, above_squares("!ls")).flags == []


@pytest.mark.parametrize(("answer", "status"), [(SQUARES, "graded"), (WRONG, "held")])
def test_a_settlement_does_not_cover_marks_that_a_new_question_loses(engine, answer, status):
    questions = list(engine.jobs.points(KINDS["tested"]))
    settled = Settlement(
        work="", by="ta", at="2027-01-01", accept=True, scores={"check_squares": 3}, questions=questions
    )
    result = grade(engine, KINDS["checked"], change("squares", source=answer))
    assert settled.apply(result, result.points).status == status
