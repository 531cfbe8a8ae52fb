"""A submission as it is shown. The feedback page, the marking screen and formgrader are views of this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePosixPath

from markupsafe import Markup

from autograder.model.assignment import Assignment
from autograder.model.cells import ANSWER_KINDS, Cell
from autograder.model.ordinary import RanCell, RanNotebooks, Shown
from autograder.model.question import Question
from autograder.model.regions import as_released, language_of
from autograder.model.results import Drawn, Result, Verdict
from autograder.model.standing import Mark, Standing
from autograder.model.unpacking import without_unpacking
from autograder.reports.code import code_html
from autograder.reports.markup import answer_html, master_html
from autograder.reports.outline import Task, pictures_of, tasks_of
from autograder.reports.outputs import SafeOutput, safe_outputs
from autograder.reports.pasted import Pasted
from autograder.reports.pictures import Pictures
from autograder.reports.state import State, state_of
from autograder.submission.files import is_named_as_notebook
from autograder.submission.saved_outputs import saved_cells

# Gives the submitted files. It is called only for a text that has a picture.
Files = Callable[[], Mapping[str, bytes]]


@dataclass(frozen=True)
class Prose:
    """A student's Markdown. A template shows it with `{{ prose }}`."""

    text: str = ""
    pictures: Pictures = ()

    def __bool__(self) -> bool:
        return bool(self.text or self.pictures)

    @property
    def has_pictures(self) -> bool:
        return bool(self.pictures) or "data:image/" in self.text

    def __html__(self) -> Markup:
        return answer_html(self.text, self.pictures)


@dataclass(frozen=True)
class Answer:
    task: Task
    mark: Mark
    verdict: Verdict | None
    # None if it was not found.
    text: str | None
    prose: Prose
    # Submitted files that may hold it.
    files: Sequence[str]
    # Of hand-marked code that was run by itself.
    outputs: Sequence[SafeOutput]
    # Its own place is blank, and the text is what the student wrote elsewhere.
    is_from_elsewhere: bool = False
    # The work on a task.
    cells: Sequence["ShownCell"] = ()

    @property
    def state(self) -> State:
        return state_of(self.mark, self.verdict, "" if self.is_from_elsewhere else self.text)

    @property
    def code(self) -> Markup:
        # Colouring is most of a page's cost, and right answers are folded away.
        return code_html(self.text or "", coloured=self.state != "full")


@dataclass(frozen=True)
class ShownCell:
    source: str
    is_code: bool
    outputs: Sequence[SafeOutput] = ()
    pictures: Pictures = ()
    is_instructors: bool = False
    is_python: bool = True
    # Of several copies of a master's cell, the last has these.
    master: Cell | None = None
    answer: Answer | None = None
    # A marker's, on an answer that the tests below it score.
    comment: str = ""

    @property
    def html(self) -> Markup:
        if not self.source.strip():
            return Markup()
        if self.is_code:
            return code_html(self.source, coloured=self.is_python)
        return (master_html if self.is_instructors else answer_html)(self.source, self.pictures)


@dataclass(frozen=True)
class ShownSubmission:
    assignment: Assignment
    result: Result
    # Without it, the marks are the verdicts'.
    standing: Standing | None = None
    # The notebooks, where they are run whole. For a student, from a run that met no hidden test.
    ran: RanNotebooks = field(default_factory=dict)
    # Where they are not: what the supplied cells and hand-marked code showed.
    drawn: Drawn = field(default_factory=dict)
    files: Files = dict
    # Staff get the master's text whole, and a student as it was released.
    for_staff: bool = False

    @cached_property
    def answers(self) -> dict[str, Answer]:
        """By question."""
        result, marks = self.result, self.standing.marks if self.standing else self._automatic_marks()
        is_rebuilt = not self.assignment.runs_whole
        return {
            name: Answer(
                task,
                marks[name],
                result.exercises.get(name),
                text := result.answers.get(name),
                self.prose(text or "", name) if task.is_written else Prose(),
                result.attachments.get(name, ()),
                self.outputs.get(task.question.cell.key, ()),
                name in result.found_elsewhere,
                self.in_cells(text) if text and task.question.kind == "task" and is_rebuilt else (),
            )
            for name, task in tasks_of(self.assignment).items()
            if name in marks
        }

    @cached_property
    def other_text(self) -> Prose:
        """What the student wrote outside the answers."""
        answered = {address for each in self.result.pictures.values() for address in each}
        text, pictures = self._pasted.in_text(self.result.other_text, others=answered)
        return Prose(text, pictures + self._pasted.in_added_cells(answered) if answered else pictures)

    @cached_property
    def outputs(self) -> dict[str, list[SafeOutput]]:
        """What was drawn, by the key of the master's cell."""
        return dict(zip(self.drawn, _updated(self.drawn.values()), strict=True))

    def prose(self, text: str, question: str) -> Prose:
        """An answer's text, with the pictures that it shows."""
        return Prose(*self._pasted.in_text(text, own=self.result.pictures.get(question, ())))

    def in_cells(self, text: str, ran: Sequence[RanCell] = ()) -> list[ShownCell]:
        """A text that was joined from several cells, taken apart again. Their outputs are those in `ran`."""
        outputs = {cell.source.strip(): cell.outputs for cell in reversed(ran)}
        submitted = {cell.source.strip(): cell for cell in self._pasted.cells if cell.source.strip()}
        cells: list[ShownCell] = []
        rest = text.strip() + "\n\n"
        while rest:
            source = max((each for each in submitted if rest.startswith(each + "\n\n")), key=len, default="")
            if cell := submitted.get(source):
                pictures = () if cell.is_code else self._pasted.in_cell(cell)
                cells.append(ShownCell(source, cell.is_code, safe_outputs(outputs.get(source, [])), pictures))
            else:
                # It was typed into one of the instructor's cells, or is from another file.
                starts = (at for each in submitted if (at := rest.find(f"\n\n{each}\n\n")) > 0)
                source = rest[: min(starts, default=len(rest) - 2)]
                cells.append(ShownCell(source, False, pictures=self._pasted.in_text(source)[1]))
            rest = rest[len(source) + 2 :]
        return cells

    def cells(self, notebook: str) -> list[ShownCell]:
        """The student's notebook as it ran, or else the master with their answers in it.

        A verdict takes the place of a self-check, which does not work during grading.
        """
        self_checks = {cell.key for cell in self.assignment.of_kind("selfcheck")}
        own = (cell for cell in self.assignment.cells if cell.notebook == notebook)
        masters = {cell.key: cell for cell in own if cell.key not in self_checks}
        answers = {answer.task.question.cell.key: answer for answer in self.answers.values()}
        if not self.assignment.runs_whole:
            return [self._put_back(cell, answers.get(key)) for key, cell in masters.items()]
        ran = [cell for cell in self.ran.get(notebook, ()) if cell.key not in self_checks]
        comments = self.standing.comments if self.standing else {}
        is_python = language_of(self.assignment.notebooks[notebook]) == "python"
        last_copy = {cell.key: index for index, cell in enumerate(ran)}
        cells: list[ShownCell] = []
        for cell, outputs in zip(ran, _updated(cell.outputs for cell in ran), strict=True):
            master = masters.get(cell.key)
            if master and not cell.is_code and (cell.is_supplied or master.kind == "task"):
                shown = self._instructors(master, is_untouched=True)
            else:
                pictures = () if cell.is_code else self._pasted.in_cell(cell)
                shown = ShownCell(cell.source, cell.is_code, outputs, pictures, is_python=is_python)
            if master and last_copy[cell.key] == len(cells):
                answer, comment = answers.get(cell.key), comments.get(cell.key, "")
                shown = replace(shown, master=master, answer=answer, comment=comment)
            cells.append(shown)
        # A question whose cell the student lost goes above the next cell of the master's.
        before = len(cells)
        for key, master in reversed(masters.items()):
            if key in last_copy:
                before = next(at for at, cell in enumerate(cells) if cell.master is master)
            elif key in answers:
                cells.insert(before, self._put_back(master, answers[key]))
        return cells

    def _put_back(self, master: Cell, answer: Answer | None) -> ShownCell:
        outputs = self.outputs.get(master.key, ())
        if master.kind not in ANSWER_KINDS:
            return replace(self._instructors(master), outputs=outputs, master=master, answer=answer)
        text = answer.text if answer else self.result.answers.get(master.name)
        own = answer.prose if answer and not master.is_code else Prose(text or "")
        own = Prose() if answer and answer.is_from_elsewhere else own
        return ShownCell(own.text, master.is_code, outputs, own.pictures, master=master, answer=answer)

    def _instructors(self, master: Cell, is_untouched: bool = False) -> ShownCell:
        text = master.source
        if master.is_code:
            # A student sees the instructor's code only as it ran for them.
            return ShownCell(text if self.for_staff else "", is_code=True)
        if not self.for_staff or (is_untouched and master.kind in ANSWER_KINDS):
            language = language_of(self.assignment.notebooks[master.notebook])
            text = as_released(master, self.assignment.options, language)
        return ShownCell(
            text, False, pictures=pictures_of(self.assignment, master, text), is_instructors=True
        )

    def _automatic_marks(self) -> dict[str, Mark]:
        marks = {name: Mark(None, each.points or 0) for name, each in self.assignment.questions.items()}
        return marks | {name: Mark(each.score, each.max) for name, each in self.result.exercises.items()}

    @cached_property
    def _pasted(self) -> Pasted:
        return Pasted(self.assignment, self.files)


def as_saved(assignment: Assignment, files: Mapping[str, bytes], most: int) -> list[ShownCell]:
    """The first cells of all the submitted notebooks, with the outputs that the student saved."""
    pasted, anywhere = Pasted(assignment, lambda: files), {cell.name: cell for cell in assignment.cells}
    # Several notebooks may use one name for a cell.
    masters = {(cell.notebook, cell.name): cell for cell in assignment.cells}
    notebooks = {
        PurePosixPath(path): content for path, content in files.items() if is_named_as_notebook(path)
    }
    saved = ((path.stem, cell) for path, content in notebooks.items() for cell in saved_cells(content))
    return [
        ShownCell(
            without_unpacking(cell.source),
            cell.is_code,
            safe_outputs(cell.outputs),
            () if cell.is_code else pasted.in_cell(cell),
            master=masters.get((notebook, cell.key), anywhere.get(cell.key)) if cell.key else None,
        )
        for notebook, cell in islice(saved, most)
    ]


def place_of(question: Question, cells: Sequence[ShownCell], text: str) -> ShownCell | None:
    """The question's own cell or, if the student lost that, the first that has some of their answer."""
    own = (cell for cell in cells if cell.master and cell.master.key == question.cell.key)
    return next(
        chain(own, (cell for cell in cells if cell.source.strip() and cell.source.strip() in text)), None
    )


def _updated(outputs: Iterable[list[Shown]]) -> list[list[SafeOutput]]:
    """Each cell's outputs. A display that a later cell has updated shows what it was last given."""
    cells = list(outputs)
    latest = {shown.display_id: shown for cell in cells for shown in cell if shown.display_id}
    return [
        safe_outputs([latest.get(shown.display_id, shown) for shown in cell if shown.kind != "update"])
        for cell in cells
    ]
