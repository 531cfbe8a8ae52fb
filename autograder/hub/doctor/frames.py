"""Formgrader is a frame in JupyterLab, which a browser leaves empty unless the headers allow it."""

import json
import os
import re
from collections.abc import Iterator, Mapping

import requests

from autograder.hub.doctor.findings import SET_UP_AGAIN, Finding
from autograder.hub.site import SERVER_CONFIG, Site


def check_frames(site: Site, url: str | None) -> Iterator[Finding]:
    """`url` is the Hub's public address, where a web server in front may add headers of its own."""
    if not site.is_set_up:
        return
    server = json.loads((site.staff_env / SERVER_CONFIG).read_text()).get("ServerApp", {})
    # With no policy set, JupyterHub supplies this one.
    headers = {"Content-Security-Policy": "frame-ancestors 'none'"}
    if header := forbidding(headers | server.get("tornado_settings", {}).get("headers", {})):
        yield Finding("FAULT", f"Formgrader will not show, since it is set to send {header}.", SET_UP_AGAIN)
        return
    unasked = Finding("ok", "Formgrader is set to allow its frame. Give --url to ask a running Hub too.")
    if not url and os.geteuid():
        yield unasked
        return
    page = f"{(url or site.formgrader_url()).rstrip('/')}/services/{site.service}/api"
    try:
        with requests.Session() as session:
            session.trust_env = bool(url)
            response = session.get(page, timeout=30, allow_redirects=False)
        response.raise_for_status()
    except requests.RequestException as error:
        remedy = "Start the Hub, and check the address."
        yield Finding("FAULT", f"Formgrader did not answer: {error}", remedy) if url else unasked
        return
    if header := forbidding(response.headers):
        remedy = "Restart the Hub. If a web server in front of it adds that header, stop it doing so."
        yield Finding("FAULT", f"Formgrader will not show, since it arrives with {header}.", remedy)
    else:
        yield Finding("ok", "The running formgrader allows its frame.")


def forbidding(headers: Mapping[str, str]) -> str | None:
    """The header that stops a page from framing another of its own site."""
    policy = headers.get("Content-Security-Policy", "")
    allowed = re.findall(r"frame-ancestors([^;,]*)", policy)
    if any(not {"'self'", "*"} & set(sources.split()) for sources in allowed):
        return f"Content-Security-Policy: {policy}"
    # Browsers ignore the older header where the newer one speaks.
    if not allowed and headers.get("X-Frame-Options", "").upper() == "DENY":
        return "X-Frame-Options: DENY"
    return None
