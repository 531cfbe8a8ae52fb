"""Building a release and handing it out are separate steps."""

from tiny import ID

from autograder.course.exchange.handing_out import handed_out_ids, open_for_handing_out


def test_only_an_assignment_that_is_named_is_handed_out(course, bvkit):
    open_for_handing_out(course)
    assert "Nothing was handed out" in bvkit("release")
    assert handed_out_ids(course) == []
    bvkit("release", ID)
    assert handed_out_ids(course) == [ID]
