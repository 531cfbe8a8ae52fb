"""Who can read and write what. Default ACLs keep a file usable by all the staff, whoever wrote it."""

import json
import os
import pwd
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlparse

from autograder.hub.accounts import grader_account, members_group
from autograder.hub.site import Site
from autograder.hub.system import closed_parent, run
from autograder.model.versions import installed_at

KIT_PACKAGES = ("autograder", "bvcore")


def kit_folders() -> list[Path]:
    """This installation's reachable copies of the answers: its packages, and what they came from."""
    folders = [installed_at(package).parent for package in KIT_PACKAGES]
    origin = urlparse(json.loads(distribution("bvkit").read_text("direct_url.json") or "{}").get("url", ""))
    if origin.scheme == "file" and (checkout := Path(unquote(origin.path))).exists():
        folders = [checkout, *(folder for folder in folders if not folder.is_relative_to(checkout))]
    return [folder for folder in folders if not closed_parent(folder)]


def share_with_staff(site: Site) -> None:
    """Open the course and the exchange to the grader's account, and close the answers to everyone else."""
    root = site.course.root
    run("setfacl", "--modify", f"g::---,o::---,{_staff_may_write(site)}", root)
    site.outbound.mkdir(parents=True, exist_ok=True)
    throughout = ("--recursive", "--physical", "--modify")
    run("setfacl", *throughout, _staff_may_write(site), *course_contents(site))
    run("setfacl", *throughout, f"g::rX,o::rX,d:g::rx,d:o::rx,{_staff_may_write(site)}", site.exchange)
    for folder in kit_folders():
        run("setfacl", "--modify", f"g:{members_group(site)}:---", folder)


def unshare(site: Site) -> None:
    """Give the course back to its owner, so that no later account inherits the grader's rights."""
    grader, root = grader_account(site), site.course.root
    owner = f"{root.stat().st_uid}:{root.stat().st_gid}"
    run("chown", "--recursive", "--no-dereference", f"--from={grader}", owner, root)
    run("setfacl", "--recursive", "--physical", "--remove", f"u:{grader},d:u:{grader}", root)
    for folder in kit_folders():
        run("setfacl", "--remove", f"g:{members_group(site)}", folder)


def keep_for_staff(site: Site, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    run("setfacl", "--set", f"u::rwx,g::---,o::---,{_staff(site, 'r-x')}", folder)


def make_mailbox(site: Site, login: str, account: str) -> None:
    """The student owns only `inbound`, so they cannot put a link in place of a folder that staff write to."""
    mailbox, inbound, feedback = site.mailboxes / login, site.inbound(login), site.feedback(login)
    entry = pwd.getpwnam(account)
    mailbox.mkdir(mode=0o700, exist_ok=True)
    run("setfacl", "--set", f"u::rwx,g::---,o::---,u:{entry.pw_uid}:r-x,{_staff(site, 'r-x')}", mailbox)
    inbound.mkdir(parents=True, exist_ok=True)
    os.chown(inbound, entry.pw_uid, entry.pw_gid)
    for folder in (inbound.parent, inbound):
        folder.chmod(0o755)
    feedback.mkdir(exist_ok=True)
    run("setfacl", "--set", f"u::rwx,g::r-x,o::r-x,{_staff_may_write(site)}", feedback)
    if not (outbound := inbound.with_name("outbound")).is_symlink():
        outbound.symlink_to(site.outbound)


def _staff(site: Site, rights: str, kind: str = "u") -> str:
    """ACL entries for the grader's account and the course's owner."""
    return ",".join(
        f"{kind}:{who}:{rights}" for who in (grader_account(site), site.course.root.stat().st_uid)
    )


def _staff_may_write(site: Site) -> str:
    return f"{_staff(site, 'rwX')},{_staff(site, 'rwx', 'd:u')}"


def course_contents(site: Site) -> list[Path]:
    """Not .git or .venv, nor what a link leads to."""
    paths = site.course.root.iterdir()
    return [path for path in paths if not path.is_symlink() and path.name not in (".git", ".venv")]
