"""One term in brief on a real JupyterHub, in Chromium. Each test goes on from where the last one ended."""

import json
import pwd
import re
import secrets
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
from hub.running import Hub, campus_hub, is_alive, wait_for

from autograder.course.create import create_course
from autograder.course.simulate import answered
from autograder.course.standing import standings
from autograder.hub.accounts import grader_account, own_accounts, read_passwords
from autograder.hub.receipts import receipts_of
from autograder.hub.site import SERVER_CONFIG
from autograder.hub.system import run_as
from autograder.model.versions import installed_at
from autograder.store.course import Course

pytestmark = pytest.mark.hub

ID = "01-sample-mean"
INSTRUCTOR, FIRST, SECOND = "trial-instructor", "trial-student1", "trial-student2"
WRONG_BIAS = "def bias(predictions, mu): return mu - np.mean(predictions)"
RIGHT_BIAS = "def bias(predictions, mu): return np.mean(predictions) - mu"
WRITTEN, LEFT_BLANK = "testing_on_the_sample", "best_shrinkage"
PACKAGES = ("sklearn", "bvcore", "autograder")


@pytest.fixture(scope="module")
def hub():
    # pytest's own folders are closed to other accounts.
    with tempfile.TemporaryDirectory(prefix="bvkit-hub-", dir="/tmp") as scratch:
        Path(scratch).chmod(0o755)
        hub = Hub(create_course(Path(scratch) / "stats", [ID, "02-knn"]).root)
        hub.configure()
        try:
            hub.welcome = hub.start("--trial")
            yield hub
        finally:
            hub.stop()
            hub.bvkit("hub", "--remove", "--yes")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Install Chromium: .ci/hub-setup does, on Debian."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def screens():
    from hub import screens

    return screens


@pytest.fixture(scope="module")
def expect(screens):
    return screens.expect


@pytest.fixture(scope="module")
def marker(hub, browser, screens):
    return screens.Marker(browser, hub.url).log_in(INSTRUCTOR, hub.password(INSTRUCTOR)).wait_for_lab()


@pytest.fixture(scope="module")
def student(hub, browser, screens):
    return screens.Student(browser, hub.url).log_in(FIRST, hub.password(FIRST)).wait_for_lab()


def write_answers(hub, login, answers):
    """Stands in for an evening's work: the solutions, but for `answers`."""
    path = hub.home(login) / ID / f"{ID}.ipynb"
    solutions = Course(hub.root).assignment(ID).solutions
    clean = {name: re.sub(r" *### .* SOLUTION\n?", "", code) for name, code in solutions.items()}
    path.write_bytes(answered(json.loads(path.read_bytes()), clean | answers))


def test_the_instructor_releases(hub, marker, expect):
    assert hub.password(INSTRUCTOR) in hub.welcome
    assert "Success" in marker.press(ID, "assign")
    assert "Success" in marker.press(ID, "release")
    expect(marker.formgrader.locator("tr", has_text=ID).locator("td.status")).to_have_text("released")
    marker.picture("formgrader")


def test_a_student_fetches_and_sees_no_staff_tools(student, expect):
    expect(student.section("released")).to_contain_text(ID)
    expect(student.section("released")).not_to_contain_text("02-knn")
    student.press("released", "Fetch")
    expect(student.section("fetched")).to_contain_text(ID)

    student.menu("Nbgrader")
    expect(student.page.locator(".lm-Menu .lm-Menu-itemLabel:visible")).to_have_text(["Assignment List"])
    student.page.keyboard.press("Escape")
    expect(student.page.get_by_text("Create Assignment")).to_have_count(0)
    assert student.status_of(f"/user/{FIRST}/formgrader") == 404


def test_the_student_gets_a_hint_and_moves_a_slider(hub, student, expect):
    unanswered = {name: f"def {name}(*args):\n    raise NotImplementedError" for name in ("bias", LEFT_BLANK)}
    write_answers(hub, FIRST, unanswered | {WRITTEN: r"Step 1 fails: $Y_1$ is part of $\hat{Y}$."})
    student.open_notebook(ID)
    student.type_into("def bias(", WRONG_BIAS)
    student.run_down_to('check("bias"')
    hint = student.cell('check("bias"').locator(".jp-OutputArea")
    expect(hint).to_contain_text("The sign is reversed")
    hint.scroll_into_view_if_needed()
    student.picture("hint")

    student.type_into("def bias(", RIGHT_BIAS)
    student.run_down_to("def draw_sample_size")
    expect(hint).to_contain_text("as it should")
    sliding = student.cell("def draw_sample_size")
    figure = sliding.locator("img.widget-image")
    before = figure.get_attribute("src")
    sliding.locator(".noUi-handle").press("ArrowRight")
    expect(sliding.locator(".widget-readout")).not_to_have_text("10")
    expect(figure).not_to_have_attribute("src", before)
    figure.scroll_into_view_if_needed()
    student.picture("slider")


def test_the_student_validates_and_submits(student, expect):
    page = student.page
    page.locator(".jp-NotebookPanel-toolbar").get_by_text("Validate").click()
    expect(page.locator(".jp-Dialog")).to_contain_text(LEFT_BLANK)
    expect(page.locator(".jp-Dialog")).not_to_contain_text('check("bias"')
    student.picture("validate")
    page.locator(".jp-Dialog").get_by_role("button", name="Ok").click()
    student.open_assignments()
    student.press("fetched", "Submit")
    expect(student.section("submitted")).to_contain_text("UTC")


def test_the_instructor_collects_grades_marks_and_returns(hub, marker, expect):
    frame = marker.formgrader
    assert "New submissions of 01-sample-mean: 1" in marker.press(ID, "collect")
    frame.locator("tr", has_text=ID).locator("td.num-submissions a").click()
    assert "Success" in marker.press(FIRST, "autograde")
    expect(frame.locator("tr", has_text=FIRST).locator("td.status")).to_have_text("needs manual grading")

    marker.follow("Manual Grading", ID)
    expect(frame.locator("th", has_text="Notebook ID")).to_be_visible()
    frame.locator("td.name a").click()
    marker.follow("Submission #1")
    answer = frame.locator(".nbgrader_cell", has=frame.locator(f"#{WRITTEN}"))
    expect(answer.locator("math").first).to_be_visible()
    # Formgrader moves to the first box once it is ready.
    expect(frame.locator(".tabbable").first).to_be_focused()
    marker.enter(f"#{WRITTEN}", "1.5")
    marker.enter(f"#{WRITTEN}-comment", "Right step. Say which way the estimate errs.")
    answer.scroll_into_view_if_needed()
    marker.picture("marking")

    marker.page.goto(hub.url)
    marker.wait_for_lab().follow("Manage Assignments")
    assert "Success" in marker.press(ID, "generate-feedback")
    assert "returned: 1" in marker.press(ID, "release-feedback")
    assert marker.outside == []


def test_the_student_opens_the_feedback(hub, student, expect):
    student.refresh()
    student.press("submitted", "Fetch Feedback")
    expect(student.section("submitted")).to_contain_text("view feedback")
    student.picture("assignments")
    student.section("submitted").get_by_text("view feedback").click()
    student.page.locator(".jp-DirListing-item", has_text=f"{ID}.html").dblclick()
    page = student.page.frame_locator(".jp-HTMLViewer iframe")
    standing = standings(Course(hub.root), ID)[FIRST]
    lost = {name: mark.max - mark.score for name, mark in standing.marks.items() if mark.score != mark.max}
    assert lost == {LEFT_BLANK: 3, WRITTEN: 0.5, "shrinkage_in_practice": 2}
    expect(page.locator("body")).to_contain_text(f"{standing.total:g}")
    student.picture("feedback")
    expect(page.locator("body")).to_contain_text("Say which way the estimate errs.")
    assert page.locator("math").count() > 0
    assert student.outside == []


def test_every_route_keeps_the_scores_and_the_files_usable(hub):
    course = Course(hub.root)
    from_the_button = standings(course, ID)[FIRST].marks
    as_grader = (grader_account(hub.site), hub.site.staff_env / "bin/bvkit", "grade", ID, "--force")
    for grade in (
        lambda: hub.bvkit("autograde", ID, "--force", command="nbgrader"),
        lambda: hub.bvkit("grade", ID, "--force"),
        lambda: run_as(*as_grader, cwd=hub.root),
    ):
        done = grade()
        assert done.returncode == 0, done.stderr
        assert standings(course, ID)[FIRST].marks == from_the_button


def test_a_students_account_reaches_nothing_of_others(hub, browser, screens):
    site = hub.site
    assert hub.bvkit("feedback", ID).returncode == 0
    private = [
        hub.root / "gradebook.db",
        Course(hub.root).master(ID),
        Course(hub.root).checks(ID) / "checks.py",
        next(hub.root.glob(f"submitted/{FIRST}/{ID}/*.ipynb")),
        next(hub.root.glob(f"feedback/{FIRST}/{ID}/*.html")),
        next(site.inbound(FIRST).glob("*/*.ipynb")),
        next(site.feedback(FIRST).glob("*.html")),
        hub.home(FIRST) / ID / f"{ID}.ipynb",
        next(site.staff_env.glob("lib/*/site-packages/bvcore/__init__.py")),
        installed_at("bvcore"),
        site.passwords,
    ]
    assert all(path.is_file() for path in private)
    allowed = site.outbound / ID / f"{ID}.ipynb"
    script = hub.home(SECOND) / "reach.sh"
    lines = [
        f"head -c1 {shlex.quote(str(path))} &>/dev/null && echo read={path}" for path in [allowed, *private]
    ]
    lines += [f"python -c 'import {name}' 2>/dev/null && echo read={name}" for name in PACKAGES]
    script.write_text("\n".join(lines))

    other = screens.Student(browser, hub.url).log_in(SECOND, hub.password(SECOND)).wait_for_lab()
    said = other.in_terminal("bash reach.sh")
    assert re.findall(r"read=([^\\]+)", said) == [str(allowed), "sklearn"]
    assert other.status_of(f"/services/{site.service}/formgrader") == 403
    assert other.status_of(f"/user/{FIRST}/lab") in (403, 404)
    assert other.status_of("/hub/admin") == 403
    other.context.close()


def test_only_members_with_their_own_password_get_in(hub, browser, screens, expect):
    visitor = screens.Visitor(browser, hub.url)
    for login in (FIRST, "stranger", hub.account(SECOND)):
        visitor.log_in(login, hub.password(SECOND))
        expect(visitor.page.get_by_text("Invalid username or password")).to_be_visible()
    visitor.context.close()


def test_it_listens_only_on_loopback_and_kernels_are_encrypted(hub):
    family = psutil.Process(hub.process.pid).children(recursive=True)
    listening = {
        c.laddr.ip
        for c in psutil.net_connections()
        if c.status == "LISTEN" and c.pid in {p.pid for p in family}
    }
    assert listening == {"127.0.0.1"}
    connection = next(hub.home(FIRST).glob(".local/share/jupyter/runtime/kernel-*.json"))
    assert json.loads(connection.read_text())["curve_publickey"]


def test_doctor_passes_and_then_names_each_fault(hub, marker, student):
    # Their pages would otherwise keep calling a Hub that the next tests restart.
    marker.context.close()
    student.context.close()
    healthy = hub.bvkit("doctor", "--url", hub.url)
    assert healthy.returncode == 0 and "note" not in healthy.stdout, healthy.stdout

    site = hub.site
    hub.root.chmod(0o775)
    (site.mailboxes / FIRST).chmod(0o755)
    (hub.root / "gradebook.db").chmod(0o644)
    (site.outbound / ID).chmod(0o777)
    (site.staff_env / SERVER_CONFIG).write_text("{}")
    (site.staff_env / "etc/jupyter/nbgrader_config.py").unlink()
    broken = hub.bvkit("doctor")
    assert broken.returncode == 1
    for fault in (
        f"Students can enter {hub.root}",
        f"A student can enter {site.mailboxes / FIRST}",
        f"Formgrader cannot use {hub.root}/gradebook.db",
        f"A student can change {site.outbound / ID}",
        "frame-ancestors 'none'",
        "formgrader's button failed",
    ):
        assert fault in broken.stdout

    hub.stop()
    hub.start("--trial")
    mended = hub.bvkit("doctor")
    assert mended.returncode == 0, mended.stdout


def test_grading_on_submit_survives_being_killed(hub):
    def submit():
        done = hub.as_student(SECOND, "nbgrader", "submit", ID)
        assert done.returncode == 0, done.stderr

    def settled(count):
        outcomes = [receipt.outcome for receipt in receipts_of(hub.site, SECOND, ID)]
        return outcomes if len(outcomes) == count and "waiting" not in outcomes else None

    hub.configure(grade_on_submit=True, feedback_attempts=2)
    assert hub.as_student(SECOND, "nbgrader", "fetch_assignment", ID).returncode == 0
    write_answers(hub, SECOND, {"bias": WRONG_BIAS})
    submit()
    assert wait_for(lambda: settled(1)) == ["returned"]

    family = psutil.Process(hub.process.pid).children(recursive=True)
    hub.stop(signal.SIGKILL)
    wait_for(lambda: not any(map(is_alive, family)))
    submit()
    hub.start("--trial")
    assert wait_for(lambda: settled(2)) == ["returned", "returned"]

    write_answers(hub, SECOND, {})
    submit()
    assert wait_for(lambda: settled(3)) == ["returned", "returned", "graded"]
    assert Course(hub.root).result(SECOND, ID).exercises["bias"].outcome == "right"
    assert hub.as_student(SECOND, "nbgrader", "fetch_feedback", ID).returncode == 0
    pages = [path.read_text() for path in sorted(hub.home(SECOND).glob(f"{ID}/feedback/*/*.html"))]
    assert ["The sign is reversed" in page for page in pages] == [True, True, False]
    assert "You have used your 2 attempts" in pages[2]


def test_a_real_roster_gets_accounts_and_shares_the_formgrader_over_tls(
    hub, browser, screens, expect, tmp_path
):
    departed = screens.Marker(browser, hub.url).log_in(INSTRUCTOR, hub.password(INSTRUCTOR)).wait_for_lab()
    departed.page.goto("about:blank")
    hub.stop()
    (tmp_path / "roster.txt").write_text("Simulated.One\nroot\n")
    assert hub.bvkit("roster", tmp_path / "roster.txt").returncode == 0
    hub.configure(staff=["lecturer", "assistant"])
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (extra := tmp_path / "extra.py").write_text(
        'c.JupyterHub.template_vars = {"announcement": "Welcome back"}'
    )
    assert "Staff: 2. Students: 2." in hub.start(
        "--certificate", certificate, "--key", key, "--config", extra
    )
    url = hub.url.replace("http", "https")
    assert pwd.getpwnam(hub.account("root")).pw_uid != 0

    assistant = screens.Marker(browser, url).log_in("assistant", hub.password("assistant")).wait_for_lab()
    expect(assistant.formgrader.locator("tr", has_text=ID).locator("td.status")).to_have_text("released")
    assistant.context.close()

    (login,) = (name for name in read_passwords(hub.site) if name.lower() == "simulated.one")
    newcomer = screens.Student(browser, url).log_in(login.upper(), hub.password(login)).wait_for_lab()
    newcomer.press("released", "Fetch")
    newcomer.press("fetched", "Submit")
    wait_for(lambda: receipts_of(hub.site, login, ID))
    chosen = secrets.token_hex(8)
    newcomer.in_terminal(f"printf '%s\\n' {hub.password(login)} {chosen} {chosen} | passwd")
    newcomer.context.close()
    screens.Student(browser, url).log_in(login, chosen).wait_for_lab().context.close()

    # Still logged in, but no longer a member.
    departed.url = url
    assert departed.status_of(f"/services/{hub.site.service}/formgrader") == 403
    departed.page.goto(f"{url}/hub/spawn")
    expect(departed.page.locator("body")).to_contain_text("not on this course's roster")
    departed.context.close()

    former = screens.Visitor(browser, url).log_in(FIRST, hub.password(FIRST))
    expect(former.page.get_by_text("Invalid username or password")).to_be_visible()
    expect(former.page.get_by_text("Welcome back")).to_be_visible()
    former.context.close()


def test_a_campus_hub_needs_only_the_printed_lines(hub, browser, screens, expect, tmp_path):
    hub.stop()
    # Accounts that an earlier test's Hub made stand in for the campus's own.
    teacher, learner = hub.account("lecturer"), hub.account(SECOND)
    (tmp_path / "roster.txt").write_text(f"{learner}\n")
    assert hub.bvkit("roster", tmp_path / "roster.txt").returncode == 0
    hub.configure(staff=[teacher], campus=True, grade_on_submit=True, feedback_attempts=1)
    prepared = hub.bvkit("hub")
    assert prepared.returncode == 0, prepared.stderr
    lines = prepared.stdout[prepared.stdout.index("import runpy") :]

    with campus_hub(hub, lines, tmp_path):
        marker = screens.Marker(browser, hub.url).log_in(teacher, hub.password("lecturer")).wait_for_lab()
        marker.page.goto(f"{hub.url}/services/{hub.site.service}/")
        expect(marker.formgrader.locator("tr", has_text=ID).locator("td.status")).to_have_text("released")
        marker.context.close()

        student = screens.Student(browser, hub.url).log_in(learner, hub.password(SECOND)).wait_for_lab()
        assert "campus=its-own-hook" in student.in_terminal("echo campus=$CAMPUS")
        student.open_assignments()
        student.press("fetched", "Submit")
        wait_for(lambda: [r for r in receipts_of(hub.site, learner, ID) if r.outcome == "returned"])
        assert student.status_of(f"/services/{hub.site.service}/formgrader") == 403
        student.context.close()


def test_removal_takes_only_what_the_hub_made(hub):
    hub.stop()
    site, everyone = hub.site, {entry.pw_name for entry in pwd.getpwall()}
    made, trial = set(own_accounts(site)), {hub.account(login) for login in (INSTRUCTOR, FIRST, SECOND)}
    assert hub.bvkit("hub", "--remove-trial").returncode == 0
    assert {entry.pw_name for entry in pwd.getpwall()} == everyone - trial
    assert not {FIRST, SECOND} & set(standings(Course(hub.root), ID))

    assert hub.bvkit("hub", "--remove", "--yes").returncode == 0
    assert {entry.pw_name for entry in pwd.getpwall()} == everyone - made
    assert not site.root.exists()
    assert {path.lstat().st_uid for path in hub.root.rglob("*")} == {0}
    # It was submitted, and nobody had collected it.
    assert list(hub.root.glob(f"submitted/?imulated.*/{ID}/{ID}.ipynb"))
