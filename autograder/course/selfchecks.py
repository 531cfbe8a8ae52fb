"""Records what the solution and each known mistake return for a notebook's self-check examples."""

import json
from typing import Any

from autograder.course.simulate import submission_with
from autograder.engine import Engine
from autograder.errors import Held
from autograder.judge.bank import Bank, Entry
from autograder.model.assignment import Assignment


def record_self_checks(assignment: Assignment, engine: Engine) -> bytes:
    """The content of selfchecks.json."""
    cells = {cell.checked_answer: cell.source for cell in assignment.of_kind("selfcheck")}

    def run(name: str, answers: dict[str, str]) -> tuple[list[Any], str]:
        return engine.jobs.record(assignment, submission_with(assignment, answers), cells[name])

    def run_mistake(entry: Entry) -> list[Any]:
        return run(entry.exercise, {entry.exercise: entry.code})[0]

    examples: dict[str, dict[str, Any]] = {}
    mistakes: list[Entry] = []
    bank: Bank = engine.jobs.bank(assignment)
    for name, (recorded, error) in sorted(engine.map(lambda name: run(name, {}), cells)):
        if error:
            advice = ". If a supplied cell computes it, give that cell the tag `setup`." * (
                "NameError" in error
            )
            raise Held(f"The solution of {name} fails its self-check: {error}{advice}")
        examples |= {key: {"expected": value, "mistakes": []} for key, value in recorded}
        mistakes += bank.mistakes(name) if recorded else []
    outputs = dict(engine.map(run_mistake, mistakes))
    for entry in mistakes:
        for key, value in outputs[entry]:
            if key in examples and value != examples[key]["expected"]:
                examples[key]["mistakes"].append({"value": value, "hint": entry.hint})
    lines = (f"{json.dumps(key)}: {json.dumps(example)}" for key, example in examples.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()
