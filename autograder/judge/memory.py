"""Keeps the results of work that is the same for every student, up to a size."""

import pickle
from collections.abc import Callable, Hashable
from typing import Any

MAX_BYTES = 32 << 20


class Memory:
    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self._bytes = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._kept

    def __getitem__(self, key: Hashable) -> Any:
        return self._kept[key]

    def get(self, key: Hashable, work: Callable[[], Any]) -> Any:
        if key in self._kept:
            return self._kept[key]
        self.keep(key, value := work(), size_of(value))
        return value

    def keep(self, key: Hashable, value: Any, size: int) -> None:
        if size > MAX_BYTES // 4:
            return
        if self._bytes + size > MAX_BYTES:
            self._kept, self._bytes = {}, 0
        self._kept[key] = value
        self._bytes += size + 500


def size_of(value: Any) -> int:
    try:
        return len(pickle.dumps(value))
    except Exception:
        return MAX_BYTES
