"""A click in the LMS goes to /lti/login, back to the LMS, to /lti/launch, and lastly to /lti/enter.

The LMS posts from another site, so the browser holds its cookies back until that last step, which is a GET.
"""

from typing import Any

from flask import (
    Response,
    after_this_request,
    current_app,
    g,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue

from autograder.course.exchange.handing_out import handed_out_ids
from autograder.course.quizzes.own import own_quiz
from autograder.lti.claims import AGAIN, Launch, Refused
from autograder.lti.columns import note_column
from autograder.lti.connecting import Offer, follow_course
from autograder.lti.launches_under_way import LAUNCH_SECONDS, LaunchesUnderWay
from autograder.lti.matching import match, member_of
from autograder.lti.targets import Target
from autograder.lti.team import TeamListing, follow_launch, is_previewing
from autograder.site.access import (
    for_all_signed_in,
    for_anyone,
    member_behind,
    sign_in_as,
    signed_in_by,
    waits_for_another_server,
)
from autograder.site.defences import from_other_sites
from autograder.site.lti.common import OWN_ACCOUNT, blueprint, connected, in_lms, log_refusal, seal, this_tool
from autograder.site.lti.method import ByLms
from autograder.site.lti.picking import picker_page
from autograder.site.state import site, user
from autograder.store.lti import Connection
from autograder.store.quizzes import has_templates
from autograder.store.sign_ins import digest

_UNDER_WAY, _KEYS = "launches under way", "keys of the LMS"
blueprint.record_once(lambda setup: setup.app.extensions.update({_UNDER_WAY: LaunchesUnderWay(), _KEYS: {}}))


@blueprint.route("/lti/login", methods=["GET", "POST"])
@for_anyone
@from_other_sites
def login() -> ResponseReturnValue:
    from autograder.lti.launch import login_address

    connection, said = connected(), request.values
    if not (said.get("iss") and said.get("login_hint")):
        raise Refused(f"This address is for your LMS to use. {AGAIN}")
    if (said["iss"], said.get("client_id") or connection.client_id) != (
        connection.issuer,
        connection.client_id,
    ):
        raise Refused(
            "This site is registered with another LMS, or as another tool. Tell your instructor.", 403
        )
    hints = {name: said[name] for name in ("login_hint", "lti_message_hint") if said.get(name)}
    # The picker signs nobody in, and the LMS takes its answer only from within the frame.
    is_picker = "pick=1" in said.get("target_link_uri", "").partition("?")[2].split("&")
    if not (is_picker or request.headers.get("Sec-Fetch-Dest", _browsers_word()) == "document"):
        # The LMS honours its hints once, so the window must open before they are used.
        return in_lms("new_window", fields={"iss": said["iss"], **hints, "window": "own"})
    begun = _under_way().begin()
    response = redirect(login_address(connection, hints, this_tool().at("launch"), begun.state, begun.nonce))
    if not is_picker:
        response.set_cookie(value=begun.secret, max_age=LAUNCH_SECONDS, **_cookie(begun.nonce))
    return response


@blueprint.route("/lti/launch", methods=["GET", "POST"])
@for_anyone
@from_other_sites
@waits_for_another_server
def launch() -> ResponseReturnValue:
    from autograder.lti.launch import KeySet, verified

    connection, said = connected(), request.form
    if "error" in said:
        raise Refused(f"Your LMS did not vouch for you, perhaps because its page was open too long. {AGAIN}")
    if "id_token" not in said:
        raise Refused(f"This address is for your LMS to use. {AGAIN}")
    nonce = _under_way().nonce_in(said.get("state", ""))
    keys = current_app.extensions[_KEYS].setdefault(connection.key_set_url, KeySet(connection.key_set_url))
    launched = verified(said["id_token"], nonce, connection, keys)
    ticket = _under_way().use(nonce, launched)
    _name_for_log(launched)
    if not launched.is_from_bound_course(connection):
        return _other_course(connection, launched)
    follow_course(site.course, connection, launched.course)
    if launched.picker_settings:
        follow_launch(site.course, connection, _listing(launched), "picker")
        return picker_page(connection, launched)
    return redirect(url_for(".enter", ticket=ticket), 303)


@blueprint.get("/lti/enter")
@for_anyone
def enter() -> ResponseReturnValue:
    connection, course = connected(), site.course
    nonce, launched = _under_way().redeem(request.args.get("ticket", ""))
    _name_for_log(launched)
    if digest(request.cookies.get(_cookie(nonce)["key"], "")) != nonce:
        raise Refused(f"This launch was not begun in this browser, or it blocks this site's cookies. {AGAIN}")

    @after_this_request
    def forget(response: Response) -> Response:
        response.delete_cookie(**_cookie(nonce))
        return response

    if not launched.is_from_bound_course(connection):
        return _other_course(connection, launched)
    target = Target.asked_for(course, launched.asked)
    if target and target.graded and connection.bound and (column := launched.line_item(connection.bound)):
        note_column(course, target.graded, connection.bound.line_items_url, column)
    _admit(connection, launched)
    if target is None:
        return redirect(url_for(".onward", part="gone"))
    return redirect(url_for(".onward", to=target.assignment or None, part=target.part))


@blueprint.get("/lti/open")
@for_all_signed_in
def onward() -> ResponseReturnValue:
    """Each role has its own page for a link."""
    course, name, part = site.course, request.args.get("to", ""), request.args.get("part")
    if part == "gone":
        return _not_here("This link is out of date", "It led to an assignment that the course no longer has.")
    if name not in course.assignment_ids() or user.role == "marker":
        return redirect(url_for("students.home"))
    if part in ("practice", "quiz") and not has_templates(course, name):
        return _not_here("This link is out of date", f"{name} has no {part} at present.")
    if user.is_staff:
        pages = {"practice": "quiz_practice.of_class", "quiz": "quiz_staff.quiz"}
        return redirect(url_for(pages.get(part or "", "staff.assignment"), assignment_id=name))
    is_out = name in handed_out_ids(course, user.id)
    if part == "quiz" and not is_out:
        is_out = bool((quiz := own_quiz(course, name, user.id)).room or quiz.has_news)
    if not is_out:
        message = "You are signed in, and there is nothing to do yet. The same link will work once it opens."
        return _not_here(f"{name} is not open yet", message)
    pages = {"practice": "quiz_practice.question", "quiz": "quiz_results.quiz"}
    return redirect(url_for(pages.get(part or "", "students.assignment"), assignment_id=name))


def _admit(connection: Connection, launched: Launch) -> None:
    course, person = site.course, _listing(launched)
    if launched.is_test_student or is_previewing(course, connection, person):
        raise Refused(
            "The LMS's student view is kept off the roster. Leave it, and use the site's preview.", 403
        )
    login = colleague = follow_launch(course, connection, person, "link")
    # A student's grades need their two accounts linked, however they sign in.
    found = match(course, connection.issuer, member_of(launched.claims)) if person.role == "student" else None
    if not connection.signs_in:
        return
    if found and not (login := found.student):
        raise Refused(found.message, 403)
    if not login:
        raise Refused("This site is for the course's students, teachers and teaching assistants.", 403)
    if colleague and signed_in_by() and session.get(OWN_ACCOUNT) == [connection.issuer, launched.account]:
        # Becoming someone else would lose what their other tabs hold, and their say over the connection.
        return
    if member_behind(sign_in := ByLms.sign_in(connection, login, is_on_team=bool(colleague))) is None:
        raise Refused(f"The course's connection has just changed. {AGAIN}", 409)
    sign_in_as(sign_in)


def _other_course(connection: Connection, launched: Launch) -> Response:
    """Nothing is stored. An instructor gets a link, which only the site's own staff can follow."""
    offer = None
    if launched.role == "staff" and launched.course.context_id and launched.deployment_id:
        offer = Offer(
            issuer=connection.issuer,
            client_id=connection.client_id,
            deployment_id=launched.deployment_id,
            course=launched.course,
            product=launched.product,
            by=launched.name[:100],
        )
    is_taken = connection.bound is not None and connection.bound.context_id != launched.course.context_id
    sealed = seal("offer", offer.model_dump() | {"account": launched.account}) if offer else None
    if not offer:
        log_refusal("It came from a course that is not connected.")
    return in_lms("other_course", 403, offer=sealed, is_taken=is_taken)


def _name_for_log(launched: Launch) -> None:
    member = member_of(launched.claims)
    g.launched_by = member.login.lower() or member.email or member.account[:128]


def _listing(launched: Launch) -> TeamListing:
    return TeamListing(launched.account, launched.name, launched.role)


def _not_here(title: str, message: str) -> str:
    return render_template("message.html", title=title, message=message)


def _browsers_word() -> str:
    """An old browser does not say what it is loading, so it goes by way of the page with the button."""
    return "document" if request.values.get("window") == "own" else ""


def _cookie(nonce: str) -> dict[str, Any]:
    """One for each launch, so that several tabs can launch at once. It is guarded as the site's own is."""
    config = current_app.config
    return {
        "key": f"{config['SESSION_COOKIE_NAME']}-launch-{nonce[:10]}",
        "path": config["SESSION_COOKIE_PATH"],
        "secure": config["SESSION_COOKIE_SECURE"],
        "httponly": True,
        "samesite": "Lax",
    }


def _under_way() -> LaunchesUnderWay:
    launches: LaunchesUnderWay = current_app.extensions[_UNDER_WAY]
    return launches
