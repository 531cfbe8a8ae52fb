"""Starts a new term from an old course: its assignments and policies, and none of its students or dates."""

from pathlib import Path

import tomlkit

from autograder.course.starting.create import id_for, make_closed_folder, new_seed, require_empty
from autograder.course.starting.privacy import make_private
from autograder.course.starting.shipped import course_files, place_in
from autograder.course.upgrade import origin
from autograder.errors import CourseError
from autograder.files import write_files, write_whole
from autograder.store import config, places, settings
from autograder.store.course import Course
from autograder.store.text import read_text

# In the course's folder and beside its masters' folders: plug-ins, headers and templates for tests.
_SHARED_FILES = ("*.py", "*.yml", "*.yaml", "*.ipynb")
# Left as they were, these would put the new term's marks and work among the old.
_OF_ONE_TERM = {
    "CourseDirectory": ("root", "db_url", "course_id", "student_id_exclude"),
    "Exchange": ("course_id",),
}


def start_term(path: Path, old_path: Path) -> tuple[Course, list[str]]:
    """Returns the new course, and anything that the instructor should know of it."""
    if not (old_path / settings.FILE_NAME).is_file():
        raise CourseError(f"{old_path} is not a bvkit course: it has no {settings.FILE_NAME}.")
    require_empty(path)
    old, notes = Course(old_path.resolve()), []
    folders = (old.config.directory[name] for name in config.DEFAULTS if name.endswith("_directory"))
    if outside := [
        folder for folder in folders if not (old.root / folder).resolve().is_relative_to(old.root)
    ]:
        raise CourseError(
            f"The old course keeps {outside[0]} outside its folder, so both terms would share it. "
            f"Give it a path inside the course in {config.FILE_NAME}, and try again."
        )
    shared = [old.root / ".gitignore", places.FORMER_NAMES.at(old)]
    for folder in (old.root, old.source("any").parent):
        shared += (file for pattern in _SHARED_FILES for file in folder.glob(pattern))
    files = {old.shown(file): file.read_bytes() for file in shared if file.is_file()}
    files[origin.FILE_NAME] = origin.origins_file(origin.read_origins(old))
    files[settings.FILE_NAME] = _new_settings(old, id_for(path)).encode()
    set_before = [(s, name) for s, names in _OF_ONE_TERM.items() for name in names if old.config.get(s, name)]
    if set_before:
        files[config.FILE_NAME] = _forgetting(read_text(old.root / config.FILE_NAME), set_before).encode()
        names = ", ".join(name for _, name in set_before)
        notes.append(f"The old term's {names} no longer apply: see the end of {config.FILE_NAME}.")
    make_closed_folder(path)
    write_files(path, files)
    make_private(course := Course(path.resolve()))
    for name in old.assignment_ids():
        for file, content in course_files(old, name).items():
            write_whole(place_in(course, name, file), content)
    return course, notes


def _new_settings(old: Course, course_id: str) -> str:
    document = tomlkit.parse(read_text(old.root / settings.FILE_NAME))
    document["id"] = f"{course_id}-2" if course_id in (old.settings.id, old.id) else course_id
    document["seed"] = new_seed()
    for which in settings.DATES:
        document.get(which, {}).clear()
    document.pop("sections", None)
    document.get("hub", {}).pop("folder", None)
    return tomlkit.dumps(document)


def _forgetting(code: str, options: list[tuple[str, str]]) -> str:
    """The configuration, with these options withdrawn before bvkit reads them."""
    lines = "# These were the old term's.\n"
    lines += "".join(f'get_config().{section}.pop("{name}", None)\n' for section, name in options)
    before, call, after = code.rpartition("\nconfigure(")
    return f"{before}\n{lines}{call}{after}" if call else f"{code}\n{lines}"
