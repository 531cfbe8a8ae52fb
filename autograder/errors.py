"""Failures that are reported in words, without a traceback."""


class CourseError(Exception):
    """Something for the instructor to mend. The message names the cause and the way out."""


class Held(Exception):
    """One submission cannot be given a trustworthy grade. The message says why."""


class Unreadable(Held):
    """The submitted files hold nothing that is safe to grade. Only other files can change that."""


class CannotConfine(CourseError):
    """This machine cannot run students' code safely."""


class Postponed(Exception):
    """A job turned out to be slow, and should be run again once the quick ones are done."""
