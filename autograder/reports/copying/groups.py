"""Groups the students whose work matches too well for chance. The time grows in step with the class."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from autograder.model.assignment import Assignment
from autograder.reports.copying.evidence import BITS_FOR_CODE, BITS_FOR_PROSE, Scales, length_bits
from autograder.reports.copying.phrases import Phrases
from autograder.reports.copying.work import Part, Work, WorkReader

# Beyond the bits that chance alone would reach once in a class of this size.
MARGIN_BITS = 5
# Code that is less than this share of a student's could match in many ways, so it needs more bits.
MOST_OF_THE_CODE, PARTIAL_FACTOR = 0.7, 1.5
# Each student is compared with the few who share most of their rarest phrases.
RARE_PHRASES, HOLDERS_TRIED, NEIGHBOURS = 30, 8, 4


@dataclass(frozen=True)
class Pairing:
    """One answer of two students, side by side. Or of one student and the solution."""

    answer: str
    is_code: bool
    texts: tuple[str, str]


@dataclass(frozen=True)
class Group:
    students: list[str]
    # False where they match only each other.
    matches_solutions: bool
    # Of the strongest match in the group, which is the one shown. None stands for the solutions.
    bits: float
    shown: tuple[str, str | None]
    pairings: list[Pairing]


def similar_groups(
    assignment: Assignment, answers: Mapping[str, Mapping[str, str]], teams: Mapping[str, str] | None = None
) -> list[Group]:
    """`answers` are each student's, by name. The strongest group comes first.

    Students with the same value in `teams` handed in together, and are compared as one.
    """
    together: dict[tuple[str, str], list[str]] = defaultdict(list)
    for student in sorted(answers):
        together[(teams[student], "") if teams and student in teams else ("", student)].append(student)
    stands_for = {team[0]: team for team in together.values()}
    reader = WorkReader(assignment)
    # Students with the very same work count once, so that much copying does not make it look usual.
    twins: dict[frozenset, list[str]] = defaultdict(list)
    for student in stands_for:
        twins[frozenset(reader.read(answers[student]).items())].append(student)
    works, owners = [dict(work) for work in twins], list(twins.values())

    def group(members: list[int], one: int, other: int | None, match: Mapping[Part, float]) -> Group:
        pair = owners[one][0], None if other is None else owners[other][-1]
        left, right = answers[pair[0]], answers[pair[1]] if pair[1] else reader.solutions
        names = [name for name in reader.cells if {Part(name, True), Part(name, False)} & match.keys()]
        return Group(
            sorted(
                student for member in members for owner in owners[member] for student in stands_for[owner]
            ),
            other is None,
            sum(match.values()),
            pair,
            [Pairing(name, reader.cells[name].is_code, (left[name], right[name])) for name in names],
        )

    copied = _matching_solutions(works, reader)
    groups = []
    if copied:
        best = max(copied, key=lambda index: sum(copied[index].values()))
        groups.append(group(list(copied), best, None, copied[best]))
    scales, links = Scales(works, reader.usual_code), {}
    needed = math.log2(scales.size**2 / 2) + MARGIN_BITS
    pairs = {*_likely_pairs(works, scales), *((at, at) for at, same in enumerate(owners) if len(same) > 1)}
    in_solutions = Phrases().union(*reader.read(reader.solutions).values())
    for one, other in sorted(pairs):
        both = works[one], works[other]
        if {one, other} <= copied.keys():
            # The solutions explain all that these two share, apart from prose that is not in them.
            both = _own_prose(both[0], in_solutions), _own_prose(both[1], in_solutions)
        if _is_telling(match := scales.weigh(*both, len({one, other})), *both, needed):
            links[one, other] = match
    for members, (one, other) in _connected(links, len(works)):
        groups.append(group(members, one, other, links[one, other]))
    return sorted(groups, key=lambda each: (-each.bits, each.students))


def _matching_solutions(works: list[Work], reader: WorkReader) -> dict[int, dict[Part, float]]:
    solutions = reader.read(reader.solutions)

    # Those who have not copied it all show how often each of the solution's forms arises by itself.
    by_length = Scales([], set())
    others = [work for work in works if not _is_most(by_length.weigh(work, solutions, 0), solutions)]
    scales = Scales(others, set())
    needed = math.log2(max(scales.size, len(works))) + MARGIN_BITS
    matches = ((at, scales.weigh(work, solutions, 0)) for at, work in enumerate(works))
    return {at: match for at, match in matches if _is_telling(match, works[at], solutions, needed)}


def _own_prose(work: Work, in_solutions: Phrases) -> Work:
    prose = {part: phrases - in_solutions for part, phrases in work.items() if not part.is_code}
    return {part: phrases for part, phrases in prose.items() if phrases}


def _is_telling(match: Mapping[Part, float], one: Work, other: Work, needed: float) -> bool:
    if _is_most(match, one) and _is_most(match, other):
        return sum(match.values()) >= needed
    return sum(bits / PARTIAL_FACTOR if part.is_code else bits for part, bits in match.items()) >= needed


def _is_most(match: Mapping[Part, float], work: Work) -> bool:
    lengths = {part: length_bits(part, phrases) for part, phrases in work.items() if part.is_code}
    return sum(lengths.get(part, 0) for part in match) >= MOST_OF_THE_CODE * sum(lengths.values())


def _likely_pairs(works: list[Work], scales: Scales) -> Iterator[tuple[int, int]]:
    holders: dict[tuple[Part, int], list[int]] = defaultdict(list)
    for at, work in enumerate(works):
        for part, phrases in work.items():
            for phrase in phrases:
                if scales.holders[part][phrase] > 1 and len(first := holders[part, phrase]) < HOLDERS_TRIED:
                    first.append(at)
    for at, work in enumerate(works):
        votes: dict[int, float] = defaultdict(float)
        for part, phrases in work.items():
            counts = scales.holders[part]
            rare = heapq.nsmallest(RARE_PHRASES, ((counts[p], p) for p in phrases if counts[p] > 1))
            # Unweighted, the usual idioms of many answers would outvote one copied paragraph.
            worth = BITS_FOR_CODE if part.is_code else BITS_FOR_PROSE
            for count, phrase in rare:
                for other in holders[part, phrase]:
                    votes[other] += worth / (count - 1)
        votes.pop(at, None)
        nearest = heapq.nlargest(NEIGHBOURS, votes, key=votes.__getitem__)
        yield from ((min(at, other), max(at, other)) for other in nearest)


def _connected(
    links: Mapping[tuple[int, int], Mapping[Part, float]], size: int
) -> Iterator[tuple[list[int], tuple[int, int]]]:
    """Each set that the links join, with its strongest link."""
    if not links:
        return
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(range(size))
    for one, other in links:
        sets.merge(one, other)
    strongest = {sets[link[0]]: link for link in sorted(links, key=lambda link: sum(links[link].values()))}
    for root, link in strongest.items():
        yield sorted(sets.subset(root)), link
