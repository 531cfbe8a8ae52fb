"""Values as plain data: JSON, plus the raw bytes of numeric arrays. Nothing is unpickled or evaluated."""

import contextlib
import json
import math
import numbers
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from autograder.sandbox.shared import frames

HEADER = struct.Struct("!II")
MAX_JSON_BYTES = 16 << 20
MAX_ARRAY_BYTES = 64 << 20
MAX_DEPTH = 32
# The rows of an array without entries cost no bytes here, but each may cost the receiver some.
MAX_EMPTY_ROWS = 100_000
# The most keys of one set or dict that may have the same hash.
MAX_COLLISIONS = 200
# The most characters of an error's message.
MAX_TEXT = 4000
_TIMES = [f"{kind}8[{unit}]" for kind in "Mm" for unit in [*"YMWDhms", "ms", "us", "ns"]]
_DTYPES = {np.dtype(code).str: np.dtype(code) for code in [*"?bBhHiIqQefdFD", *_TIMES]}
_JSON = json.JSONEncoder(check_circular=False, separators=(",", ":"))
_SCALARS = {float, int, bool, str, type(None)}
_drops_labels = ContextVar("drops_labels", default=False)


class Garbled(Exception):
    """The bytes are not a message."""


class TooLarge(ValueError):
    """The value is past the size or depth that may cross."""


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that is not plain data."""

    type_name: str


@dataclass(frozen=True)
class Use:
    """What to do with an answer other than call it, such as to call a method of object `number`."""

    action: str
    number: int = 0
    member: str = ""


@contextlib.contextmanager
def dropping_labels(drop: bool) -> Iterator[None]:
    """Meanwhile, pandas objects leave this process as arrays."""
    token = _drops_labels.set(drop)
    try:
        yield
    finally:
        _drops_labels.reset(token)


class Packer:
    """Encodes one message, and keeps the functions and generators that it mentions."""

    def __init__(self) -> None:
        self.functions: list[Callable[..., Any]] = []
        self.generators: list[np.random.Generator] = []
        self._arrays = bytearray()

    def pack(self, value: Any) -> bytes:
        text = _JSON.encode(self._encode(value, 0)).encode()
        if len(text) > MAX_JSON_BYTES:
            raise TooLarge("the value is too large")
        return HEADER.pack(len(text), len(self._arrays)) + text + self._arrays

    def _encode(self, value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise TooLarge("the value is nested too deeply")
        if value is None or isinstance(value, (float, str, int)):
            return value
        if type(value) is np.ndarray:
            return self._encode_array(value, depth)
        if isinstance(value, (list, range)):
            return self._encode_each(value, depth)
        if isinstance(value, tuple):
            return {"tuple": self._encode_each(value, depth)}
        if isinstance(value, dict):
            return {"dict": [self._encode_each(pair, depth) for pair in value.items()]}
        if isinstance(value, (set, frozenset)):
            return {"set": self._encode_each(value, depth)}
        if isinstance(value, np.generic) and value.dtype.kind in "biu":
            return value.item()
        if isinstance(value, (numbers.Real, Decimal)) and not isinstance(value, np.timedelta64):
            return float(value)
        if isinstance(value, np.random.Generator):
            self.generators.append(value)
            seed: Any = value.bit_generator.seed_seq
            origin = [seed.entropy, list(seed.spawn_key)]
            return {"generator": self._encode([*origin, progress_of(value)], depth)}
        if isinstance(value, Use):
            return {"use": [value.action, value.number, value.member]}
        if not (_drops_labels.get() and frames.is_labelled(value)) and (parts := frames.take_apart(value)):
            if parts[0] == "frame" and value.shape[1] > frames.MAX_COLUMNS:
                raise TooLarge("the data frame has too many columns")
            return {"parts": self._encode(parts, depth)}
        if isinstance(value, complex) or (hasattr(value, "__array__") and not isinstance(value, type)):
            return self._encode_array(np.asarray(value), depth)
        if callable(value):
            self.functions.append(value)
            return {"function": len(self.functions) - 1}
        return {"opaque": type(value).__name__}

    def _encode_each(self, items: Iterable[Any], depth: int) -> list[Any]:
        return [item if type(item) in _SCALARS else self._encode(item, depth + 1) for item in items]

    def _encode_array(self, array: np.ndarray, depth: int) -> Any:
        if len(self._arrays) + array.nbytes > MAX_ARRAY_BYTES or _has_too_many_empty_rows(array):
            raise TooLarge("the value is too large")
        if array.dtype.str not in _DTYPES:
            if array.dtype.kind not in "iuf":
                return self._encode(array.tolist(), depth + 1)
            array = array.astype(float)
        self._arrays += array.tobytes()
        return {"array": [array.dtype.str, array.shape]}


class Unpacker:
    """Decodes one untrusted message. `remote` makes the local proxy of the sender's nth function."""

    def __init__(self, remote: Callable[[int], Any]) -> None:
        self.generators: list[np.random.Generator] = []
        self._remote = remote

    def unpack(self, text: bytes, arrays: bytes | memoryview) -> Any:
        self._arrays, self._offset = arrays, 0
        try:
            return self._decode(json.loads(text.decode()), 0)
        except (ValueError, TypeError, LookupError, RecursionError, OverflowError) as error:
            raise Garbled(str(error)) from None

    def _decode(self, node: Any, depth: int) -> Any:
        if depth > 3 * MAX_DEPTH:
            raise Garbled("nested too deeply")
        match node:
            case list():
                return [item if type(item) in _SCALARS else self._decode(item, depth + 1) for item in node]
            case {"array": [str(dtype), list(shape)]} if all(type(n) is int and n >= 0 for n in shape):
                # Arrays follow one another, so no byte can be claimed twice.
                flat = np.frombuffer(self._arrays, _DTYPES[dtype], math.prod(shape[:65]), self._offset)
                self._offset += flat.nbytes
                if _has_too_many_empty_rows(array := flat.reshape(shape)):
                    raise Garbled("too many empty rows")
                return array.copy()
            case {"tuple": list(items)}:
                return tuple(self._decode(items, depth))
            case {"set": list(items)}:
                return set(_as_keys(self._decode(items, depth)))
            case {"dict": list(pairs)}:
                pairs = self._decode(pairs, depth)
                keys = _as_keys(key for key, _ in pairs)
                return dict(zip(keys, (item for _, item in pairs), strict=True))
            case {"generator": [entropy, list(key), progress]} if len(self.generators) < 16:
                seed = np.random.SeedSequence(entropy, spawn_key=key)
                self.generators.append(generator := np.random.default_rng(seed))
                advance(generator, self._decode(progress, depth + 1))
                return generator
            case {"use": [str(action), int(number), str(member)]}:
                return Use(action, number, member)
            case {"parts": list(parts)}:
                decoded = self._decode(parts, depth)
                try:
                    return frames.put_together(decoded)
                except Exception as error:
                    raise Garbled(str(error)) from None
            case {"function": int(index)}:
                return self._remote(index)
            case {"opaque": str(type_name)}:
                return Opaque(type_name)
            case dict():
                raise Garbled("unknown tag")
        return node


def as_received(value: Any, for_function: Callable[[Any], Any] = str) -> Any:
    """The value as the other end would get it. `for_function` makes what takes the place of a function."""
    message = Packer().pack(value)
    end = HEADER.size + HEADER.unpack_from(message)[0]
    return Unpacker(for_function).unpack(message[HEADER.size : end], message[end:])


def _as_keys(items: Iterable[Any]) -> list[Any]:
    """For a set or a dict, which takes quadratic time to gather keys that have the same hash."""
    keys = [item if type(item) in _SCALARS else _frozen(item) for item in items]
    if len(keys) > MAX_COLLISIONS and max(Counter(map(hash, keys)).values()) > MAX_COLLISIONS:
        raise Garbled("too many keys have the same hash")
    return keys


def _frozen(key: Any) -> Any:
    """Frozen sets, ranges and some numbers are decoded as sets, lists and arrays, which cannot be keys."""
    if type(key) is set:
        return frozenset(key)
    if type(key) in (tuple, list):
        return tuple(map(_frozen, key))
    return key[()] if type(key) is np.ndarray else key


def _has_too_many_empty_rows(array: np.ndarray) -> bool:
    return not array.size and math.prod(filter(None, array.shape)) > MAX_EMPTY_ROWS


def progress_of(generator: np.random.Generator) -> list[Any]:
    seed: Any = generator.bit_generator.seed_seq
    return [generator.bit_generator.state, seed.n_children_spawned]


def advance(generator: np.random.Generator, progress: Any) -> None:
    """Bring a generator to where its copy in the other process is."""
    seed: Any = generator.bit_generator.seed_seq
    try:
        generator.bit_generator.state, spawned = progress
        if spawned != seed.n_children_spawned:
            # Only its constructor can set the count.
            seed.__init__(**seed.state | {"n_children_spawned": spawned})
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise Garbled(str(error)) from None
