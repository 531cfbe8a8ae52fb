"""Asks the kernel what real accounts can reach, since modes and ACLs are easy to misread."""

import os
import pwd
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from autograder.hub.access import KIT_PACKAGES, course_contents, kit_folders
from autograder.hub.accounts import grader_account
from autograder.hub.doctor.findings import SET_UP_AGAIN, Finding, some
from autograder.hub.receipts import names_in
from autograder.hub.site import Site
from autograder.hub.system import closed_parent, run_as

_OPEN = ("(", "-readable", "-o", "-executable", "-o", "-writable", ")")
_ITSELF = ("-maxdepth", "0")


def check_permissions(site: Site) -> Iterator[Finding]:
    root = site.course.root
    if not site.is_set_up:
        yield Finding("note", "This course has no Hub, so no exchange or frame headers were checked.")
        if root.stat().st_mode & stat.S_IXOTH and not closed_parent(root):
            yield Finding(
                "note",
                "Any account on this machine can read the course's answers.",
                f"If students have accounts here, run: chmod o-rwx {root}",
            )
    elif os.geteuid():
        yield Finding("note", "Only root can try what students' accounts reach.", "Run `sudo bvkit doctor`.")
    elif not (students := _two_students(site)):
        yield Finding("note", "The Hub has no students' accounts to try.")
    else:
        yield from _check_answers(site, students) or [Finding("ok", "Students cannot read the answers.")]
        yield from _check_exchange(site, students) or [Finding("ok", "The exchange's permissions are right.")]


def _two_students(site: Site) -> dict[str, str]:
    """Two logins with their accounts, so that each one's mailbox is tried by another."""
    logins = sorted(set(names_in(site.mailboxes)) - set(site.course.settings.hub.staff))
    return {login: pwd.getpwuid(site.inbound(login).stat().st_uid).pw_name for login in logins[-2:]}


def _check_answers(site: Site, students: dict[str, str]) -> list[Finding]:
    account, faults = next(iter(students.values())), []
    if found := _find(account, [site.course.root, site.staff_env, site.private], *_ITSELF, *_OPEN):
        faults.append(Finding("FAULT", f"Students can enter {some(found)}.", SET_UP_AGAIN))
    if found := _find(account, kit_folders(), *_ITSELF, *_OPEN):
        remedy = f"Run: chmod o-rwx {' '.join(found)}"
        faults.append(
            Finding("FAULT", f"Students can read bvkit, and so the answers, in {some(found)}.", remedy)
        )
    for package in KIT_PACKAGES:
        if not run_as(account, site.student_env / "bin/python", "-c", f"import {package}").returncode:
            remedy = f"Stop the Hub, delete {site.student_env}, and run `sudo bvkit hub` again."
            faults.append(Finding("FAULT", f"Students can import {package}.", remedy))
    return faults


def _check_exchange(site: Site, students: dict[str, str]) -> list[Finding]:
    logins, grader = names_in(site.mailboxes), grader_account(site)
    found: dict[str, list[str]] = {
        "A student can enter": [],
        "A student can change": [],
        "A student cannot use": [],
    }
    for login, account in students.items():
        mailbox, inbound, feedback = site.mailboxes / login, site.inbound(login), site.feedback(login)
        others = [site.mailboxes / other for other in logins if other != login]
        others += [home for home in site.homes.iterdir() if home.name != account]
        fixed = [site.root, site.homes, site.mailboxes, site.student_env, mailbox, inbound.parent, feedback]
        found["A student can enter"] += _find(account, others, *_ITSELF, *_OPEN)
        found["A student can change"] += _find(account, fixed, *_ITSELF, "-writable")
        found["A student can change"] += _find(account, [site.exchange], "-writable")
        found["A student cannot use"] += _lacking(account, [inbound], "-writable")
        found["A student cannot use"] += _lacking(account, [site.outbound, feedback], "-readable")
    # Other files are replaced whole, so only their folder must be writable.
    in_place = ("(", "-type", "d", "-o", "-name", "gradebook.db", "-o", "-name", "*.lock", ")")
    unusable = ("!", "-type", "l", "(", "!", "-readable", "-o", *in_place, "!", "-writable", ")")
    found["Formgrader cannot use"] = [
        *_lacking(grader, [site.course.root, site.outbound, *map(site.feedback, logins)], "-writable"),
        *_lacking(grader, map(site.inbound, logins), "-readable"),
        *_find(grader, course_contents(site), *unusable),
    ]
    return [
        Finding("FAULT", f"{fault} {some(sorted(set(paths)))}.", SET_UP_AGAIN)
        for fault, paths in found.items()
        if paths
    ]


def _find(account: str, paths: Iterable[Path], *tests: str) -> list[str]:
    starts = list(paths)
    return run_as(account, "find", "-H", *starts, *tests).stdout.splitlines() if starts else []


def _lacking(account: str, paths: Iterable[Path], right: str) -> set[str]:
    wanted = list(paths)
    return set(map(str, wanted)) - set(_find(account, wanted, *_ITSELF, right))
