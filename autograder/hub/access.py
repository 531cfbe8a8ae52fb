"""Who can read and write what. Default ACLs keep a file usable by all the staff, whoever wrote it."""

import json
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlparse

from autograder.hub.accounts import existing_groups, members_group, staff_group
from autograder.hub.folder import HubFolder
from autograder.hub.system import closed_parent, run
from autograder.model.versions import KIT_PACKAGES, installed_at

_THROUGHOUT = ("--recursive", "--physical")


def kit_folders() -> list[Path]:
    """This installation's reachable copies of the answers: its packages, and what they came from."""
    folders = [installed_at(package).parent for package in KIT_PACKAGES]
    origin = urlparse(json.loads(distribution("bvkit").read_text("direct_url.json") or "{}").get("url", ""))
    if origin.scheme == "file" and (checkout := Path(unquote(origin.path))).exists():
        folders = [checkout, *(folder for folder in folders if not folder.is_relative_to(checkout))]
    return [folder for folder in folders if not closed_parent(folder)]


def share_with_staff(hub: HubFolder) -> None:
    """Open the course to the staff and the site, and close the answers to everyone else."""
    may_write = f"{_staff(hub, 'rwX')},{_staff(hub, 'rwx', 'd:')}"
    run("setfacl", "--modify", f"g::---,o::---,{may_write}", hub.course.root)
    run("setfacl", *_THROUGHOUT, "--modify", may_write, *course_contents(hub))
    for folder in kit_folders():
        # Of a person's groups, one that allows is enough, so staff still reach a course that is in here.
        run("setfacl", "--modify", f"g:{members_group(hub)}:---,g:{staff_group(hub)}:rX", folder)


def give_back(hub: HubFolder, names: Iterable[str]) -> None:
    """Give these accounts' files to the course's owner, so that no later account inherits their rights."""
    root = hub.course.root
    owner = f"{root.stat().st_uid}:{root.stat().st_gid}"
    writers = set(run("find", root, "-printf", "%u\\n").split())
    for name in writers.intersection(names):
        run("chown", "--recursive", "--no-dereference", f"--from={name}", owner, root)


def withdraw(hub: HubFolder, entry: str) -> None:
    """Take an ACL entry, such as u:NAME, off the whole course."""
    run("setfacl", *_THROUGHOUT, "--remove", f"{entry},d:{entry}", hub.course.root)


def unshare(hub: HubFolder) -> None:
    for group in existing_groups(hub):
        withdraw(hub, f"g:{group}")
        for folder in kit_folders():
            run("setfacl", "--remove", f"g:{group}", folder)


def keep_for_staff(hub: HubFolder, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    run("setfacl", "--set", f"u::rwx,g::---,o::---,{_staff(hub, 'r-x')}", folder)


def course_contents(hub: HubFolder) -> list[Path]:
    """Not .git or .venv, nor what a link leads to."""
    paths = hub.course.root.iterdir()
    return [path for path in paths if not path.is_symlink() and path.name not in (".git", ".venv")]


def _staff(hub: HubFolder, rights: str, prefix: str = "") -> str:
    """ACL entries for the staff's group and the course's owner."""
    return f"{prefix}g:{staff_group(hub)}:{rights},{prefix}u:{hub.course.root.stat().st_uid}:{rights}"
