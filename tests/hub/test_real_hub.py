"""One term in brief on real JupyterHubs, in Chromium. Each test goes on from where the last one ended."""

import json
import pwd
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
import requests
import tiny
from hub.running import SCRIPTS, Hub, campus_config, is_alive, running, wait_for
from visitors import free_port

from autograder.course.starting.create import create_course
from autograder.gradebook.connection import writing
from autograder.gradebook.people import add_people
from autograder.hub.accounts import own_accounts, set_staff
from autograder.hub.doctor.permissions import check_permissions
from autograder.hub.enrolment import read_logins
from autograder.model.person import Person
from autograder.model.versions import installed_at
from autograder.store.course import Course
from autograder.store.receipts import receipts_of

pytestmark = pytest.mark.hub

INSTRUCTOR, FIRST, SECOND = "trial-instructor", "trial-student1", "trial-student2"
CHOSEN = "a password of my own"
MEDIAN = "def centre(x): return np.median(x)"
HINT = "That is the median."
WRITTEN, COMMENT = "Signs would cancel.", "Say what squaring does to large errors."


@pytest.fixture(scope="module")
def hub():
    # pytest's own folders are closed to other accounts.
    with tempfile.TemporaryDirectory(prefix="bvkit-hub-", dir="/tmp") as scratch:
        Path(scratch).chmod(0o755)
        tiny.write_into(course := create_course(Path(scratch) / "stats", []))
        hub = Hub(course.root)
        hub.configure(disk_mb=128)
        try:
            hub.welcome = hub.start("--trial")
            yield hub
        finally:
            hub.stop()
            hub.bvkit("hub", "--remove", "--yes")


@pytest.fixture(scope="module")
def instructor(hub, visitor):
    return visitor(hub.url).sign_in(INSTRUCTOR, hub.first_password(INSTRUCTOR), CHOSEN)


@pytest.fixture(scope="module")
def student(hub, visitor):
    return visitor(hub.url)


def hand_in_unsaved(student, expect):
    """From the site's first page: open the assignment, answer two questions, and press Hand in."""
    student.follow("Tiny", "Open in JupyterLab")
    student.wait_for_lab().type_into("def centre(", MEDIAN)
    student.write_into("YOUR ANSWER HERE", WRITTEN)
    dialog = student.use("Hand in")
    expect(dialog).to_contain_text("Handed in: tiny")
    expect(dialog).to_contain_text("spread")
    student.picture("receipt")
    student.press("Close")


def grade_mark_and_return(staff):
    staff.page.on("dialog", lambda question: question.accept())
    staff.page.reload()
    staff.press("Grade all")
    staff.sees("1 of 1 graded")
    assignment = staff.page.url
    staff.follow("Mark by question")
    staff.page.get_by_role("link", name="Mark", exact=True).click()
    staff.sees(WRITTEN)
    staff.page.keyboard.press("t")
    staff.page.keyboard.type("1.5")
    staff.page.locator("#comment").fill(COMMENT)
    staff.picture("marking")
    staff.page.get_by_role("button", name="Save and next").click()
    staff.sees("1 of 1 marked")
    staff.page.goto(assignment)
    staff.sees("1 of 1 fully marked")
    staff.press("Return feedback")
    staff.sees("1 returned")
    staff.picture("returned")


def read_feedback(student, expect):
    with student.context.expect_page() as opened:
        student.menu("Course", "Assignments and Feedback")
    lab, student.page = student.page, opened.value
    student.follow("Tiny", "Read your feedback")
    for words in (HINT, WRITTEN, COMMENT, "1.5"):
        expect(student.page.frame_locator("iframe").locator("body")).to_contain_text(words)
    student.picture("feedback")
    student.page.close()
    student.page = lab
    assert student.outside == []


def test_the_instructor_lands_on_the_site_and_hands_out(hub, instructor):
    assert hub.first_password(INSTRUCTOR) in hub.welcome
    instructor.follow(tiny.ID)
    instructor.press("Hand out")
    instructor.sees("0 of 2 have handed in")


def test_a_first_password_only_chooses_another(hub, student, expect):
    student.sign_in(FIRST, hub.first_password(FIRST)).sees("That is your first password")
    expect(student.page.get_by_label("New password")).to_be_visible()
    student.picture("password")
    for login in ("stranger", SECOND, hub.account(FIRST)):
        student.sign_in(login, hub.first_password(FIRST), CHOSEN).sees("Invalid username or password")
    student.sign_in(FIRST, hub.first_password(FIRST), CHOSEN).sees("Your assignments")


def test_one_action_hands_in_what_is_on_the_screen(hub, student, expect):
    hand_in_unsaved(student, expect)
    assert MEDIAN in (Course(hub.root).submitted(FIRST, tiny.ID) / tiny.FILE).read_text()
    expect(student.page.get_by_text(re.compile("Validate|Nbgrader"))).to_have_count(0)


def test_checking_lists_what_is_left_and_an_endless_loop_holds_nothing_up(hub, student, expect):
    def checkers():
        family = psutil.Process(hub.process.pid).children(recursive=True)
        found = [each for each in family if is_alive(each) and "bvkit_student.check" in each.cmdline()]
        return [*found, *(kernel for each in found for kernel in each.children())]

    dialog = student.use("Check")
    expect(dialog).to_contain_text("Left to do: 3")
    expect(dialog).to_contain_text(HINT)
    student.picture("check")
    student.press("check_centre")
    expect(student.page.locator(".jp-Cell.jp-mod-active")).to_contain_text('check("centre"')

    student.type_into("def centre(", "while True: pass")
    expect(student.use("Check").locator("progress[value='2']")).to_be_visible()
    assert student.visit(f"{hub.url}/user/{FIRST}/api")[0] == 200
    assert len(looping := checkers()) == 2
    student.press("Close")
    wait_for(lambda: not any(map(is_alive, looping)), seconds=25)


def test_the_instructor_marks_and_returns_and_the_student_reads_the_feedback(instructor, student, expect):
    grade_mark_and_return(instructor)
    read_feedback(student, expect)


def test_a_students_terminal_has_the_exchange_limits_and_nothing_of_others(hub, student):
    folder, course = hub.folder, Course(hub.root)
    private = [
        hub.root / "gradebook.db",
        course.master(tiny.ID),
        course.submitted(FIRST, tiny.ID) / tiny.FILE,
        hub.home(SECOND) / ".bashrc",
        next(folder.staff_env.glob("lib/*/site-packages/bvcore/__init__.py")),
        installed_at("bvcore"),
        folder.passwords,
    ]
    assert all(path.is_file() for path in private)
    own = hub.home(FIRST) / ".bashrc"
    lines = [f"head -c1 {shlex.quote(str(path))} &>/dev/null && echo read={path}" for path in [own, *private]]
    lines += ["cd", "nbgrader fetch_feedback tiny", "echo limits=$(ulimit -Hu),$(ulimit -Hd)"]
    (hub.home(FIRST) / "try.sh").write_text("\n".join(lines))
    said = student.in_terminal("bash ~/try.sh")
    assert re.findall(r"read=([^\\]+)", said) == [str(own)]
    assert f"limits=256,{2048 * 1024}" in said
    assert HINT in next(hub.home(FIRST).glob("tiny/feedback/*/tiny.html")).read_text()


def test_a_student_over_the_disk_limit_is_told_and_can_hand_in_and_delete(hub, student, expect):
    student.in_terminal("cd; head -c 70M /dev/zero > one.dat; cp one.dat two.dat")
    student.press("What to delete")
    student.sees("one.dat (70 MB)")
    student.picture("disk")
    student.press("Close")
    said = student.in_terminal("sleep 3; head -c 2M /dev/zero > ~/three.dat")
    assert "File size limit exceeded" in said
    student.page.goto(f"{hub.url}/user/{FIRST}/lab/tree/tiny/tiny.ipynb?reset")
    student.wait_for_lab().type_into("while True", tiny.RIGHT["centre"])
    expect(student.use("Check")).to_contain_text("Left to do: 2")
    student.press("Close")
    expect(student.use("Hand in")).to_contain_text("Handed in: tiny")
    student.press("Close")

    student.sees("over the disk limit")
    student.page.locator(".jp-BreadCrumbs-home").click()
    student.page.locator(".jp-DirListing-item", has_text="two.dat").click(button="right")
    student.page.locator(".lm-Menu").get_by_text(re.compile("Delete|Move to Trash")).click()
    student.page.locator(".jp-Dialog .jp-mod-warn").click()
    expect(student.page.get_by_text("over the disk limit")).to_have_count(0)
    assert "wrote-1" in student.in_terminal("head -c 2M /dev/zero > ~/three.dat && echo wrote-$((1))")


def test_staff_have_a_server_of_their_own(hub, instructor):
    instructor.follow("JupyterLab")
    said = instructor.wait_for_lab().in_terminal(
        "sed -i 's/Why square/Why not cube/' source/tiny/tiny.ipynb; bvkit release tiny; bvkit link " + SECOND
    )
    assert "handed it out" in said and "/link/" in said
    assert "Why not cube" in (hub.root / "handed-out" / tiny.ID / tiny.FILE).read_text()


def test_nobody_is_shown_anything_that_another_person_serves(hub, instructor, student):
    theirs = {FIRST: instructor, INSTRUCTOR: student}
    for owner, other in theirs.items():
        # The server itself asks for no sign-in at this address, so only the proxy can be refusing.
        for path in (f"/user/{owner}/api", f"/%75ser/{owner}/api", f"//user/{owner}/api"):
            assert "version" not in other.visit(hub.url + path)[1]
        assert other.visit(f"{hub.url}/user/{owner}/lab?token=x") == other.visit(
            f"{hub.url}/user/{owner}/api"
        )
    assert "Not your server" in instructor.visit(f"{hub.url}/user/{FIRST}/api")[1]
    assert "version" in student.visit(f"{hub.url}/user/{FIRST}/api")[1]
    worker = student.context.request.get(f"{hub.url}/user/{FIRST}/api", headers={"Service-Worker": "script"})
    assert worker.status == 403
    assert student.visit(f"{hub.url}/services/bvkit/staff/tiny/")[0] == 403

    # A student's page in the course gets no origin when staff open it from their own server.
    (Course(hub.root).submitted(FIRST, tiny.ID) / "page.html").write_text(
        "<script>document.write(origin)</script>"
    )
    page = instructor.context.new_page()
    address = f"{hub.url}/user/{INSTRUCTOR}/files/submitted/{FIRST}/tiny/page.html"
    assert "sandbox" in page.goto(address).headers["content-security-policy"]
    assert page.inner_text("body") == "null"

    asked = {"auth": {"username": FIRST, "password": CHOSEN}}
    by_password = requests.post(f"{hub.url}/hub/api/users/{FIRST}/tokens", json=asked)
    assert by_password.status_code == 403 and "bvkit-pass" not in by_password.cookies


def test_a_new_password_signs_its_owner_out_everywhere_else(hub, visitor):
    me, api = f"{hub.url}/hub/api/user", f"{hub.url}/services/bvkit/api/assignments"

    def at_work(password, chosen):
        """Their browser, their server's process, and its token."""
        person = visitor(hub.url).sign_in(SECOND, password, chosen)
        person.follow("JupyterLab")
        person.wait_for_lab().page.goto("about:blank")
        family = psutil.Process(hub.process.pid).children(recursive=True)
        server = next(each for each in family if is_alive(each) and each.username() == hub.account(SECOND))
        token = {"Authorization": f"token {server.environ()['JUPYTERHUB_API_TOKEN']}"}
        assert requests.get(api, headers=token).ok
        return person, server, token

    def is_signed_out(person, server, token):
        wait_for(lambda: not is_alive(server))
        assert requests.get(me, headers=token).status_code == 403
        wait_for(lambda: requests.get(api, headers=token).status_code == 401, seconds=20)
        pages = [person.visit(hub.url + path)[1] for path in ("/services/bvkit/", "/hub/home")]
        person.context.close()
        return all("Username" in page for page in pages)

    first = hub.first_password(SECOND)
    before = at_work(first, CHOSEN)
    after = at_work(CHOSEN, "a second password of my own")
    assert is_signed_out(*before)
    assert "Your assignments" in after[0].visit(hub.url)[1]

    lines = hub.folder.passwords.read_text().splitlines(keepends=True)
    hub.folder.passwords.write_text("".join(line for line in lines if SECOND not in line))
    assert is_signed_out(*after)
    assert wait_for(lambda: hub.first_password(SECOND)) != first


def test_it_listens_only_on_loopback_and_kernels_are_encrypted(hub):
    family = {each.pid for each in psutil.Process(hub.process.pid).children(recursive=True)}
    sockets = psutil.net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN" and each.pid in family} == {
        "127.0.0.1"
    }
    connection = next(hub.home(FIRST).glob(".local/share/jupyter/runtime/kernel-*.json"))
    assert json.loads(connection.read_text())["curve_publickey"]


def test_doctor_names_each_fault_and_a_killed_hub_leaves_nothing_running(hub, instructor, student):
    # Their pages would otherwise keep calling a Hub that the next tests restart.
    instructor.context.close()
    student.context.close()
    hub.root.chmod(0o775)
    hub.home(FIRST).chmod(0o755)
    (hub.root / "gradebook.db").chmod(0o644)
    said = hub.bvkit("doctor", "--url", hub.url).stdout
    assert re.findall("FAULT +(.*)", said) == [
        f"Staff cannot use {hub.root}/gradebook.db.",
        f"Students can enter {hub.root}.",
        f"A student can enter {hub.home(FIRST)}.",
        "The site cannot take work. The gradebook cannot be used.",
    ]
    assert "the site's account: the same scores" in said

    family = psutil.Process(hub.process.pid).children(recursive=True)
    hub.stop(signal.SIGKILL)
    wait_for(lambda: not any(map(is_alive, family)))


def test_a_real_roster_changes_with_no_restart_over_tls(hub, visitor, expect, tmp_path):
    assert hub.bvkit("hub", "--remove-trial").returncode == 0
    assert Course(hub.root).submitters(tiny.ID) == [] and len(own_accounts(hub.folder)) == 1
    with writing(Course(hub.root)) as db:
        add_people(db, [Person("root"), Person("has space")])
    hub.configure(staff=["lecturer", "assistant"])
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (extra := tmp_path / "extra.py").write_text(
        'c.JupyterHub.template_vars = {"announcement": "Welcome back"}'
    )
    said = hub.start("--certificate", certificate, "--key", key, "--config", extra)
    assert "Staff: 2. Students: 1." in said and "'has space' cannot sign in" in said
    assert pwd.getpwnam(hub.account("root")).pw_uid != 0

    with writing(Course(hub.root)) as db:
        add_people(db, [Person(login := "Simulated.One@example.edu")])
    hub.configure(staff=["lecturer"])
    wait_for(lambda: set(read_logins(hub.folder.logins)) == {"lecturer", "root", login.lower()})
    newcomer = visitor(hub.url.replace("http", "https"))
    newcomer.sign_in("assistant", hub.first_password("assistant"), CHOSEN).sees(
        "Invalid username or password"
    )
    newcomer.sees("Welcome back")
    assert hub.run_as("assistant", "ls", hub.root).returncode
    newcomer.sign_in(login.upper(), hub.first_password(login), CHOSEN)
    hand_in_unsaved(newcomer, expect)
    assert len(receipts_of(Course(hub.root), login, tiny.ID)) == 1

    (hub.home(login) / tiny.ID / tiny.FILE).unlink()
    newcomer.page.goto(newcomer.url)
    newcomer.follow("Tiny", "Open in JupyterLab")
    newcomer.page.get_by_role("button", name="Bring back your latest hand-in").click()
    newcomer.wait_for_lab().sees(MEDIAN)

    newcomer.page.goto("about:blank")
    assert hub.bvkit("roster", "--change-id", login, login := "simulated.two").returncode == 0
    wait_for(lambda: login in read_logins(hub.folder.logins))
    newcomer.context.clear_cookies()
    newcomer.sign_in(login, hub.first_password(login), CHOSEN).follow("Tiny", "Open in JupyterLab")
    newcomer.wait_for_lab().sees(MEDIAN)

    notebook = hub.home(login) / tiny.ID / tiny.FILE
    assert hub.bvkit("roster", "--drop", login).returncode == 0
    wait_for(lambda: login.lower() not in read_logins(hub.folder.logins))
    wait_for(
        lambda: (
            hub.account(login) not in {each.info["username"] for each in psutil.process_iter(["username"])}
        )
    )
    newcomer.context.clear_cookies()
    newcomer.sign_in(login, CHOSEN).sees("Invalid username or password")
    assert MEDIAN in notebook.read_text()
    newcomer.context.close()


def test_staff_who_become_a_marker_lose_their_server_and_keep_the_site(hub, visitor, expect):
    def processes_of(login):
        return [
            each for each in psutil.process_iter(["username"]) if each.info["username"] == hub.account(login)
        ]

    hub.configure(staff=["lecturer", "assistant"])
    wait_for(lambda: "assistant" in read_logins(hub.folder.logins))
    url = hub.url.replace("http", "https")
    person = visitor(url).sign_in("assistant", hub.first_password("assistant"), CHOSEN)
    person.follow("JupyterLab")
    assert "master-1" in person.wait_for_lab().in_terminal("ls source/tiny && echo master-$((1))")
    person.page.goto("about:blank")
    at_work = processes_of("assistant")

    hub.configure(staff=["lecturer"], markers=["assistant", "marker"])
    wait_for(lambda: not any(map(is_alive, at_work)))
    wait_for(lambda: "no JupyterLab" in person.visit(f"{url}/hub/spawn")[1])
    assert person.visit(f"{url}/services/bvkit/people/")[0] == 403
    person.context.close()

    marker = visitor(url).sign_in("marker", hub.first_password("marker"), CHOSEN)
    expect(marker.page.get_by_role("button", name="Sign out")).to_be_visible()
    assert marker.page.url == f"{url}/services/bvkit/"
    expect(marker.page.get_by_role("link", name="JupyterLab")).to_have_count(0)
    marker.picture("marker-home")
    assert marker.visit(f"{url}/hub/admin")[0] == 403

    marker.page.goto(f"{url}/user/marker/lab")
    marker.sees("Markers have no JupyterLab")
    marker.picture("marker-refused")
    marker.follow("Go to the course site")
    expect(marker.page.get_by_role("button", name="Sign out")).to_be_visible()
    marker.page.goto(f"{url}/hub/token")
    xsrf = marker.page.evaluate("jhdata.xsrf_token")
    started = marker.context.request.post(f"{url}/hub/api/users/marker/server", params={"_xsrf": xsrf})
    assert started.status == 403 and "no JupyterLab" in started.text()
    marker.context.close()

    for login in ("assistant", "marker"):
        assert not any(map(is_alive, processes_of(login)))
        for closed in (hub.root, hub.folder.staff_env, installed_at("bvcore")):
            assert hub.run_as(login, "ls", closed).returncode
    assert [each.text for each in check_permissions(hub.folder)][-1] == "Markers cannot enter the course."
    set_staff(hub.folder, ["lecturer", "assistant"])
    assert "The marker assistant can enter" in [each.text for each in check_permissions(hub.folder)][-1]
    hub.stop()


def test_another_hub_needs_only_the_printed_lines(hub, visitor, expect, tmp_path):
    """Its course is in pytest's own folder, which the student's account cannot enter."""
    tiny.write_into(course := create_course(tmp_path / "elsewhere", []))
    tiny.edit(course.root / "course.toml", "staff = []", 'staff = ["lecturer"]\ncampus = true')
    with writing(course) as db:
        add_people(db, [Person("learner")])
    assert hub.run_as("root", "ls", course.root).returncode
    site = f"http://localhost:{(port := free_port())}"
    said = tiny.run(course.root, "bvkit", "hub", "--url", site, "--hub-url", hub.url).splitlines()
    lines = said[1 : said.index("2. Install the students' package where their servers run:")]
    (tmp_path / "jupyterhub_config.py").write_text("\n".join([campus_config(hub, "root"), *lines]))
    (start,) = (
        line.replace("bvkit serve", f"exec {SCRIPTS}/bvkit serve") for line in said if line[:2] == ". "
    )

    with (
        running([sys.executable, "-m", "jupyterhub"], tmp_path, tmp_path / "hub.log", "is now running"),
        running(["sh", "-c", f"{start} --port {port}"], course.root, tmp_path / "site.log", "The site is at"),
    ):
        staff = visitor(site)
        token = re.search(r"/link/(\S+)", tiny.run(course.root, "bvkit", "link", "lecturer"))[1]
        staff.page.goto(f"{site}/link/{token}")
        staff.press("Sign in as lecturer")
        staff.follow(tiny.ID)
        staff.press("Hand out")
        staff.sees("0 of 1 have handed in")

        student = visitor(site).sign_in("learner", "any")
        hand_in_unsaved(student, expect)
        said = student.in_terminal("cd; echo campus=$CAMPUS; echo x=1 > tiny/mine.py; nbgrader submit tiny")
        assert "campus=its-own-variable" in said and len(receipts_of(course, "learner", tiny.ID)) == 2
        grade_mark_and_return(staff)
        read_feedback(student, expect)
        for person in (staff, student):
            person.context.close()


def test_removal_takes_only_what_the_hub_made(hub):
    hub.stop()
    folder, everyone = hub.folder, {entry.pw_name for entry in pwd.getpwall()}
    made = own_accounts(folder)
    assert hub.bvkit("hub", "--remove", "--yes").returncode == 0
    assert not {entry.pw_name for entry in pwd.getpwall()} & made
    assert {name for name in everyone if name[:3] != "bv-"} <= {entry.pw_name for entry in pwd.getpwall()}
    assert not folder.root.exists()
    assert {path.lstat().st_uid for path in hub.root.rglob("*")} == {0}
    assert Course(hub.root).submitters(tiny.ID) == ["simulated.two"]
