"""Makes or mends everything that the Hub needs on this machine. Running it again is safe."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator

from filelock import FileLock, Timeout

from autograder.errors import CourseError
from autograder.gradebook.connection import open_gradebook
from autograder.hub import access, accounts
from autograder.hub.environments import build_environments
from autograder.hub.members import Members
from autograder.hub.plan import write_plan
from autograder.hub.site import Site
from autograder.hub.system import TOOLS, closed_parent, require_tools


def check_place(site: Site) -> None:
    """Refuse a course or a site that would not work, or that is someone else's, before anything is made."""
    course, elsewhere = site.course.root, "Set another `folder` under [hub] in course.toml."
    if closed := closed_parent(course):
        raise CourseError(
            f"The formgrader has an account of its own, which cannot pass through {closed} to reach the "
            f"course. Move the course out of there, for example: mv {course} /srv/"
        )
    if closed := closed_parent(site.root):
        raise CourseError(f"Students cannot pass through {closed} to reach {site.root}. {elsewhere}")
    if site.root.resolve().is_relative_to(course):
        raise CourseError(f"{site.root} is in the course, which students cannot enter. {elsewhere}")
    if site.course_link.is_symlink():
        # A new course with an old one's id must not inherit its submissions.
        if not (site.received.is_dir() and (site.is_set_up or not site.course_link.exists())):
            raise CourseError(
                f"{site.root} is the Hub of another course, from {site.course_link.readlink()}. "
                f"{elsewhere} If that course is gone, `bvkit hub --remove` clears its Hub."
            )
    elif site.root.exists() and any(site.root.iterdir()):
        raise CourseError(f"{site.root} holds other files, and the Hub needs a folder to itself. {elsewhere}")


def require_root() -> None:
    if sys.platform != "linux":
        raise CourseError("The Hub runs only on Linux.")
    if os.geteuid():
        raise CourseError(f"The Hub manages Unix accounts, so it needs root. Run: sudo {' '.join(sys.argv)}")
    require_tools(TOOLS)


@contextlib.contextmanager
def sole_use(site: Site) -> Iterator[None]:
    site.private.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = FileLock(site.private / "hub.lock").acquire(timeout=0)
    except Timeout:
        raise CourseError(
            "This course's Hub is running. Stop it first, with Ctrl-C in its terminal."
        ) from None
    with lock:
        yield


def claim(site: Site) -> None:
    check_place(site)
    os.umask(0o022)
    site.received.mkdir(exist_ok=True)
    site.root.mkdir(parents=True, exist_ok=True)
    if not site.is_set_up:
        site.course_link.unlink(missing_ok=True)
        site.course_link.symlink_to(site.course.root)


def set_up(site: Site, members: Members, say: Callable[[str], None]) -> None:
    for folder in (site.root, site.homes, site.mailboxes, site.student_env):
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
    for folder in (site.private, *site.homes.iterdir()):
        folder.chmod(0o700)
    accounts.make_grader(site)
    # SQLite makes its file writable by its owner alone, so it must be there before the course is shared.
    with open_gradebook(site.course):
        access.share_with_staff(site)
    build_environments(site, say)
    if site.course.settings.hub.campus:
        names = accounts.campus_accounts(members.everyone)
        if absent := [login for login in members.everyone if login not in names]:
            say(f"Left out until they have a Unix account and you run this again: {', '.join(absent)}")
    else:
        names = accounts.make_accounts(site, members.everyone)
    for login, account in names.items():
        access.make_mailbox(site, login, account)
    write_plan(site, members, names)
