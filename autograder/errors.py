"""Failures that are reported in words, without a traceback."""


class CourseError(Exception):
    """Something for the instructor to mend. The message names the cause and the way out.

    Where the way out depends on where they are, it is given apart: `by_command` and `on_site`.
    """

    def __init__(self, message: str = "", by_command: str = "", on_site: str = "") -> None:
        super().__init__(f"{message} {by_command}".rstrip())
        self.on_site = f"{message} {on_site}".rstrip()


class Outdated(CourseError):
    """What someone is about to change has changed since they looked."""


class Held(Exception):
    """One submission cannot be given a trustworthy grade. The message says why."""


class Lasting(Held):
    """The cause is in the work itself, so trying again would not help."""


class Unreadable(Lasting):
    """The submitted files hold nothing that is safe to grade. Only other files can change that."""


class CannotConfine(CourseError):
    """This machine cannot run students' code safely."""


class GivingWay(BaseException):
    """A job must leave its worker to another. Not an Exception, so that it is never taken for a failure."""
