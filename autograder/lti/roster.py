"""Makes the roster follow the LMS's. Only a reply that is whole, and about this course, changes anything."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode, urlsplit

from autograder.course.quizzes.marks import now
from autograder.course.record.sections import before_moving
from autograder.course.record.students import changed_details, drop_students
from autograder.errors import CourseError
from autograder.gradebook.backups import back_up
from autograder.gradebook.connection import reading, writing
from autograder.gradebook.history import note
from autograder.gradebook.lms_accounts import (
    Account,
    Database,
    read_accounts,
    remove_accounts,
    save_accounts,
    undecided_accounts,
)
from autograder.gradebook.lms_state import RosterState, read_roster_state, save_roster_state
from autograder.gradebook.people import enrolled_ids, read_people, update_people
from autograder.gradebook.regrouping import move
from autograder.gradebook.sections import members
from autograder.lti.matching import FROM_THE_LMS, match_all, member_of, sections_of
from autograder.lti.roles import role_of
from autograder.lti.service_calls import Bound, ServiceFailure, Services, bound_course
from autograder.lti.spec import ROSTER_SCOPE
from autograder.lti.team import TeamListing, follow_team
from autograder.model.history import AUTOMATIC, Action
from autograder.model.sections import LONGEST_NAME, MOST_EACH
from autograder.store.course import Course
from autograder.store.lms_team import read_lms_team

# A larger fall, by both measures, waits for staff. So does a fall by half.
MOST_DROPPED_UNASKED, LARGEST_SHARE_UNASKED = 2, 0.1
_KIND = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"

# What the LMS says of each active member, by their account.
Listing = dict[str, dict[str, Any]]


def follow_roster(course: Course, services: Services) -> bool:
    """Returns whether it could be read. If not, staff are shown why."""
    course, bound = course.acting(AUTOMATIC, ""), services.bound
    try:
        listing = _read(services)
        if _lacks_someone(course, bound, listing):
            # If someone leaves while the pages are being read, another person slips between two of them.
            listing |= _read(services)
        # Staff may have disconnected the course meanwhile.
        if not (still := bound_course(course)) or still.key != bound.key:
            return True
        follow_team(
            course,
            (TeamListing(key, member_of(said).name, role_of(said["roles"])) for key, said in listing.items()),
        )
        _apply(course, bound, listing)
    except CourseError as error:
        with writing(course) as db:
            state = read_roster_state(db, bound.key)
            save_roster_state(db, bound.key, state.model_copy(update={"failure": error.on_site}))
        return False
    return True


def undecided(db: Database, bound: Bound) -> list[Account]:
    """Those who have gone from the LMS, in a fall so large that it waits for staff."""
    return [each for each in undecided_accounts(db, bound.issuer) if each.listed_in == bound.key]


def decide(course: Course, bound: Bound, leavers: Collection[Account], drops: bool) -> None:
    with reading(course) as db:
        students = enrolled_ids(db).intersection(each.student for each in leavers)
    if drops:
        drop_students(course.acting(why="No longer in the LMS's course"), students)
    with writing(course) as db:
        accounts = read_accounts(db, bound.issuer)
        # Someone whom staff had dropped already is not the LMS's to bring back.
        left = {each.id: "dropped" if drops and each.student in students else "kept" for each in leavers}
        save_accounts(db, bound.issuer, (accounts[key].but(left=left[key]) for key in left.keys() & accounts))
        if not drops:
            note(
                db, course, "", [Action("Kept them, though the LMS does not list them", s) for s in students]
            )


def _read(services: Services) -> Listing:
    bound = services.bound
    if bound.connection.product.lower() == "canvas":
        # Canvas gives logins and sections only for a link. The course's own id is one that everybody has.
        parts = urlsplit(bound.members)
        query = "&".join(filter(None, [parts.query, urlencode({"rlid": bound.context_id})]))
        try:
            return _read_from(services, parts._replace(query=query).geturl())
        except ServiceFailure as failure:
            if not failure.is_refusal:
                raise
    return _read_from(services, bound.members)


def _read_from(services: Services, url: str) -> Listing:
    listing: Listing = {}
    for page in services.pages(ROSTER_SCOPE, url, _KIND):
        listed = page.get("members") if isinstance(page, dict) else None
        if not isinstance(listed, list) or not all(map(_is_member, listed)):
            raise ServiceFailure("A page of the LMS's roster could not be understood.")
        if (
            not isinstance(context := page.get("context"), dict)
            or str(context.get("id")) != services.bound.context_id
        ):
            raise ServiceFailure("The LMS sent a roster that is not this course's.")
        listing |= {str(each["user_id"]): each for each in listed if each.get("status", "Active") == "Active"}
    if not listing:
        raise ServiceFailure("The LMS's roster lists nobody, not even a teacher.")
    return listing


def _is_member(said: Any) -> bool:
    if not (isinstance(said, dict) and isinstance(said.get("user_id"), str | int) and said["user_id"] != ""):
        return False
    return isinstance(roles := said.get("roles"), list) and all(isinstance(role, str) for role in roles)


def _lacks_someone(course: Course, bound: Bound, listing: Listing) -> bool:
    with reading(course) as db:
        accounts = read_accounts(db, bound.issuer).values()
    absent = _absent(accounts, bound, _learners(course, bound, listing))
    return bool(absent or _team_accounts(course, bound) - listing.keys())


def _team_accounts(course: Course, bound: Bound) -> set[str]:
    return {
        each.account for each in read_lms_team(course).values() if each.role and each.issuer == bound.issuer
    }


def _learners(course: Course, bound: Bound, listing: Listing) -> Listing:
    """Moodle lists a non-editing teacher as a learner, so anyone on the team is left out."""
    accounts = _team_accounts(course, bound)
    logins = {login.casefold() for login in course.settings.hub.team}
    return {
        account: said
        for account, said in listing.items()
        if role_of(said["roles"]) == "student"
        and account not in accounts
        and member_of(said).login.casefold() not in logins
    }


def _absent(accounts: Iterable[Account], bound: Bound, learners: Listing) -> list[Account]:
    """Only someone whom this roster once listed can have left it."""
    listed = (each for each in accounts if each.listed_in == bound.key and each.left in ("", "undecided"))
    return [each for each in listed if each.id not in learners]


def _apply(course: Course, bound: Bound, listing: Listing) -> None:
    learners = _learners(course, bound, listing)
    before_moving(course)
    with writing(course) as db:
        before = read_accounts(db, bound.issuer)
        here = match_all(db, course, bound.issuer, list(map(member_of, learners.values())))
        _follow_details(db, course, before, here.values())
        sections = _follow_sections(db, course, here.values(), learners)
        noted = (
            each.but(listed_in=bound.key, sections=sections.get(each.id, each.sections))
            for each in here.values()
        )
        save_accounts(db, bound.issuer, (each for each in noted if each != here[each.id]))
        absent, staying = _absent(before.values(), bound, learners), {each.student for each in here.values()}
        remove_accounts(db, bound.issuer, (each.id for each in absent if not each.student))
        enrolled = enrolled_ids(db) - staying
        leavers = [each for each in absent if each.student in enrolled]
        save_accounts(db, bound.issuer, (each.but(left="undecided") for each in leavers))
        save_accounts(
            db,
            bound.issuer,
            (each.but(left="kept") for each in absent if each.student and each.student not in enrolled),
        )
        save_roster_state(db, bound.key, RosterState(read_at=now(), learners=len(learners)))
    had = sum(each.listed_in == bound.key and each.left in ("", "undecided") for each in before.values())
    if leavers and not is_suspicious(len(leavers), had):
        decide(course, bound, leavers, drops=True)
    if here.keys() - before.keys():
        back_up(course)


def is_suspicious(leaving: int, had: int) -> bool:
    return leaving > max(MOST_DROPPED_UNASKED, LARGEST_SHARE_UNASKED * had) or 2 * leaving >= had


def _follow_details(
    db: Database, course: Course, before: Mapping[str, Account], here: Iterable[Account]
) -> None:
    """Blanks are filled in. What staff typed stands, and so does any address that links are sent to."""
    people, changed = read_people(db), {}
    everyone = (people | read_people(db, dropped=True)).values()
    taken = {value.casefold() for each in everyone for value in (each.email, each.lms_user_id)}
    for account in here:
        if not (person := people.get(account.student)):
            continue
        new, said, earlier = person, account.member, before.get(account.id)
        if said.name and person.name in ("", earlier and earlier.member.name):
            new = replace(new, first_name=said.first_name, last_name=said.last_name)
        for field, value in (("email", said.email), ("lms_user_id", said.canvas_number)):
            if value and not getattr(person, field) and value.casefold() not in taken:
                new = replace(new, **{field: value})
                taken.add(value.casefold())
        if new != person:
            changed[person.id] = new
    update_people(db, changed.values())
    note(
        db,
        course,
        "",
        [Action(changed_details(people[s], new) + FROM_THE_LMS, s) for s, new in changed.items()],
    )


def _follow_sections(
    db: Database, course: Course, here: Iterable[Account], learners: Listing
) -> dict[str, tuple[str, ...]]:
    """Returns those that are news, by account. A section that staff gave is kept."""
    own, news, wanted = defaultdict[str, set[str]](set), {}, {}
    for name, students in members(db).items():
        for student in students:
            own[student].add(name)
    for account in here:
        if not account.student or (said := sections_of(learners[account.id])) is None:
            continue
        names = {" ".join(name.split())[:LONGEST_NAME] for name in said} - {""}
        if (listed := tuple(sorted(names))) != account.sections:
            news[account.id] = listed
            new = own[account.student].difference(account.sections or ()) | names
            # At first sight, sections that staff have arranged already are left alone.
            if len(new) <= MOST_EACH and not (account.sections is None and own[account.student]):
                wanted[account.student] = new
    move(db, course, wanted, FROM_THE_LMS)
    return news
