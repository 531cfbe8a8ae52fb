"""Follows which of a notebook's names an obstacle has spoiled."""

import builtins
import re
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.syntax.names import Names, reached, words_in

_LOOKS_BOUND = re.compile(r"(?m)\b(?:def|class)\s+(\w+)|^(\w+)\s*(?::[^=\n]+)?=(?!=)")
_UNCHANGEABLE = (ModuleType, type, str, bytes, int, float, complex, range, frozenset, type(None))


class Spoiled:
    """The notebook's names whose values may differ from the student's own run, each with the obstacle."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace, self._scratch = namespace, str(Path.cwd())
        self._causes: dict[str, str] = {}
        self._reads: dict[str, frozenset[str]] = {}
        # The obstacle that kept an `import *` or a `%run` from bringing in names that nobody can list.
        self.unknown_names: str | None = None

    def cause_for(self, names: Iterable[str], ignoring: Iterable[str] = ()) -> str | None:
        """The obstacle that spoiled any of these names, or any that they lead to."""
        if not self._causes and not self.unknown_names:
            return None
        ignored = set(ignoring)
        found = reached(names, {name: reads for name, reads in self._reads.items() if name not in ignored})
        found -= ignored
        if spoiled := found & self._causes.keys():
            return self._causes[min(spoiled)]
        return self.unknown_names if any(map(self._is_unbound, found)) else None

    def after(self, names: Names, cause: str | None, replaces: bool) -> None:
        """Note a statement that has run. `replaces` says that it surely gave its names new values."""
        for name in names.binds:
            self._reads[name] = names.reads if replaces else names.reads | self._reads.get(name, frozenset())
            if replaces:
                self._causes.pop(name, None)
        if cause:
            # It may have been meant to change in place whatever data it mentions, or that its functions do.
            values = ((name, self._namespace.get(name)) for name in self._through_functions(names.reads))
            data = {
                name for name, value in values if not (callable(value) or isinstance(value, _UNCHANGEABLE))
            }
            self._causes |= {name: cause for name in names.binds | data if not self._is_library(name)}

    def after_lost(self, text: str, cause: str) -> None:
        """Note code that could not be run, or not to its end, and that may not even parse."""
        bound = {defined or assigned for defined, assigned in _LOOKS_BOUND.findall(text)}
        self._causes |= dict.fromkeys(bound | set(filter(self._is_unbound, words_in(text))), cause)

    def _through_functions(self, names: Iterable[str]) -> set[str]:
        return reached(
            names, {name: reads for name, reads in self._reads.items() if callable(self._namespace.get(name))}
        )

    def _is_unbound(self, name: str) -> bool:
        return name not in self._namespace and not hasattr(builtins, name)

    def _is_library(self, name: str) -> bool:
        module = self._namespace.get(name)
        if not isinstance(module, ModuleType):
            return False
        places = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", ())]
        return not any(place.startswith(self._scratch) for place in places)
