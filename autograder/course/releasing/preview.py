"""What students will read, for staff to see first."""

import json
from dataclasses import replace

from autograder.course.scoring.recording import book_of
from autograder.files import read_folder
from autograder.model.assignment import Assignment
from autograder.model.mark_scheme import read_scheme
from autograder.model.rubric import Rubric
from autograder.store.course import Course


def as_built(course: Course, assignment: Assignment) -> Assignment:
    """The notebooks and files that are in release/, which are the ones that get handed out."""
    files = read_folder(course.release(assignment.id))
    paths = [f"{name}.ipynb" for name in assignment.notebooks]
    notebooks = {path.removesuffix(".ipynb"): json.loads(files.pop(path)) for path in paths if path in files}
    return replace(assignment, notebooks=notebooks, files=files, checks={})


def rubrics_in_use(course: Course, assignment: Assignment) -> dict[str, Rubric]:
    """By question: the gradebook's once marking has begun, and until then the master's."""
    book = book_of(course, assignment, students=())
    saved = {name: book.rubrics.get(cell.id) for name, cell in book.scored.items()}
    return {
        name: saved.get(name) or read_scheme(question, assignment.options).rubric
        for name, question in assignment.questions.items()
        if question.is_by_hand
    }
