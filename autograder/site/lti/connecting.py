"""Staff connect the site to an LMS, and choose the course there."""

import contextlib
import secrets
import threading
from collections.abc import Iterator

from flask import abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from autograder.errors import CourseError
from autograder.lti import connecting
from autograder.lti.claims import Refused
from autograder.site import forms
from autograder.site.access import for_anyone, signed_in_by, waits_for_another_server
from autograder.site.lti.common import OWN_ACCOUNT, blueprint, in_lms, this_tool, unseal
from autograder.site.lti.method import ByLms
from autograder.site.stale_pages import unchanged
from autograder.site.state import site
from autograder.site.wording import say
from autograder.store.lms_team import read_lms_team
from autograder.store.lti import Connection, read_connection, read_invitation

_FIELDS = ("issuer", "client_id", "login_url", "token_url", "key_set_url", "token_audience", "product")
_registering = threading.Lock()


@blueprint.get("/staff/lms")
def lms(fault: str = "") -> str:
    course = site.course
    return render_template(
        "lti/lms.html",
        connection=read_connection(course),
        invitation=read_invitation(course),
        tool=this_tool(),
        team={login: each.role for login, each in sorted(read_lms_team(course).items()) if each.role},
        may_change=signed_in_by() != ByLms.name,
        shown=_shown(),
        fault=fault,
    )


@blueprint.post("/staff/lms/invite")
def invite() -> ResponseReturnValue:
    with _changing():
        connecting.invite(site.course)
    return _back()


@blueprint.post("/staff/lms/connect")
def connect() -> ResponseReturnValue:
    from autograder.lti.registration import require_usable

    try:
        typed = Connection.model_validate({name: forms.text(name)[:1000] for name in _FIELDS})
        with _changing():
            connecting.connect(site.course, _with_default(require_usable(typed)))
    except CourseError as error:
        return lms(error.on_site), 422
    return _back()


@blueprint.route("/staff/lms/course", methods=["GET", "POST"])
def choose_course() -> ResponseReturnValue:
    if not (facts := unseal("offer", request.args.get("offer", ""))):
        abort(400, "This has expired. Open the site from your course in the LMS again.")
    offer = connecting.Offer.model_validate(facts)
    with _changing():
        if request.method != "POST":
            return render_template(
                "lti/offer.html", offer=offer, connection=read_connection(site.course), shown=_shown()
            )
        connecting.accept(site.course, offer)
    session[OWN_ACCOUNT] = [offer.issuer, facts.get("account")]
    say(f"{offer.course.name} is connected. Go back to it, and add links from its picker.")
    return _back()


@blueprint.post("/staff/lms/signing-in")
def signing_in() -> ResponseReturnValue:
    with _changing():
        connecting.let_sign_in(site.course, "allow" in request.form)
    return _back()


@blueprint.post("/staff/lms/disconnect")
def disconnect() -> ResponseReturnValue:
    with _changing():
        (connecting.let_go_of_course if "course" in request.form else connecting.disconnect)(site.course)
    return _back()


@blueprint.get("/lti/register")
@for_anyone
@waits_for_another_server
def register() -> ResponseReturnValue:
    """The LMS's administrator has no sign-in here. The address's key stands for the staff who made it."""
    from autograder.lti.registration import register

    invitation, key = read_invitation(site.course), request.args.get("key", "")
    if not (invitation and secrets.compare_digest(invitation.key.encode(), key.encode())):
        raise Refused("This address has expired, or has been used. Ask the instructor for a new one.", 403)
    if not (configuration := request.args.get("openid_configuration")):
        message = "Paste this address into your LMS, where it asks for a tool's dynamic registration URL."
        return in_lms("notice", title="This address is for your LMS", message=message)
    if not _registering.acquire(blocking=False):
        raise Refused("A registration is under way. Wait a minute, and look again.", 409)
    try:
        connection = register(this_tool(), configuration, request.args.get("registration_token"))
        if read_invitation(site.course) != invitation:
            raise CourseError("This address was withdrawn just now. Ask the instructor for a new one.")
        connecting.connect(site.course.acting(invitation.by, ""), _with_default(connection))
    except CourseError as error:
        raise Refused(error.on_site, 502) from None
    finally:
        _registering.release()
    return in_lms("registered", connection=connection)


@blueprint.get("/lti/keys")
@for_anyone
def keys() -> ResponseReturnValue:
    from autograder.lti.platform import public_keys

    return public_keys(site.course)


@contextlib.contextmanager
def _changing() -> Iterator[None]:
    if signed_in_by() == ByLms.name:
        abort(403, "Only the site's own staff can change its connection. Sign in with your personal link.")
    with unchanged("The connection", _shown):
        yield


def _shown() -> list[object]:
    if (now := read_connection(site.course)) is None:
        return []
    return [now.issuer, now.client_id, now.bound and now.bound.context_id, now.signs_in]


def _with_default(connection: Connection) -> Connection:
    """Where there is a Hub, it stays the only one to vouch for people until staff say otherwise."""
    return connection.model_copy(update={"signs_in": not site.address.hub})


def _back() -> ResponseReturnValue:
    return redirect(url_for(".lms"), 303)
