"""Asks the kernel what real accounts can reach, since modes and ACLs are easy to misread."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from autograder.hub.access import course_contents, kit_folders
from autograder.hub.accounts import own_accounts, site_account
from autograder.hub.doctor.findings import SET_UP_AGAIN, Finding, some
from autograder.hub.enrolment import Login, read_logins
from autograder.hub.folder import HubFolder
from autograder.hub.old_mailboxes.moving import has_mailboxes
from autograder.hub.system import closed_parent, run_as
from autograder.model.versions import KIT_PACKAGES

_OPEN = ("(", "-readable", "-o", "-executable", "-o", "-writable", ")")
_ITSELF = ("-maxdepth", "0")


def check_permissions(hub: HubFolder) -> Iterator[Finding]:
    root = hub.course.root
    if has_mailboxes(hub):
        remedy = "Stop the Hub and run `sudo bvkit hub`, which carries its work across."
        yield Finding("FAULT", "An earlier bvkit made this Hub, and its mailboxes are not read.", remedy)
    elif not hub.is_set_up or hub.course.settings.hub.campus:
        yield Finding("note", "This course has no Hub of its own, so no accounts were tried.")
        if root.stat().st_mode & stat.S_IXOTH and not closed_parent(root):
            yield Finding(
                "note",
                "Any account on this machine can read the course's answers.",
                f"Run: bvkit init --private {root}",
            )
    elif os.geteuid():
        yield Finding("note", "Only root can try what students' accounts reach.", "Run `sudo bvkit doctor`.")
    else:
        existing = own_accounts(hub)
        by_name = {
            name: login for name, login in read_logins(hub.logins).items() if login.account in existing
        }
        logins = by_name.values()
        staff = [site_account(hub), *(login.account for login in logins if login.is_staff)][:2]
        yield from _check_staff(hub, staff) or [Finding("ok", "The site and the staff can use the course.")]
        # Two, so that each one's home is tried by another.
        if students := [login.account for login in logins if login.is_student][-2:]:
            sound = Finding("ok", "Students cannot read the answers, or each other's work.")
            yield from [*_check_answers(hub, students[0]), *_check_homes(hub, students)] or [sound]
        else:
            yield Finding("note", "The Hub has no students' accounts to try.")
        if markers := {name: login for name, login in by_name.items() if login.is_marker}:
            yield from [*_check_markers(hub, markers)] or [Finding("ok", "Markers cannot enter the course.")]


def _check_markers(hub: HubFolder, markers: dict[str, Login]) -> Iterator[Finding]:
    """Each marker is tried, since any of them may once have been staff."""
    closed = [hub.course.root, hub.staff_env, hub.private, *kit_folders()]
    for name, login in markers.items():
        if found := _find(login.account, closed, *_ITSELF, *_OPEN):
            yield Finding("FAULT", f"The marker {name} can enter {some(found)}.", SET_UP_AGAIN)


def _check_answers(hub: HubFolder, account: str) -> Iterator[Finding]:
    if found := _find(account, [hub.course.root, hub.staff_env, hub.private], *_ITSELF, *_OPEN):
        yield Finding("FAULT", f"Students can enter {some(found)}.", SET_UP_AGAIN)
    if found := _find(account, kit_folders(), *_ITSELF, *_OPEN):
        remedy = f"Run: chmod o-rwx {' '.join(found)}"
        yield Finding("FAULT", f"Students can read bvkit, and so the answers, in {some(found)}.", remedy)
    for package in KIT_PACKAGES:
        if not run_as(account, hub.student_env / "bin/python", "-c", f"import {package}").returncode:
            remedy = f"Stop the Hub, delete {hub.student_env}, and run `sudo bvkit hub` again."
            yield Finding("FAULT", f"Students can import {package}.", remedy)


def _check_homes(hub: HubFolder, students: list[str]) -> Iterator[Finding]:
    entered = set()
    for account in students:
        others = [home for home in hub.homes.iterdir() if home.name != account]
        entered.update(_find(account, others, *_ITSELF, *_OPEN))
    if entered:
        yield Finding("FAULT", f"A student can enter {some(sorted(entered))}.", SET_UP_AGAIN)
    if found := _find(students[0], [hub.root, hub.homes, hub.student_env], *_ITSELF, "-writable"):
        yield Finding("FAULT", f"A student can change {some(found)}.", SET_UP_AGAIN)


def _check_staff(hub: HubFolder, staff: list[str]) -> list[Finding]:
    # Other files are replaced whole, so only their folder must be writable.
    in_place = ("(", "-type", "d", "-o", "-name", "gradebook.db", "-o", "-name", "*.lock", ")")
    unusable = ("!", "-type", "l", "(", "!", "-readable", "-o", *in_place, "!", "-writable", ")")
    found = set()
    for account in staff:
        found.update(_find(account, course_contents(hub), *unusable))
        if not _find(account, [hub.course.root], *_ITSELF, "-writable"):
            found.add(str(hub.course.root))
    return [Finding("FAULT", f"Staff cannot use {some(sorted(found))}.", SET_UP_AGAIN)] if found else []


def _find(account: str, paths: Iterable[Path], *tests: str) -> list[str]:
    starts = list(paths)
    return run_as(account, "find", "-H", *starts, *tests).stdout.splitlines() if starts else []
