"""Says how old the last backup of the whole course is."""

import os
from collections.abc import Iterator
from datetime import timedelta

from autograder.course.whole_backup.last import last_backup
from autograder.hub.doctor.findings import Finding
from autograder.hub.folder import HubFolder

RECENT = timedelta(days=2)
_REMEDY = "Run `bvkit backup FILE` every day, and keep the file on another machine."


def check_backup(hub: HubFolder) -> Iterator[Finding]:
    if (backup := last_backup(hub.course)) is None:
        yield Finding("note", "There is no backup of the whole course.", _REMEDY)
        return
    text = f"The last backup of the whole course is {backup.age_in_words} old."
    if backup.file:
        is_there = os.path.lexists(backup.file)
        text += (
            f" It is {backup.file}." if is_there else f" It was {backup.file}, and is not found there now."
        )
    yield Finding("ok", text) if backup.age < RECENT else Finding("note", text, _REMEDY)
