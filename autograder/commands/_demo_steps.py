"""The steps of `bvkit demo`."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from autograder.commands._terminal import print_results
from autograder.course.exchange.handing_out import hand_out, open_for_handing_out
from autograder.course.feedback import write_feedback
from autograder.course.releasing.release import release
from autograder.course.report import class_report
from autograder.course.scoring.grading import grade
from autograder.course.simulate import simulate_class
from autograder.engine import Engine
from autograder.files import write_whole
from autograder.store.course import Course
from autograder.store.places import REPORT


def run_demo(course: Course, engine: Engine, assignment_id: str, size: int) -> None:
    release(course, assignment_id, engine)
    open_for_handing_out(course)
    hand_out(course, assignment_id)
    click.echo(f"Released {assignment_id}")
    wrong = simulate_class(course, assignment_id, size)
    # One student downloaded the notebook twice.
    renamed = course.submitted(max(wrong), assignment_id) / f"{assignment_id}.ipynb"
    renamed.rename(renamed.with_stem(f"{assignment_id} (1)"))
    click.echo(f"{size} simulated students submitted\n")
    results = grade(course, assignment_id, engine)
    print_results(assignment_id, results)
    student = next(student for student, exercises in wrong.items() if exercises)
    exercise = min(wrong[student])
    click.echo(f"\n{student} is told, about {exercise}: {results[student].exercises[exercise].message}\n")
    write_feedback(course, assignment_id, engine)
    write_whole(report := REPORT.at(course), class_report(course, [assignment_id]))
    click.echo(f"Students' notebook  {course.release(assignment_id) / assignment_id}.ipynb")
    click.echo(f"One feedback page   {course.feedback(student, assignment_id) / assignment_id}.html")
    click.echo(f"Class report        {report}")
    bvkit = "bvkit" if shutil.which("bvkit") else shlex.quote(str(Path(sys.executable).with_name("bvkit")))
    click.echo(f"\nTo open this class on the site: cd {shlex.quote(str(course.root))} && {bvkit} serve")
