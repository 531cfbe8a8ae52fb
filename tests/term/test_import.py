"""Importing Canvas's and Moodle's bulk downloads."""

import stat
import zipfile
from dataclasses import replace

import pytest
from archives import zipped
from hypothesis import given
from hypothesis import strategies as st

from autograder.errors import CourseError
from autograder.files import read_folder
from autograder.lms import importing
from autograder.lms.download import FILE_NAME, File, versions
from autograder.submission import archive


def submitted(term, student):
    return read_folder(term.course.submitted(student, "ps1"))


def kept(term):
    return sorted(read_folder(term.root / "superseded").values())


def bring(term, files, *options):
    return term.run("import", "ps1", term.zip(files), *options).output


def test_canvas_files_reach_their_students_and_the_rest_are_listed(term, canvas):
    term.roster(canvas)
    report = bring(
        term,
        {
            "ngal_101_501_ps1-1.ipynb": "al",
            "ngal_101_502_data-1.csv": "1",
            "ngal_101_503_data-2.csv": "2",
            "liwei_105_504_My work (1).ipynb": "wei",
            "nobody_777_505_ps1.ipynb": "?",
            "kingjrmo_102_text.html": "sorry",
            "anon_x7Ab2_506_ps1.ipynb": "?",
            "__MACOSX/._ngal_101_501_ps1.ipynb": "",
        },
    )
    assert submitted(term, "ang1") == {"ps1.ipynb": b"al", "data-1.csv": b"1", "data-2.csv": b"2"}
    assert submitted(term, "wli2") == {"My work (1).ipynb": b"wei"}
    assert term.course.submitters("ps1") == ["ang1", "wli2"]
    for words in (
        "Not imported (3)",
        "nobody_777",
        "text or a link",
        "anonymous",
        "(3): mking, wli1, znunez",
    ):
        assert words in report


def test_a_late_mark_costs_a_day_until_more_is_known(term, canvas):
    term.roster(canvas)
    files = {"ngal_LATE_101_501_ps1.ipynb": "al", "liwei_LATE_104_502_ps1.ipynb": "wei"}
    assert "counted as one day late unless you add --times (2)" in bring(term, files)
    term.graded("ang1")
    term.graded("wli1")
    term.run("extend", "ps1", "wli1", "--days", 1)
    assert [term.totals()[student]["score"] for student in ("ang1", "wli1")] == ["9.0", "10.0"]
    bring(term, files, "--times", term.write("times.csv", "student,time\nang1,2027-01-18 09:30\n"))
    assert submitted(term, "ang1")["timestamp.txt"] == b"2027-01-18 14:30:00.000000 UTC"


def test_the_latest_resubmission_counts_and_none_is_lost(term, canvas):
    term.roster(canvas)
    first = {"ngal_101_501_ps1.ipynb": "first"}
    later = {"ngal_LATE_101_1001_ps1-2.ipynb": "third", "ngal_101_999_ps1-1.ipynb": "second"}
    bring(term, first)
    assert "1 replaced" in bring(term, later)
    assert "1 unchanged" in bring(term, later)
    assert "Older than" in bring(term, first)
    assert submitted(term, "ang1") == {"ps1.ipynb": b"third"}
    assert kept(term) == [b"first", b"second"]


def test_a_submission_from_the_exchange_is_kept_whole(term, canvas):
    term.roster(canvas)
    term.hand_in("ang1", at="2027-01-10 12:00:00")
    before = submitted(term, "ang1")
    bring(term, {"ngal_101_501_ps1.ipynb": "new"})
    assert read_folder(term.root / "superseded/ang1/ps1/1") == before
    assert submitted(term, "ang1") == {"ps1.ipynb": b"new"}


def test_a_student_cannot_supply_their_own_time(term, canvas):
    term.roster(canvas)
    stamp = "2027-01-01 00:00:00 UTC"
    work = zipped({"work/ps1.ipynb": "al", "work/timestamp.txt": stamp})
    bring(term, {"ngal_LATE_101_501_timestamp.txt": stamp, "ngal_LATE_101_502_work.zip": work})
    assert submitted(term, "ang1") == {"ps1.ipynb": b"al"}


@pytest.mark.parametrize("joint", ["_/", "/", "_"])
def test_moodle_in_each_layout(term, moodle, joint):
    term.roster(moodle)
    files = {f"{who}_assignsubmission_file{joint}ps1.ipynb": who for who in ("Zoë Núñez_42", "Wei Li_44")}
    report = bring(term, files)
    assert "more than one student has this name" in report and "nobody counts as late" in report
    assert term.course.submitters("ps1") == ["znunez"]
    assert "Late (1): znunez" in bring(term, files, "--worksheet", "roster.csv")
    assert submitted(term, "wli2")["ps1.ipynb"] == b"Wei Li_44"
    assert submitted(term, "znunez")["timestamp.txt"] == b"2027-01-17 06:59:00.000000 UTC"
    assert "0 new, 0 replaced, 1 unchanged" in bring(term, files)


def test_an_old_moodle_download_does_not_undo_a_resubmission(term, moodle):
    term.roster(moodle)
    for version in ("first", "second", "first"):
        bring(term, {"Al Ng_41_assignsubmission_file/ps1.ipynb": version})
    assert (submitted(term, "ang1"), kept(term)) == ({"ps1.ipynb": b"second"}, [b"first"])


def test_a_namesake_who_is_not_on_the_roster_takes_nobodys_place(term):
    term.roster("id,name\nwli,Wei Li\n")
    files = {f"Wei Li_{number}_assignsubmission_file/ps1.ipynb": "" for number in (43, 44)}
    assert "No file" in term.refused("import", "ps1", term.zip(files))


def test_another_assignments_worksheet_is_refused(term, moodle):
    term.roster(moodle)
    download = term.zip({"Al Ng_941_assignsubmission_file/ps1.ipynb": ""})
    assert "participant numbers" in term.refused("import", "ps1", download, "--worksheet", "roster.csv")


@pytest.mark.parametrize(
    ("code", "uploaded", "stored"),
    [
        ("import mytools", "mytools-1.py", "mytools.py"),
        ("%run my-tools.py", "my-tools-2.py", "my-tools.py"),
        ("%run part-1.py", "part-1.py", "part-1.py"),
        ("read('data.csv')", "data-1.csv", "data.csv"),
        ("read('data-1.csv')", "data-1-1.csv", "data-1.csv"),
    ],
)
def test_a_file_that_canvas_renamed_gets_its_name_back(term, canvas, code, uploaded, stored):
    term.roster(canvas)
    bring(term, {"ngal_101_501_ps1-1.ipynb": code, f"ngal_101_502_{uploaded}": "x"})
    assert submitted(term, "ang1") == {"ps1.ipynb": code.encode(), stored: b"x"}


def test_a_zipped_package_keeps_its_folder(term, canvas):
    term.roster(canvas)
    bring(term, {"ngal_101_501_ps1.ipynb": "al", "ngal_101_502_lib.zip": zipped({"lib/tools.py": "x"})})
    assert set(submitted(term, "ang1")) == {"ps1.ipynb", "lib.zip", "lib/tools.py"}


def test_several_notebooks_keep_their_own_names(term):
    assignment = replace(term.course.assignment("ps1"), notebooks={"part-1": {}, "part-2": {}})
    names = ["part-1.ipynb", "part-2-1.ipynb", "mine-1.ipynb", "mine-2.ipynb"]
    (files,) = versions([File(name, name, n, n > 1) for n, name in enumerate(names, 1)], assignment)
    assert [file.name for file in files] == ["part-1.ipynb", "part-2.ipynb", "mine-1.ipynb", "mine-2.ipynb"]


@pytest.mark.parametrize("name", ["ngal_101_501_ps1.ipynb", "Al Ng_41_assignsubmission_file/ps1.ipynb"])
def test_importing_again_leaves_a_repair(term, canvas, name):
    term.roster(canvas)
    bring(term, {name: "cut sh"})
    term.write("submitted/ang1/ps1/ps1.ipynb", "repaired")
    assert "1 unchanged" in bring(term, {name: "cut sh"})
    bring(term, {name: "cut sh"}, "--times", term.write("t.csv", "student,time\nang1,2027-01-10 09:30\n"))
    assert submitted(term, "ang1")["ps1.ipynb"] == b"repaired"
    assert "1 replaced" in bring(term, {name.replace("501", "502"): "sent again"})


def test_the_right_download_undoes_the_wrong_one(term, canvas):
    term.roster(canvas)
    right = {"ngal_101_501_mine.ipynb": '{"cells": [{"source": "def mean(x): return 1"}]}'}
    wrong = {"ngal_101_900_mine.ipynb": '{"cells": [{"source": "def other(x): return 1"}]}'}
    for _ in range(2):
        assert "wrong download" in bring(term, wrong)
        assert "1 replaced" in bring(term, right)
        assert b"mean" in submitted(term, "ang1")["mine.ipynb"]


def test_two_times_for_one_student_are_refused(term, canvas):
    term.roster(canvas)
    times = term.write("t.csv", "student,time\nang1,2027-01-10 09:30\nANG1,2027-01-18 09:30\n")
    refusal = term.refused("import", "ps1", term.zip({"ngal_101_501_ps1.ipynb": "al"}), "--times", times)
    assert "line 3" in refusal and "line 2" in refusal


def test_the_repeated_hour_is_read_in_the_students_favour(term, moodle):
    term.roster(moodle.replace("Friday, 15 January 2027, 11:30 PM", "Sunday, 1 November 2026, 1:30 AM"))
    bring(term, {"Al Ng_41_assignsubmission_file/ps1.ipynb": "al"}, "--worksheet", "roster.csv")
    assert submitted(term, "ang1")["timestamp.txt"] == b"2026-11-01 05:30:00.000000 UTC"


def test_a_moodle_draft_is_named_at_each_step(term, moodle):
    term.roster(moodle.replace("Submitted for grading", "Draft (not submitted)", 1))
    report = bring(term, {"Al Ng_41_assignsubmission_file/ps1.ipynb": "al"}, "--worksheet", "roster.csv")
    term.graded("ang1")
    assert "draft" in report and "draft" in term.totals()["ang1"]["notes"]
    assert "draft" in term.run("export", "--moodle", "roster.csv").stderr


def link():
    member = zipfile.ZipInfo("liwei_104_502_ps1.ipynb")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    "name", ["../out.ipynb", "/out.ipynb", "C:\\out.ipynb", "a_104_502_x/..\\..\\out.ipynb", link()]
)
def test_an_unsafe_archive_is_refused_whole(term, canvas, name):
    term.roster(canvas)
    assert "unsafe" in term.refused("import", "ps1", term.zip({"ngal_101_501_ps1.ipynb": "al", name: "x"}))
    assert not (term.root / "submitted").exists()


@pytest.mark.parametrize(
    ("module", "limit"), [(archive, "MAX_TOTAL"), (archive, "MAX_FILES"), (importing, "MAX_SUBMISSION")]
)
def test_an_oversized_archive_is_refused(term, canvas, monkeypatch, module, limit):
    term.roster(canvas)
    monkeypatch.setattr(module, limit, 1)
    download = term.zip({"ngal_101_501_ps1.ipynb": "al", "liwei_104_502_ps1.ipynb": "wei"})
    assert "is refused" in term.refused("import", "ps1", download)
    assert not (term.root / "submitted").exists()


def test_one_students_bad_upload_stops_nobody_else(term, canvas):
    term.roster(canvas)
    report = bring(
        term,
        {
            "kingjrmo_102_500_work.zip": zipped({"../out": "x"}),
            "liwei_104_501_work.zip": "not a zip",
            "liwei_105_502_work.zip": zipped({"a": "", "a/b": "", "n" * 300: "", "ps1.ipynb": "wei"}),
            "ngal_101_503_ps1.ipynb": "al",
        },
    )
    assert "4 new" in report and "mking: not unpacked" in report
    assert submitted(term, "wli1") == {"work.zip": b"not a zip"}
    assert submitted(term, "wli2") == {"a/b": b"", "ps1.ipynb": b"wei"}


def test_a_download_that_was_cut_short_is_explained(term):
    term.write("cut.zip", zipped({"ngal_101_501_ps1.ipynb": "al"})[:-30])
    assert "Download it again" in term.refused("import", "ps1", "cut.zip")


def test_a_zip_with_any_one_byte_spoilt_is_read_or_refused():
    whole = zipped({"ps1.ipynb": "al"})
    outcomes = []
    for at in range(len(whole)):
        try:
            outcomes.append(
                list(archive.unpack("a.zip", whole[:at] + b"\xff" + whole[at + 1 :], 99).values())
            )
        except CourseError:
            outcomes.append("refused")
    assert {str(outcome) for outcome in outcomes} == {"[b'al']", "refused"}


PIECES = st.sampled_from(["_", "104", "LATE", "_assignsubmission_file", "Wei Li", "text.html", ".ipynb"])


@given(st.lists(PIECES, min_size=1).map("".join))
def test_no_file_name_passes_for_another_student(name):
    canvas = FILE_NAME.fullmatch(f"ngal_101_501_{name}")
    assert (canvas["user"], canvas["late"], canvas["file"]) == ("101", None, name)
    for folder in ("", "download/"):
        moodle = FILE_NAME.fullmatch(f"{folder}Al Ng_41_assignsubmission_file/{name}")
        assert (moodle["participant"], moodle["file"]) == ("41", name)
