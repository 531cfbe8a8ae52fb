"""Signing in, by a personal link or through JupyterHub, and signing out."""

from flask import Blueprint, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from autograder.site import access
from autograder.site.access import for_anyone, member_behind, sign_in_as, waits_for_another_server
from autograder.site.hub_sign_in import BEGUN, ByHub
from autograder.site.methods import ByLink
from autograder.site.state import site

blueprint = Blueprint("sign_in", __name__)


@blueprint.route("/link/<token>", methods=["GET", "POST"])
@for_anyone
def by_link(token: str) -> ResponseReturnValue:
    """It asks first. Otherwise a classmate's link could quietly send your work to their account."""
    if (person := member_behind(sign_in := ByLink.sign_in(token))) is None:
        abort(404, "This link has been revoked, or part of it is missing. Ask your instructor for a new one.")
    if request.method != "POST":
        return render_template("link.html", person=person)
    sign_in_as(sign_in)
    return redirect(f"{request.script_root}/")


@blueprint.get("/oauth_callback")
@for_anyone
@waits_for_another_server
def from_hub() -> ResponseReturnValue:
    if not isinstance(hub := access.methods().get(ByHub.name), ByHub):
        abort(400, "This site does not sign people in through a Hub. Open your personal link.")
    sign_in, then = hub.finish(request.args.get("state", ""), request.args.get("code", ""))
    if sign_in is None or member_behind(sign_in) is None:
        abort(403, "The Hub does not let you use this course. Ask your instructor.")
    sign_in_as(sign_in, keep=(BEGUN,))
    return redirect(site.address.url + then.lstrip("/"))


@blueprint.post("/sign-out")
@for_anyone
def sign_out() -> ResponseReturnValue:
    if elsewhere := access.sign_out():
        return redirect(elsewhere)
    message = access.advice() or "Your personal link signs you in again."
    return render_template("message.html", title="Signed out", message=message)
