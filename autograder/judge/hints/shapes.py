"""A result of the wrong size, told in terms of the arguments' sizes."""

from autograder.judge import compare
from autograder.judge.hints.evidence import Evidence, Hint, attempt
from autograder.judge.hints.results import Seen, sizes, wrong_parts


def wrong_size(evidence: Evidence) -> Hint | None:
    for index, seen in wrong_parts(evidence, lambda call: call.expected).items():
        if words := _in_words(evidence, seen):
            subject = compare.part(index) if len(evidence.observed[0][1]) > 1 else "Your result"
            return Hint(f"{subject.replace('Your', 'the')} {words}", f"{subject} {words}.")
    return None


def _in_words(evidence: Evidence, seen: Seen) -> str | None:
    def named(lengths: list[int]) -> str | None:
        """The size of an argument that these lengths follow."""
        quantities = sizes(evidence) if len(set(lengths)) > 1 else ()
        return next((q.words for q in quantities if [attempt(q.of, row[0]) for row in seen] == lengths), None)

    axes = {(got.ndim, right.ndim) for _, got, right in seen}
    if axes == {(0, 1)} and (wanted := named([len(right) for _, _, right in seen])):
        return f"is one number, but there should be as many as {wanted}"
    for axis, unit in enumerate(["entry"] if axes == {(1, 1)} else ["row", "column"] * (axes == {(2, 2)})):
        has, needs = [got.shape[axis] for _, got, _ in seen], [right.shape[axis] for _, _, right in seen]
        if (gaps := {a - b for a, b in zip(has, needs, strict=True)}) in ({1}, {-1}):
            return f"has one {unit} too {'many' if gaps == {1} else 'few'}"
        if has != needs and (its := named(has)) and (wanted := named(needs)):
            return f"has as many {unit.replace('y', 'ie')}s as {its}, but should have as many as {wanted}"
    return None
