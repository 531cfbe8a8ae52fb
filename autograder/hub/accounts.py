"""The Unix accounts that the Hub makes. An account is ours only if its home is in the site's homes/."""

import contextlib
import csv
import grp
import hashlib
import io
import pwd
import re
import secrets
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil

from autograder.errors import CourseError
from autograder.files import write_whole
from autograder.hub.site import Site
from autograder.hub.system import run
from autograder.progress import with_progress

# No login starts with a dash, so these cannot be anyone's.
_GRADER, _EVERYONE = "-grader", "-everyone"
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def account_name(site: Site, login: str) -> str:
    """Any login, even an email address or `root`, gets a valid name that no other course shares."""
    readable = "-".join(re.findall("[a-z0-9]+", login.lower()))[:19]
    return f"bv-{readable}-{hashlib.sha256(f'{site.root}/{login.lower()}'.encode()).hexdigest()[:8]}"


def grader_account(site: Site) -> str:
    """Runs the formgrader and grading on submit. Nobody logs in to it."""
    return account_name(site, _GRADER)


def members_group(site: Site) -> str:
    return account_name(site, _EVERYONE)


def own_accounts(site: Site) -> list[str]:
    return [entry.pw_name for entry in pwd.getpwall() if Path(entry.pw_dir) == site.homes / entry.pw_name]


def make_grader(site: Site) -> None:
    run("groupadd", "--force", members_group(site))
    if grader_account(site) not in own_accounts(site):
        _add(site, grader_account(site), "--system")


def make_accounts(site: Site, logins: Sequence[str]) -> dict[str, str]:
    """Each login's account. A new one gets a password, which goes in the site's passwords file."""
    accounts, existing = {login: account_name(site, login) for login in logins}, set(own_accounts(site))
    new = [name for name in accounts.values() if name not in existing]
    for name in with_progress(new, "Making accounts", len(new)):
        _add(site, name, "--groups", members_group(site))
    known = read_passwords(site)
    fresh = {login: _password() for login, name in accounts.items() if name in new or login not in known}
    if fresh:
        run("chpasswd", text="".join(f"{accounts[login]}:{word}\n" for login, word in fresh.items()))
        table = io.StringIO()
        rows = [(login, word, account_name(site, login)) for login, word in (known | fresh).items()]
        csv.writer(table).writerows([("login", "password", "account"), *rows])
        write_whole(site.passwords, table.getvalue())
        site.passwords.chmod(0o600)
    return accounts


def campus_accounts(logins: Iterable[str]) -> dict[str, str]:
    """The existing account of each login that has one. They are used, and never changed."""
    accounts = {}
    for login in logins:
        with contextlib.suppress(KeyError):
            accounts[login] = pwd.getpwnam(login.lower()).pw_name
    return accounts


def read_passwords(site: Site) -> dict[str, str]:
    """Each login's first password."""
    if not site.passwords.exists():
        return {}
    return {row["login"]: row["password"] for row in csv.DictReader(site.passwords.read_text().splitlines())}


def remove_accounts(site: Site, names: Iterable[str]) -> None:
    """Remove those of them that are ours, with their homes and whatever they have left running."""
    ours = set(names) & set(own_accounts(site))
    uids = {pwd.getpwnam(name).pw_uid for name in ours}
    running = [process for process in psutil.process_iter(["uids"]) if process.info["uids"].real in uids]
    for process in running:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(running, timeout=10)
    for name in with_progress(ours, "Removing accounts", len(ours)):
        run("userdel", name)
        shutil.rmtree(site.homes / name, ignore_errors=True)


def remove_group(site: Site) -> None:
    with contextlib.suppress(KeyError):
        run("groupdel", grp.getgrnam(members_group(site)).gr_name)


def _add(site: Site, name: str, *options: str) -> None:
    with contextlib.suppress(KeyError):
        raise CourseError(
            f"The account {name} exists, and is not this Hub's: its home is {pwd.getpwnam(name).pw_dir}. "
            "Set another `folder` under [hub] in course.toml."
        )
    home = ("--create-home", "--home-dir", site.homes / name, "--key", "HOME_MODE=0700")
    run("useradd", *home, "--user-group", "--shell", "/bin/bash", *options, name)


def _password() -> str:
    return "-".join("".join(secrets.choice(_UNMISTAKABLE) for _ in range(5)) for _ in range(3))
