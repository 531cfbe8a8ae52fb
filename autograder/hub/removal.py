"""Takes away what the Hub made."""

import contextlib
import shutil

from nbgrader.api import MissingEntry

from autograder.errors import CourseError
from autograder.gradebook.connection import open_gradebook
from autograder.hub import access, accounts
from autograder.hub.folder import HubFolder
from autograder.hub.members import TRIAL
from autograder.hub.system import run
from autograder.store.course import ANY, names_in

_FOLDERS_BY_STUDENT = ("received", "returned", "superseded")


def check_removable(hub: HubFolder) -> None:
    if not hub.course_link.is_symlink():
        raise CourseError(f"There is no Hub at {hub.root}, so there is nothing to remove.")
    if hub.course_link.exists() and not hub.is_set_up:
        raise CourseError(f"{hub.root} is the Hub of {hub.course_link.readlink()}. Remove it from there.")


def remove_trial(hub: HubFolder) -> None:
    """The trial's accounts, and their work and scores in the course."""
    course, names = hub.course, {accounts.account_name(hub, login) for login in TRIAL.everyone}
    access.give_back(hub, names & accounts.own_accounts(hub))
    accounts.remove_accounts(hub, names)
    with open_gradebook(course) as gradebook:
        for login in TRIAL.everyone:
            folders = [course.root / name / login for name in _FOLDERS_BY_STUDENT]
            for place in (course.submitted, course.autograded, course.feedback):
                folders += [place(login, assignment_id) for assignment_id in names_in(place(login, ANY))]
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)
                if folder.parent.name == login:
                    with contextlib.suppress(OSError):
                        folder.parent.rmdir()
            with contextlib.suppress(MissingEntry):
                gradebook.remove_student(login)


def remove_hub(hub: HubFolder) -> None:
    """Every account, home and environment. The course keeps its submissions and grades."""
    remove_trial(hub)
    ours = accounts.own_accounts(hub)
    accounts.end_processes(hub, ours)
    access.give_back(hub, ours)
    access.unshare(hub)
    accounts.remove_accounts(hub, ours)
    for group in accounts.existing_groups(hub):
        run("groupdel", group)
    shutil.rmtree(hub.root)
