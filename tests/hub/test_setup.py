import re
import socket

import pytest
from click.testing import CliRunner
from hub.running import set_hub
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from autograder.cli import main
from autograder.errors import CourseError
from autograder.gradebook.connection import open_gradebook
from autograder.hub import accounts, setup
from autograder.hub.installers import uv_variables
from autograder.hub.members import Members, read_members
from autograder.hub.removal import check_removable
from autograder.hub.serving import Address
from autograder.hub.site import Site
from autograder.hub.system import closed_parent
from autograder.store.course import Course


def members(course, roster, staff):
    set_hub(course.root, staff=staff)
    with open_gradebook(course) as gradebook:
        for student in roster:
            gradebook.add_student(student)
    return read_members(Course(course.root))


def test_members_are_the_staff_and_the_roster_without_the_trial(course):
    assert members(course, ["s2", "ta", "s1", "trial-student1"], ["ta"]) == Members(("ta",), ("s1", "s2"))


@pytest.mark.parametrize(
    "roster, staff, cause",
    [
        (["s1"], [], "no staff"),
        (["TA"], ["ta"], "differ only in capitals"),
        ([], ["../x"], "cannot be a login"),
    ],
)
def test_members_that_would_not_be_safe_are_refused(course, roster, staff, cause):
    with pytest.raises(CourseError, match=cause):
        members(course, roster, staff)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(min_size=1, max_size=64), min_size=2, max_size=2, unique_by=str.lower))
def test_every_login_gets_its_own_valid_account_name(site, logins):
    names = {accounts.account_name(site, login) for login in logins}
    assert len(names) == 2 and all(re.fullmatch("bv-[a-z0-9-]{1,29}", name) for name in names)


def test_an_account_that_the_hub_did_not_make_is_never_taken_or_removed(site, monkeypatch):
    calls = []
    monkeypatch.setattr(accounts, "run", lambda *command, **_: calls.append(command))
    monkeypatch.setattr(accounts.psutil, "process_iter", lambda _: [])
    monkeypatch.setattr(accounts, "account_name", lambda site, login: login)
    with pytest.raises(CourseError, match="is not this Hub's"):
        accounts.make_accounts(site, ["nobody"])
    accounts.remove_accounts(site, ["nobody"])
    assert calls == []


def test_a_course_that_the_formgrader_could_not_reach_is_refused(site, tmp_path):
    tmp_path.chmod(0o700)
    assert closed_parent(site.course.root) in (tmp_path, *tmp_path.parents)
    with pytest.raises(CourseError, match="Move the course"):
        setup.check_place(site)


def test_a_site_is_never_taken_from_another_course_or_other_files(site, tmp_path, monkeypatch):
    monkeypatch.setattr(setup, "closed_parent", lambda path: None)
    setup.check_place(site)
    moved = Site(Course(site.course.root.rename(tmp_path / "moved")))
    setup.check_place(moved)

    moved.received.rmdir()
    with pytest.raises(CourseError, match="another course"):
        setup.check_place(moved)
    site.course.root.mkdir()
    with pytest.raises(CourseError, match="Remove it from there"):
        check_removable(moved)
    site.course_link.unlink()
    with pytest.raises(CourseError, match="holds other files"):
        setup.check_place(moved)
    with pytest.raises(CourseError, match="nothing to remove"):
        check_removable(moved)


def test_passwords_never_cross_a_network_as_plain_text():
    Address("127.0.0.1", 8000).check()
    with pytest.raises(CourseError, match="--certificate"):
        Address("0.0.0.0", 8000).check()


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CourseError, match="another --port"):
        Address(*taken.getsockname()).check_free()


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
