"""Endless, unmarked practice: asks a question, judges its answer, and sums up how the class is doing."""

import contextlib
import logging
import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from random import Random
from typing import NamedTuple

from autograder.course.quizzes.papers import templates_in_use
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.people import read_people, read_person
from autograder.model.person import Person
from autograder.quiz import mastery
from autograder.quiz.drawing import draw, generator, substance
from autograder.quiz.loading import by_idea
from autograder.quiz.mastery import Attempt, Idea, State
from autograder.quiz.numbers import Answer, NotAnAnswer, read_answer
from autograder.quiz.paper import Item
from autograder.quiz.vocabulary import Template
from autograder.store.course import Course
from autograder.store.links import OWNER
from autograder.store.lms_team import whole_team
from autograder.store.practice import Asked, Practice, practising, read_efforts, read_practice, save_practice

log = logging.getLogger(__name__)

FINISHED_KEPT = 5
# A template may have only a few questions, so a repeat is allowed in the end.
TRIES_FOR_A_NEW_QUESTION = 5


class Learner(NamedTuple):
    person: Person
    # In the order of the ideas.
    states: list[State]
    answered: int
    last_answered: datetime | None


class ClassPractice(NamedTuple):
    # How many students are in each state, by idea.
    ideas: dict[str, Counter[State]]
    # How many showed it in their latest answers, by idea and misconception.
    misconceptions: Counter[tuple[str, str]]
    learners: list[Learner]


def ideas_of(course: Course, assignment_id: str, person: str) -> list[Idea]:
    """Raises `CourseError` if the templates cannot be used."""
    (effort,) = read_efforts(course, assignment_id, [person])
    return mastery.progress(_names(templates_in_use(course, assignment_id)), effort.attempts)


def next_among(course: Course, assignment_ids: Iterable[str], person: str) -> tuple[str, str] | None:
    """An assignment and an idea. It is the same until they answer something."""
    found: list[tuple[str, Idea]] = []
    answered = 0
    for name in assignment_ids:
        with contextlib.suppress(CourseError):
            found += [(name, idea) for idea in ideas_of(course, name, person)]
            answered += read_practice(course, name, person).answered
    if not found:
        return None
    name, idea = found[mastery.next_idea([idea for _, idea in found], Random(f"{person} {answered}"))]
    return name, idea.name


def ask(course: Course, assignment_id: str, person: str, wanted: str = "") -> Asked:
    """On the `wanted` idea, or else on one that is due. It is the same until it is answered."""
    templates = {each.name: each for each in templates_in_use(course, assignment_id)}
    with practising(course, assignment_id, person):
        practice = read_practice(course, assignment_id, person)
        practice.waiting = [each for each in practice.waiting if each.item.template in templates]
        ideas = mastery.progress(_names(templates.values()), practice.attempts)
        due = ideas[mastery.next_idea(ideas, Random(f"{person} {practice.answered}"))]
        faults = []
        # The rest stand in for a template that fails.
        for idea in sorted(ideas, key=lambda each: (each.name != wanted, each is not due)):
            if asked := next((one for one in practice.waiting if one.item.template in idea.templates), None):
                return asked
            for name in mastery.templates_in_turn(idea, Random()):
                try:
                    item = _unlike(templates[name], [each.item for each in practice.finished])
                except CourseError as fault:
                    log.warning("%s", fault)
                    faults.append(fault)
                    continue
                practice.waiting.append(asked := Asked(id=secrets.token_hex(8), item=item))
                _save(course, assignment_id, person, practice)
                return asked
    raise faults[0]


def answer(course: Course, assignment_id: str, person: str, question_id: str, typed: str | None) -> bool:
    """None asks to be shown. Returns False, and counts nothing, unless that question was waiting.

    Raises `NotAnAnswer`, and counts nothing, for what cannot be read as an answer to it.
    """
    with practising(course, assignment_id, person):
        practice = read_practice(course, assignment_id, person)
        if (asked := with_id(practice.waiting, question_id)) is None:
            return False
        item = asked.item
        given = None if typed is None else _read_for(item, typed)
        asked.typed = (typed or "").strip()
        practice.waiting.remove(asked)
        practice.finished = [*practice.finished, asked][-FINISHED_KEPT:]
        attempt = Attempt(item.template, item.is_right(given), item.misconception(given))
        practice.attempts = mastery.worth_keeping([*practice.attempts, attempt])
        practice.answered += 1
        practice.last_answered = datetime.now(UTC)
        _save(course, assignment_id, person, practice)
    return True


def with_id(questions: Iterable[Asked], question_id: str) -> Asked | None:
    return next((each for each in questions if each.id == question_id), None)


def of_class(course: Course, assignment_id: str) -> ClassPractice:
    """Everyone on the roster but staff and markers."""
    names = _names(templates_in_use(course, assignment_id))
    with reading(course) as db:
        people = read_people(db)
    students = sorted(people.keys() - set(course.settings.hub.team))
    found = ClassPractice({idea: Counter() for idea in names}, Counter(), [])
    for student, effort in zip(students, read_efforts(course, assignment_id, students), strict=True):
        ideas = mastery.progress(names, effort.attempts)
        states = [idea.state for idea in ideas]
        for counts, state in zip(found.ideas.values(), states, strict=True):
            counts[state] += 1
        found.misconceptions.update(
            {(idea.name, one.misconception) for idea in ideas for one in idea.attempts if one.misconception}
        )
        found.learners.append(Learner(people[student], states, effort.answered, effort.last_answered))
    return found


def faults_in(course: Course, assignment_id: str) -> list[str]:
    """Why each template that loads, but gives no question, gives none."""
    return list(filter(None, map(_fault_in, templates_in_use(course, assignment_id))))


@lru_cache(maxsize=1024)
def _fault_in(template: Template) -> str:
    try:
        _drawn(template)
    except CourseError as fault:
        return str(fault)
    return ""


def _names(templates: Iterable[Template]) -> Mapping[str, Sequence[str]]:
    return {idea: [each.name for each in own] for idea, own in by_idea(templates).items()}


def _unlike(template: Template, recent: Iterable[Item]) -> Item:
    seen = {substance(each) for each in recent if each.template == template.name}
    for _ in range(TRIES_FOR_A_NEW_QUESTION):
        if substance(item := _drawn(template)) not in seen:
            break
    return item


def _drawn(template: Template) -> Item:
    return draw(template, generator(secrets.token_hex()), "practice")


def _read_for(item: Item, typed: str) -> Answer:
    if item.options:
        if typed.strip().lower() not in dict(item.lettered):
            raise NotAnAnswer("Pick one of the options.")
        return typed.strip().lower()
    with contextlib.suppress(NotAnAnswer):
        if not isinstance(given := read_answer(typed), str | None):
            return given
    cause = "That could not be read as a number, so it has not counted. " if typed.strip() else ""
    raise NotAnAnswer(f"{cause}Type one number.")


def _save(course: Course, assignment_id: str, person: str, practice: Practice) -> None:
    """A rename or an erasure may have had the lock first, and the old name must not come back."""
    with reading(course) as db:
        is_member = person in (OWNER, *whole_team(course).staff) or read_person(db, person)
    if not (is_member and course.source(assignment_id).is_dir()):
        raise CourseError(f"{assignment_id} or one of its students has been renamed or removed. Try again.")
    save_practice(course, assignment_id, person, practice)
