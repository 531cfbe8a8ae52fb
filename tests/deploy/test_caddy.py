"""deploy/Caddyfile in a real Caddy, on loopback with its own certificates, in front of `bvkit serve`."""

import contextlib
import os
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
import requests
import tiny
from hub.running import wait_for
from tiny import Work
from visitors import csrf_token, free_port, started, token_of

pytestmark = pytest.mark.slow
CADDYFILE = Path(__file__).parents[2] / "deploy" / "Caddyfile"
HAND_INS = "/api/assignments/tiny/hand-ins"


@contextlib.contextmanager
def caddy(folder, port, behind):
    """Gives the certificate of its authority. It logs all that it can, to caddy.log."""
    here_only = f"debug\nlocal_certs\nskip_install_trust\ndefault_bind 127.0.0.1\nhttp_port {free_port()}"
    text = CADDYFILE.read_text().replace("admin off", f"admin off\n{here_only}\nhttps_port {port}")
    (folder / "Caddyfile").write_text(text.replace("lb_try_duration 30s", "lb_try_duration 1s"))
    variables = {"BVKIT_HOST": "localhost", "BVKIT_UPSTREAM": f"127.0.0.1:{behind}", "HOME": str(folder)}
    with (
        (folder / "caddy.log").open("w") as log,
        subprocess.Popen(
            ["caddy", "run"], cwd=folder, env={"PATH": os.environ["PATH"], **variables}, stderr=log
        ) as proxy,
    ):
        try:
            wait_for(lambda: "certificate obtained" in (folder / "caddy.log").read_text(), 30)
            yield str(next(folder.rglob("root.crt")))
        finally:
            proxy.terminate()


def test_a_hand_in_through_caddy_with_no_link_in_any_log(app, course, instant, tmp_path):
    port, behind, token = free_port(), free_port(), token_of(app, "s1")
    url, signed = f"https://localhost:{port}", {"Authorization": f"token {token}"}
    with caddy(tmp_path, port, behind) as authority:

        def ask(path, method="GET", session=requests, **how):
            return session.request(method, url + path, verify=authority, timeout=60, **how)

        # With the site down, Caddy logs the request.
        link = f"/link/{token}"
        down = ask(link, headers={"Referer": url + link, **signed})
        assert down.status_code == 502 and "Try again" in down.text
        with started(course, behind, "--url", url) as (site, _):
            browser = requests.Session()
            form = {"csrf_token": csrf_token(ask(link, session=browser).text)}
            assert "Student 1" in ask(link, "POST", browser, data=form).text
            assert ask("/api/health").json() == {"course": course.id}
            assert requests.get(f"http://127.0.0.1:{behind}/api/health").ok

            # The site can count the bytes of half an upload only if Caddy passed them on at once.
            tls = ssl.create_default_context(cafile=authority)
            with tls.wrap_socket(
                socket.create_connection(("127.0.0.1", port)), server_hostname="localhost"
            ) as half:
                head = f"POST {HAND_INS} HTTP/1.1\r\nHost: localhost\r\nAuthorization: token {token}\r\n"
                half.sendall(f"{head}Content-Length: 9000000\r\n\r\n".encode() + bytes(1 << 20))
                assert ask("/api/health").ok
            assert "student=s1" in (broken := site.stderr.readline()) and "of 9000000 bytes" in broken

            files = [("files", (tiny.FILE, bytes(Work(course)))), ("files", ("data.bin", bytes(20 << 20)))]
            assert ask(HAND_INS, "POST", headers=signed, files=files).status_code == 201
            said = [site.stderr.readline() for _ in range(3)]
            assert [line.split()[3] for line in said] == ["received", "graded", "feedback-given"]
            site.terminate()
            assert site.wait(30) == 0 and token not in "".join([broken, *said, *site.communicate()])
    log = (tmp_path / "caddy.log").read_text()
    assert '"status":502' in log and token not in log
