"""Runs nbgrader's own converter, under the course's configuration."""

import logging
import tempfile
from pathlib import Path
from typing import Any

from autograder.errors import CourseError
from autograder.model.assignment import Assignment
from autograder.store.course import Course


def build_ordinary(course: Course, assignment: Assignment) -> dict[str, bytes]:
    """The release's files, made by nbgrader's own converter under the course's configuration."""
    with tempfile.TemporaryDirectory() as folder:
        converter = _converter(course, assignment, Path(folder))
        converter.post_convert_hook = None
        try:
            converter.start()
        except Exception as error:
            cause = converter.failure or error
            raise CourseError(f"{assignment.id} was not released. nbgrader says: {cause}") from None
        files = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def after_release(course: Course, assignment: Assignment) -> None:
    """Run the course's `post_convert_hook`, which expects the release to be in its place."""
    converter = _converter(course, assignment, course.release(assignment.id))
    converter.notebooks = [
        str(course.source(assignment.id) / f"{name}.ipynb") for name in assignment.notebooks
    ]
    converter.run_post_convert_hook()


def _converter(course: Course, assignment: Assignment, destination: Path) -> Any:
    # nbgrader takes seconds to load, and feedback has no need of it.
    from nbconvert.exporters import NotebookExporter
    from nbgrader.converters import GenerateAssignment
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.preprocessors import SaveCells

    class Converter(GenerateAssignment):
        failure = ""

        def _format_dest(self, *_: Any, **__: Any) -> str:
            return str(destination)

        def init_notebooks(self) -> None:
            source = self._format_source(assignment.id, ".")
            self.assignments = {source: [f"{source}/{name}.ipynb" for name in assignment.notebooks]}

        def convert_single_notebook(self, notebook_filename: str) -> None:
            try:
                super().convert_single_notebook(notebook_filename)
            except Exception as error:
                advice = " Run `nbgrader update` on it." if "Schema" in type(error).__name__ else ""
                self.failure = f"{Path(notebook_filename).name}: {error or repr(error)}{advice}"
                raise

    config = course.nbgrader_config()
    folders = CourseDirectory(config=config)
    folders.assignment_id, folders.notebook_id = assignment.id, "*"
    # It logs a traceback for what we report in words.
    converter = Converter(coursedir=folders, config=config, log=logging.Logger("silent", logging.CRITICAL))
    converter.exporter_class, converter.force, converter.no_database = NotebookExporter, True, True
    converter.preprocessors = [
        step
        for step in converter.preprocessors
        if step not in (SaveCells, "nbgrader.preprocessors.SaveCells")
    ]
    return converter
