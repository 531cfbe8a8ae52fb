"""Who is asking, and whether they may. A view is for staff alone unless it is marked otherwise."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

from flask import Flask, abort, current_app, g, request, session
from werkzeug.exceptions import HTTPException

from autograder.gradebook.connection import reading
from autograder.gradebook.people import read_person
from autograder.site.methods import ByLink, FutureLogin, Method, NoAnswer, answered
from autograder.site.state import User, site
from autograder.store.links import OWNER
from autograder.store.sign_ins import SignIn

View = TypeVar("View", bound=Callable[..., object])
Audience = Literal["anyone", "signed in", "members", "markers", "staff"]
# Staff may open every view.
_ALSO_OPEN_TO = {"student": ("signed in", "members"), "marker": ("signed in", "markers")}
# Where the server leaves a claim that has already failed, so that no thread waits to hear that again.
FAILED_CLAIM = "bvkit.failed_claim"
_KEY = "sign-in"


class Claim(NamedTuple):
    method: Method
    login: FutureLogin


def for_anyone(view: View) -> View:
    vars(view)["audience"] = "anyone"
    return view


def for_all_signed_in(view: View) -> View:
    """The view must choose what to show by the role of `user`."""
    vars(view)["audience"] = "signed in"
    return view


def for_markers(view: View) -> View:
    """Markers and staff."""
    vars(view)["audience"] = "markers"
    return view


def for_members(view: View) -> View:
    """Students and staff. The view must take the student from `user`, never from the request."""
    vars(view)["audience"] = "members"
    return view


def waits_for_another_server(view: View) -> View:
    """Such a view has threads of its own, so that a slow server holds up nobody else."""
    vars(view)["waits"] = True
    return view


def may_wait(app: Flask, method: str, path: str) -> bool:
    try:
        endpoint, _ = app.url_map.bind("").match(path, method)
    except HTTPException:
        return False
    return getattr(app.view_functions[endpoint], "waits", False)


def audience_of(endpoint: str) -> Audience:
    view = current_app.view_functions[endpoint]
    return "anyone" if endpoint.rpartition(".")[2] == "static" else getattr(view, "audience", "staff")


def is_api() -> bool:
    return request.path.startswith("/api/")


def methods() -> dict[str, Method]:
    """By name, in the order in which they are asked about a token."""
    return {method.name: method for method in current_app.extensions["sign-in methods"]}


def guard() -> None:
    if request.endpoint is None or (audience := audience_of(request.endpoint)) == "anyone":
        return
    method, answer = request.environ.get(FAILED_CLAIM) or claim()
    if (login := _await(answer)) is None:
        if not is_api() and _current_sign_in():
            # Otherwise it would stand again, if the site restarted while its method could not be asked.
            site.links.sign_ins.end(session[_KEY])
        abort(401, "You are not signed in, or your sign-in has ended.")
    g.user = member(login, method)
    if g.user.is_staff or audience in _ALSO_OPEN_TO[g.user.role]:
        return
    if g.user.role == "marker":
        abort(403, "A marker can mark and answer regrade requests. Ask the instructor for anything else.")
    abort(403, "This is for the course's staff.")


def claim() -> Claim:
    """The API takes only a token and pages take only the cookie, so the API needs no CSRF token."""
    if not is_api():
        if (sign_in := _current_sign_in()) and (method := methods().get(sign_in.method)):
            return Claim(method, method.confirm(sign_in))
    elif token := request.authorization and request.authorization.token:
        for method in methods().values():
            if not (answer := method.holder(token)).done() or answer.exception() or answer.result():
                return Claim(method, answer)
    return Claim(methods()[ByLink.name], answered(None))


def member(login: str, method: Method) -> User:
    """The member of the course who has this login."""
    if login == OWNER and isinstance(method, ByLink):
        return User(OWNER, OWNER, "staff")
    if role := method.own_team_role(login):
        return User(login, login, role)
    course, any_case = site.course, method.ignores_case
    hub = course.settings.hub
    team = [each for each in hub.team if login in (each, each.lower() if any_case else each)]
    if team and not method.vouches_for_staff:
        abort(
            403, "Here, markers and staff sign in with a personal link. Ask whoever runs the site for yours."
        )
    if team:
        return User(team[0], team[0], "staff" if team[0] in hub.staff else "marker")
    with reading(course) as db:
        person = read_person(db, login, any_case=any_case)
    if person is None:
        abort(403, f"{login} is not on this course's roster or its team. Ask the instructor to add you.")
    return User(person.id, person.name or person.id, "student")


def member_behind(sign_in: SignIn) -> User | None:
    """None if its method does not vouch for it."""
    method = methods()[sign_in.method]
    return None if (login := _await(method.confirm(sign_in))) is None else member(login, method)


def sign_in_as(sign_in: SignIn, keep: tuple[str, ...] = ()) -> None:
    """For a view that has found its `member_behind`. `keep` names what else in the cookie is to stay."""
    sign_ins, earlier = site.links.sign_ins, session.get(_KEY, "")
    key = sign_ins.begin(sign_in)
    sign_ins.end(earlier)
    # Their other tabs can still save, but not those of whoever had the browser before.
    if sign_ins.is_for(earlier, sign_in.account):
        keep += ("csrf_token",)
    kept = {name: session[name] for name in keep if name in session}
    session.clear()
    session.update(kept | {_KEY: key})
    session.permanent = methods()[sign_in.method].outlasts_browser


def sign_out() -> str | None:
    """Copies of the cookie stop too. Returns the page that finishes the job, if there is one."""
    sign_in = _current_sign_in()
    site.links.sign_ins.end(session.get(_KEY, ""))
    session.clear()
    method = methods().get(sign_in.method) if sign_in else None
    return method.exit() if method else None


def entrance() -> str | None:
    """The page that signs someone in and brings them back here, if the site has one."""
    pages = (method.entrance(request.full_path.rstrip("?")) for method in methods().values())
    return next(filter(None, pages), None)


def advice() -> str | None:
    """How to sign in, where that is not only by a personal link."""
    return next(filter(None, (method.advice() for method in methods().values())), None)


def signed_in_by() -> str | None:
    """The name of the method."""
    return sign_in.method if (sign_in := _current_sign_in()) else None


def _current_sign_in() -> SignIn | None:
    return site.links.sign_ins.find(session.get(_KEY, ""))


def _await(answer: FutureLogin) -> str | None:
    try:
        return answer.result()
    except NoAnswer as silence:
        abort(502, str(silence))
