"""What is sent for the notebook that is on the screen."""

from dataclasses import dataclass
from pathlib import Path

from .copies import copies_of, original_of, texts_in
from .courses import Assignment, locate
from .folders import read_work


@dataclass(frozen=True)
class Work:
    assignment: Assignment
    # The open notebook's name among the files.
    main: str
    files: dict[str, bytes]
    # Other copies of the open notebook. Of several, the one on the screen is the one meant.
    left_out: list[Path]

    def rivals(self) -> list[Path]:
        """The copies that are left out although the student wrote something in them that is not sent.

        The times of saving cannot tell which is the newer work, since opening a notebook can save it.
        """
        if not self.left_out:
            return []
        given = self.assignment.course.site.files(self.assignment.id)
        notebooks = [*given.items(), (self.main, self.files[self.main])]
        known = {text for path, content in notebooks for text in texts_in(path, content)}
        return [path for path in self.left_out if set(texts_in(path.name, path.read_bytes())) - known]


def work_on_screen(notebook: Path, home: Path) -> Work:
    assignment, folder = locate(notebook, home)
    main, notebooks = notebook.relative_to(folder).as_posix(), assignment.notebooks
    # A whole home is never sent.
    files = {} if folder == home else read_work(folder, assignment.course.overview["limits"])
    files[main] = notebook.read_bytes()
    if not (original := original_of(main, files[main], notebooks)):
        return Work(assignment, main, files, [])
    others = [path for path in copies_of(original, files, notebooks) if path != main]
    left_out = [folder / path for path in others]
    if (usual := assignment.folder(home) / original).is_file() and usual not in (notebook, *left_out):
        left_out.append(usual)
    return Work(assignment, main, {path: files[path] for path in files if path not in others}, left_out)
