"""A settlement gives the scores that staff meant, and leaves the others as they were."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import ID, Work, edit, scores

from autograder.course.scoring.grading import grade
from autograder.course.scoring.settling import settle
from autograder.errors import Outdated
from autograder.model.results import Verdict
from autograder.model.settlement import shares_of

NEEDS_A_LIBRARY = "def scale(x, factor):\n    import not_installed_here\n    return x * factor"


@pytest.fixture
def held(course, engine):
    Work(course, scale=NEEDS_A_LIBRARY).submit()
    return grade(course, ID, engine)["s1"]


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0.1, 0.5, 1, 3, 7]), st.sampled_from([None, "blank", 0, 0.5, 1])),
        min_size=1,
    ),
    st.integers(0, 100),
)
def test_a_total_is_shared_out_exactly_and_takes_nothing_that_it_need_not(questions, percent):
    points = {at: worth for at, (worth, _) in enumerate(questions)}
    reached = {
        at: Verdict(score=0, max=worth, outcome="blank")
        if part == "blank"
        else Verdict(score=part * worth, max=worth, outcome="right" if part == 1 else "wrong")
        for at, (worth, part) in enumerate(questions)
        if part is not None
    }
    shares = shares_of(total := sum(points.values()) * (percent / 100), points, reached)
    assert sum(shares.values()) == pytest.approx(total)
    assert all(0 <= shares[at] <= worth + 1e-9 for at, worth in points.items())
    right = [at for at, verdict in reached.items() if verdict.outcome == "right"]
    if total >= sum(points[at] for at in right):
        assert all(shares[at] == points[at] for at in right)
    if total >= sum(verdict.score for verdict in reached.values()):
        assert all(shares[at] >= verdict.score - 1e-9 for at, verdict in reached.items())


@pytest.mark.usefixtures("held")
def test_a_total_leaves_right_answers_right_even_after_a_lower_one(course, engine):
    assert scores(settle(course, ID, "s1", engine, score=3)) == [1.5, 1.5, 0]
    result = settle(course, ID, "s1", engine, score=9.5)
    assert scores(result) == [3, 3, 3.5] and result.exercises["centre"].checks


@pytest.mark.usefixtures("held")
def test_one_more_score_keeps_those_given_before_until_their_points_change(course, engine):
    settle(course, ID, "s1", engine, score={"scale": 4})
    assert scores(settle(course, ID, "s1", engine, score={"centre": 2})) == [2, 3, 4]
    edit(course.checks(ID) / "checks.py", 'points=2, on="a positive', 'points=6, on="a positive')
    assert "Settle scale again" in grade(course, ID, engine)["s1"].reason


def test_accepting_keeps_the_notebook_that_was_chosen(course, engine):
    Work(course, centre="def centre(x):\n    return np.median(x)").submit()
    Work(course, scale=NEEDS_A_LIBRARY).submit(name="final.ipynb")
    assert settle(course, ID, "s1", engine, notebook="final.ipynb").status == "held"
    assert scores(settle(course, ID, "s1", engine, accept=True)) == [3, 3, 0]


def test_only_the_scores_that_were_shown_are_accepted(course, engine, held, monkeypatch):
    runs, real = [0, 1, 1], engine.jobs.grade

    def unsteady(*arguments, **options):
        result = real(*arguments, **options)
        result.exercises["scale"].score = runs.pop(0)
        return result

    other = held.model_copy(deep=True)
    other.exercises["scale"].score = 2
    with pytest.raises(Outdated):
        settle(course, ID, "s1", engine, accept=True, shown=other)
    monkeypatch.setattr(engine.jobs, "grade", unsteady)
    assert scores(settle(course, ID, "s1", engine, accept=True, shown=held)) == [3, 3, 0]
