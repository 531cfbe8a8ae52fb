"""Weighs what two pieces of work share, in bits: each bit halves the chance that it is a coincidence."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from autograder.reports.copying.phrases import Phrases
from autograder.reports.copying.work import Part, Work

# The first few phrases of an answer are free, since a short one has few right forms.
FREE_CODE, BITS_FOR_CODE = 6, 0.25
FREE_PROSE, BITS_FOR_PROSE = 10, 1.0
# Two answers match when they share this much of the shorter.
MATCHING_CODE, MATCHING_PROSE = 0.8, 0.5
USUAL_FORM_BITS = 2.0
# About three lines of code.
BITS_FOR_A_CHOICE = 8
FEW_STUDENTS = 2
# A small class says little about what is rare, so it counts as one of this size.
SMALLEST_CLASS = 30
# Text that this share of the class has must have come from a lecture or a book.
COMMON_PROSE = 0.3


class Scales:
    def __init__(self, others: Collection[Work], usual_code: set[int]) -> None:
        """`others` show how rare each phrase is."""
        self.size, self._usual_code = max(len(others), SMALLEST_CLASS), usual_code
        self.holders: dict[Part, Counter[int]] = defaultdict(Counter)
        for work in others:
            for part, phrases in work.items():
                self.holders[part].update(phrases)

    def weigh(self, one: Work, other: Work, counted: int) -> dict[Part, float]:
        """The bits of each part that matches. `counted` of the two are among those who show what is rare."""
        found = {}
        for part in one.keys() & other.keys():
            shared = one[part] & other[part]
            enough = MATCHING_CODE if part.is_code else MATCHING_PROSE
            if len(shared) >= enough * min(len(one[part]), len(other[part])):
                found[part] = self._bits(part, shared, counted)
        return {part: bits for part, bits in found.items() if bits > 0}

    def _bits(self, part: Part, shared: Phrases, counted: int) -> float:
        bits = length_bits(part, shared)
        if bits <= 0:
            return 0.0
        also = _lower_quartile(self.holders[part][phrase] for phrase in shared) - counted
        if not part.is_code:
            return 0.0 if also > COMMON_PROSE * self.size else bits
        if shared <= self._usual_code:
            bits = min(bits, USUAL_FORM_BITS)
        # A long answer is several choices, so a few more students who have it do not make it usual.
        choices = max(1.0, bits / BITS_FOR_A_CHOICE) if also <= FEW_STUDENTS else 1.0
        return min(bits, choices * math.log2(self.size / also)) if also > 0 else bits


def length_bits(part: Part, phrases: Phrases) -> float:
    free, each = (FREE_CODE, BITS_FOR_CODE) if part.is_code else (FREE_PROSE, BITS_FOR_PROSE)
    return max(0.0, each * (len(phrases) - free))


def _lower_quartile(counts: Iterable[int]) -> int:
    ordered = sorted(counts)
    return ordered[len(ordered) // 4]
