"""Gives confined code an account to look up, since the machine's list of accounts is private.

A confined Python program gets a copy of this file, so it imports nothing of bvkit's.
"""

import os
import pwd

_NAME = "student"
_look_up = pwd.getpwuid


def _account(user: int, /) -> pwd.struct_passwd:
    if user != os.getuid():
        return _look_up(user)
    return pwd.struct_passwd((_NAME, "x", user, os.getgid(), "", os.environ.get("HOME", "/"), "/bin/sh"))


pwd.getpwuid = _account
