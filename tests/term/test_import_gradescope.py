"""Importing Gradescope's Export Submissions. The students are simulated."""

import base64
from datetime import UTC, datetime, timedelta, timezone

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.errors import CourseError
from autograder.files import read_folder, write_files
from autograder.lms import gradescope
from autograder.lms.feedback_zip import write_feedback_zip
from autograder.lms.gradescope_metadata import read_metadata
from autograder.model.person import Person
from autograder.store.hand_ins import teams

GRADES = """\
First Name,Last Name,SID,Email,Total Score,Max Points,Status,Submission ID,Submission Time,Lateness (H:M:S)
Al,Ng,001,al@example.edu,8.0,10.0,Graded,1,2027-01-15 09:00:00 -0800,00:00:00
Wei,Li,002,wei@example.edu,8.0,10.0,Graded,2,2027-01-15 09:00:00 -0800,00:00:00
Mo,King,003,mo@example.edu,,10.0,Missing
"""
AL, WEI, MO = (f"{name}@example.edu" for name in ("al", "wei", "mo"))


def entry(number, *emails, at="2027-01-15 17:00:00.123456000 Z", sid=""):
    people = "".join(f"\n  - :name: Al Ng\n    :sid: {sid}\n    :email: {email}" for email in emails)
    return f"""\
submission_{number}:
  :submitters:{people or " []"}
  :created_at: {at}
  :score: 8.0
  :results:
    output: |
      submission_99:
        :submitters: []
      ...
  :history:
  - :submitters: []
    :created_at: 2027-03-01 00:00:00.000000000 Z
    :id: 77
"""


def export(term, entries, files, top="assignment_7_export/"):
    files = {"submission_metadata.yml": "---\n" + "".join(entries), **files}
    return term.zip({top + path: content for path, content in files.items()})


def bring(term, *entries, content="work"):
    files = {f"{each.partition(':')[0]}/ps1.ipynb": content for each in entries}
    return term.run("import", "ps1", export(term, entries, files)).output


def submitted(term, student):
    return read_folder(term.course.submitted(student, "ps1"))


@pytest.mark.parametrize("top", ["assignment_7_export/", "", "Downloads/hw_1_2_copy/"])
def test_files_reach_their_students_and_the_rest_are_listed(term, top):
    term.roster(GRADES)
    files = {
        "submission_1/ps1.ipynb": "al",
        "submission_1/data/submission_metadata.yml": "theirs",
        "submission_1/timestamp.txt": "2020-01-01 00:00:00 UTC",
        "submission_1/.team": "submission_2",
        "__MACOSX/submission_1/._ps1.ipynb": "",
        **{f"submission_{number}/ps1.ipynb": "?" for number in (3, 4, 5)},
    }
    entries = entry(1, AL.upper()), entry(2, WEI), entry(3, "other@example.edu"), entry(4)
    report = term.run("import", "ps1", export(term, entries, files, top)).output
    assert submitted(term, "al") == {
        "ps1.ipynb": b"al",
        "data/submission_metadata.yml": b"theirs",
        "timestamp.txt": b"2027-01-15 17:00:00.123456 UTC",
    }
    assert teams(term.course, "ps1", ["al", "wei"]) == {"al": "submission_1"}
    for words in (
        "Not imported (4)",
        "has no files",
        "roster is 'other@",
        "names no student",
        "(2): mo, wei",
    ):
        assert words in report


def test_students_are_matched_by_address_or_number_and_never_by_name(term):
    term.roster(f"id,name,email\n007,Wei Li,\n008,Mo King,\nx,Zoe Nunez,{MO}\nng,Al Ng,\nlogin,,\n")
    entries = entry(1, WEI, sid="007"), entry(2, MO, sid="008"), entry(3, AL), entry(4, "login@example.edu")
    assert "Not imported (1)" in bring(term, *entries)
    assert term.course.submitters("ps1") == ["007", "login", "x"]


def test_a_student_whom_two_submitters_fit_gets_neither(term):
    term.roster(GRADES)
    assert "another submitter fits too" in bring(term, entry(1, AL), entry(2, AL), entry(3, MO))
    assert term.course.submitters("ps1") == ["mo"]


def test_a_mistyped_number_does_not_cost_its_owner_their_work(term):
    term.roster(f"id,name,email\n007,Wei Li,{WEI}\n")
    report = bring(term, entry(1, WEI), entry(2, "other@example.edu", sid="007"))
    assert teams(term.course, "ps1", ["007"]) == {"007": "submission_1"}
    assert "Not imported (1)" in report and "other@example.edu" in report


def test_students_cannot_make_themselves_a_group(term):
    """nbgrader's own exchange collects hidden files too."""
    for student in ("al", "wei"):
        write_files(term.course.submitted(student, "ps1"), {"ps1.ipynb": b"same", ".team": b"submission_1"})
    assert teams(term.course, "ps1", ["al", "wei"]) == {}


def test_a_course_with_no_roster_is_told_where_to_get_one(term):
    download = export(term, [entry(1, AL)], {"submission_1/ps1.ipynb": "al"})
    assert "Download Grades" in term.refused("import", "ps1", download)
    assert "1 added" in term.roster(f"Name,SID,Email,Role\nAl Ng,1,{AL},Student\nMo King,,{MO},TA\n")
    assert "1 new" in term.run("import", "ps1", download).output


def test_lateness_is_by_the_courses_due_date_whatever_zone_the_export_has(term):
    term.roster(GRADES)
    on_time = entry(1, AL, at="2027-01-15 20:59:00.900000000 -08:00")
    report = bring(term, on_time, entry(2, WEI, at="2027-01-16 05:00:01.000000000 Z"))
    assert "`bvkit extend` (1): wei" in report and "LMS" not in report


def test_the_latest_export_counts_and_an_older_one_does_not_undo_it(term):
    term.roster(GRADES)
    first, second = entry(1, AL), entry(2, AL, at="2027-01-15 18:00:00 Z")
    bring(term, first, content="first")
    assert "1 replaced" in bring(term, second, content="second")
    assert "1 unchanged" in bring(term, second, content="second")
    assert "Older than" in bring(term, first, content="first")
    assert submitted(term, "al")["ps1.ipynb"] == b"second"


def test_a_group_shares_its_work_until_a_member_hands_in_their_own(term):
    term.roster(GRADES)
    bring(term, entry(1, AL))
    assert "(1): al + wei" in bring(term, entry(1, AL, WEI))
    assert submitted(term, "al") == submitted(term, "wei")
    assert teams(term.course, "ps1", ["al", "wei"]) == {"al": "submission_1", "wei": "submission_1"}
    bring(term, entry(1, AL), entry(2, WEI, at="2027-01-15 18:00:00 Z"))
    assert teams(term.course, "ps1", ["al", "wei"]) == {"al": "submission_1", "wei": "submission_2"}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"submission_metadata.yml": entry(1, AL).replace("submission_1", "1.pdf"), "1.pdf": ""}, "of PDFs"),
        ({"x/submission_metadata.csv": "Email\n"}, "online assignment"),
        ({"submission_1/ps1.ipynb": ""}, "no submission_metadata.yml"),
        ({"a/submission_metadata.yml": "", "b/submission_metadata.yml": ""}, "one at a time"),
        ({"submission_metadata.yml": "#" * 2000}, "over the limit"),
    ],
)
def test_other_exports_are_refused_with_the_cause(term, files, words, monkeypatch):
    monkeypatch.setattr(gradescope, "MAX_METADATA", 1000)
    term.roster(GRADES)
    assert words in term.refused("import", "ps1", term.zip(files))


def test_a_moodle_students_file_does_not_pass_for_an_export(term):
    term.roster(GRADES)
    files = {"Al Ng_5_assignsubmission_file/submission_metadata.yml": entry(1, MO)}
    term.run("import", "ps1", term.zip(files))
    assert term.course.submitters("ps1") == ["al"]


def test_feedback_is_not_packed_for_canvas_from_an_export(term):
    term.roster(GRADES)
    bring(term, entry(1, AL))
    with pytest.raises(CourseError, match="not a download from Canvas"):
        write_feedback_zip(term.course, "ps1", term.root / "download.zip", "canvas")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_rubys_tags_aliases_and_stray_document_ends_are_read(newline):
    rails = """!ruby/object:ActiveSupport::TimeWithZone
    utc: &1 2027-01-15 17:00:00.000000000 Z
    zone: !ruby/object:ActiveSupport::TimeZone
      name: America/Los_Angeles
    time: 2027-01-15 09:00:00.000000000 Z"""
    name = f"!binary |-\n      {base64.b64encode('Zoë Núñez'.encode()).decode()}"
    text = entry(1, AL, at=rails, sid="0010").replace("Al Ng", name) + "...\n" + entry(2, MO, at="*1")
    one, other = read_metadata(f"\ufeff---\n{text}".replace("\n", newline).encode(), "it").values()
    assert one.submitters == [Person("0010", "Zoë", "Núñez", AL)]
    assert one.time == other.time == datetime(2027, 1, 15, 17)


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 100_000,
        "a: &a [*a]",
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)),
        "a: !!python/object/apply:builtins.int ['1']",
        "- a",
        "a: 'never closed",
        "a: \x00",
        entry(1, AL, at="soon"),
        entry(1, *[AL] * 101),
    ],
    ids=range(9),
)
def test_unsound_metadata_is_refused(text):
    with pytest.raises(CourseError, match="it cannot be read"):
        read_metadata(text.encode(), "it")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["\n", " ", "'", '"', "...", "  :created_at: 1", "a:", "\u2028", "\x1b"])),
    st.sampled_from([None, "|", "'", '"']),
    st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC)),
    st.integers(-48, 56),
)
def test_neither_output_nor_zone_changes_who_sent_it_or_when(printed, style, moment, quarters):
    class Dumper(yaml.SafeDumper):
        pass

    Dumper.add_representer(
        tuple, lambda dumper, parts: dumper.represent_scalar("tag:yaml.org,2002:str", "".join(parts), style)
    )
    fields = {
        ":results": {"output": tuple(printed)},
        ":submitters": [{":email": AL}],
        ":created_at": moment.astimezone(timezone(timedelta(minutes=15 * quarters))),
    }
    text = yaml.dump({"submission_1": fields}, Dumper=Dumper, sort_keys=False, allow_unicode=True)
    (found,) = read_metadata(text.encode(), "it").values()
    assert (found.submitters, found.time) == ([Person(email=AL)], moment.replace(tzinfo=None))
