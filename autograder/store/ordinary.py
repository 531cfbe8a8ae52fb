"""Reads what a course's nbgrader configuration adds to an ordinary assignment."""

import json
from pathlib import Path
from typing import Any

from autograder.errors import CourseError
from autograder.model.ordinary import NbgraderOptions
from autograder.store.config import CourseConfig

# nbgrader waits for ever when its time limit is switched off, which one student could make the class do.
LONGEST_CELL_SECONDS = 3600
_AUTOTEST_OPTIONS = ("autotest_delimiter", "hashed_delimiter", "use_salt", "enforce_metadata", "comment_strs")


def read_options(config: CourseConfig, assignment_id: str, source: Path) -> NbgraderOptions:
    """`source` is the folder of the assignment's masters. In some layouts it has another name."""
    default = NbgraderOptions()

    def delimiters(step: str, region: str, pair: tuple[str, str]) -> tuple[str, str]:
        return (
            config.get(step, f"begin_{region}_delimeter", pair[0]),
            config.get(step, f"end_{region}_delimeter", pair[1]),
        )

    stubs = config.get("ClearSolutions", "code_stub", {})
    seconds = config.get("ExecutePreprocessor", "timeout", default.seconds)
    seconds = config.get("Execute", "timeout", seconds)
    ignores = config.get("IgnorePattern", "enabled", False)
    templates = config.get("InstantiateTests", "autotest_filename", "autotests.yml")
    found = [folder / templates for folder in (source, config.root) if (folder / templates).is_file()]
    return NbgraderOptions(
        solution=delimiters("ClearSolutions", "solution", default.solution),
        hidden_tests=delimiters("ClearHiddenTests", "test", default.hidden_tests),
        mark_scheme=delimiters("ClearMarkScheme", "mark_scheme", default.mark_scheme),
        code_stubs={"python": stubs} if isinstance(stubs, str) else dict(stubs),
        text_stub=config.get("ClearSolutions", "text_stub", default.text_stub),
        seconds=float(seconds) if seconds and float(seconds) > 0 else LONGEST_CELL_SECONDS,
        execute=config.get("Execute", "enabled", True),
        ignored_stderr=config.get("IgnorePattern", "pattern", "") if ignores else "",
        editable_files=tuple(config.get("Autograde", "exclude_overwriting", {}).get(assignment_id, ())),
        autotests=found[0].read_text(encoding="utf-8") if found else "",
        autotest_options={
            name: value
            for name in _AUTOTEST_OPTIONS
            if (value := config.traitlets.get("InstantiateTests", {}).get(name)) is not None
        },
        course_folder=str(config.root),
    )


def has_own_delimiters(notebooks: dict[str, dict[str, Any]], options: NbgraderOptions) -> bool:
    """Whether these masters are written for the course's delimiters, and not for nbgrader's."""
    text = "\n".join("".join(cell["source"]) for each in notebooks.values() for cell in each["cells"])
    pairs = zip(options.regions, NbgraderOptions().regions, strict=True)
    used = [(all(each in text for each in own), usual[0] in text) for own, usual in pairs if own != usual]
    return any(own for own, _ in used) and not any(usual for _, usual in used)


def with_header_and_footer(notebook: dict[str, Any], config: CourseConfig) -> dict[str, Any]:
    def cells(part: str) -> list[Any]:
        if not (name := config.get("IncludeHeaderFooter", part, "")):
            return []
        try:
            added = json.loads((config.root / name).read_bytes())["cells"]
        except (OSError, ValueError, LookupError) as error:
            raise CourseError(
                f"The {part} {config.root / name} is not a readable notebook: {error}"
            ) from None
        return added

    return {**notebook, "cells": [*cells("header"), *notebook["cells"], *cells("footer")]}
