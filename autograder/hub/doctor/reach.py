"""Asks the running site whether it answers at its public address."""

from collections.abc import Iterator

import requests

from autograder.hub.doctor.findings import Finding
from autograder.hub.folder import SERVICE, HubFolder


def check_site(hub: HubFolder, url: str | None) -> Iterator[Finding]:
    """`url` is that of our own Hub, or else of the site itself."""
    if not url:
        return
    is_own = hub.is_set_up and not hub.course.settings.hub.campus
    site = f"{url.rstrip('/')}/services/{SERVICE}/" if is_own else f"{url.rstrip('/')}/"
    try:
        health = requests.get(f"{site}api/health", timeout=30, allow_redirects=False)
        page = requests.get(site, timeout=30, allow_redirects=False)
        said = health.json() if health.status_code in (200, 503) else {}
    except requests.RequestException as error:
        yield Finding(
            "FAULT", f"The site did not answer at {site}: {error}", "Start it, and check the address."
        )
        return
    if page.status_code in (403, 421):
        remedy = "Start it with --url. A web server in front must pass on Host, and set X-Forwarded-Proto."
        yield Finding("FAULT", f"The site does not know itself as {site}.", remedy)
    elif said.get("course") != hub.course.id:
        yield Finding("FAULT", f"What answers at {site} is not this course's site.", "Check the address.")
    elif fault := said.get("error"):
        yield Finding("FAULT", f"The site cannot take work. {fault}", "Its log has the cause.")
    else:
        yield Finding("ok", f"The site answers at {site}.")
