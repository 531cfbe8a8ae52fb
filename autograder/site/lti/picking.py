"""The picker, inside the LMS's frame. It uses no cookie: its form carries what the launch said, sealed."""

from flask import Response, request

from autograder.course.exchange.handing_out import read_handout
from autograder.errors import CourseError
from autograder.lti.claims import Launch, Refused
from autograder.lti.targets import Target, targets_of
from autograder.site.access import for_anyone, waits_for_another_server
from autograder.site.defences import from_other_sites
from autograder.site.lti.common import blueprint, connected, in_lms, seal, this_tool, unseal
from autograder.site.state import site
from autograder.store.lti import Connection


def picker_page(connection: Connection, launched: Launch) -> Response:
    from autograder.lti.platform import is_safe_address

    if launched.role != "staff":
        raise Refused("Only the course's instructors can add links to this site.", 403)
    settings = launched.picker_settings
    if not is_safe_address(str(settings.get("deep_link_return_url"))):
        raise Refused("Your LMS gave no https:// address to send the choice to.")
    facts = {
        "to": _course_of(connection),
        "deployment": launched.deployment_id,
        "settings": {name: settings.get(name) for name in ("deep_link_return_url", "data")},
        "takes_several": settings.get("accept_multiple") in (True, "true"),
        "has_columns": settings.get("accept_lineitem") not in (False, "false"),
    }
    return _page(seal("picker", facts), bool(facts["takes_several"]))


@blueprint.post("/lti/pick")
@for_anyone
@from_other_sites
@waits_for_another_server
def pick() -> Response:
    """It may wait for a worker, which alone can tell what hidden checks are worth."""
    from autograder.lti.picker import link_to, signed_answer

    connection, course, sealed = connected(), site.course, request.form.get("picker", "")
    if not (facts := unseal("picker", sealed)) or facts["to"] != _course_of(connection):
        raise Refused("This picker has expired. Close it, and open it again.")
    offered = [Target(), *(each for name in course.assignment_ids() for each in targets_of(course, name))]
    keys, takes_several = set(request.form.getlist("choice")), facts["takes_several"]
    chosen = [each for each in offered if each.key in keys]
    try:
        if len(chosen) < len(keys):
            raise CourseError("The assignments have changed since you opened this. Choose again.")
        if not chosen or (len(chosen) > 1 and not takes_several):
            raise CourseError("Choose at least one." if takes_several else "Choose one.")
        links = [link_to(course, site.engine, this_tool(), each, facts["has_columns"]) for each in chosen]
    except CourseError as error:
        return _page(sealed, takes_several, error.on_site)
    answer = signed_answer(course, connection, facts["deployment"], facts["settings"], links)
    return in_lms("picked", address=facts["settings"]["deep_link_return_url"], answer=answer)


def _page(sealed: str, takes_several: bool, fault: str = "") -> Response:
    course = site.course
    rows = [(name, read_handout(course, name), targets_of(course, name)) for name in course.assignment_ids()]
    values = {"rows": rows, "home": Target(), "sealed": sealed, "takes_several": takes_several}
    return in_lms("picker", 422 if fault else 200, fault=fault, **values)


def _course_of(connection: Connection) -> list[str]:
    return [connection.issuer, connection.client_id, connection.bound.context_id if connection.bound else ""]
