"""Whatever is for markers, wherever it is in a master, is in nothing that a student gets."""

import base64
import io
import json
import re
import shutil
import zipfile

import nbformat
import plain
import pytest
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st
from nbgrader.utils import compute_checksum

from autograder.course.feedback import write_feedback
from autograder.course.releasing.release import release
from autograder.course.releasing.staleness import is_stale
from autograder.course.releasing.students_part import refuse_unclear_lists
from autograder.course.standing import standings
from autograder.errors import CourseError
from autograder.files import read_folder, write_files, write_whole
from autograder.model.mark_scheme import read_scheme
from autograder.model.regions import as_released
from autograder.reports.outline import tasks_of
from autograder.store.course import Course

SECRET = "ZEBRAFISH"
PICTURE = {"image/png": SECRET + "AAA"}
BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
HEADINGS = ["**Rubric.**", "## Marking scheme", "Rubric:", "Grading (2 points)", "Notes for markers:"]
AWARDS = [f"- 1 point: says why. {SECRET}", f"2 marks for a title ({SECRET})", f"1. **0.5 pts**: a; {SECRET}"]
ITEMS = [f"A title. {SECRET} (1 point)", f"- A title; {SECRET} [2]", f"| A title. {SECRET} | 1 |"]
GUIDANCE = [SECRET, f"- {SECRET} earns nothing.", f"\n{SECRET}", "![](attachment:a.png)", "![](proof.png)"]
COMMENTS = ["# {}", "    ## {}", "// {}", "% {}", "-- {}", "/* {} */"]


@st.composite
def rubrics(draw, openings):
    """Lines, of which the first is one of `openings`."""
    rest = draw(st.lists(st.sampled_from(AWARDS + ITEMS + GUIDANCE), max_size=3))
    lines = "\n".join([draw(st.sampled_from(openings)), *rest]).split("\n")
    return ["=== BEGIN MARK SCHEME ===", *lines, "=== END MARK SCHEME ==="] if draw(st.booleans()) else lines


@st.composite
def questions(draw):
    """A cell with a secret in it, in which students must still get each word that starts with KEEP."""
    place = draw(st.sampled_from(["task", "whole", "below", "between", "code", "last", "block", "beside"]))
    sure = HEADINGS + AWARDS
    openings = {"below": sure + ITEMS + GUIDANCE, "last": sure + ITEMS + [SECRET], "code": sure + ITEMS}
    lines = draw(rubrics(openings.get(place, sure)))
    text, solved = "\n".join(lines), f"{BEGIN}\n{SECRET}\n{END}"
    comments = "\n".join(map(draw(st.sampled_from(COMMENTS)).format, lines))
    opener, closer = draw(st.sampled_from([('"""', '"""'), ("/*", "*/"), ("#=", "=#")]))
    source = {
        "task": f"KEEP1 it tidy.\n\n{text}",
        "whole": f"{SECRET}\n\n{text}",
        "below": f"KEEP1\n{solved}\n{text}",
        "between": f"KEEP1\n{solved}\n{text}\n\n(b) KEEP2? (1 point)\n{solved}",
        "code": f"# KEEP1\n{solved}\n{comments}\nKEEP2()",
        "last": f"{solved}\nKEEP1('the 100 points')\nKEEP2()\n{comments}",
        "block": f"{solved}\n{opener}\n{text}\n{closer}\nKEEP1()",
        "beside": f"{solved}\nKEEP1('#')  # {AWARDS[0]}",
    }[place]
    if place in ("code", "last", "block", "beside"):
        cell = plain.by_hand("q", source, 2, "code")
        cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": SECRET}]
    else:
        cell = plain.task("q", source, 2) if place == "task" else plain.by_hand("q", source, 2)
        cell["attachments"] = {"a.png": PICTURE}
    cell["metadata"][draw(st.sampled_from(["notes", "widgets", "solution"]))] = {"text": SECRET}
    return cell


def all_in(files):
    """With what travels inside the notebook."""
    text = b"".join(files.values())
    for packed in re.findall(rb'_unpack\(\\"([\w+/=]+)', text):
        archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(packed)))
        text += b"".join(map(archive.read, archive.namelist()))
    return text.decode()


def write_master(course, *cells, name="ps", **metadata):
    notebook = plain.notebook(*cells)
    notebook["metadata"] |= metadata
    write_whole(course.master(name), json.dumps(notebook))


@pytest.fixture(scope="module")
def scratch(released_course, tmp_path_factory):
    return Course(shutil.copytree(released_course.root, tmp_path_factory.mktemp("secrets") / "course"))


@given(questions())
@settings(max_examples=1000)
def test_no_line_for_markers_is_the_students(cell):
    master = plain.assignment(cell)
    question = master.questions["q"]
    shown = as_released(question.cell, master.options, "python")
    assert re.findall(r"KEEP\d", shown) == re.findall(r"KEEP\d", cell["source"])
    items = [item.text for item in read_scheme(question, master.options).rubric.items]
    assert not re.search(f"{SECRET}|png", "".join([shown, *items, tasks_of(master)["q"].prompt]))


@pytest.mark.parametrize("kind", ["ordinary", "checked", "mixed"])
@given(questions())
@settings(max_examples=12)
def test_a_secret_is_in_nothing_that_a_student_gets(kind, scratch, engine, cell):
    name = f"ps{len(scratch.assignment_ids())}"
    tests = [plain.graded("t", "assert True\n" + plain.hidden(f"'{SECRET}'"))] * (kind != "checked")
    answer = plain.answer(
        "centre", "def centre(x):\n" + plain.solution(f"return sum(x) / len(x)  # {SECRET}")
    )
    widgets = {"state": {"value": SECRET}}
    write_master(scratch, answer, *tests, cell, name=name, widgets=widgets, answers=[SECRET])
    is_shown = "proof.png" in cell["source"] and cell["cell_type"] == "markdown"
    write_files(scratch.source(name), {"proof.png": SECRET.encode() * is_shown})
    if kind != "ordinary":
        write_whole(scratch.checks(name) / "checks.py", tiny.CHECKS.split('@exercise("spread"')[0])
    assignment = scratch.assignment(name)
    release(scratch, name, engine)
    write_files(scratch.submitted("s1", name), files := read_folder(scratch.release(name)))
    (page,) = write_feedback(scratch, name, engine)
    assert not re.search(f"{SECRET}|{base64.b64encode(SECRET.encode()).decode()}", page.read_text())
    assert SECRET not in all_in(files)
    cells = nbformat.reads(files[f"{name}.ipynb"].decode(), 4).cells
    assert cells[-1].source == as_released(assignment.cells[-1], assignment.options, "python")
    assert cells[-1].metadata.nbgrader.checksum == compute_checksum(cells[-1])


@pytest.mark.parametrize(
    "cell",
    [
        plain.task("q", "## Grading the data (4 points)\n\n- Plot it (2 points)\n- Label it [2]", 4),
        plain.task("q", "5 points: prove it.\n\nThen plot 100 points for each class.", 5),
        plain.by_hand(
            "q", f"(a) Why? (1 point)\n{BEGIN}\n{END}\n\n### b (1 point)\n\nHow?\n{BEGIN}\n{END}\n", 2
        ),
        plain.by_hand("q", f"{BEGIN}\n{END}\n\n# Step 2 (1 point)\n{BEGIN}\n{END}\nshow(x)", 2, "code"),
        plain.by_hand(
            "q", f'{BEGIN}\n{END}\ndef f():\n    """Rubric"""\ns = """\n# a\n"""\n%time f()', 2, "code"
        ),
        plain.answer("q", f"# 2 points: write it\n{BEGIN}\n{END}\n# Do not remove this line."),
    ],
)
def test_a_question_and_its_scaffolding_stay(cell):
    master = plain.assignment(cell)
    versions = {as_released(master.cells[0], master.options, "python", each) for each in (False, True)}
    assert len(versions) == 1


@pytest.mark.parametrize(
    ("kind", "below", "kept"),
    [
        ("code", "#Rubric\n#if close, SECRET\nshow()", "show()"),
        ("code", "% Rubric\n%be kind, SECRET\nshow()", "show()"),
        ("code", "# Bewertung\n# 2 Punkte für SECRET\nshow()", "show()"),
        ("code", "# Any SECRET will do\n\nshow()", "show()"),
        ("code", f"# A SECRET (1 point)\ny = 2\n\n# Now add one.\n{BEGIN}\n{END}", "y = 2\n# Now add one."),
        ("markdown", f"Rubric\n- 1 point: a\n\nSECRET will do.\n\n{BEGIN}\n{END}", ""),
        ("markdown", f"Rubric\n(a) SECRET (1 point)\n\nExplain it.\n{BEGIN}\n{END}", "Explain it."),
        (
            "markdown",
            f"Rubric\nSECRET\n\n## Next\n\n- this\n- that\n{BEGIN}\n{END}",
            "## Next\n\n- this\n- that",
        ),
    ],
)
def test_below_a_solution_doubt_shows_less(kind, below, kept):
    master = plain.assignment(plain.by_hand("q", f"{BEGIN}\n{END}\n{below}", 2, kind))
    shown = as_released(master.cells[0], master.options, "python")
    assert "SECRET" not in shown and kept in shown


PLOT = plain.by_hand("plot", f"{BEGIN}\nx = 1\n{END}\n# Rubric\n# - 1 point: a line. {SECRET}", 1, "code")
WHY = plain.by_hand("why", f"Because:\n{BEGIN}\nSigns.\n{END}\n\n- 1 point: says why. {SECRET}", 1)
TIDY = plain.task(
    "tidy", f"Be tidy. ![](attachment:data.png)\n\n**Rubric**\n\n{SECRET} ![](attachment:a.png)", 1
)
TIDY["attachments"] = {"data.png": {"image/png": "U0hPV04="}, "a.png": PICTURE}


def test_nbgraders_command_and_the_feedback_keep_a_rubric_back(course, engine):
    write_master(course, PLOT, WHY, TIDY)
    tiny.run(course.root, "nbgrader", "generate_assignment", "ps")
    write_files(course.submitted("s1", "ps"), released := read_folder(course.release("ps")))
    (page,) = write_feedback(course, "ps", engine)
    for text in (all_in(released), page.read_text()):
        assert SECRET not in text and "Be tidy." in text and "U0hPV04=" in text


def test_an_untouched_answer_that_was_released_with_its_rubric_is_blank(course, engine):
    write_master(course, PLOT, WHY)
    master = course.assignment("ps")
    work = plain.notebook(PLOT, WHY)
    for raw, cell in zip(work["cells"], master.cells, strict=True):
        raw["source"] = as_released(cell, master.options, "python", with_rubric=True)
        assert SECRET in raw["source"]
    write_whole(course.submitted("s1", "ps") / "ps.ipynb", json.dumps(work))
    write_feedback(course, "ps", engine)
    assert [mark.score for mark in standings(course, "ps")["s1"].marks.values()] == [0, 0]


def test_staff_are_told_what_is_kept_back_and_can_name_metadata_for_students(course, engine):
    write_master(course, WHY, quiz={"choices": "abc"}, mine={"key": "b"})
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write('\nc = get_config()\nc.ReleaseMetadata.keep = ["quiz"]\n')
    said = "\n".join(release(course := Course(course.root), "ps", engine))
    assert "the rubric of why, from “- 1 point" in said and "“mine”" in said and "quiz" not in said
    assert set(json.loads((course.release("ps") / "ps.ipynb").read_text())["metadata"]) == {
        "kernelspec",
        "quiz",
    }
    assert not is_stale(course, "ps")


def test_a_course_that_releases_outputs_shows_none_of_an_answers(course, engine):
    def ran(cell, text):
        return cell | {"outputs": [{"output_type": "stream", "name": "stdout", "text": text}]}

    write_master(course, ran(plain.cell("print(1)"), "SHOWN"), ran(plain.answer("a", "print(2)"), SECRET))
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("\nc = get_config()\nc.ClearOutput.enabled = False\n")
    release(Course(course.root), "ps", engine)
    assert re.findall(f"SHOWN|{SECRET}", all_in(read_folder(course.release("ps")))) == ["SHOWN"]


@pytest.mark.parametrize(
    "code", ['print("%.2f"\n      % mse)', "half = (n\n        // 2)", "x = n % 2\n%timeit f()"]
)
def test_python_below_a_solution_is_released_whole_and_without_comments(code):
    source = f"{plain.solution('mse = 1', '')}\n# The answer is 42\n{code}  # or 43"
    master = plain.assignment(plain.by_hand("fit", source, 1, "code"))
    released = as_released(master.cells[0], master.options, "python")
    assert released == f"# YOUR CODE HERE\nraise NotImplementedError()\n{code}"


def test_points_below_an_autograded_answer_are_kept_back():
    master = plain.assignment(plain.answer("a", f"{plain.solution('x = 1', '')}\n# Uses ridge (1 point)"))
    assert "ridge" not in as_released(master.cells[0], master.options, "python")


def test_a_list_that_may_be_the_task_or_its_rubric_is_refused():
    master = plain.assignment(plain.task("plots", "Do these:\n\n- 2 points: plot the data", 2))
    with pytest.raises(CourseError, match="for students or for markers"):
        refuse_unclear_lists(master)


@pytest.mark.parametrize("comment", ["", "  # SECRET", "# SECRET", '  # no """ here\n# SECRET'])
@pytest.mark.parametrize(
    "code", ['c = "red"', r"print('it\'s')", 'print(" # of rows:", x)', 's = """\nStep # 1\n"""']
)
@pytest.mark.parametrize("language", ["python", "R"])
def test_a_comment_is_told_from_a_string(language, code, comment):
    cell = plain.by_hand("fit", f"{plain.solution('x = 1', '')}\n{code}{comment}", 1, "code")
    master = plain.assignment(cell, kernel={"name": "any", "language": language})
    assert as_released(master.cells[0], master.options, language).split("()\n", 1)[1] == code
