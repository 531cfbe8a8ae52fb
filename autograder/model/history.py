"""The record of who did what."""

from datetime import datetime
from typing import NamedTuple

# In place of a login. The student's id is then in one place only, which keeps it simple to change or erase.
THE_STUDENT = "the student"
# For what nobody asked for, such as grading work as it arrives.
AUTOMATIC = "bvkit"
# nbgrader does not say who used it.
FORMGRADER = "formgrader"


class Actor(NamedTuple):
    by: str
    # The reason that they typed, if any.
    why: str = ""


class Action(NamedTuple):
    """`what` reads like "Closed the assignment". It names no student or assignment: those may be renamed."""

    what: str
    student: str = ""
    # Who did it, if not whoever is acting now.
    by: str = ""


class Event(NamedTuple):
    # In UTC without a zone.
    at: datetime
    by: str
    assignment: str
    student: str
    # An action or, for a change of score, its cause.
    what: str
    why: str
    # Only for a change of score. The two are in words, such as "2 of 3" or "held".
    question: str = ""
    old: str = ""
    new: str = ""
