"""Finds the notebook to grade among the submitted files."""

from autograder.assignment import Assignment
from autograder.errors import Held
from autograder.submission.cells import SubmittedCell, read_cells
from autograder.submission.files import Submission
from autograder.submission.reading import Reading, rebuild


def readings_of(assignment: Assignment, submission: Submission) -> list[Reading]:
    """The notebook to grade, followed by any others with different work in them."""
    if submission.problem:
        raise Held(submission.problem)
    expected = f"{assignment.id}.ipynb"
    readings, unreadable = [], {}
    for name, content in submission.notebooks.items():
        try:
            cells = read_cells(name, content)
        except Held as held:
            unreadable[name] = held
            continue
        if (
            not _is_another_assignment(assignment, cells)
            and (reading := rebuild(assignment, name, cells)).homes
        ):
            readings.append(reading)
    # A damaged file may be the real work, unless the file with the right name has work in it.
    if unreadable and not any(r.file_name == expected and r.attempted for r in readings):
        raise unreadable.get(expected) or next(iter(unreadable.values()))
    if not readings or (submission.links and not any(reading.attempted for reading in readings)):
        raise Held(_nothing_to_grade(assignment, submission))
    chosen, *others = sorted(readings, key=lambda r: (-len(r.attempted), r.file_name != expected))
    flags = {
        "renamed file": chosen.file_name != expected,
        f"several notebooks: graded {chosen.file_name}": others,
        f"unreadable file ignored: {', '.join(unreadable)}": unreadable,
        f"link ignored: {', '.join(submission.links[:5])}": submission.links,
    }
    chosen.flags[:0] = [flag for flag, applies in flags.items() if applies]
    return [
        chosen,
        *(
            other
            for other in others
            if other.attempted and other.cells != chosen.cells or other.attempted - chosen.attempted
        ),
    ]


def _is_another_assignment(assignment: Assignment, cells: list[SubmittedCell]) -> bool:
    names = {cell.name for cell in cells if cell.is_solution and cell.is_code and cell.name}
    return bool(names) and not names & assignment.solutions.keys()


def _nothing_to_grade(assignment: Assignment, submission: Submission) -> str:
    if submission.links:
        return (
            f"{submission.links[0]} is a link or a special file, so it was not read. Ask for the file itself."
        )
    if submission.notebooks:
        names = ", ".join(submission.notebooks)
        return f"None of the exercises of {assignment.id} is in {names}. Was the wrong notebook submitted?"
    return f"There is no notebook in the submitted folder. Put the student's {assignment.id}.ipynb there."
