"""The class report: its counts and its page."""

import shlex
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from reports import made_up
from reports.made_up import BLANK, REVERSED, RIGHT, assert_inert, hostile_result, hostile_text, parsed, words

from autograder.cli import main
from autograder.model.results import Result, Verdict
from autograder.model.standing import Mark, Standing
from autograder.reports.classwide import chapter, report_page
from autograder.reports.pages import percent
from autograder.store.settings import new_settings_text

HELD = Standing("held-1", "held", Result(status="held", reason="The notebook is not JSON."))


def wrong(**fields):
    return Verdict(**{"score": 0, "max": 2, "outcome": "wrong", "message": "Too large.", **fields})


def simulated(*verdicts):
    return [made_up.standing(f"s{at}", made_up.result(verdict)) for at, verdict in enumerate(verdicts)]


def counted(standings):
    return chapter(made_up.assignment(), {standing.student: standing for standing in standings})


def page(standings):
    return parsed(report_page("course", [counted(standings)], datetime(2027, 1, 2, tzinfo=UTC))).main


def section(main, heading):
    return main.find("h3", string=heading).parent


def test_it_leads_with_the_hardest_exercise_and_its_commonest_cause():
    first = page(simulated(RIGHT, BLANK, REVERSED, REVERSED)).section
    assert words(first.h3) == "Reteach first"
    assert "75% 3 of 4 students Exercise: bias 2 students:The sign is reversed" in words(first)
    assert "Question" not in words(first)


def test_mistakes_are_ranked_and_other_answers_grouped_by_output():
    rare = wrong(mistake="rare", signature="a")
    others = [wrong(signature="a"), wrong(signature="b"), wrong(signature="b"), wrong(outcome="error")]
    standings = simulated(rare, REVERSED, REVERSED, *others)
    tally = counted(standings).tally
    assert [group.students for group in tally.mistakes] == [["s1", "s2"], ["s0"]]
    assert [group.students for group in tally.unnamed] == [["s4", "s5"], ["s3"], ["s6"]]
    example = words(section(page(standings), "Other wrong answers").details)
    assert "return b - a" in example
    assert "bvkit replay s4 darts bias" in example


def test_many_groups_are_summed_up_and_nobody_is_dropped():
    others = section(page(simulated(*(wrong(signature=str(at)) for at in range(100)))), "Other wrong answers")
    assert len(others.select(".command")) == 60
    assert "40 smaller groups" in words(others)
    assert len(others.select(".students")[-1].text.split(", ")) == 40


def test_held_missing_and_unmarked_work_is_never_a_zero():
    marked = made_up.standing("marked", made_up.result(RIGHT), {"essay": Mark(2, 2, True)}, penalty=1)
    standings = [*simulated(RIGHT), marked, HELD, Standing("away", "missing"), Standing("new", "ungraded")]
    tally = counted(standings).tally
    assert (tally.exercise_scores.bins, tally.exercise_scores.mean) == ([0] * 9 + [2], 3)
    assert (tally.totals.size, tally.totals.mean, tally.totals.bins[8]) == (1, 4, 1)
    assert (tally.written[0].mean, tally.written[0].pending) == (2, 1)
    assert not tally.hardest
    text = words(section(page(standings), "Held, flagged and missing"))
    assert all(phrase in text for phrase in ("not JSON.held-1", "darts.new", "submitted.away"))


def test_the_few_who_left_written_answers_blank_do_not_stand_for_the_class():
    blank = made_up.standing("blank", made_up.result(essay=""), {"essay": Mark(0, 2)})
    assert counted([blank, *simulated(RIGHT, RIGHT)]).tally.totals is None


def test_a_marker_has_the_last_word():
    raised = made_up.standing("up", made_up.result(REVERSED), {"bias": Mark(2, 2, True)})
    lowered = made_up.standing("down", made_up.result(RIGHT), {"bias": Mark(0, 2, True)})
    bias = counted([raised, lowered]).tally.exercises[0]
    assert [(group.cause, group.students) for group in bias.groups] == [("by hand", ["down"])]


def test_a_mark_that_awaits_a_second_look_is_not_a_zero():
    tally = counted([made_up.standing("s", made_up.result(RIGHT), {"bias": Mark(None, 2, True)})]).tally
    assert (tally.exercises[0].missed, tally.exercise_scores.mean) == (0, 3)


def test_several_assignments_get_an_overview():
    chapters = [counted(simulated(REVERSED)), counted([HELD, Standing("new", "ungraded")])]
    rows = parsed(report_page("course", chapters, datetime(2027, 1, 2, tzinfo=UTC))).select("nav tbody tr")
    assert [[words(cell) for cell in row.select("td")] for row in rows] == [
        ["Exercise: bias 100% lost points", "1", "0", "0"],
        ["1 not graded yet", "0", "1", "0"],
    ]


def test_a_wrong_choice_is_named():
    result = made_up.result(RIGHT)
    result.exercises["pick"] = wrong(max=1, signature="b")
    assert "Answered b." in words(page([made_up.standing(graded=result)]).section)


def test_a_class_with_no_grades_has_no_statistics():
    assert [words(heading) for heading in page([HELD]).select("h3")] == ["Held, flagged and missing"]


@given(st.lists(st.sampled_from([RIGHT, BLANK, REVERSED, wrong(), wrong(signature="a")]), min_size=1))
def test_everyone_is_counted_once(verdicts):
    tally = counted(simulated(*verdicts)).tally
    bias = tally.exercises[0]
    assert bias.size == sum(tally.exercise_scores.bins) == len(verdicts)
    assert bias.missed == sum(len(group.students) for group in bias.groups)
    assert bias.missed == sum(verdict is not RIGHT for verdict in verdicts)


@given(hostile_text)
def test_student_text_stays_text(text):
    held = Standing(text + "2", "held", Result(status="held", reason=text))
    assert_inert(page([made_up.standing(text, hostile_result(text)), held]))


@pytest.mark.parametrize("student", ["o'brien", "a b; rm -r x", "$(x)", "--help"])
def test_the_replay_command_is_safe_to_paste(student):
    arguments = shlex.split(page([made_up.standing(student)]).select_one(".command").text)
    assert arguments[-3:] == [student, "darts", "bias"]
    assert ("--" in arguments) == student.startswith("-")


def test_a_rate_is_never_rounded_to_all_or_none():
    assert [percent(share) for share in (0, 1 / 800, 0.5, 799 / 800, 1)] == [
        "0%",
        "<1%",
        "50%",
        ">99%",
        "100%",
    ]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "course.toml").write_text(new_settings_text("stats", 1))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_command_writes_in_the_course_or_where_it_is_told(folder):
    assert CliRunner().invoke(main, ["report"]).exit_code == 0
    assert CliRunner().invoke(main, ["report", "--out", "pages/week.html"]).exit_code == 0
    for name in ("report.html", "pages/week.html"):
        assert "Nothing has been submitted" in (folder / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--out", "course.toml"], "must end in .html"),
        (["--out", "source/darts/report.html"], "Students receive"),
        (["typo"], "no notebook in source/typo"),
    ],
)
def test_the_command_refuses_and_writes_nothing(folder, arguments, said):
    outcome = CliRunner().invoke(main, ["report", *arguments])
    assert (outcome.exit_code, said in outcome.output) == (1, True)
    # The first command in a course makes it private.
    assert {path.name for path in folder.iterdir()} == {"course.toml", ".gitignore"}
