"""A result of several values, each of which may be wrong for a reason of its own."""

from typing import Any

from autograder.judge.hints import naming, results, slips
from autograder.judge.hints.evidence import Evidence, Hint, parts_of, same
from autograder.judge.hints.trusted import result_of


def one_by_one(evidence: Evidence) -> Hint | None:
    """Explains those of the wrong values that it can."""
    if not (evidence.observed and isinstance(evidence.observed[0][0].expected, tuple)):
        return None
    wrong = results.wrong_parts(evidence)
    told = {index: hint for index, seen in wrong.items() if (hint := _explain(evidence, index, seen))}
    if not told:
        return None
    evidence.explained |= told.keys()
    patterns, sentences = zip(*((hint.pattern, hint.sentence) for hint in told.values()), strict=True)
    return Hint(". ".join(patterns), " ".join(sentences), is_partial=len(told) < len(wrong))


def _explain(evidence: Evidence, index: int, seen: results.Seen) -> Hint | None:
    def part_of(function: Any, row: Any) -> Any:
        return (parts_of(result_of(function, row[0]), row[0]) or ())[index : index + 1]

    def fits(function: Any) -> bool:
        return all(same((row[1],), part_of(function, row)) for row in seen)

    def spares_the_rest(function: Any) -> bool:
        """Only then is the mistake's hint about this value."""
        for call, _, _ in seen:
            its, right = (parts_of(value, call) or () for value in (result_of(function, call), call.expected))
            if not same(its[:index] + its[index + 1 :], right[:index] + right[index + 1 :]):
                return False
        return True

    count = len(evidence.observed[0][1])
    subject, suite = naming.subject(evidence, index, count), evidence.suite
    # A result that hardly varies, such as zero, has too many possible causes to name one.
    if len({got.tobytes() for _, got, _ in seen}) < 3:
        return None
    mistakes = {e: suite.function_of(e) for e in suite.bank.mistakes(evidence.name) if evidence.is_function}
    known = {entry.hint: entry for entry, function in mistakes.items() if fits(function)}
    # If another mistake gives this value too, the hint could say something untrue of the other values.
    if len(known) == 1 and spares_the_rest(mistakes[entry := known.popitem()[1]]):
        return Hint(entry.name, f"{entry.hint} That explains {naming.impersonal(subject)}.")
    rights = [parts_of(call.expected, call) or () for call, _, _ in seen]
    for other in range(len(rights[0])):
        if all(same((row[1],), right[other : other + 1]) for row, right in zip(seen, rights, strict=True)):
            text = f"{subject} is what {naming.impersonal(naming.subject(evidence, other, count))} should be"
            return Hint(naming.impersonal(text), f"{text}.")
    words = results.relation_of(evidence, seen)
    words = words or next(
        (f"is as if {slip}" for slip, function in slips.slips(evidence) if fits(function)), None
    )
    return Hint(f"{naming.impersonal(subject)} {words}", f"{subject} {words}.") if words else None
