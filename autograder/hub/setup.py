"""Makes or mends everything that the Hub needs on this machine. Running it again is safe."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator

from filelock import FileLock, Timeout

from autograder.course.exchange.handing_out import open_for_handing_out
from autograder.errors import CourseError
from autograder.gradebook.connection import writing
from autograder.hub import access, accounts
from autograder.hub.environments import build_environments
from autograder.hub.folder import HubFolder
from autograder.hub.system import TOOLS, closed_parent, require_tools
from autograder.store.links import private_folder


def check_place(hub: HubFolder) -> None:
    """Refuse a course or a folder that would not work, or that is someone else's, before anything is made."""
    course, elsewhere = hub.course.root, "Set another `folder` under [hub] in course.toml."
    if closed := closed_parent(course):
        raise CourseError(
            f"Staff have accounts of their own, which cannot pass through {closed} to reach the "
            f"course. Move the course out of there, for example: mv {course} /srv/"
        )
    if closed := closed_parent(hub.root):
        raise CourseError(f"Students cannot pass through {closed} to reach {hub.root}. {elsewhere}")
    if hub.root.resolve().is_relative_to(course):
        raise CourseError(f"{hub.root} is in the course, which students cannot enter. {elsewhere}")
    if hub.course_link.is_symlink():
        # A new course with an old one's id must not inherit its submissions.
        if not (hub.received.is_dir() and (hub.is_set_up or not hub.course_link.exists())):
            raise CourseError(
                f"{hub.root} is the Hub of another course, from {hub.course_link.readlink()}. "
                f"{elsewhere} If that course is gone, `bvkit hub --remove` clears its Hub."
            )
    elif hub.root.exists() and any(hub.root.iterdir()):
        raise CourseError(f"{hub.root} holds other files, and the Hub needs a folder to itself. {elsewhere}")


def require_root() -> None:
    if sys.platform != "linux":
        raise CourseError("The Hub runs only on Linux.")
    if os.geteuid():
        raise CourseError(f"The Hub manages Unix accounts, so it needs root. Run: sudo {' '.join(sys.argv)}")
    require_tools(TOOLS)


@contextlib.contextmanager
def sole_use(hub: HubFolder) -> Iterator[None]:
    hub.private.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = FileLock(hub.private / "hub.lock").acquire(timeout=0)
    except Timeout:
        raise CourseError(
            "This course's Hub is running. Stop it first, with Ctrl-C in its terminal."
        ) from None
    with lock:
        yield


def claim(hub: HubFolder) -> None:
    check_place(hub)
    os.umask(0o022)
    hub.received.mkdir(exist_ok=True)
    hub.root.mkdir(parents=True, exist_ok=True)
    if not hub.is_set_up:
        hub.course_link.unlink(missing_ok=True)
        hub.course_link.symlink_to(hub.course.root)


def set_up(hub: HubFolder, say: Callable[[str], None]) -> None:
    for folder in (hub.root, hub.homes, hub.student_env):
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
    for folder in (hub.private, *hub.homes.iterdir()):
        folder.chmod(0o700)
    # Whatever was left running could be holding a port that a server is about to be given.
    accounts.end_processes(hub, accounts.own_accounts(hub))
    accounts.make_site_account(hub)
    open_for_handing_out(hub.course)
    # These two are made for their owner alone, so they must be there before the course is shared.
    private_folder(hub.course)
    with writing(hub.course):
        pass
    access.share_with_staff(hub)
    build_environments(hub, say)
