"""The programs made of one submitted notebook: the quick rebuild, whole or lean, and the cells as written."""

from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from autograder.model.assignment import Assignment
from autograder.model.forms import form_of
from autograder.model.program import Place, Program
from autograder.submission import code
from autograder.submission.cells import SubmittedCell
from autograder.submission.files import Submission
from autograder.submission.independence import Independence
from autograder.submission.lean import lean_cells
from autograder.submission.rebuild import Rebuilt, rebuild

# Asking whether unreadable code is merely newer takes a process each time.
MAX_UNREADABLE = 30


class Programs:
    def __init__(self, assignment: Assignment, submission: Submission, rebuilt: Rebuilt) -> None:
        """`assignment` is the part that is in this one notebook."""
        self.assignment, self.rebuilt, self._submission = assignment, rebuilt, submission
        self._forms = {name: form_of(name, source) for name, source in assignment.solutions.items()}
        self._quick: dict[bool, Program] = {}

    def quick(self, with_experiments: bool = False) -> Program:
        rebuilt = self.rebuilt
        if with_experiments not in self._quick:
            cells = rebuilt.with_experiments if with_experiments else rebuilt.cells
            self._quick[with_experiments] = Program(cells, rebuilt.places, self._forms, self._likely_files)
        return self._quick[with_experiments]

    @cached_property
    def lean(self) -> Program:
        """The quick rebuild, less the supplied definitions that nothing else mentions."""
        whole = self.quick()
        cells = lean_cells(whole.cells, self.rebuilt.definitions)
        return replace(whole, cells=cells, may_show_cells=False)

    @cached_property
    def top_down(self) -> Program:
        """With every submitted file where the student had it. Theirs go before the assignment's."""
        rebuilt, submission = self.rebuilt, self._submission
        folder = rebuilt.file_name[: rebuilt.file_name.rfind("/") + 1]
        own = submission.files if rebuilt.file_name in submission.files else submission.unpacked.files
        files = {folder + path: content for path, content in self.assignment.files.items()} | own
        places = {
            name: Place(rebuilt.written_in.get(name, -1), rebuilt.pauses[name][0] - 1) for name in self._forms
        }
        return Program(rebuilt.as_written, places, self._forms, files, folder)

    @cached_property
    def independence(self) -> Independence:
        return Independence([*self.rebuilt.as_written, *self.rebuilt.cells])

    @cached_property
    def too_new(self) -> dict[int | str, str]:
        """The cells, by index, and the modules, by file name, whose syntax is too new for this Python."""
        from autograder.syntax.newer import newer_syntax

        sources: list[tuple[int | str, str]] = list(enumerate(self.top_down.cells))
        for path, content in self.top_down.files.items():
            if path.endswith(".py") and content != self.assignment.files.get(PurePosixPath(path).name):
                sources.append(
                    (PurePosixPath(path).name, content[: code.MAX_PARSED].decode("utf-8-sig", "replace"))
                )
        unreadable = islice(
            ((key, text) for key, text in sources if code.statements(text) is None), MAX_UNREADABLE
        )
        return {key: cause for key, text in unreadable if (cause := newer_syntax(text))}

    def afresh_for(self, name: str) -> "Programs":
        """The same, except that the statements in this answer's cell that were stopped are tried again."""
        fresh = Programs(self.assignment, self._submission, self.rebuilt)
        for old, new in ((self.quick(), fresh.quick()), (self.top_down, fresh.top_down)):
            own = old.places[name].defined_in
            new.stopped.update({place: cause for place, cause in old.stopped.items() if place[0] != own})
        return fresh

    def self_check(self, name: str) -> str:
        return next(
            (cell.source for cell in self.assignment.of_kind("selfcheck") if cell.checked_answer == name), ""
        )

    @cached_property
    def _likely_files(self) -> dict[str, bytes]:
        """The student's modules and the files that their code names. Writing all would slow every fork."""
        own = self._submission.beside(self.rebuilt.file_name)
        text = "\n".join(self.rebuilt.cells)
        likely = {path for path in own if path.endswith(".py") or path.rpartition("/")[2] in text}
        return self.assignment.files | {path: own[path] for path in likely - self.assignment.files.keys()}


def solved(part: Assignment) -> Programs:
    """Those of one master notebook itself."""
    cells = [SubmittedCell(cell.source, cell.is_code, cell.id, cell.name, False) for cell in part.cells]
    return Programs(part, Submission(), rebuild(part, "", cells))
