"""Which of a student's texts each question is about."""

from autograder.model.assignment import Assignment
from autograder.model.results import Result


def answer_texts(assignment: Assignment, result: Result) -> dict[str, str | None]:
    """By question, or None if it was not found. A test cell is about the last code answer above it."""
    names = {question.cell.key: name for name, question in assignment.questions.items()}
    texts: dict[str, str | None] = {}
    above = {}
    for cell in assignment.cells:
        name = names.get(cell.key, cell.name)
        if cell.kind in ("answer", "code"):
            above[cell.notebook] = name
        if cell.key in names:
            texts[name] = result.answers.get(above.get(cell.notebook, name) if cell.kind == "test" else name)
    return texts
