"""What confined code can and cannot do: in a fork and in a program, in each way of confining.

Every target is a file, socket or process made here, and every attempt must end in the error that it names.
"""

import importlib
import os
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
import wsgiref
from pathlib import Path

import psutil
import pytest

import bvcore
from autograder.errors import Held
from autograder.files import write_files
from autograder.model.limits import Limits
from autograder.model.program import Place, Program
from autograder.sandbox.host.enclosure import Enclosure
from autograder.sandbox.host.keeper import members
from autograder.sandbox.host.requests import Request
from autograder.sandbox.host.session import Fork, Host, Session

LIMITS = Limits(seconds=20, memory_mb=256, disk_mb=4)
DENIED = {"EPERM", "EACCES", "EROFS"}
# In a root of its own, a path outside does not exist.
HIDDEN = DENIED | {"ENOENT"}
ATTEMPT = """
def attempt():
    import errno, os, socket
    try:
{}
    except OSError as error:
        return errno.errorcode[error.errno]
    except BaseException as error:
        return type(error).__name__
    return "worked"
"""


def host_of(engine):
    return Host(engine._parent.control, engine._parent.base, LIMITS)


def source_of(code):
    return ATTEMPT.format(textwrap.indent(textwrap.dedent(code), " " * 8))


def in_fork(engine, code):
    program = Program(
        [source_of(code)], {"attempt": Place(0, 0)}, {"attempt": "function"}, {"data/given.txt": b"given"}
    )
    with Session(host_of(engine), program) as session:
        return session.ask("call", "attempt")


def finish(box):
    deadline = time.monotonic() + 120
    while not box.ended():
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return box.ended()


def in_program(engine, code):
    with Enclosure(host_of(engine)) as box:
        write_files(box.folder, {"data/given.txt": b"given"})
        box.start([sys.executable, "-c", source_of(code) + "print(attempt())"])
        return box.output().strip() if finish(box) == "exited" else box.ended()


@pytest.fixture(params=[in_fork, in_program])
def outcome(request, confined):
    return lambda code: request.param(confined, code)


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    """Open to every user, so that only the confinement can be what protects them."""
    folder = tmp_path_factory.mktemp("out")
    (secret := folder / "secret").write_text("hush")
    folder.chmod(0o777)
    secret.chmod(0o666)
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(str(folder / "s"), family=socket.AF_UNIX),
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        yield {
            "folder": str(folder),
            "secret": str(secret),
            "address": tcp.getsockname(),
            "pid": bystander.pid,
            "bvcore": bvcore.__file__,
        }
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == ("hush", 0o666)


FORBIDDEN = {
    "import bvcore": {"ModuleNotFoundError"} | DENIED,
    "import autograder.judge": {"ModuleNotFoundError"} | DENIED,
    "open({bvcore!r})": HIDDEN,
    "open({secret!r})": HIDDEN,
    "open('../' * 20 + {secret!r})": HIDDEN,
    "open({secret!r}, 'a')": HIDDEN,
    "os.open({secret!r}, os.O_RDONLY | os.O_TRUNC)": HIDDEN,
    "os.truncate({secret!r}, 0)": HIDDEN,
    "os.remove({secret!r})": HIDDEN,
    "os.rename({secret!r}, 'mine')": HIDDEN | {"EXDEV"},
    "open('mine', 'w').close(); os.rename('mine', {folder!r} + '/mine')": HIDDEN | {"EXDEV"},
    "open('mine', 'w').close(); os.rename('mine', 'data/' + '../' * 20 + {secret!r})": HIDDEN | {"EXDEV"},
    "os.rename('data', os.path.dirname(os.environ['HOME']) + '/../data')": HIDDEN | {"EXDEV"},
    "open('/etc/passwd')": HIDDEN,
    "open('/etc/hosts')": HIDDEN,
    "open('/proc/{pid}/status')": HIDDEN,
    "os.chmod({secret!r}, 0o777); open({secret!r})": HIDDEN,
    "os.listdir({folder!r})": HIDDEN,
    "os.mkdir({folder!r} + '/new')": HIDDEN,
    "os.symlink({secret!r}, 'link')": DENIED,
    "os.link({secret!r}, 'link')": DENIED,
    "open(os.__file__, 'r+')": DENIED,
    "os.mkdir('shut', 0o300)": DENIED,
    "os.chroot('.')": DENIED,
    "open('/proc/{pid}/environ')": HIDDEN,
    "open('/proc/{pid}/cmdline')": HIDDEN,
    "os.kill({pid}, 0)": {"EPERM", "ESRCH"},
    "socket.create_connection({address})": DENIED,
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address})": DENIED,
    "socket.socket(socket.AF_UNIX).connect({folder!r} + '/s')": DENIED,
    "socket.socketpair(type=socket.SOCK_DGRAM)": DENIED,
    "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))": {"ValueError"},
    "open('big', 'wb').truncate(8 << 20)": {"EFBIG"},
    "bytes(1 << 30)": {"MemoryError"},
}


def test_nothing_outside_is_in_reach(outcome, targets):
    found = {code: outcome(code.format(**targets)) for code in FORBIDDEN}
    assert {code: got for code, got in found.items() if got not in FORBIDDEN[code]} == {}


def test_another_students_folder_is_out_of_reach(outcome, confined):
    with Enclosure(host_of(confined)) as other:
        (note := other.folder / "note").write_text("mine")
        other.start(["sleep", "60"])
        assert outcome(f"open({str(note)!r})") in HIDDEN
        assert outcome(f"os.rename({str(note)!r}, 'data/note')") in HIDDEN | {"EXDEV"}
        assert outcome(f"open('/proc/{other._group}/stat')") in HIDDEN
        assert outcome(f"os.kill({other._group}, 0)") in {"EPERM", "ESRCH"}
        assert other.ended() is None


def test_ordinary_things_work(outcome):
    code = """
        import asyncio, fractions, multiprocessing.pool, shutil, sqlite3, tempfile
        assert open("data/given.txt").read() == "given"
        os.makedirs("lib/inner")
        with open("lib/inner/tools.py", "w") as file:
            file.write("X = 3")
        from lib.inner.tools import X
        shutil.copy("data/given.txt", "copy.txt")
        shutil.move("data/given.txt", "lib")
        shutil.rmtree("lib")
        with multiprocessing.pool.ThreadPool(2) as pool:
            assert pool.map(abs, [-1, -X]) == [1, 3]
        with multiprocessing.RLock(), tempfile.TemporaryDirectory(), open(os.devnull, "w") as null:
            print(file=null)
        with multiprocessing.pool.ThreadPool(1) as pool:
            assert pool.apply(asyncio.run, [asyncio.sleep(0, "slept")]) == "slept"
        sqlite3.connect("notes.db").execute("create table t (x)")
    """
    assert outcome(code) == "worked"


def test_a_move_between_folders_is_a_real_move(outcome):
    code = """
        import pathlib, shutil, tempfile, threading
        os.makedirs("done/é")
        before = os.stat("data/given.txt")
        os.rename("data/given.txt", "done/given.txt")
        pathlib.Path("done/given.txt").rename(pathlib.Path("done/é/a").absolute())
        os.rename("done/é/", "data/inner/")
        os.rename("a", "b", src_dir_fd=os.open("data/inner", 0), dst_dir_fd=os.open("done", 0))
        shutil.move("done", "data")
        os.chdir("data")
        (thread := threading.Thread(target=os.renames, args=["done/b", "../new/c"])).start()
        thread.join()
        after = os.stat("../new/c")
        assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
        with tempfile.NamedTemporaryFile("w", delete=False) as file:
            os.replace(file.name, "../new/c")
            file.write("written after the move")
        assert open("../new/c").read() == "written after the move"
        wrong = [("no", "inner/x"), ("../new/c", "no/x"), ("../new/c", "inner"), ("inner", "../new")]
        errors = []
        for source, target in wrong:
            try:
                os.rename(source, target)
            except OSError as error:
                errors.append(errno.errorcode[error.errno])
        assert errors == ["ENOENT", "ENOENT", "EISDIR", "ENOTEMPTY"]
    """
    assert outcome(code) == "worked"


def test_any_program_can_move_files(confined):
    code = """
        before = os.stat("data/given.txt").st_ino
        assert os.system("mkdir a b && mv data/given.txt a && mv a b && touch x && mv -n x b/a/y") == 0
        assert os.stat("b/a/given.txt").st_ino == before and os.path.exists("b/a/y")
    """
    assert in_program(confined, code) == "worked"


# Each must be the same inside as outside.
LOOKED_UP = {
    "mimetypes": "mimetypes.MimeTypes(filter(os.path.isfile, mimetypes.knownfiles)).guess_type('a.xlsx')",
    "platform": "platform.freedesktop_os_release(), platform.platform()",
    "ssl": "ssl.create_default_context().cert_store_stats()['x509'] > 0",
    "locale": "locale.setlocale(locale.LC_TIME, 'C.UTF-8'), locale.setlocale(locale.LC_TIME, 'C')",
    "zoneinfo": "str(zoneinfo.ZoneInfo.no_cache('Asia/Tokyo')), len(zoneinfo.available_timezones())",
    "getpass": "bool(getpass.getuser())",
    "pwd": "pwd.getpwuid(os.getuid()).pw_uid == os.getuid()",
    "socket": "os.path.exists('/etc/services') and socket.getservbyname('http')",
    "os": "min(os.cpu_count(), 8), os.sysconf('SC_NPROCESSORS_ONLN'), len(os.getloadavg())",
    "shutil": "shutil.disk_usage('.').total > 0",
    "joblib": "joblib.cpu_count() > 0",
    "psutil": """(
        psutil.cpu_count(), psutil.virtual_memory().total, psutil.swap_memory().total,
        psutil.cpu_percent() >= 0,
        psutil.Process().memory_info().rss > 0, psutil.Process().num_threads() > 0, psutil.boot_time() > 0,
    )""",
}


def test_libraries_find_the_systems_tables(outcome):
    found = {}
    for module, code in LOOKED_UP.items():
        expected = eval(code, {"os": os, module: importlib.import_module(module)})
        found[module] = outcome(f"import {module}\nassert ({code}) == {expected!r}")
    assert found == dict.fromkeys(LOOKED_UP, "worked")


@pytest.mark.parametrize("method", [None, "spawn", "forkserver"])
def test_a_program_has_pools_however_they_start(confined, method):
    code = f"""
        import concurrent.futures, multiprocessing, multiprocessing.shared_memory
        with open("work.py", "w") as file:
            file.write("def add(total, gate):\\n    gate.wait()\\n    with total: total.value += 1")
        import work
        context = multiprocessing.get_context({method!r})
        with context.Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
        with concurrent.futures.ProcessPoolExecutor(2, context) as pool:
            assert list(pool.map(abs, [-1, -2])) == [1, 2]
        total, gate = context.Value("i", 0), context.Barrier(2)
        (child := context.Process(target=work.add, args=[total, gate])).start()
        work.add(total, gate)
        child.join()
        assert total.value == 2
        multiprocessing.shared_memory.SharedMemory(create=True, size=8).unlink()
        for _ in range(1200):
            context.Lock()
        assert len(os.listdir(os.environ["HOME"])) < 50
    """
    assert in_program(confined, code) == "worked"


@pytest.mark.parametrize("library", ["math", "scipy"])
def test_no_way_to_the_grader_is_left_open(confined, library):
    code = f"""
        import stat, {library}
        kinds = [stat.S_IFMT(os.stat(number).st_mode) for number in range(3, 256) if os.path.exists(number)]
        assert kinds.count(stat.S_IFSOCK) == SOCKETS and stat.S_IFDIR not in kinds
    """
    # A fork has its own channel to the judge.
    assert in_fork(confined, code.replace("SOCKETS", "1")) == "worked"
    assert in_program(confined, code.replace("SOCKETS", "0")) == "worked"


def test_a_fork_starts_no_process_and_has_no_capabilities(confined):
    assert in_fork(confined, "os.fork() or os._exit(0)") == "EPERM"
    assert in_fork(confined, "import subprocess; subprocess.run(['true'])") == "EPERM"
    # Root could read it, whatever its permissions.
    assert in_fork(confined, "os.close(os.open('shut', os.O_CREAT, 0)); open('shut')") == "EACCES"


@pytest.mark.parametrize("signal", [9, 11])
def test_a_kill_from_outside_is_told_from_a_crash(confined, signal):
    host = host_of(confined)
    with tempfile.TemporaryDirectory(dir=host.base) as scratch, Fork(host, Path(scratch), {}) as fork:
        fork.watch.process.send_signal(signal)
        assert fork._was_killed() == (signal == 9)


def test_a_program_runs_and_signals_its_own_children(confined):
    code = """
        import multiprocessing, subprocess
        shell = "cp -p data/given.txt copy && cat copy | wc -c 2>/dev/null"
        assert subprocess.check_output(shell, shell=True) == b"5\\n"
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
        child = subprocess.Popen(["sleep", "60"], start_new_session=True)
        child.terminate()
        assert child.wait() == -15
    """
    assert in_program(confined, code) == "worked"


@pytest.mark.parametrize(
    ("cause", "code"),
    [
        ("processes", "os.system('for i in $(seq 40); do sleep 60 & done')"),
        ("disk", "for i in range(6): os.mkdir(f'{i}'); open(f'{i}/x', 'wb').truncate(1 << 20)"),
        (
            "disk",
            "import tempfile as t; x = [t.TemporaryFile() for _ in 'abc']; [f.truncate(2 << 20) for f in x]",
        ),
        ("disk", "for _ in range(1500): os.mkdir('deep'); os.chdir('deep')"),
        ("memory", "os.fork(); kept = b'x' * (420 << 20)"),
    ],
)
def test_a_program_is_ended_at_its_limits(confined, cause, code):
    before = set(host_of(confined).base.iterdir())
    assert in_program(confined, f"{code}\nimport time; time.sleep(60)") == cause
    assert set(host_of(confined).base.iterdir()) <= before


def test_nothing_outlives_a_program(confined):
    with Enclosure(host_of(confined)) as box:
        box.start(["sh", "-c", "(nohup setsid sleep 60 &); touch started; sleep 60"])
        while not (box.folder / "started").exists():
            assert not box.ended(), box.output()
        started = psutil.Process(box._group).parent().children(recursive=True)
    assert len(started) >= 2 and not any(process.is_running() for process in started)
    assert not box.folder.exists()


def test_a_program_ends_if_the_grader_vanishes(confined):
    box = Enclosure(host_of(confined))
    box.start(["sh", "-c", "sleep 60 & sleep 60"])
    keeper = psutil.Process(box._group).parent()
    box._keeper.close()
    while keeper.is_running() and keeper.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    assert not members(box._group) and not box.folder.exists()


def test_a_real_kernel_runs(confined):
    from jupyter_client import BlockingKernelClient, write_connection_file

    with Enclosure(host_of(confined)) as box:
        file, _ = write_connection_file(
            str(box.home / "k.json"), transport="ipc", ip=str(box.home / "k"), key=b"k"
        )
        box.start([sys.executable, "-m", "ipykernel_launcher", "-f", file])
        client, shown = BlockingKernelClient(connection_file=file), []
        client.load_connection_file()
        client.start_channels(hb=False)
        try:
            while not (box.home / "k-1").exists():
                assert not box.ended(), box.output()
                time.sleep(0.01)
            client.wait_for_ready(timeout=20)
            code = "import subprocess; print(subprocess.getoutput('echo $((6 * 7))'))"
            client.execute_interactive(code, output_hook=shown.append, timeout=60)
        finally:
            client.stop_channels()
        assert "42" in "".join(message["content"].get("text", "") for message in shown), shown
        assert box.usage().seconds > 0


def test_a_missing_program_is_named(confined):
    with Enclosure(host_of(confined)) as box, pytest.raises(Held, match="no-such-kernel is not installed"):
        box.start(["no-such-kernel"])


def test_a_private_folder_among_the_libraries_stays_hidden(outcome):
    assert outcome(f"open({wsgiref.__file__!r})") in HIDDEN
    assert outcome("import colorsys") == "worked"


def test_a_fork_can_load_scikit_learn_by_itself(confined):
    # The name is split so that the parent is not asked to load it first.
    code = "__import__('sk' + 'learn.utils.parallel', fromlist='x')._get_threadpool_controller()"
    assert in_fork(confined, code) == "worked"


def test_a_fork_whose_parent_is_killed_is_not_blamed_and_the_next_one_works(confined):
    host = host_of(confined)
    with (
        tempfile.TemporaryDirectory(dir=host.base) as scratch,
        Fork(host, Path(scratch), {}, Request.PLOTS) as fork,
    ):
        fork.watch.process.parent().kill()
        assert fork._was_killed()
    assert in_fork(confined, "import scipy") == "worked"
