"""Setting up a Hub: its members, accounts and passwords."""

import contextlib
import re
import socket
import subprocess
from datetime import datetime

import pytest
from click.testing import CliRunner
from hub.running import set_hub
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from autograder.cli import main
from autograder.errors import CourseError
from autograder.gradebook.connection import open_gradebook
from autograder.hub import accounts, enrolment, passwords, setup
from autograder.hub.address import HubAddress
from autograder.hub.folder import HubFolder
from autograder.hub.installers import uv_variables
from autograder.hub.members import Members, read_members
from autograder.hub.removal import check_removable, erase_member
from autograder.hub.staff_kernels import holds_students_files
from autograder.hub.system import closed_parent
from autograder.store.course import Course
from autograder.store.former_names import remember_id
from autograder.store.journal import NameChange, begin_change


def members(course, roster, staff, markers=()):
    set_hub(course.root, staff=staff, markers=markers)
    with open_gradebook(course) as gradebook:
        for student in roster:
            gradebook.add_student(student)
    return read_members(Course(course.root))


def test_members_are_the_staff_and_the_roster_without_the_trial(course):
    assert members(course, ["s2", "ta", "s1", "trial-student1"], ["ta"]) == Members(("ta",), ("s1", "s2"))


def test_a_marker_is_no_student_and_one_who_is_also_staff_is_staff(course):
    found = members(course, ["s1", "m1"], ["ta"], ["m1", "ta", "m2", "m2", "../x"])
    assert (found.staff, found.markers, found.students) == (("ta",), ("m1", "m2"), ("s1",))
    assert len(found.left_out) == 1


def test_a_hub_needs_staff(course):
    with pytest.raises(CourseError, match="no staff"):
        members(course, ["s1"], [], ["m1"])


def test_members_are_not_read_halfway_through_a_change_of_id(course):
    begin_change(course, NameChange(of="student", old="a", new="b", actor=course.actor, at=datetime.now()))
    with pytest.raises(CourseError, match="under way"):
        members(course, ["b"], ["ta"])


def test_odd_logins_are_named_and_stop_nobody_else(course):
    found = members(course, ["s1", "has space", "TA", "Twin", "twin"], ["ta", "lecturer", "../x"])
    assert found.everyone == ("lecturer", "s1")
    named = {line.split("'")[1] for line in found.left_out}
    assert named == {"has space", "TA", "ta", "Twin", "twin", "../x"}


def test_the_roster_is_followed_and_a_fault_is_said_once(hub_folder, monkeypatch):
    enrolled, said, course = [], [], hub_folder.course
    monkeypatch.setattr(enrolment, "enrol", lambda hub, members: enrolled.append(members.everyone))
    follower = enrolment.Enrolment(hub_folder, lambda: read_members(course), said.append)
    for roster, staff in (([], ["ta"]), ([], ["ta"]), (["s1"], ["ta"]), ([], []), ([], [])):
        with contextlib.suppress(CourseError):
            members(course, roster, staff)
        follower.follow()
    assert enrolled == [("ta",), ("ta", "s1")]
    assert len(said) == 1 and "stay as they were" in said[0]


@pytest.mark.parametrize(
    "chosen, again, cause",
    [
        ("long enough", "long enough!", "differ"),
        ("short", "short", "10 to 200"),
        ("two lines\nof text", "two lines\nof text", "ordinary characters"),
        ("the first one", "the first one", "must differ"),
    ],
)
def test_new_passwords_that_are_refused(chosen, again, cause):
    assert cause in passwords.fault_in(chosen, again, ["the first one"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(min_size=1, max_size=64), min_size=2, max_size=2, unique_by=str.lower))
def test_every_login_gets_its_own_valid_account_name(hub_folder, logins):
    names = {accounts.account_name(hub_folder, login) for login in logins}
    assert len(names) == 2 and all(re.fullmatch("bv-[a-z0-9-]{1,29}", name) for name in names)


def test_an_account_that_the_hub_did_not_make_is_never_taken_or_removed(hub_folder, monkeypatch):
    calls = []
    monkeypatch.setattr(accounts, "run", lambda *command, **_: calls.append(command))
    monkeypatch.setattr(accounts.psutil, "pids", list)
    monkeypatch.setattr(accounts, "account_name", lambda hub, login: login)
    with pytest.raises(CourseError, match="is not this Hub's"):
        accounts.make_accounts(hub_folder, ["nobody"])
    accounts.remove_accounts(hub_folder, ["nobody"])
    assert calls == []


def test_a_changed_id_takes_its_home_along_and_a_newcomer_with_the_old_one_does_not(hub_folder, monkeypatch):
    calls, old, new = [], *(accounts.account_name(hub_folder, login) for login in ("old", "new"))
    existing = set()

    def run(tool, *options):
        calls.append((tool, options[-1]))
        if tool == "usermod":
            existing.symmetric_difference_update({options[1], options[-1]})
        if tool == "useradd":
            existing.add(options[-1])

    monkeypatch.setattr(accounts, "run", run)
    monkeypatch.setattr(accounts, "own_accounts", lambda hub: set(existing))
    monkeypatch.setattr(accounts, "end_processes", lambda hub, names: None)
    monkeypatch.setattr(enrolment, "give_first_passwords", lambda hub, logins, new: [])
    enrolment.enrol(hub_folder, Members((), ("old",)))
    remember_id(hub_folder.course, "old", "new")
    for _ in range(2):
        enrolment.enrol(hub_folder, Members((), ("new", "old")))
    assert [call for call in calls if "user" in call[0]] == [
        ("useradd", old),
        ("usermod", old),
        ("useradd", old),
    ]
    assert existing == {old, new}


def test_an_erased_student_leaves_the_passwords_file_and_a_dropped_one_stays(hub_folder, monkeypatch):
    logins = members(hub_folder.course, ["erased", "dropped"], ["ta"]).everyone
    existing = {accounts.account_name(hub_folder, login) for login in logins}
    for module in (accounts, passwords):
        monkeypatch.setattr(module, "own_accounts", lambda hub: set(existing))
    monkeypatch.setattr(accounts, "remove_accounts", lambda hub, names: existing.difference_update(names))
    monkeypatch.setattr(passwords, "set_passwords", lambda by_account: None)
    monkeypatch.setattr("os.geteuid", lambda: 0)
    passwords.give_first_passwords(hub_folder, logins, logins)
    before = passwords.first_passwords(hub_folder.passwords)
    erase_member(hub_folder.course, "erased")
    passwords.give_first_passwords(hub_folder, ["ta"], ())
    assert passwords.first_passwords(hub_folder.passwords) == {name: before[name] for name in existing}
    assert "erased" not in hub_folder.passwords.read_text() and len(existing) == 2


def test_a_course_that_staff_could_not_reach_is_refused(hub_folder, tmp_path):
    tmp_path.chmod(0o700)
    assert closed_parent(hub_folder.course.root) in (tmp_path, *tmp_path.parents)
    with pytest.raises(CourseError, match="Move the course"):
        setup.check_place(hub_folder)


def test_a_folder_is_never_taken_from_another_course_or_other_files(hub_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(setup, "closed_parent", lambda path: None)
    setup.check_place(hub_folder)
    moved = HubFolder(Course(hub_folder.course.root.rename(tmp_path / "moved")))
    setup.check_place(moved)

    moved.received.rmdir()
    with pytest.raises(CourseError, match="another course"):
        setup.check_place(moved)
    hub_folder.course.root.mkdir()
    with pytest.raises(CourseError, match="Remove it from there"):
        check_removable(moved)
    hub_folder.course_link.unlink()
    with pytest.raises(CourseError, match="holds other files"):
        setup.check_place(moved)
    with pytest.raises(CourseError, match="nothing to remove"):
        check_removable(moved)


def test_passwords_never_cross_a_network_as_plain_text():
    HubAddress("127.0.0.1", 8000).check()
    with pytest.raises(CourseError, match="--certificate"):
        HubAddress("0.0.0.0", 8000).check()
    with pytest.raises(CourseError, match="Use https"):
        HubAddress("127.0.0.1", 8000, given_url="http://hub.example.edu").check()


def test_the_public_name_comes_from_the_certificate(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=old -addext"
    names = "subjectAltName=DNS:*.example.edu,DNS:hub.example.edu"
    subprocess.run(
        [*request.split(), names, "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    assert HubAddress("0.0.0.0", 443, certificate, key).url == "https://hub.example.edu"
    assert HubAddress("127.0.0.1", 8000, certificate, key).url == "https://127.0.0.1:8000"


def test_joining_another_hub_needs_no_root_and_keeps_its_secret(course, monkeypatch):
    monkeypatch.chdir(course.root)
    monkeypatch.setattr(setup.os, "geteuid", lambda: 1000)
    set_hub(course.root, campus=True)
    first, second = (CliRunner().invoke(main, ["hub"]) for _ in range(2))
    assert first.exit_code == 0 and "add_bvkit_course(c, {" in first.output
    assert first.output == second.output
    shared = CliRunner().invoke(main, ["hub", "--url", "https://x.edu:8443", "--hub-url", "https://x.edu"])
    assert "host name of its own" in shared.output


def test_no_kernel_of_the_staff_starts_among_students_files(course):
    own = [course.root, course.source("tiny") / "data", course.release("tiny"), course.root.parent]
    theirs = [course.submitted("s1", "tiny"), course.autograded("s1", "tiny"), course.root / "received/s1/x"]
    assert [holds_students_files(course, folder) for folder in own + theirs] == [False] * 4 + [True] * 3


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CourseError, match="another --port"):
        HubAddress(*taken.getsockname()).check_free()


def test_without_root_the_command_says_so(course, monkeypatch):
    monkeypatch.chdir(course.root)
    monkeypatch.setattr(setup.os, "geteuid", lambda: 1000)
    done = CliRunner().invoke(main, ["hub", "--trial"])
    assert done.exit_code == 1 and "needs root" in done.output


def test_feedback_attempts_alone_is_an_error(course):
    set_hub(course.root, feedback_attempts=3)
    with pytest.raises(CourseError, match="needs grade_on_submit"):
        _ = Course(course.root).settings


def test_uv_uses_pips_index(monkeypatch):
    for name in ("UV_DEFAULT_INDEX", "UV_FIND_LINKS"):
        monkeypatch.delenv(name, raising=False)
    listed = (
        ":env:.index-url='file:///new?a=b'\nglobal.index-url='file:///old'\nglobal.find-links='\\n/a\\n/b'\n"
    )
    variables = uv_variables(listed)
    assert (variables["UV_DEFAULT_INDEX"], variables["UV_FIND_LINKS"]) == ("file:///new?a=b", "/a,/b")
