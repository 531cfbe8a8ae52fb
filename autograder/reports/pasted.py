"""Finds the pictures that a student's Markdown shows, in the files that they submitted.

A result has an answer's pictures but not their names, and none from outside the answers.
"""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from autograder.model.assignment import Assignment
from autograder.model.ordinary import RanCell
from autograder.model.regions import as_released
from autograder.reports.pictures import ATTACHED, Pictures, address_of, among, attached, has_pictures
from autograder.submission.files import is_named_as_notebook
from autograder.submission.saved_outputs import saved_cells


class Pasted:
    def __init__(self, assignment: Assignment, files: Callable[[], Mapping[str, bytes]]) -> None:
        self._assignment, self._read = assignment, files

    @cached_property
    def cells(self) -> list[RanCell]:
        """Those of every submitted notebook."""
        notebooks = (content for path, content in self._files.items() if is_named_as_notebook(path))
        return [cell for content in notebooks for cell in saved_cells(content)]

    def in_cell(self, cell: RanCell) -> Pictures:
        if not has_pictures(cell.source):
            return ()
        if not cell.attachments:
            return self.in_text(cell.source)[1]
        return self._theirs(attached(cell.attachments, cell.source) + among(self._files, cell.source))

    def in_text(
        self, text: str, own: Collection[str] = (), others: Collection[str] = ()
    ) -> tuple[str, Pictures]:
        """The text and its pictures. A name may be in several cells: `own` and `others` help to choose."""
        if not has_pictures(text):
            return text, ()
        text = self._completed(text)
        found = [
            (name, address, (address not in own, address in others, cell.source.strip() not in text))
            for cell in (self.cells if ATTACHED in text else ())
            for name, address in attached(cell.attachments, text)
        ]
        best = {name: doubt for name, _, doubt in sorted(found, key=lambda each: each[2], reverse=True)}
        pictures = tuple((name, address) for name, address, doubt in found if doubt == best[name])
        if ATTACHED in text and not pictures:
            # The files are not at hand, so these follow the text.
            pictures = tuple((ATTACHED, address) for address in own)
        return text, self._theirs(pictures + among(self._files, text))

    def in_added_cells(self, others: Collection[str]) -> Pictures:
        """Grading keeps each text once, and so misses a cell that only its picture tells from another."""
        masters = (cell.raw.get("attachments", {}) for cell in self._assignment.cells)
        known = {*others, *(address_of(forms) for attachments in masters for forms in attachments.values())}
        pasted = (attached(cell.attachments, cell.source) for cell in self.cells if not cell.key)
        return tuple((ATTACHED, address) for each in pasted for _, address in each if address not in known)

    def _completed(self, text: str) -> str:
        """A result keeps only the start of a long text, which may end inside an embedded picture."""
        _, mark, rest = text.rpartition("data:image/")
        if mark and not {")", '"', "'", ">"} & set(rest):
            for cell in self.cells:
                if (at := cell.source.find(mark + rest)) >= 0:
                    return text + cell.source[at + len(mark + rest) :]
        return text

    def _theirs(self, pictures: Pictures) -> Pictures:
        """Earlier releases left a model answer's pictures in the student's cell."""
        assignment, for_markers = self._assignment, set[str]()
        for cell in assignment.cells if pictures else ():
            if attachments := cell.raw.get("attachments"):
                released = attached(attachments, as_released(cell, assignment.options, "python"))
                for_markers |= {address for _, address in attached(attachments, cell.source)}
                for_markers -= {address for _, address in released}
        return tuple(each for each in dict.fromkeys(pictures) if each[1] not in for_markers)

    @cached_property
    def _files(self) -> Mapping[str, bytes]:
        return self._read()
