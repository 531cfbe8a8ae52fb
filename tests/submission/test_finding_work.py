"""Nothing handed in goes unread, and nothing of the instructor's is taken for an answer."""

import io
import json
import tarfile
from dataclasses import replace

import nbformat
import pytest
from archives import zipped
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from nbformat import v4
from tiny import FILE, ID, RIGHT, Work

from autograder.errors import Held
from autograder.files import write_files
from autograder.store.released_text import released_text, remember_release
from autograder.submission.choose import choose_notebooks, readings_of, unread_work
from autograder.submission.files import Submission, read_submission
from autograder.submission.written import hand_marked

BECAUSE = "Because errors of either sign must count."


@pytest.fixture(scope="module")
def assignment(released_course):
    return released_course.assignment(ID)


@pytest.fixture
def work(released_course):
    return Work(released_course)


@pytest.fixture
def draft(released_course):
    return bytes(Work(released_course, blank=True, centre=RIGHT["centre"]))


def tarred(name, inner):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo(name)).size = len(inner)
        archive.addfile(member, io.BytesIO(inner))
    return content.getvalue()


def exported(work, mark="# In[1]:\n\n"):
    texts = [(cell["cell_type"] == "code", "".join(cell["source"])) for cell in work.cells]
    pieces = [mark + text if is_code else "# " + text.replace("\n", "\n# ") for is_code, text in texts]
    return "\n\n".join(["#!/usr/bin/env python\n# coding: utf-8", *pieces]).encode()


def in_format_3(work):
    old = nbformat.convert(nbformat.reads(bytes(work), 4), 3)
    return nbformat.writes(old, 3).encode()


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("final.zip", lambda w: zipped({f"mine/{FILE}": bytes(w)})),
        ("final.ZIP (1)", lambda w: zipped({"inner.zip": zipped({FILE: bytes(w)})})),
        ("final.tar.gz", lambda w: tarred(FILE, bytes(w))),
        ("tiny.py", exported),
        ("tiny final.py", lambda w: exported(w, "")),
        ("tiny.ipynb (1)", bytes),
        ("no ending", bytes),
        (f"a/b/c/d/e/f/{FILE}", bytes),
        ("old.ipynb", in_format_3),
    ],
)
def test_finished_work_beside_a_draft_is_the_one_read(name, pack, work, draft, assignment, tmp_path):
    write_files(tmp_path, {FILE: draft, name: pack(work)})
    submission = read_submission(tmp_path)
    chosen = readings_of(assignment, submission)[0]
    assert chosen.file_name.startswith(name)
    assert all(source in chosen.answers[answer] for answer, source in RIGHT.items())
    assert hand_marked(assignment, submission).answers["why"] == ""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("final.rar", b"Rar!\x1a\x07\0"),
        ("final.ipynb", b'{"cells": ['),
        ("final.html", f"<pre><b>def</b> {RIGHT['scale'][4:]}</pre>".encode()),
        ("final.txt", RIGHT["scale"].encode("utf-16")),
    ],
)
def test_work_that_cannot_be_graded_is_named(name, content, draft, assignment):
    assert name in unread_work(assignment, Submission({FILE: draft, name: content}))


def test_data_and_an_export_of_the_same_work_raise_no_doubt(work, assignment):
    page = "".join(f"<pre>{''.join(cell['source'])}</pre>" for cell in work.cells).encode()
    files = {FILE: bytes(work), "tiny.html": page, "data.zip": zipped({"a.csv": "1,2"}), "a.png": b"\x89\0"}
    assert unread_work(assignment, Submission(files)) is None


def printed(text):
    (page := Figure()).text(0, 0, text)
    page.savefig(file := io.BytesIO(), format="pdf")
    return file.getvalue()


def test_a_pdf_raises_a_doubt_only_if_it_fills_in_a_blank(work, draft, assignment):
    def doubt(notebook, pdf):
        return unread_work(assignment, Submission({FILE: notebook, "a.pdf": pdf}))

    finished = printed(RIGHT["scale"])
    assert "a.pdf has an answer to scale" in doubt(draft, finished)
    assert "could not be read" in doubt(draft, finished[:200])
    assert doubt(bytes(work), finished) is None
    cells = json.loads(draft)["cells"]
    stubs = "\n".join("".join(cell["source"]) for cell in cells if cell["id"] in RIGHT)
    assert "def scale" in stubs and doubt(draft, printed(stubs)) is None


def test_a_notebook_finds_the_files_beside_it():
    inner = zipped({"w/a.ipynb": "{}", "w/lib/helpers.py": "x = 1"})
    submission = Submission({FILE: b"{}", "w.zip": inner})
    assert submission.beside(FILE) == submission.files
    assert submission.beside("w.zip/w/a.ipynb") == {"a.ipynb": b"{}", "lib/helpers.py": b"x = 1"}


@given(st.integers(0, 300), st.integers(0, 255), st.booleans())
def test_a_spoilt_archive_is_read_or_named(at, byte, is_zip):
    whole = zipped({FILE: "{}"}) if is_zip else tarred(FILE, b"{}")
    unpacked = Submission({"a.zip": whole[:at] + bytes([byte]) + whole[at + 1 :]}).unpacked
    assert ("a.zip" in unpacked.files) == ("a.zip" in unpacked.unopened)


@pytest.mark.parametrize(
    "write",
    [
        lambda w: w.cells.insert(0, {"cell_type": "markdown", "source": BECAUSE}),
        lambda w: w.cells.insert(0, {"cell_type": "code", "source": BECAUSE}),
        lambda w: w["title"].update(source=f"# Tiny\n{BECAUSE}"),
        lambda w: w["centre"].update(source=f"{RIGHT['centre']}  # {BECAUSE}"),
        lambda w: w["setup"].update(source="".join(w["setup"]["source"]) + f"\n# {BECAUSE}"),
        lambda w: w.add(f"print('{BECAUSE}')", "setup"),
        lambda w: w["question"].update(source=BECAUSE),
    ],
)
def test_an_answer_typed_anywhere_is_shown(write, work, assignment):
    write(work)
    assert hand_marked(assignment, Submission({FILE: bytes(work)})).answers["why"] == BECAUSE


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("written.html", f"<p>{BECAUSE}</p>".encode()),
        ("written", BECAUSE.encode("utf-16")),
        ("written.docx", zipped({"word/document.xml": f"<w:p><w:t>{BECAUSE}</w:t></w:p>"})),
        ("notes.py", f"# {BECAUSE}".encode()),
        ("notes.ipynb", json.dumps({"cells": [{"cell_type": "markdown", "source": BECAUSE}]}).encode()),
    ],
)
def test_an_answer_in_any_file_is_shown(name, content, work, assignment):
    marked = hand_marked(assignment, Submission({FILE: bytes(work), name: content}))
    assert marked.answers["why"] == f"(In {name}:)\n\n{BECAUSE}"


def test_pictures_reach_the_marker(work, assignment):
    marked = hand_marked(assignment, Submission({FILE: bytes(work), "written.webp": b"RIFF\0"}))
    assert (marked.answers, marked.attachments) == ({}, {"why": ["written.webp"]})
    work["why"].update(source="![](attachment:a.png)", attachments={"a.png": {"image/png": ["AA\n", "BB"]}})
    assert hand_marked(assignment, Submission({FILE: bytes(work)})).pictures == {
        "why": ["data:image/png;base64,AABB"]
    }


def test_text_elsewhere_is_kept_apart_from_an_answer(work, assignment):
    work.add(BECAUSE, "title", "markdown")["why"]["source"] = "See the top."
    marked = hand_marked(assignment, Submission({FILE: bytes(work)}))
    assert (marked.answers["why"], marked.other_text) == ("See the top.", BECAUSE)


@pytest.mark.parametrize(
    ("text", "is_answer"),
    [
        ("<a href='https://example.com'>Made with a hosted notebook</a>", False),
        (
            "<a style='a:b' href='https://example.com'>\n<img src='x'></img>\nCreated in <span>It</span></a>",
            False,
        ),
        ("[![Open In It](https://example.com/a.svg)](https://example.com)", False),
        ("---\n*Made with [It](https://example.com)*", False),
        ("[My answer](https://example.com)", True),
        ("It is generated by noise.", True),
    ],
)
def test_an_editors_footer_is_no_answer(text, is_answer, work, assignment):
    work.add(text, "end", "markdown")
    assert hand_marked(assignment, Submission({FILE: bytes(work)})).answers["why"] == text * is_answer


def test_code_that_is_commented_out_is_no_answer(work, assignment):
    work.add("# print(centre(GRID))\ncolour = '#ff0000'", "setup")
    assert hand_marked(assignment, Submission({FILE: bytes(work)})).answers["why"] == ""


@pytest.mark.parametrize("answer", ["", BECAUSE])
@pytest.mark.parametrize("reworded", ["Explain the squaring.", "Why", None])
def test_an_earlier_release_is_never_the_answer(answer, reworded, course, assignment):
    work = Work(course, why=answer or "YOUR ANSWER HERE")
    remember_release(course.root, course.release(ID))
    (course.release(ID) / FILE).unlink()
    cells = [
        cell | {"source": reworded} if cell["id"] == "question" else cell
        for cell in assignment.notebooks[ID]["cells"]
        if reworded or cell["id"] != "question"
    ]
    earlier = released_text(course.root, course.release(ID))
    changed = replace(assignment, notebooks={ID: {"cells": cells}}, released_text=earlier)
    assert hand_marked(changed, Submission({FILE: bytes(work)})).answers["why"] == answer


def asked(cell, name, **marks):
    cell.metadata.nbgrader = {"grade_id": name, "points": 1, **marks}
    return cell


@pytest.mark.parametrize(
    ("text", "is_shown"),
    [
        ("Signs cancel.\n\nThey agree.", True),
        ("1) Signs cancel. 2) They agree.", True),
        ("Signs cancel, and larger samples agree.", True),
        ("Signs cancel, as in 2.5 - 2.5.", False),
    ],
)
def test_two_answers_in_one_cell_leave_neither_at_zero(text, is_shown, assignment):
    def notebook(**answers):
        cells = [
            asked(v4.new_markdown_cell(s, id=n), n, solution=True, grade=True) for n, s in answers.items()
        ]
        return v4.new_notebook(cells=cells)

    master = replace(assignment, notebooks={ID: notebook(a="Signs matter.", b="Larger samples vary less.")})
    work = json.dumps(notebook(a=text, b="YOUR ANSWER HERE")).encode()
    answers = hand_marked(master, Submission({FILE: work})).answers
    assert answers == {"a": text, "b": f"(In the answer to a:)\n\n{text}" * is_shown}


@pytest.fixture
def ordinary(assignment):
    """Two notebooks that share their nbgrader ids, each with hand-marked code and a task."""
    notebooks = {
        name: v4.new_notebook(
            cells=[
                v4.new_markdown_cell(f"All about {name}."),
                asked(v4.new_code_cell("plot(1)"), "draw", solution=True, grade=True),
                asked(v4.new_markdown_cell(f"Explore {name}."), "explore", task=True),
                v4.new_markdown_cell("The end."),
            ]
        )
        for name in ("Part A", "Part B")
    }
    return replace(assignment, notebooks=notebooks, checks={})


def handed_in(ordinary, name, drawn="# YOUR CODE HERE\nraise NotImplementedError()", explored=None):
    cells = [dict(cell) for cell in ordinary.notebooks[name]["cells"]]
    cells[1]["source"] = drawn
    cells[3:3] = [v4.new_code_cell(explored)] if explored else []
    return json.dumps({"cells": cells}).encode()


def test_each_of_several_notebooks_is_found_by_what_is_in_it(ordinary):
    files = {
        "Part A.ipynb": handed_in(ordinary, "Part B", "plot(2)"),
        "first.ipynb": handed_in(ordinary, "Part A"),
        "copy.ipynb": handed_in(ordinary, "Part A", "plot(3)"),
    }
    chosen = choose_notebooks(ordinary, Submission(files))
    assert {name: [each.path for each in found] for name, found in chosen.items()} == {
        "Part A": ["copy.ipynb", "first.ipynb"],
        "Part B": ["Part A.ipynb"],
    }
    with pytest.raises(Held, match="Part A.ipynb, Part B.ipynb"):
        choose_notebooks(ordinary, Submission())


def test_hand_marked_code_and_tasks(ordinary):
    def answers(**work):
        files = {"Part A.ipynb": handed_in(ordinary, "Part A", **work)}
        return hand_marked(ordinary, Submission(files)).answers

    assert answers() == {"Part A/draw": "", "Part B/draw": "", "Part B/explore": ""}
    done = answers(drawn="plot(2)", explored="look()")
    assert (done["Part A/draw"], done["Part A/explore"], done["Part B/draw"]) == ("plot(2)", "look()", "")


def test_an_untouched_ordinary_answer_is_blank_beside_other_work(ordinary):
    files = {"Part A.ipynb": handed_in(ordinary, "Part A", explored="look()"), "a.csv": b"1", "a.py": b"# Hi"}
    assert hand_marked(ordinary, Submission(files)).answers["Part A/draw"] == ""
    assert "Part A/draw" not in hand_marked(ordinary, Submission(files | {"a.pdf": b"%PDF"})).answers
