"""When the whole course was last backed up, and where to, and whether it was made from a backup."""

from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime, BaseModel

from autograder.files import write_whole
from autograder.store.course import Course

FILE_NAME = ".last-backup.json"
# In .site/. The original may still be running, so whatever speaks for the course elsewhere looks for this.
RESTORED_FILE = "restored.json"


class LastBackup(BaseModel):
    taken: AwareDatetime
    # "" if it went through a pipe.
    file: str

    @property
    def age(self) -> timedelta:
        return max(datetime.now(UTC) - self.taken, timedelta())

    @property
    def age_in_words(self) -> str:
        for unit, length in (("day", timedelta(days=1)), ("hour", timedelta(hours=1))):
            if number := self.age // length:
                return f"{number} {unit}{'s' * (number > 1)}"
        return "less than an hour"


def remember(course: Course, backup: LastBackup) -> None:
    write_whole(course.root / FILE_NAME, backup.model_dump_json())


def last_backup(course: Course) -> LastBackup | None:
    try:
        return LastBackup.model_validate_json((course.root / FILE_NAME).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
