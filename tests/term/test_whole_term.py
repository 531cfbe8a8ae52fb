"""One term, from the roster to the upload."""

import tiny

from autograder.course.scoring.grading import grade


def test_from_roster_to_upload_with_real_notebooks(term, course, engine, canvas, monkeypatch):
    term.root = course.root
    monkeypatch.chdir(course.root)
    term.edit_settings("# timezone", "timezone")
    term.edit_settings("[due]", '[due]\ntiny = "2027-01-15 23:59"')
    term.edit_settings("percent_per_day = 0", "percent_per_day = 25")
    term.roster(canvas.replace("PS1", "Tiny").replace("20.00,(read", "12.00,(read"))

    def hand_in(files):
        term.run("import", tiny.ID, term.zip(files))
        grade(term.course, tiny.ID, engine)

    def upload():
        return {row["SIS Login ID"]: row["Tiny (4711)"] for row in term.export("--canvas", "roster.csv")[1:]}

    right = bytes(tiny.Work(course, why="So that signs do not cancel."))
    hand_in(
        {
            "ngal_LATE_101_501_tiny (1).ipynb": bytes(tiny.Work(course)),
            "kingjrmo_102_502_tiny.ipynb": right,
            "liwei_104_503_tiny.ipynb": right[:200],
        }
    )
    assert upload() == {"ang1": "7.00"}

    term.run("extend", tiny.ID, "ang1", "--days", 1)
    with term.gradebook() as gradebook:
        written = gradebook.find_grade("why", tiny.ID, tiny.ID, "mking")
        written.manual_score, written.needs_manual_grade = 1.5, False
        gradebook.db.commit()
    assert upload() == {"ang1": "10.00", "mking": "11.50"}

    hand_in({"kingjrmo_102_600_tiny-1.ipynb": bytes(tiny.Work(course, why="I changed my mind."))})
    assert upload() == {"ang1": "10.00"}
    assert term.totals()["mking"]["status"] == "awaiting marking"
