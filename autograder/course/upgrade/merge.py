"""Merges a shipped assignment with the instructor's copy, piece by piece. Theirs wins a conflict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from autograder.course.upgrade.origin import Origin
from autograder.course.upgrade.pieces import Pieces, joined, pieces_of, signature


class Step(NamedTuple):
    path: str
    key: str
    # "kept" is an edit of the instructor's, and "conflict" one to a piece that bvkit has changed too.
    action: Literal["added", "updated", "removed", "kept", "conflict"]
    theirs: tuple[str, str] | None
    shipped: tuple[str, str] | None


@dataclass
class Merged:
    files: dict[str, bytes] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)


def merge(origin: Origin, theirs: Mapping[str, bytes], shipped: Mapping[str, bytes]) -> Merged:
    merged = Merged(dict(theirs))
    for path in sorted(origin.keys() | shipped.keys()):
        if path in origin and path not in theirs:
            # The instructor deleted the file.
            continue
        own, new = (pieces_of(path, files[path]) if path in files else {} for files in (theirs, shipped))
        pieces, steps = merge_pieces(path, origin.get(path, {}), own, new)
        merged.steps += steps
        if path not in theirs:
            merged.files[path] = shipped[path]
        elif not pieces:
            del merged.files[path]
        elif list(pieces.items()) != list(own.items()):
            merged.files[path] = joined(path, pieces, theirs[path])
    return merged


def merge_pieces(
    path: str, origin: Mapping[str, list[str]], theirs: Pieces, shipped: Pieces
) -> tuple[Pieces, list[Step]]:
    chosen, steps = {}, []
    for key in theirs | shipped:
        before, own, new = origin.get(key), theirs.get(key), shipped.get(key)
        own_signs, new_signs = (piece and [*map(signature, piece)] for piece in (own, new))
        if own_signs == new_signs or new_signs == before:
            piece = own
            if own_signs != new_signs:
                steps.append(Step(path, key, "kept", own, new))
        elif own_signs == before:
            piece = new
            steps.append(
                Step(path, key, "updated" if own and new else "added" if new else "removed", own, new)
            )
        elif before and own and new and (parts := _part_by_part(before, own, new)):
            piece = parts
            steps.append(Step(path, key, "updated", own, parts))
        else:
            piece = own
            # A piece that they deleted stays deleted, whatever became of ours.
            steps.append(Step(path, key, "conflict" if own else "kept", own, new))
        if piece:
            chosen[key] = piece
    has_reordered = [key for key in theirs if key in origin] != [key for key in origin if key in theirs]
    order = _woven(list(theirs), list(shipped)) if has_reordered else _woven(list(shipped), list(theirs))
    return {key: chosen[key] for key in order if key in chosen}, steps


def _part_by_part(before: list[str], own: tuple[str, str], new: tuple[str, str]) -> tuple[str, str] | None:
    """Each side's changes, or None if both changed one part."""
    parts = []
    for old, theirs, shipped in zip(before, own, new, strict=True):
        if len({old, signature(theirs), signature(shipped)}) == 3:
            return None
        parts.append(shipped if signature(theirs) == old else theirs)
    return parts[0], parts[1]


def _woven(order: list[str], other: list[str]) -> list[str]:
    """`order`, with each key that only `other` has put after the one that it follows there."""
    place = 0
    for key in other:
        if key not in order:
            order.insert(place, key)
        place = order.index(key) + 1
    return order
