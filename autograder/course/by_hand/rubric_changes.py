"""What is required of an edited rubric, and what it takes over from the one that it replaces."""

from autograder.errors import CourseError
from autograder.model.mark_scheme import follow_master
from autograder.model.rubric import Item, Rubric


def require_sound(items: list[Item], points: float, masters_points: float) -> None:
    """`points` are the question's in the gradebook, which takes the master's at the next grading."""
    behind = f" The master's {masters_points:g} count once the assignment is graded again."
    worth = f"{points:g}.{behind if masters_points != points else ''}"
    if not items:
        raise CourseError("A rubric needs at least one item.")
    if len({item.id for item in items}) < len(items):
        raise CourseError("Two items have the same id. Remove one of them.")
    for number, item in enumerate(items, 1):
        if not item.text.strip():
            raise CourseError(f"Item {number} needs some words for students to read.")
        if abs(item.points) > points:
            raise CourseError(f"Item {number} is worth {item.points:g}, and the question only {worth}")
    if (rubric := Rubric(items=items)).falls_short_of(points):
        raise CourseError(
            f"Nobody could reach full marks: the items add up to {rubric.total:g}, and the question is worth "
            f"{worth} Raise an item, or add one."
        )


def successor(old: Rubric, items: list[Item], master: Rubric, by: str) -> Rubric:
    kept = {item.id for item in items}
    removed = [item for item in (*old.items, *old.removed) if item.id not in kept]
    rubric = Rubric(items=items, based_on=master.version, removed=removed, by=by)
    rubric.master_then = follow_master(rubric, master)
    return rubric


def differences(old: Rubric, new: Rubric) -> list[str]:
    before, found = {item.id: item for item in old.items}, []
    for item in new.items:
        if (was := before.pop(item.id, None)) is None:
            verb = "put back" if any(each.id == item.id for each in old.removed) else "added"
            found.append(f"{verb} “{item.text}”, worth {item.points:g}")
            continue
        if was.text != item.text:
            found.append(f"reworded “{was.text}” as “{item.text}”")
        if was.points != item.points:
            found.append(f"made “{item.text}” worth {item.points:g}, not {was.points:g}")
        if was.note != item.note:
            found.append(f"changed the note on “{item.text}” to “{item.note}”")
    found += (f"removed “{item.text}”, worth {item.points:g}" for item in before.values())
    return found or (["changed the items' order"] if old.version != new.version else [])
