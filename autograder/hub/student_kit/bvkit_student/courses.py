"""The student's courses, and which assignment a folder or a notebook belongs to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .folders import read_record
from .site import NotAMember, Refused, Site, site_variables


@dataclass(frozen=True)
class Course:
    site: Site
    overview: dict[str, Any]

    @property
    def id(self) -> str:
        return self.overview["course"]

    @property
    def assignments(self) -> list["Assignment"]:
        return [Assignment(self, facts) for facts in self.overview["assignments"]]


@dataclass(frozen=True)
class Assignment:
    course: Course
    # What the site says of it.
    facts: dict[str, Any]

    @property
    def id(self) -> str:
        return self.facts["id"]

    @property
    def names(self) -> list[str]:
        """A folder keeps the name that the assignment had when it was fetched."""
        return [self.id, *self.facts["former_ids"]]

    @property
    def notebooks(self) -> list[str]:
        return [f"{name}.ipynb" for name in self.facts["notebooks"]]

    def folder(self, home: Path, within_course: bool = False) -> Path:
        """Where it is, or will be. A second course has a folder of its own, as its ids may be the first's."""
        own = home / self.course.id
        usual = own if within_course or not self.course.site.is_first else home
        # After a rename, another assignment may have been given this one's name, or have left it behind.
        spare = f"{self.id}-new"
        names = (self.id, *self.facts["all_former_ids"], spare)
        places = (parent / name for parent in (own, usual) for name in names)
        return next(filter(self._is_in, places), usual / (spare if (usual / self.id).is_dir() else self.id))

    def _is_in(self, folder: Path) -> bool:
        key = read_record(folder).get("key")
        if key == self.facts["key"]:
            return True
        is_anothers = any(key == each.facts["key"] for each in self.course.assignments)
        return folder.is_dir() and folder.name in self.names and not is_anothers


def courses(wanted: str = "") -> list[Course]:
    """The one with that id, or else all that this person is in."""
    found, failures = [], []
    for site in map(Site, site_variables() or ["BVKIT_SITE"]):
        try:
            found.append(course := Course(site, site.overview()))
        except Refused as failure:
            failures.append(failure)
            continue
        if course.id == wanted:
            return [course]
    # Work for a course whose site is away must not go to another that has an assignment of the same name.
    if serious := [each for each in failures if not (found and isinstance(each, NotAMember))]:
        raise serious[0]
    return found


def named(name: str, among: list[Course]) -> Assignment | None:
    return next((each for course in among for each in course.assignments if name in each.names), None)


def locate(notebook: Path, home: Path) -> tuple[Assignment, Path]:
    """The assignment that a notebook belongs to, and the folder that holds the work."""
    above = [home / parent for parent in notebook.relative_to(home).parents[:-1]]
    records = {folder: read_record(folder) for folder in above}
    known = courses(next((each["course"] for each in records.values() if "course" in each), ""))
    everything = [each for course in known for each in course.assignments]
    for folder, record in records.items():
        found = next((each for each in everything if each.facts["key"] == record.get("key")), None)
        if found := found or named(record.get("assignment", ""), known) or named(folder.name, known):
            return found, folder
    # It was moved out of its folder.
    if len(alike := [each for each in everything if notebook.name in each.notebooks]) == 1:
        return alike[0], notebook.parent
    raise Refused(
        f"{notebook.name} is not in an assignment's folder. Move it into one of these: "
        f"{', '.join(each.id for each in everything) or 'none is handed out yet'}."
    )
