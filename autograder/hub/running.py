"""The things that `bvkit hub` does, each from start to end."""

import pwd
from collections.abc import Callable
from pathlib import Path

from autograder.course.exchange.handing_out import open_for_handing_out
from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people, read_people
from autograder.hub import campus, removal, setup
from autograder.hub.accounts import site_account
from autograder.hub.address import HubAddress
from autograder.hub.disk import limiting_disk
from autograder.hub.enrolment import Enrolment, enrol
from autograder.hub.folder import HubFolder
from autograder.hub.members import TRIAL, Members, read_members
from autograder.hub.messages import welcome
from autograder.hub.old_mailboxes import moving
from autograder.hub.serving import serve, write_config
from autograder.hub.site_port import reserved_port
from autograder.model.person import Person

Say = Callable[[str], None]


def run(hub: HubFolder, address: HubAddress, extra: Path | None, is_trial: bool, say: Say) -> None:
    """Serve our own Hub until it is stopped. `extra` is the instructor's own JupyterHub configuration."""

    def members() -> Members:
        return TRIAL if is_trial else read_members(hub.course)

    address.check()
    setup.require_root()
    at_first = members()
    setup.claim(hub)
    with setup.sole_use(hub):
        address.check_free()
        _carry_across(hub, say)
        setup.set_up(hub, say)
        if is_trial:
            with writing(hub.course) as db:
                new = sorted(set(TRIAL.students) - set(read_people(db)))
                add_people(db, (Person(login, "Simulated", f"Student {login[-1]}") for login in new))
        enrol(hub, at_first)
        (enrolment := Enrolment(hub, members, say)).follow()
        with reserved_port(pwd.getpwnam(site_account(hub)).pw_uid) as site_port:
            write_config(hub, address, site_port, extra, is_trial, say)
            with limiting_disk(hub, say):
                serve(hub, enrolment, say, welcome(hub, at_first, address.url))


def join(hub: HubFolder, site_url: str | None, hub_url: str | None, say: Say) -> None:
    """Say how to add the course to a Hub that is already there."""
    instructions = campus.instructions(hub.course, site_url, hub_url)
    if moving.has_mailboxes(hub):
        setup.require_root()
        with setup.sole_use(hub):
            _carry_across(hub, say)
        say("Take the two runpy lines out of your jupyterhub_config.py. What follows replaces them.\n")
    open_for_handing_out(hub.course)
    say(instructions)


def remove_trial(hub: HubFolder, say: Say) -> None:
    setup.require_root()
    removal.check_removable(hub)
    with setup.sole_use(hub):
        _carry_across(hub, say)
        removal.remove_trial(hub)
    say("Removed the trial.")


def remove(hub: HubFolder, confirm: Callable[[], object], say: Say) -> None:
    """`confirm` raises if the instructor thinks better of it."""
    if hub.course.settings.hub.campus and not hub.course_link.is_symlink():
        say("Nothing was made on this machine. Take the course's lines out of your Hub's configuration.")
        return
    setup.require_root()
    removal.check_removable(hub)
    with setup.sole_use(hub):
        confirm()
        say("Removing.")
        _carry_across(hub, say)
        removal.remove_hub(hub)
    say("Removed the Hub. The course keeps its submissions.")


def _carry_across(hub: HubFolder, say: Say) -> None:
    if moving.has_mailboxes(hub):
        moving.carry_work(hub)
        moving.retire(hub)
        say("The work in the earlier Hub's mailboxes is now in the course.")
