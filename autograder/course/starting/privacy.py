"""Keeps a course from other accounts, and its students from git."""

import os
import stat
import subprocess
from collections import defaultdict

from autograder.files import write_whole
from autograder.store import places
from autograder.store.course import Course

_START = "# bvkit: git takes only what is listed, so nothing about students gets in, whatever its name."
_END = "# bvkit: end. To let git take more, add lines like !/lectures/ below."
# In the course's folder and beside its masters' folders: plug-ins, and templates for tests.
_CODE = ("*.py", "*.yml", "*.yaml")
_PROJECT_FILES = [".gitignore", ".gitattributes", ".github", "README.md", "LICENSE", "Makefile"]
_PROJECT_FILES += ["pyproject.toml", "requirements.txt"]
_LITTER = ("__pycache__/", ".ipynb_checkpoints/", ".DS_Store")


def make_private(course: Course) -> list[str]:
    """Safe to repeat. Returns a line for each change, and for what git has already taken."""
    said = []
    if _close_to_others(course):
        said.append("Closed the folder to other accounts. To let a colleague in, see docs/record.md.")
    path = course.root / ".gitignore"
    before = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
    above, _, rest = before.partition(_START)
    own = above + rest.partition(_END)[2].removeprefix("\n") if _END in rest else before
    # Their own lines come last, so what they ignored stays ignored.
    if (after := "\n".join([_START, *_allowed_lines(course), _END, own])) != before:
        write_whole(path, after.encode(errors="surrogateescape"))
        said.append("Told git to take only teaching files. To let it take more, see .gitignore.")
    if tracked := _already_in_git(course):
        said.append(
            f"git already has {', '.join(tracked)}, and will keep taking changes to them. Take out any that "
            "are about students with `git rm -r --cached NAME`. Earlier commits still have them."
        )
    return said


def _close_to_others(course: Course) -> bool:
    """Nothing inside a closed folder can be reached, whatever its own mode. False if it already was.

    A Hub's staff are let in by an ACL, which a change of the group's bits would mask.
    """
    mode = stat.S_IMODE(course.root.stat().st_mode)
    closed = mode & ~(0o007 if _has_acl(course) else 0o077)
    if closed != mode:
        course.root.chmod(closed)
    return closed != mode


def _has_acl(course: Course) -> bool:
    try:
        return "system.posix_acl_access" in os.listxattr(course.root)
    except (AttributeError, OSError):
        return False


def _allowed_lines(course: Course) -> list[str]:
    """git never looks inside an ignored folder, so each on the way is let in, and then emptied again."""
    teaching = [place for place in places.PLACES if place.is_teaching]
    allowed = [place.at(course, assignment="*", rest="*") for place in teaching]
    allowed += (course.root / name for name in (*_CODE, *_PROJECT_FILES))
    if (masters := course.source("*").parent) != course.root:
        allowed += (masters / name for name in (*_CODE, "*.ipynb"))
    folders = {place.at(course, assignment="*") for place in teaching if place.step or place is places.CHECKS}
    lines: dict[int, set[str]] = defaultdict(set, {0: {"/*"}})
    last = set()
    for path in allowed:
        parts = course.shown(path).split("/")
        if parts[0] == "..":
            continue
        for depth in range(1, len(parts)):
            lines[2 * depth - 1].add(f"!/{'/'.join(parts[:depth])}/")
            lines[2 * depth].add(f"/{'/'.join(parts[:depth])}/*")
        last.add(f"!/{'/'.join(parts)}{'/' * (path in folders)}")
    return [*(line for depth in sorted(lines) for line in sorted(lines[depth])), *sorted(last), *_LITTER]


def _already_in_git(course: Course) -> list[str]:
    """The files and folders at the top of the course that git tracks, though they are now ignored."""
    command = ["git", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]
    try:
        listed = subprocess.run(command, cwd=course.root, capture_output=True, check=False).stdout
    except OSError:
        return []
    return sorted({name.partition("/")[0] for name in listed.decode(errors="replace").split("\0") if name})
