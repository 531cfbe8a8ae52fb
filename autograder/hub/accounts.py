"""The Unix accounts that the Hub makes. An account is ours only if its home is in the Hub's homes/."""

import contextlib
import grp
import hashlib
import pwd
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import psutil

from autograder.errors import CourseError
from autograder.hub.folder import HubFolder
from autograder.hub.system import all_processes, run
from autograder.progress import with_progress

# No login starts with a dash, so these cannot be anyone's.
_SITE, _STAFF, _EVERYONE = "-site", "-staff", "-everyone"


def account_name(hub: HubFolder, login: str) -> str:
    """Any login, even an email address or `root`, gets a valid name that no other course shares."""
    readable = "-".join(re.findall("[a-z0-9]+", login.lower()))[:19]
    return f"bv-{readable}-{hashlib.sha256(f'{hub.root}/{login.lower()}'.encode()).hexdigest()[:8]}"


def site_account(hub: HubFolder) -> str:
    """Runs the site and its grader. Nobody signs in to it."""
    return account_name(hub, _SITE)


def staff_group(hub: HubFolder) -> str:
    return account_name(hub, _STAFF)


def members_group(hub: HubFolder) -> str:
    return account_name(hub, _EVERYONE)


def own_accounts(hub: HubFolder) -> set[str]:
    homes = hub.homes
    return {entry.pw_name for entry in pwd.getpwall() if Path(entry.pw_dir) == homes / entry.pw_name}


def make_site_account(hub: HubFolder) -> None:
    for group in (members_group(hub), staff_group(hub)):
        run("groupadd", "--force", group)
    if site_account(hub) not in own_accounts(hub):
        _add(hub, site_account(hub), "--system", "--groups", staff_group(hub))


def make_accounts(hub: HubFolder, logins: Iterable[str]) -> list[str]:
    """Returns the logins whose account is new."""
    existing = own_accounts(hub)
    new = [login for login in logins if account_name(hub, login) not in existing]
    for login in with_progress(new, "Making accounts", len(new)):
        _add(hub, account_name(hub, login), "--groups", members_group(hub))
    return new


def rename_account(hub: HubFolder, old_login: str, new_login: str) -> None:
    """With its home. Nothing is done if the new login has an account already."""
    old, new = account_name(hub, old_login), account_name(hub, new_login)
    if {old, new} & own_accounts(hub) == {old} != {new}:
        end_processes(hub, [old])
        run("usermod", "--login", new, "--home", hub.homes / new, "--move-home", old)
        run("groupmod", "--new-name", new, old)


def set_staff(hub: HubFolder, logins: Iterable[str]) -> None:
    names = [account_name(hub, login) for login in logins]
    run("gpasswd", "--members", ",".join([site_account(hub), *names]), staff_group(hub))


def end_processes(hub: HubFolder, names: Iterable[str]) -> None:
    """End whatever those of the accounts that are ours have running."""
    uids = {pwd.getpwnam(name).pw_uid for name in set(names) & own_accounts(hub)}
    # A process may start another just before it is ended.
    for _ in range(10):
        everything = all_processes("uids", "status")
        alive = (each for each in everything if each.info["status"] != psutil.STATUS_ZOMBIE)
        if not (running := [each for each in alive if each.info["uids"].real in uids]):
            return
        for process in running:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(running, timeout=1)


def remove_accounts(hub: HubFolder, names: Iterable[str]) -> None:
    """Remove those of them that are ours, with their homes and whatever they have left running."""
    ours = set(names) & own_accounts(hub)
    end_processes(hub, ours)
    for name in with_progress(ours, "Removing accounts", len(ours)):
        run("userdel", name)
        shutil.rmtree(hub.homes / name, ignore_errors=True)


def existing_groups(hub: HubFolder) -> set[str]:
    return {members_group(hub), staff_group(hub)} & {group.gr_name for group in grp.getgrall()}


def _add(hub: HubFolder, name: str, *options: str) -> None:
    # getpwnam raises KeyError for a name that is free.
    with contextlib.suppress(KeyError):
        raise CourseError(
            f"The account {name} exists, and is not this Hub's: its home is {pwd.getpwnam(name).pw_dir}. "
            "Set another `folder` under [hub] in course.toml."
        )
    home = ("--create-home", "--home-dir", hub.homes / name, "--key", "HOME_MODE=0700")
    run("useradd", *home, "--user-group", "--shell", "/bin/bash", *options, name)
