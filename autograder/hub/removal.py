"""Takes away what the Hub made."""

import contextlib
import shutil

from nbgrader.api import MissingEntry

from autograder.errors import CourseError
from autograder.gradebook.connection import open_gradebook
from autograder.hub import access, accounts
from autograder.hub.delivery import collect_latest
from autograder.hub.members import TRIAL
from autograder.hub.receipts import names_in, receive
from autograder.hub.site import Site

_FOLDERS_BY_STUDENT = ("received", "submitted", "superseded", "autograded", "feedback")


def check_removable(site: Site) -> None:
    if not site.course_link.is_symlink():
        raise CourseError(f"There is no Hub at {site.root}, so there is nothing to remove.")
    if site.course_link.exists() and not site.is_set_up:
        raise CourseError(f"{site.root} is the Hub of {site.course_link.readlink()}. Remove it from there.")


def remove_trial(site: Site) -> None:
    """The trial's accounts, and every trace of their work in the course."""
    accounts.remove_accounts(site, (accounts.account_name(site, login) for login in TRIAL.everyone))
    with open_gradebook(site.course) as gradebook:
        for login in TRIAL.everyone:
            for folder in (site.mailboxes, *(site.course.root / name for name in _FOLDERS_BY_STUDENT)):
                shutil.rmtree(folder / login, ignore_errors=True)
            with contextlib.suppress(MissingEntry):
                gradebook.remove_student(login)


def remove_site(site: Site) -> None:
    """Every account, home and environment. The course keeps its submissions and grades."""
    remove_trial(site)
    if site.is_set_up and site.received.is_dir():
        receive(site)
        for assignment_id in site.course.assignment_ids():
            collect_latest(site, assignment_id, names_in(site.received))
    if accounts.grader_account(site) in accounts.own_accounts(site):
        access.unshare(site)
    accounts.remove_accounts(site, accounts.own_accounts(site))
    accounts.remove_group(site)
    shutil.rmtree(site.root)
