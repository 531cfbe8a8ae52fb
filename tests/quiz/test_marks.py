"""Papers, marks, and where they go."""

import csv
import io
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import tiny_quiz
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from tiny import ID, Work, edit
from tiny_quiz import sit

from autograder.cli import main
from autograder.course.quizzes.deciding import allow_retake, arrange, arrangements_of, set_dropped
from autograder.course.quizzes.functions import functions_for, functions_for_anyone
from autograder.course.quizzes.marks import now, read_quiz
from autograder.course.quizzes.papers import find_paper, papers_for, spare_papers
from autograder.course.record.assignments import rename_assignment
from autograder.course.record.sections import change_sections
from autograder.course.record.students import change_id, erase_student
from autograder.course.report import class_report
from autograder.course.restoring import restore
from autograder.course.scoring.grading import grade
from autograder.errors import CourseError
from autograder.gradebook.backups import back_up, newest_sound_backup
from autograder.gradebook.connection import reading
from autograder.gradebook.history import Filter, read_history
from autograder.quiz.sitting import Arrangements, Response, Sitting
from autograder.store.course import Course
from autograder.store.places import PAPERS


def bvkit(*words):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def exported(*words):
    rows = csv.DictReader(io.StringIO(bvkit("export", *words)))
    return {r["student_id"]: (r["score"], r["status"]) for r in rows if r["assignment"].endswith("-quiz")}


def moves(course):
    with reading(course) as db:
        return [(e.student, e.old, e.new) for e in read_history(db, Filter(kind="scores"))][::-1]


def test_papers_differ_between_students_and_never_between_makings(course):
    first = papers_for(course, ID)
    assert len({paper.code for paper in [*first.values(), *spare_papers(course, ID, 2)]}) == 5
    shutil.rmtree(PAPERS.at(course))
    assert papers_for(course, ID) == first
    edit(tiny_quiz.write_into(course), "range(30), 3", "range(50), 3")
    edit(course.root / "course.toml", "seed = ", "seed = 1")
    assert papers_for(Course(course.root), ID) == first


def test_papers_that_ask_the_same_have_different_codes(course):
    """Or a spare would be taken for a paper that somebody has sat."""
    edit(path := tiny_quiz.write_into(course), "range(30), 3", "range(6), 3")
    path.write_text(path.read_text() + "del mean_of_four, least_total, which_factor")
    spares = spare_papers(course, ID, 100)
    assert len({paper.items[0].question for paper in spares}) < len({paper.code for paper in spares}) == 100


def test_marks_are_exported_as_the_quiz_and_an_absence_is_no_zero(course):
    assert exported() == {}
    sit(course, "s1", right=[0, 2])
    bvkit("excuse", "tiny-quiz", "s3")
    expected = {"s1": ("2.0", "graded"), "s2": ("", "missing"), "s3": ("", "excused")}
    assert exported() == exported("tiny-quiz") == exported("--by-exercise") == expected
    assert exported("tiny") == {}
    assert moves(course) == [("s1", "not graded", "2 of 3"), ("s3", "not graded", "excused")]


def test_a_canvas_gradebook_takes_the_quiz(course, tmp_path):
    sit(course, "s1", right=[0, 2])
    (file := tmp_path / "canvas.csv").write_text(
        'Student,ID,SIS Login ID,Section,tiny-quiz (7)\n    Points Possible,,,,6\n"1, S",1,s1,A,\n'
    )
    assert bvkit("export", "tiny-quiz", "--canvas", str(file)).strip().endswith(",4.00")


def test_a_retake_has_a_fresh_paper_and_the_better_mark_counts(course):
    with pytest.raises(CourseError, match="has not sat"):
        allow_retake(course, ID, "s1")
    first = sit(course, "s1", right=[0, 1])
    second = allow_retake(course, ID, "s1")
    assert second == allow_retake(course, ID, "s1") and second.items[0].template != first.items[0].template
    assert sit(course, "s1", right=[0]) == second and exported()["s1"][0] == "2.0"
    sit(course, "s1")
    assert exported()["s1"][0] == "3.0" and find_paper(course, ID, "s1", first.code.lower()) == first


def test_no_retake_is_promised_to_someone_who_could_not_sit_it(course):
    sit(course, "s1")
    bvkit("excuse", "tiny-quiz", "s1")
    with pytest.raises(CourseError, match="Withdraw the excusal"):
        allow_retake(course, ID, "s1")


def test_a_dropped_template_leaves_marks_and_new_papers_and_can_come_back(course):
    sit(course, "s1", right=[0]), sit(course, "s2", right=[2])
    assert set_dropped(course, ID, "which_factor", True) == 1
    assert [exported()[s][0] for s in ("s1", "s2")] == ["1.5", "1.0"]
    assert len(sit(course, "s3").items) == 2 and exported()["s3"][0] == "3.0"
    report = " ".join(class_report(course, [ID]).split())
    assert "Dropped" in report and '50% <span class="where">1 of 2' in report
    set_dropped(course, ID, "which_factor", False)
    assert moves(course)[-1] == ("s1", "1.5 of 3", "1 of 3")


@given(st.lists(st.booleans(), min_size=1, max_size=6), st.sets(st.sampled_from("012345")))
def test_dropping_lowers_no_mark_and_gives_none_for_wrong_answers_alone(rights, dropped):
    responses = [Response(template=str(n), idea="", typed="", is_right=r) for n, r in enumerate(rights)]
    sitting = Sitting(paper="", way="paper", at=now(), responses=responses)
    assert sitting.share(()) <= sitting.share(dropped) <= any(rights)


def test_a_quiz_follows_renames_and_erasure(course):
    paper = sit(course, "s1", right=[0])
    sit(course, "s2")
    rename_assignment(course, ID, "first")
    change_id(course := Course(course.root), "s1", "ada")
    erase_student(course, "s2")
    assert papers_for(course, "first")["ada"] == paper and not PAPERS.at(course, student="s2").exists()
    assert exported("first-quiz") == {"ada": ("1.0", "graded"), "s3": ("", "missing")}


def test_a_restore_records_the_quiz_marks_that_it_moves(course):
    back_up(course)
    earlier = newest_sound_backup(course)
    sit(course, "s1")
    restore(course, earlier)
    assert moves(course)[-1] == ("s1", "3 of 3", "") and not read_quiz(course, ID).records["s1"].sittings


def test_a_restore_leaves_a_students_extra_time(course):
    back_up(course)
    earlier = newest_sound_backup(course)
    arrange(course, "s1", Arrangements(extra_time_percent=25))
    restore(course, earlier)
    assert arrangements_of(course, "s1").extra_time_percent == 25


def test_a_restore_records_what_it_moves_though_a_master_is_faulty(course, engine):
    Work(course).submit()
    grade(course, ID, engine)
    earlier = newest_sound_backup(course)
    sit(course, "s1")
    course.master(ID).write_text("{")
    restore(course, earlier)
    assert moves(course)[-1] == ("s1", "3 of 3", "")


def test_a_paper_shows_the_students_function_only_if_it_is_right_and_never_their_notes(course, engine):
    Work(course, centre='def centre(v):\n    "A crib."\n    return sum(v) / len(v)  # Another.').submit("s1")
    Work(course, centre="def centre(v):\n    return np.median(v)").submit("s2")
    grade(course, ID, engine)

    def shown():
        found = functions_for(Course(course.root), ID, papers_for(course, ID))
        return [own.get("centre") for own in found.values()]

    own, reference = "def centre(v):\n    return sum(v) / len(v)", "def centre(x):\n    return np.mean(x)"
    assert shown() == [(own, True), (reference, False), (reference, False)]
    edit(course.root / "course.toml", '# timezone = "Europe/London"', 'timezone = "UTC"')
    edit(course.root / "course.toml", "[due]", '[due]\ntiny = "2099-01-01 12:00"')
    assert shown() == [(own, True), None, None]


@pytest.mark.parametrize(
    ("old", "new"),
    [("[late]", '[sections.A.due]\ntiny = "2099-01-01 12:00Z"\n[late]'), ("slip_days = 0", "slip_days = 2")],
)
def test_no_paper_has_the_solution_while_a_section_or_a_slip_day_allows_full_marks(course, old, new):
    def shown():
        today = Course(course.root)
        named = functions_for(today, ID, papers_for(course, ID)).values()
        return ["centre" in own for own in (*named, functions_for_anyone(today, ID))]

    change_sections(course, "s1", ["A"])
    yesterday = f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d %H:%M}Z"
    edit(course.root / "course.toml", "[due]", f'[due]\ntiny = "{yesterday}"')
    assert shown() == [True] * 4
    edit(course.root / "course.toml", old, new)
    assert shown() == [False] * 4
