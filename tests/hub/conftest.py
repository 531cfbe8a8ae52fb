import pytest
import tiny
from hub.running import set_hub

from autograder.hub.exchange import hand_out
from autograder.hub.site import Site
from autograder.store.course import Course


@pytest.fixture
def site(course, tmp_path):
    """A site with no accounts or environments: the mailboxes of s1 and s2 belong to whoever runs this."""
    set_hub(course.root, folder=str(tmp_path / "site"))
    site = Site(Course(course.root))
    for folder in (site.received, site.outbound):
        folder.mkdir(parents=True)
    site.course_link.symlink_to(course.root)
    for student in ("s1", "s2"):
        site.inbound(student).mkdir(parents=True)
        site.feedback(student).mkdir()
        site.inbound(student).with_name("outbound").symlink_to(site.outbound)
    hand_out(site.course, tiny.ID)
    return site
