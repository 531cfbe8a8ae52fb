"""A backup in each format still makes a course. Never make one again to mend a test.

In each, the simulated students s1 and s2 have handed in `tiny`, and s1 has been marked and has feedback.
"""

from pathlib import Path

import pytest
from tiny import ID

from autograder.course.exchange.returning import feedback_of
from autograder.course.standing import standings
from autograder.course.whole_backup.archive import FORMAT
from autograder.course.whole_backup.unpacking import course_from_backup
from autograder.store.course import Course
from autograder.store.links import Links
from autograder.store.receipts import receipts_of


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_it_opens_whole(number, tmp_path):
    with (Path(__file__).parent / f"backups/{number}.tar.gz").open("rb") as file:
        course_from_backup(tmp_path, file, None)
    marks = {student: (each.status, each.total) for student, each in standings(Course(tmp_path), ID).items()}
    assert marks == {"s1": ("complete", 11.5), "s2": ("pending", 10)}
    assert len(receipts_of(course := Course(tmp_path), "s2", ID)) == 1
    assert feedback_of(course, ID, "s1")
    assert Links(course).holder("not-a-real-link") == "s1"
