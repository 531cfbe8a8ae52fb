"""hub-0.1.tar.xz is a course and its mailboxes, as bvkit 0.1's own code left them. It allows one attempt.

s1 had instant feedback, and then handed in again. s2 had feedback from staff too. s3's last work is still
in the mailbox.
"""

import os
import pwd
import tarfile
import tempfile
from pathlib import Path

import pytest
import tiny
from hub.running import set_hub

from autograder.course.exchange.handing_out import handed_out_ids
from autograder.course.exchange.returning import feedback_of
from autograder.files import read_folder
from autograder.hub import accounts, passwords, running
from autograder.hub.enrolment import enrol
from autograder.hub.folder import HubFolder
from autograder.hub.members import Members
from autograder.hub.old_mailboxes import inbox, moving
from autograder.hub.system import run
from autograder.store.course import Course
from autograder.store.receipts import attempts_left, receipts_of
from autograder.store.returned import KeptFeedback, grants_of


@pytest.fixture
def old():
    with (
        tempfile.TemporaryDirectory() as scratch,
        tarfile.open(Path(__file__).with_name("hub-0.1.tar.xz")) as tar,
    ):
        tar.extractall(scratch, filter="fully_trusted")
        root = Path(scratch).resolve()
        set_hub(root / "course", folder=str(root / "hub"), grade_on_submit=True, feedback_attempts=1)
        (root / "hub/course").symlink_to(root / "course")
        yield HubFolder(Course(root / "course"))


def test_work_attempts_and_feedback_are_carried_once(old):
    course = old.course
    moving.carry_work(old)
    carried = read_folder(course.root)
    moving.carry_work(old)
    assert read_folder(course.root) == carried

    assert handed_out_ids(course) == [tiny.ID]
    assert b"the last word" in (course.submitted("s3", tiny.ID) / tiny.FILE).read_bytes()
    histories = {student: receipts_of(course, student, tiny.ID) for student in ("s1", "s2", "s3")}
    outcomes = [[receipt.outcome for receipt in history] for history in histories.values()]
    assert outcomes == [["returned", "graded"], ["returned"], ["returned", "waiting"]]
    for student, history in histories.items():
        assert attempts_left(course, history) == 0
        assert feedback_of(course, tiny.ID, student).timestamp == history[0].time
        assert (
            b"That is the median."
            in KeptFeedback(course, student, tiny.ID, history[0].time).pages()["tiny.html"]
        )
    assert [grants_of(course, student, tiny.ID)[0].autograded_only for student in histories] == [
        True,
        False,
        True,
    ]


def test_a_link_in_a_mailbox_is_not_followed(old):
    parcel = max(old.root.glob("mailboxes/s3/*/inbound/*"))
    (parcel / "answers.ipynb").symlink_to(old.course.master(tiny.ID))
    read = inbox.read_parcel(parcel)
    assert "answers.ipynb" not in read.files and read.left == ["'answers.ipynb': it is a link"]


@pytest.mark.hub
def test_homes_and_passwords_stay_and_the_formgrader_goes(old):
    import pamela

    grader, student = (accounts.account_name(old, login) for login in ("-grader", "s1"))
    old.private.mkdir()
    old.homes.mkdir(exist_ok=True)
    try:
        for name in (grader, student):
            run("useradd", "--create-home", "--home-dir", old.homes / name, name)
        old.passwords.write_text(f"login,password,account\ns1,the-first-one,{student}\n")
        passwords.set_passwords({student: "one of their own"})
        (draft := old.homes / student / "draft.txt").write_text("unsubmitted")
        os.chown(master := old.course.master(tiny.ID), pwd.getpwnam(grader).pw_uid, -1)

        running.remove_trial(old, print)
        accounts.make_site_account(old)
        assert enrol(old, Members(("ta",), ("s1",))) == ["ta"]
        pamela.authenticate(student, "one of their own")
        assert draft.read_text() == "unsubmitted" and master.stat().st_uid == 0
        assert grader not in accounts.own_accounts(old) and not moving.has_mailboxes(old)
    finally:
        running.remove(old, lambda: True, print)
