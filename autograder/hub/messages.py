"""What `bvkit hub` tells the instructor once all is ready."""

from autograder.hub.accounts import read_passwords
from autograder.hub.members import TRIAL, Members
from autograder.hub.site import Site


def welcome(site: Site, members: Members, url: str) -> str:
    if members == TRIAL:
        passwords = read_passwords(site)
        lines = [f"  {login:18}{passwords[login]}" for login in members.everyone]
        lines = ["Logins and passwords:", *lines, "Afterwards, `bvkit hub --remove-trial` removes them."]
    else:
        lines = [
            f"Staff: {len(members.staff)}. Students: {len(members.students)}.",
            f"Their first passwords are in {site.passwords}",
        ]
    return "\n".join([*lines, f"The log is {site.log}", f"The Hub is ready at {url} (Ctrl-C stops it)"])


def campus_lines(site: Site) -> str:
    return (
        "The course is ready. End your jupyterhub_config.py with these lines, and restart your Hub:\n\n"
        "import runpy\n"
        f'runpy.run_path({str(site.hub_file)!r})["add_course"](c)'
    )
