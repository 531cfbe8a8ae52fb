"""`bvkit doctor` passes a sound course, and names each fault."""

import pytest
import tiny

from autograder.course.exchange.handing_out import FOLDER, hand_out, open_for_handing_out
from autograder.hub.doctor.grading import check_releases, check_routes
from autograder.hub.doctor.permissions import check_permissions
from autograder.hub.folder import HubFolder


def faults(findings):
    return [f"{finding.text} {finding.remedy}" for finding in findings if finding.level == "FAULT"]


def test_a_sound_course_passes_and_its_gradebook_is_untouched(course, tmp_path):
    gradebook = (course.root / "gradebook.db").rename(tmp_path / "elsewhere.db")
    config, before = course.root / "nbgrader_config.py", gradebook.read_bytes()
    config.write_text(f"get_config().CourseDirectory.db_url = 'sqlite:///{gradebook}'\n{config.read_text()}")
    output = tiny.run(course.root, "bvkit", "doctor")
    assert "can be confined" in output and "the same scores on tiny" in output
    assert gradebook.read_bytes() == before


@pytest.mark.slow
def test_routes_that_miss_our_configuration_are_named(course):
    (course.root / "nbgrader_config.py").unlink()
    command, button = faults(check_routes(HubFolder(course)))
    assert command.startswith("`nbgrader autograde` failed") and "Restore nbgrader_config.py" in command
    assert button.startswith("formgrader's button failed")


def test_a_stale_release_and_a_stale_hand_out_are_told_apart(course):
    open_for_handing_out(course)
    hand_out(course, tiny.ID)
    assert faults(check_releases(hub := HubFolder(course))) == []
    (course.root / FOLDER / tiny.ID / "solutions.txt").touch()
    assert "What students fetch" in faults(check_releases(hub))[0]
    tiny.edit(course.master(tiny.ID), "Why square?", "Why?")
    assert faults(check_releases(hub)) == [
        "release/tiny does not match its source. Run `bvkit release tiny`."
    ]


def test_a_hub_whose_work_is_not_yet_carried_across_is_named(hub_folder):
    (hub_folder.root / "mailboxes").mkdir()
    assert "carries its work across" in faults(check_permissions(hub_folder))[0]
