"""Signing in, by a personal link or through JupyterHub, and signing out."""

from flask import Blueprint, abort, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from autograder.site import hub_sign_in
from autograder.site.access import for_anyone, member
from autograder.site.state import site

blueprint = Blueprint("sign_in", __name__)


@blueprint.route("/link/<token>", methods=["GET", "POST"])
@for_anyone
def by_link(token: str) -> ResponseReturnValue:
    """It asks first. Otherwise a classmate's link could quietly send your work to their account."""
    if (login := site.links.holder(token)) is None:
        abort(404, "This link has been revoked, or part of it is missing. Ask your instructor for a new one.")
    person = member(login)
    if request.method != "POST":
        return render_template("link.html", person=person)
    session.clear()
    session["link"], session.permanent = token, True
    return redirect(f"{request.script_root}/")


@blueprint.get("/oauth_callback")
@for_anyone
def from_hub() -> ResponseReturnValue:
    token, then = hub_sign_in.finish(request.args.get("state", ""), request.args.get("code", ""))
    if hub_sign_in.hub_login(token) is None:
        abort(403, "The Hub does not let you use this course. Ask your instructor.")
    session.pop("link", None)
    session["hub"] = token
    return redirect(site.address.url + then.lstrip("/"))


@blueprint.post("/sign-out")
@for_anyone
def sign_out() -> ResponseReturnValue:
    by_hub = "hub" in session
    session.clear()
    if by_hub:
        return redirect(hub_sign_in.hub_page("logout"))
    return render_template(
        "message.html", title="Signed out", message="Your personal link signs you in again."
    )
