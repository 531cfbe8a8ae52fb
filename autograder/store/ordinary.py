"""Reads what a course's nbgrader configuration adds to an ordinary assignment."""

import json
from pathlib import Path
from typing import Any

from traitlets.config import Config

from autograder.errors import CourseError
from autograder.model.ordinary import NbgraderOptions

# nbgrader waits for ever when its time limit is switched off, which one student could make the class do.
LONGEST_CELL_SECONDS = 3600
_AUTOTEST_OPTIONS = ("autotest_delimiter", "hashed_delimiter", "use_salt", "enforce_metadata", "comment_strs")


def read_options(config: Config, root: Path, source: Path) -> NbgraderOptions:
    """The options for the assignment whose masters are in the folder `source`."""
    default = NbgraderOptions()

    def delimiters(step: str, region: str, pair: tuple[str, str]) -> tuple[str, str]:
        return (
            _setting(config, step, f"begin_{region}_delimeter", pair[0]),
            _setting(config, step, f"end_{region}_delimeter", pair[1]),
        )

    stubs = _setting(config, "ClearSolutions", "code_stub", {})
    seconds = _setting(config, "ExecutePreprocessor", "timeout", default.seconds)
    seconds = _setting(config, "Execute", "timeout", seconds)
    ignores = _setting(config, "IgnorePattern", "enabled", False)
    templates = _setting(config, "InstantiateTests", "autotest_filename", "autotests.yml")
    found = [folder / templates for folder in (source, root) if (folder / templates).is_file()]
    return NbgraderOptions(
        solution=delimiters("ClearSolutions", "solution", default.solution),
        hidden_tests=delimiters("ClearHiddenTests", "test", default.hidden_tests),
        mark_scheme=delimiters("ClearMarkScheme", "mark_scheme", default.mark_scheme),
        code_stubs={"python": stubs} if isinstance(stubs, str) else dict(stubs),
        text_stub=_setting(config, "ClearSolutions", "text_stub", default.text_stub),
        seconds=float(seconds) if seconds and float(seconds) > 0 else LONGEST_CELL_SECONDS,
        execute=_setting(config, "Execute", "enabled", True),
        ignored_stderr=_setting(config, "IgnorePattern", "pattern", "") if ignores else "",
        editable_files=tuple(_setting(config, "Autograde", "exclude_overwriting", {}).get(source.name, ())),
        autotests=found[0].read_text(encoding="utf-8") if found else "",
        autotest_options={
            name: config.InstantiateTests[name]
            for name in _AUTOTEST_OPTIONS
            if name in config.InstantiateTests
        },
        course_folder=str(root),
    )


def with_header_and_footer(notebook: dict[str, Any], config: Config, root: Path) -> dict[str, Any]:
    def cells(part: str) -> list[Any]:
        if not (name := _setting(config, "IncludeHeaderFooter", part, "")):
            return []
        try:
            added = json.loads((root / name).read_bytes())["cells"]
        except (OSError, ValueError, LookupError) as error:
            raise CourseError(f"The {part} {root / name} is not a readable notebook: {error}") from None
        return added

    return {**notebook, "cells": [*cells("header"), *notebook["cells"], *cells("footer")]}


def _setting(config: Config, section: str, name: str, default: Any) -> Any:
    value = config[section].get(name, default)
    # `c.Section.name.update(...)` leaves a lazy value, which has yet to be applied to the default.
    return value.get_value(default) if hasattr(value, "get_value") else value
