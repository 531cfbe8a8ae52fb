"""Generates an ordinary assignment, and one student's work, out of what courses and students do.

Each file in `exercises/` is a family. An exercise there has:

    setup    a locked cell
    answer   the solution
    tests    test cells, for 2 points each
    files    the instructor's files
    own      files that the student writes
    right    edits, as [old, new], that keep the answer and the student's files right
    wrong    edits that make them wrong
    held     edits for which docs/nbgrader.md promises a hold
    lenient  true if that page lets a right answer pass where nbgrader fails it

`habits.toml` has what a student may add to any answer.
"""

import json
import random
import re
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path

from ordinary.stock import release
from plain import answer, assignment, cell, graded, hidden, locked, notebook, solution, text

from autograder.model.limits import Limits
from autograder.submission.files import Submission

HERE = Path(__file__).parent
HABITS = tomllib.loads((HERE / "habits.toml").read_text())
FAMILIES = {path.stem: tomllib.loads(path.read_text()) for path in sorted(HERE.glob("exercises/*.toml"))}
EXERCISES = {name: exercise for family in FAMILIES.values() for name, exercise in family.items()}
# Each leads its share of the notebooks, but seldom joins another's.
SLOW = ("programs", "processes", "science")
POINTS = 2
TIGHT = Limits(memory_mb=256, disk_mb=4)
# Planted lines end in these comments, so that the oracle can do without them.
NO_EFFECT, SHADOW = "  # no effect", "  # shadow"


@dataclass
class Case:
    master: object
    notebooks: dict
    # All that is handed in beside the notebooks.
    files: dict
    # What was planted from the table in docs/nbgrader.md. An obstacle is a pattern for a hold's cause.
    obstacles: list = field(default_factory=list)
    must_be_held: bool = False
    may_pass: set = field(default_factory=set)

    @property
    def submission(self):
        notebooks = {f"{name}.ipynb": json.dumps(work).encode() for name, work in self.notebooks.items()}
        return Submission(self.files | notebooks)

    def without(self, *marks):
        """The notebooks, less the lines that end in these marks."""
        notebooks = json.loads(json.dumps(self.notebooks))
        for each in (each for work in notebooks.values() for each in work["cells"]):
            for mark in marks:
                each["source"] = re.sub(rf"(?m)^( *).*{mark}$", r"\1pass", each["source"])
        return notebooks

    def __str__(self):
        parts = []
        for name, work in self.notebooks.items():
            sources = {each["id"]: each["source"] for each in self.master.notebooks[name]["cells"]}
            for each in (each for each in work["cells"] if each["cell_type"] == "code"):
                marks = each["metadata"].get("nbgrader", {})
                source = sources[each["id"]] if marks.get("locked") else each["source"]
                parts.append(f"# ---- {name}: {marks.get('grade_id', 'scratch')}\n{source.rstrip()}")
        for path, content in self.files.items():
            whose = "the instructor's" if content == self.master.files.get(path) else "the student's"
            parts.append(f"# ---- {path}, {whose}\n{content.decode().rstrip()}")
        return "\n".join(parts)


def generate(seed):
    chance = random.Random(seed)
    names = _choose(seed, chance)
    case = _released(_arrange(names, chance), names, chance)
    for name in names:
        _answer(case, name, chance)
    for work in case.notebooks.values():
        _add_scratch(case, work, chance)
    if chance.random() < 0.08:
        _exceed_limit(case, chance.choice(names), chance)
    return case


def solved(name):
    """One exercise, with its solution handed in."""
    case = _released({"p1": _cells(name, chance := random.Random(0))}, [name], chance)
    _cell_of(case, name)["source"] = EXERCISES[name]["answer"]
    case.files |= _encoded(EXERCISES[name].get("own", {}))
    return case


def _choose(seed, chance):
    """Families take turns to lead, and so do the exercises in each. A few seeds thus cover them all."""
    turn, family = divmod(seed, len(FAMILIES))
    leaders = list(list(FAMILIES.values())[family])
    names = [leaders[turn % len(leaders)]]
    weights = [0.1 if family in SLOW else 1 for family in FAMILIES]
    for family in chance.choices(list(FAMILIES.values()), weights, k=chance.randint(1, 3)):
        names.append(chance.choice(list(family)))
    names = list(dict.fromkeys(names))
    chance.shuffle(names)
    return names


def _arrange(names, chance):
    """The master's cells, by notebook."""
    first, *rest = (_cells(name, chance) for name in names)
    rest = [each for cells in rest for each in cells]
    if not rest or chance.random() < 0.85:
        return {"p1": first + rest}
    if names[0] in FAMILIES["classes"] | FAMILIES["functions"]:
        again = graded("again", EXERCISES[names[0]]["tests"][0], POINTS)
        rest = [locked("run", "%run p1.ipynb"), again, *rest]
    elif chance.random() < 0.5:
        first.append(locked("save", "log = open('part one.txt', 'w')\nlog.write('done')\nlog.close()"))
        rest.append(graded("load", "assert open('part one.txt').read() == 'done'", POINTS))
    return {"p1": first, "p2": rest}


def _cells(name, chance):
    exercise = EXERCISES[name]
    cells = [text(f"## {name}")]
    if "setup" in exercise:
        cells.append(locked(f"{name}_setup", exercise["setup"].strip()))
    cells.append(answer(name, _with_region(exercise["answer"].strip(), chance)))
    for at, test in enumerate(map(str.strip, exercise["tests"])):
        is_hidden = chance.random() < 0.4 and not test.startswith("%%")
        cells.append(graded(f"{name}_{at}", hidden(test) if is_hidden else test, POINTS))
    return cells


def _with_region(source, chance):
    head, _, body = source.partition("\n")
    if head.startswith("%%"):
        return f"{head}\n{solution(body, '')}"
    if head.endswith(":") and not re.search(r"(?m)^\S", body):
        return f"{head}\n{solution(body.lstrip())}"
    return chance.choice([source, solution(source, "")])


def _encoded(files):
    return {path: content.encode() for path, content in files.items()}


def _released(cells, names, chance):
    files, editable = {}, []
    for exercise in map(EXERCISES.get, names):
        files |= exercise.get("files", {})
        # A course hands out a file to fill in, or asks for a new one.
        if chance.random() < 0.6:
            editable += exercise.get("own", {})
    files = _encoded(files | dict.fromkeys(editable, "# Your code here.\n"))
    notebooks = {name: notebook(*each) for name, each in cells.items()}
    master = assignment(notebooks=notebooks, files=files, editable_files=tuple(editable))
    return Case(master, {name: release(each) for name, each in notebooks.items()}, dict(files))


def _cell_of(case, name):
    cells = (each for work in case.notebooks.values() for each in work["cells"])
    return next(each for each in cells if each["metadata"].get("nbgrader", {}).get("grade_id") == name)


def _answer(case, name, chance):
    exercise = EXERCISES[name]
    odds = {"solution": 3, "blank": 1} | {
        kind: weight for kind, weight in (("right", 3), ("wrong", 3), ("held", 2)) if kind in exercise
    }
    (kind,) = chance.choices(list(odds), list(odds.values()))
    if kind == "blank":
        # A module that was never handed in looks like a library that we lack.
        missing = exercise.get("own", {}).keys() - case.files.keys()
        case.obstacles += [f"imports `{Path(path).parts[0].removesuffix('.py')}`" for path in missing]
        return
    old, new = ("", "") if kind == "solution" else chance.choice(exercise[kind])
    case.files |= _encoded({path: own.replace(old, new) for path, own in exercise.get("own", {}).items()})
    source = exercise["answer"].strip().replace(old, new)
    case.must_be_held |= kind == "held"
    if exercise.get("lenient") and kind != "wrong":
        case.may_pass |= {f"{name}_{at}" for at in range(len(exercise["tests"]))}
    is_plain = kind == "held" or source.startswith("%%")
    _cell_of(case, name)["source"] = source if is_plain else _with_habits(source, chance)


def _with_habits(source, chance):
    if chance.random() < 0.12:
        # In a function, so that it is written while a test runs.
        noise = chance.choice(HABITS["noise"])
        source = re.sub(r"\A(def .*:\n)", lambda match: f"{match[1]}    {noise}{NO_EFFECT}\n", source)
    if chance.random() < 0.15:
        source = f"{chance.choice(HABITS['lines'])}\n{source}"
    if chance.random() < 0.15:
        source = f"{source}\n{chance.choice(HABITS['lines'] + HABITS['errors'])}"
    if chance.random() < 0.1:
        source = f"{chance.choice(HABITS['cell_magics'])}\n{source}"
    return source


def _add_scratch(case, work, chance):
    for number in range(chance.choice([0, 0, 1, 1, 2, 3])):
        (kind,) = chance.choices(["lines", "cells", "errors", "shadows", "programs"], [8, 8, 4, 6, 1])
        source = chance.choice(HABITS[kind]).strip()
        if kind == "shadows":
            source += SHADOW
        if "not_installed" in source:
            case.obstacles.append("imports `not_installed`")
        work["cells"].insert(chance.randint(0, len(work["cells"])), cell(source) | {"id": f"s{number}"})


def _exceed_limit(case, name, chance):
    own = _cell_of(case, name)
    # The limit would stop the answer before it could earn its hold.
    if case.must_be_held:
        return
    cause, source = chance.choice(HABITS["limits"])
    case.obstacles.append(cause)
    case.master = replace(case.master, limits=TIGHT)
    if own["source"].startswith("%%") or chance.random() < 0.3:
        work = next(work for work in case.notebooks.values() if own in work["cells"])
        work["cells"].insert(work["cells"].index(own), cell(source) | {"id": "limit"})
    else:
        own["source"] = f"{source}\n{own['source']}"
