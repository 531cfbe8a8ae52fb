"""What the grader's reading says of a submission, without running it. The messages are for the student."""

import contextlib
from collections.abc import Mapping
from typing import NamedTuple

from autograder.errors import Held
from autograder.model.assignment import Assignment
from autograder.model.cells import ANSWER_KINDS, Cell
from autograder.model.regions import as_released, language_of
from autograder.ordinary.layout import lay_out
from autograder.submission.cells import origins
from autograder.submission.choose import choose_notebooks, readings_of
from autograder.submission.files import Submission
from autograder.submission.rebuild import rebuild
from autograder.submission.sorting import Candidate, SortedFiles, sort_files
from autograder.submission.written import hand_marked


class Arrival(NamedTuple):
    # The assignment's notebooks that came and that did not.
    notebooks: list[str]
    absent: list[str]
    # The files that are graded as those notebooks, and the other copies.
    taken: list[str]
    passed_over: list[str]
    # The answers that were found, those that may be in another file, and the rest of the notebooks that came.
    answered: list[str]
    unsure: list[str]
    blank: list[str]

    def lost_since(self, old: "Arrival") -> list[str]:
        """The answers that `old` has, or may have, and this lacks."""
        gone = [name for name in old.answered if name not in self.answered]
        return gone + [name for name in old.unsure if name not in self.answered + self.unsure]


def answer_cells(assignment: Assignment) -> dict[str, Cell]:
    """All that a student is asked to write, by a name that is unique in the assignment."""
    names = {question.cell.key: name for name, question in assignment.questions.items()}
    asked = [cell for cell in assignment.of_kind(*ANSWER_KINDS, "task") if not cell.is_dropped]
    labels = [cell.name for cell in asked]
    return {
        names.get(
            cell.key, cell.name if labels.count(cell.name) == 1 else f"{cell.notebook}/{cell.name}"
        ): cell
        for cell in asked
    }


def look_over(assignment: Assignment, submission: Submission, to_fill_in: Mapping[str, bytes]) -> Arrival:
    """Raises `Held` if it has no notebook of this assignment.

    `to_fill_in` are the files that students are to edit, as released. Each counts as an answer.
    """
    found = sort_files(assignment, submission)
    copies = {name: candidates for name, candidates in found.candidates.items() if candidates}
    if not copies:
        raise Held(_why_nothing(assignment, submission, found))
    taken = {name: candidates[0].path for name, candidates in copies.items()}
    if any(len(candidates) > 1 for candidates in copies.values()):
        # Work that will be held for staff is taken all the same.
        with contextlib.suppress(Held):
            taken = _graded_files(assignment, submission, list(copies))
    written = hand_marked(assignment, submission)
    coded = {key for name in copies for copy in copies[name] for key in _coded(assignment.only(name), copy)}
    beside = submission.beside(next(iter(taken.values())))
    answered = [path for path, stub in to_fill_in.items() if beside.get(path, stub) != stub]
    unsure: list[str] = []
    blank: list[str] = []
    for name, cell in answer_cells(assignment).items():
        if cell.key in coded or (
            cell.kind != "answer" and (written.answers.get(name) or name in written.pictures)
        ):
            answered.append(name)
        elif cell.notebook in copies and cell.kind != "task":
            (unsure if name in written.attachments and name not in written.answers else blank).append(name)
    others = {copy.path for each in copies.values() for copy in each} - set(taken.values())
    absent = [name for name in assignment.notebooks if name not in copies]
    return Arrival(
        list(copies), absent, list(dict.fromkeys(taken.values())), sorted(others), answered, unsure, blank
    )


def _graded_files(assignment: Assignment, submission: Submission, notebooks: list[str]) -> dict[str, str]:
    if assignment.runs_whole:
        return {name: each[0].path for name, each in choose_notebooks(assignment, submission).items() if each}
    return {name: readings_of(assignment, submission, name)[0].file_name for name in notebooks}


def _coded(part: Assignment, copy: Candidate) -> set[str]:
    """The keys of the autograded answers that one copy of a notebook has."""
    attempted = rebuild(part, copy.path, copy.cells).attempted if part.solutions else set()
    answers = part.of_kind("answer")
    keys = {cell.key for cell in answers if cell.name in attempted}
    if tested := {cell.key for cell in answers if cell.name not in part.checked}:
        language = language_of(next(iter(part.notebooks.values())))
        released = [as_released(cell, part.options, language) for cell in part.cells]
        keys |= tested & lay_out(part.cells, released, copy.cells, origins(part, copy.cells)).answered
    return keys


def _why_nothing(assignment: Assignment, submission: Submission, found: SortedFiles) -> str:
    wanted = " and ".join(f"{name}.ipynb" for name in assignment.notebooks)
    if found.damaged:
        return (
            f"{next(iter(found.damaged))} cannot be read as a notebook. Open it, save it, and send it again."
        )
    if found.foreign:
        return f"{found.foreign[0].path} is not a notebook of {assignment.id}. Send your {wanted}."
    if unopened := submission.unpacked.unopened:
        return f"{next(iter(unopened))} could not be opened. Send {wanted} itself."
    return f"There is no notebook in what you sent. Send your {wanted}."
