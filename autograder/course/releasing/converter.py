"""Runs nbgrader's own converter between two steps of ours, which let through only what is the student's."""

import contextlib
import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from autograder.course.releasing.students_part import kept_metadata, students_notebook, unknown_metadata
from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.model.cells import ANSWER_KINDS, read_cell
from autograder.model.regions import language_of, lines_of
from autograder.store.course import Course

Step = tuple[NotebookNode, dict[str, Any]]
# These put text into cells, and so must come before we ask whose it is.
_ADDING = (preprocessors.IncludeHeaderFooter, preprocessors.InstantiateTests)


def converted(
    course: Course, assignment: Assignment, masters: Mapping[str, Mapping[str, Any]]
) -> dict[str, bytes]:
    """The files that nbgrader releases. `masters` stand in for those on disk, with header and footer."""
    with tempfile.TemporaryDirectory() as folder:
        converter = _Converter(course, assignment, Path(folder), masters)
        converter.pre_convert_hook = converter.post_convert_hook = lambda **_: None
        try:
            converter.start()
        except Exception as error:
            cause = converter.failure or error
            raise CourseError(f"{assignment.id} was not released. nbgrader says: {cause}") from None
        files = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def run_hook(course: Course, assignment: Assignment, is_released: bool) -> None:
    """The course's `pre_convert_hook`, or once the release is in its place, its `post_convert_hook`."""
    converter = _Converter(course, assignment, course.release(assignment.id), {})
    converter.init_notebooks()
    with contextlib.chdir(course.root):
        (converter.run_post_convert_hook if is_released else converter.run_pre_convert_hook)()


class _Converter(GenerateAssignment):
    preprocessors: list[Any]
    failure = ""

    def __init__(
        self,
        course: Course,
        assignment: Assignment,
        destination: Path,
        masters: Mapping[str, Mapping[str, Any]],
    ) -> None:
        self._assignment, self._destination, self._masters = assignment, destination, masters
        self._kept = kept_metadata(course)
        config = course.nbgrader_config()
        if not assignment.options.are_from_the_course:
            config = Config(CourseDirectory=config.CourseDirectory)
            config.Exporter.optimistic_validation = True
        if masters:
            config.IncludeHeaderFooter.update(header="", footer="")
        # Such a picture is left out, so it need not be refused.
        config.ClearMarkScheme.check_attachment_leakage = False
        folders = CourseDirectory(config=config)
        folders.assignment_id, folders.notebook_id = assignment.id, "*"
        # It logs a traceback for what we report in words.
        super().__init__(coursedir=folders, config=config, log=logging.Logger("silent", logging.CRITICAL))
        self.exporter_class, self.force, self.no_database = NotebookExporter, True, True
        steps = [import_item(step) if isinstance(step, str) else step for step in self.preprocessors]
        steps = [step for step in steps if step is not preprocessors.SaveCells]
        clearing = (at for at, step in enumerate(steps) if _is(step, preprocessors.ClearSolutions))
        adding = [at + 1 for at, step in enumerate(steps) if _is(step, _ADDING)]
        at = next(clearing, max(adding, default=0))
        self.preprocessors = [*steps[:at], self._without_rubrics, *steps[at:], self._students_part]

    def _format_dest(self, *_: Any, **__: Any) -> str:
        return str(self._destination)

    def init_notebooks(self) -> None:
        source = self._format_source(self._assignment.id, ".")
        self.notebooks = [f"{source}/{name}.ipynb" for name in self._assignment.notebooks]
        self.assignments = {source: self.notebooks}

    def convert_single_notebook(self, notebook_filename: str) -> None:
        path = Path(notebook_filename)
        try:
            if path.stem not in self._masters:
                super().convert_single_notebook(notebook_filename)
                return
            resources = self.init_single_notebook_resources(notebook_filename)
            resources["metadata"] = {"name": path.stem, "path": str(path.parent)}
            master = nbformat.from_dict(self._masters[path.stem])
            self.write_single_notebook(*self.exporter.from_notebook_node(master, resources))
        except Exception as error:
            advice = " Run `nbgrader update` on it." if "Schema" in type(error).__name__ else ""
            self.failure = f"{path.name}: {error or repr(error)}{advice}"
            raise

    def _without_rubrics(self, notebook: NotebookNode, resources: dict[str, Any]) -> Step:
        """What lies between delimiters is left for nbgrader, which refuses any that are out of place."""
        self._wholly_theirs = set()
        for place, raw in enumerate(notebook.cells):
            cell = read_cell(raw, place, "", "", checked=(), language=language_of(notebook))
            lines = lines_of(cell, self._assignment.options)
            # nbgrader would refuse a mark scheme in an answer.
            gone = ("rubric", "mark scheme") if cell.kind in ANSWER_KINDS else ("rubric",)
            raw.source = "\n".join(line.released or line.text for line in lines if line.owner not in gone)
            if all(line.released == line.text for line in lines):
                self._wholly_theirs.add(raw.source)
        return notebook, resources

    def _students_part(self, notebook: NotebookNode, resources: dict[str, Any]) -> Step:
        # What the course's own steps have added is meant for students.
        unknown = unknown_metadata(self._assignment.notebooks[resources["unique_key"]], self._kept)
        return nbformat.from_dict(students_notebook(notebook, unknown, self._wholly_theirs)), resources


def _is(step: object, kinds: type | tuple[type, ...]) -> bool:
    return isinstance(step, kinds) or (isinstance(step, type) and issubclass(step, kinds))
