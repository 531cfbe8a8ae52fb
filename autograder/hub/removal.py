"""Takes away what the Hub made."""

import os
import shutil

from autograder.course.record.changing import change_name, changing
from autograder.course.record.students import erase_student
from autograder.errors import CourseError
from autograder.gradebook.connection import reading
from autograder.gradebook.renaming import student_ids
from autograder.hub import access, accounts
from autograder.hub.folder import HubFolder
from autograder.hub.members import TRIAL
from autograder.hub.passwords import give_first_passwords
from autograder.hub.system import run
from autograder.store.course import Course
from autograder.store.moving import held_under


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
    with reading(course) as db:
        recorded = student_ids(db)
    for login in TRIAL.everyone:
        if login in recorded or any(held_under(course, "student", login)):
            with changing(course) as now:
                change_name(now, of="student", old=login, new="")


def erase_member(course: Course, student: str) -> list[str]:
    """Erase a student from the course, and from its Hub if this is root. Says what is left."""
    hub = HubFolder(course)
    left = erase_student(course, student)
    said = ["The student has been erased from the course and from its gradebook's backups."]
    if left:
        said.append(
            f"These files are not bvkit's, and still name them. Edit or delete each: {', '.join(left)}."
        )
    if hub.is_set_up and (account := accounts.account_name(hub, student)) in accounts.own_accounts(hub):
        if os.geteuid():
            said.append(
                f"Their account on the Hub remains. As root, run `userdel --remove {account}`, "
                f"and delete their line in {hub.passwords}."
            )
        else:
            access.give_back(hub, {account})
            accounts.remove_accounts(hub, [account])
            # For nobody: this only drops their line.
            give_first_passwords(hub, (), ())
        said.append(f"The Hub's database and log in {hub.private} may still have their login.")
    return [
        *said,
        "Copies that you keep elsewhere are not changed. Files from `bvkit backup` still hold them.",
    ]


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
