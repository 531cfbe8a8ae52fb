"""`bvkit backup`, and a course that is made from its file."""

import errno
import gzip
import io
import json
import os
import shutil
import stat
import subprocess
import tarfile
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tiny import ID, Work, edit, start

from autograder.course.by_hand.marking import set_mark
from autograder.course.exchange.handing_out import hand_out, open_for_handing_out
from autograder.course.exchange.receiving import receive
from autograder.course.record.students import add_student, change_id
from autograder.course.scoring.grading import grade
from autograder.course.standing import standings
from autograder.course.whole_backup import archive, spool, taking
from autograder.course.whole_backup.last import LastBackup, remember
from autograder.course.whole_backup.taking import take_backup
from autograder.course.whole_backup.unpacking import course_from_backup
from autograder.errors import CourseError
from autograder.files import write_files
from autograder.gradebook.connection import reading
from autograder.gradebook.history import Filter, read_history
from autograder.hub.doctor.backup import check_backup
from autograder.hub.doctor.grading import check_releases
from autograder.hub.folder import HubFolder
from autograder.hub.removal import erase_member
from autograder.model.person import Person
from autograder.store.course import Course
from autograder.store.links import Links, cookie_key
from autograder.store.receipts import receipts_of


def teach(course, engine):
    open_for_handing_out(course)
    hand_out(course, ID)
    for student in ("s1", "s2"):
        add_student(course, Person(student))
        hand_in(course, student, "Because.")
    grade(course, ID, engine)
    set_mark(course, ID, "s1", "why", 1.5, by="ta1")
    Links(course).issue(["s1"])


def hand_in(course, student, why):
    receive(course, ID, student, {"tiny.ipynb": bytes(Work(course, why=why))}, insist="yes")


def facts(course):
    marks = {student: (each.status, each.total) for student, each in standings(course, ID).items()}
    receipts = {student: receipts_of(course, student, ID) for student in marks}
    return marks, receipts, Links(course).tokens(), cookie_key(course), course.assignment(ID).fingerprint


def history(course):
    with reading(course) as db:
        return read_history(db, Filter())


def tree(*folders):
    return {p: p.is_file() and p.read_bytes() for folder in folders for p in folder.rglob("*")}


def restored(file, name="copy"):
    with file.open("rb") as opened:
        course_from_backup(file.with_name(name), opened, file)
    return Course(file.with_name(name))


@pytest.fixture
def file(tmp_path):
    (tmp_path / "safe").mkdir()
    return tmp_path / "safe/backup.tar.gz"


def test_a_copy_has_the_same_record(course, engine, bvkit, file, monkeypatch):
    teach(course, engine)
    own = {"lectures/é \udcff.md": b"1", "uv.lock": b"2", ".site/lti.json": b"3", "empty": b""}
    tools = ["env/pyvenv.cfg", ".git/HEAD", "lectures/__pycache__/a.pyc", "report.html", ".bvkit-cache/a"]
    write_files(course.root, own | dict.fromkeys(tools, b"x"))
    bvkit("backup", file)
    shutil.copy(file, course.root / "earlier.tgz")
    before, events = facts(course), history(course)
    bvkit("backup", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and list(file.parent.iterdir()) == [file]
    assert (
        b"course/gradebook.db" in subprocess.run(["tar", "tzf", file], capture_output=True, check=True).stdout
    )

    bvkit("init", root := file.with_name("a copy"), "--from-backup", file)
    assert not [name for name in (*tools, "earlier.tgz") if (root / name).exists()]
    assert facts(copy := Course(root)) == before and before[0]["s1"] == ("complete", 11.5)
    assert history(copy)[1:] == events and "from a backup" in history(copy)[0].what
    assert {name: (root / name).read_bytes() for name in own} == own
    assert [stat.S_IMODE(path.stat().st_mode) for path in (root, root / ".site")] == [0o700, 0o700]
    assert json.loads((root / ".site/restored.json").read_text())["original"] == str(course.root)
    assert not [each for each in check_releases(HubFolder(copy)) if each.level == "FAULT"]
    result = copy.autograded("s1", ID) / "result.json"
    written = result.stat().st_mtime_ns
    grade(copy, ID, engine)
    assert result.stat().st_mtime_ns == written


def test_a_copy_never_uses_the_originals_folders(course, engine, file, tmp_path):
    write_files(away := tmp_path / "away", {"data/a.csv": b"1", "b.csv": b"2", "secret": b"hush"})
    (course.root / "gradebook.db").rename(away / "marks.db")
    shutil.rmtree(course.root / "gradebook-backups", ignore_errors=True)
    (away / "received").mkdir()
    links = {"received": away / "received", "data": away / "data", "b.csv": away / "b.csv", "up": tmp_path}
    for name, target in (links | {"masters": course.root / "source"}).items():
        (course.root / name).symlink_to(target)
    options = {"db_url": f"sqlite:///{away}/marks.db", "submitted_directory": f"{away}/in"}
    options |= {"autograded_directory": "../away/out", "source_directory": f"{course.root}/source"}
    lines = "".join(f"c.CourseDirectory.{name} = {value!r}\n" for name, value in options.items())
    lines += f"c.CourseDirectory.course_id = 'st101'\nc.Exchange.root = '{away}/exchange'\n"
    edit(course.root / "nbgrader_config.py", "\nconfigure(", f"\n{lines}configure(")
    teach(course := Course(course.root), engine)
    (course.submitted("s2", ID) / "peek").symlink_to(away / "secret")
    expected = facts(course)
    assert "peek, up" in take_backup(course, file).notes[-1]
    assert b"hush" not in gzip.decompress(file.read_bytes())

    before, copy = tree(course.root, away), restored(file)
    assert facts(copy) == expected
    assert [(copy.root / name).read_text() for name in ("data/a.csv", "b.csv")] == ["1", "2"]
    assert all(path.resolve().is_relative_to(copy.root) for path in copy.root.rglob("*"))
    assert copy.config.get("Exchange", "root") == str(copy.root / "exchange")
    hand_in(copy, "s1", "Again.")
    grade(copy, ID, engine)
    take_backup(copy, file)
    assert facts(restored(file, "second")) == facts(copy)
    assert tree(course.root, away) == before


@pytest.mark.parametrize("most_bytes", [1 << 30, 1])
def test_what_happens_while_it_packs_is_all_in_it(course, engine, file, monkeypatch, most_bytes):
    teach(course, engine)
    lock, expected = Course.lock, []

    def busy_until_locked(self):
        monkeypatch.setattr(Course, "lock", lock)
        hand_in(course, "s2", "Later.")
        grade(course, ID, engine)
        set_mark(course, ID, "s2", "why", 0.5, by="ta1")
        change_id(course, "s1", "ada")
        expected.append(facts(course))
        return lock(self)

    monkeypatch.setattr(Course, "lock", busy_until_locked)
    monkeypatch.setattr(taking, "BYTES_WHILE_LOCKED", (most_bytes, 1 << 30))
    take_backup(course, file)
    assert [facts(copy := restored(file))] == expected
    assert not list(copy.root.rglob("s1*"))


def test_where_a_backup_may_not_go(course, bvkit, file, tmp_path):
    (notes := file.with_name("notes.txt")).write_text("mine")
    subprocess.run(["git", "init", "--quiet", tmp_path / "repository"], check=True)
    for path, words in {
        notes: "is not a backup",
        file.parent: "is a folder",
        f"{file.parent}/new/": "is a folder",
        file.parent / "absent/a.tgz": "There is no folder",
        "a.tgz": "part of the course",
        tmp_path / "repository/a.tgz": "git could take",
    }.items():
        assert words in bvkit("backup", path, succeeds=False)
    assert notes.read_text() == "mine"
    bvkit("backup", file)
    assert "not empty" in bvkit("init", course.root, "--from-backup", file, succeeds=False)
    edit(course.root / "course.toml", 'id = "course"', 'id = "other"')
    assert "another course" in bvkit("backup", file, succeeds=False)


def test_a_full_disk_leaves_the_earlier_backup(course, file, monkeypatch):
    take_backup(course, file)
    before = tree(file.parent)

    def fill(self, draft):
        draft.write(b"part")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(spool.Spool, "write_to", fill)
    with pytest.raises(CourseError, match="No backup was made.*needs room"):
        take_backup(course, file)
    monkeypatch.setattr(taking, "ROOM_TO_LEAVE", 1 << 62)
    (course.root / "data").write_bytes(os.urandom(2 << 20))
    with pytest.raises(CourseError, match="before it filled"):
        take_backup(course, file)
    assert tree(file.parent) == before


def test_through_a_pipe(course, tmp_path):
    with start(course.root, "bvkit", "backup", "-") as taker:
        maker = start(tmp_path, "bvkit", "init", "copy", "--from-backup", "-", stdin=taker.stdout)
        said = maker.communicate(timeout=60)
        assert "Backed up" in taker.stderr.read() and "Made a course" in said[0], said
    assert Course(tmp_path / "copy").assignment_ids() == [ID]


@pytest.fixture(scope="module")
def sound(released_course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    take_backup(Course(shutil.copytree(released_course.root, folder / "course")), folder / "file")
    return (folder / "file").read_bytes()


def refused(content, tmp_path):
    before = tree(tmp_path)
    with pytest.raises(CourseError, match="No course was made") as error:
        course_from_backup(tmp_path / "new/copy", io.BytesIO(content), None)
    assert tree(tmp_path) == before
    return str(error.value)


def altered(sound, *extra, **fields):
    """With more entries, as (name, type, link), which the manifest owns up to."""
    with tarfile.open(fileobj=io.BytesIO(sound)) as old:
        first, *rest = old.getmembers()
        manifest = json.load(old.extractfile(first))
        text = json.dumps(manifest | {"entries": len(rest) + len(extra)} | fields).encode()
        first.size = len(text)
        with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as new:
            new.addfile(first, io.BytesIO(text))
            for entry in rest:
                new.addfile(entry, old.extractfile(entry))
            for name, kind, link in extra:
                entry = tarfile.TarInfo(name)
                entry.type, entry.linkname = kind, link
                new.addfile(entry)
    return out.getvalue()


FILE, LINK = tarfile.REGTYPE, tarfile.SYMTYPE


@pytest.mark.parametrize(
    ("extra", "fields", "words"),
    [
        ([("course/../../out", FILE, "")], {}, "leads outside"),
        ([("course/a", LINK, "..")], {}, "leads outside"),
        ([("course/a", LINK, "/")], {}, "leads outside"),
        ([("course/d/a", LINK, ".."), ("course/b", LINK, "d/a/..")], {}, "leads outside"),
        ([("course/a", LINK, "source"), ("course/a/b", FILE, "")], {}, "twice"),
        ([("course/a", tarfile.LNKTYPE, "course/course.toml")], {}, "of a kind"),
        ([("course/a", tarfile.FIFOTYPE, "")], {}, "of a kind"),
        ([("course/.upgrading", FILE, "")], {}, "no backup holds"),
        ([("course/" + "a" * 400_000, FILE, "")], {}, "more than it says"),
        ([], {"size": 10}, "more than it says"),
        ([], {"size": 1 << 60}, "the disk has"),
        ([], {"entries": 10_000}, "cut short"),
        ([], {"format": archive.FORMAT + 1, "taken": None}, "newer bvkit"),
        ([], {"bvkit": "99.0"}, "newer bvkit"),
        ([], {"options": {"CourseDirectory.db_url": "sqlite:///../../../out.db"}}, "leads outside"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsound_archive_is_refused(sound, tmp_path, extra, fields, words):
    assert words in refused(altered(sound, *extra, **fields), tmp_path)


@pytest.mark.parametrize("content", [b"", b"PK\3\4", gzip.compress(bytes(10240)), gzip.compress(b"text")])
def test_a_foreign_file_is_refused(content, tmp_path):
    assert "not a file that `bvkit backup` made" in refused(content, tmp_path)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(part=st.floats(0, 1))
def test_one_that_is_cut_anywhere_is_refused(sound, tmp_path, part):
    assert "damaged" in refused(sound[: int(part * (len(sound) - 1))], tmp_path)


def test_one_that_lacks_only_its_end_is_refused(sound, tmp_path):
    assert "cut short" in refused(sound.removesuffix(archive.END)[:-1], tmp_path)


def test_doctor_and_erasing_speak_of_it(course, file):
    def said():
        (finding,) = check_backup(HubFolder(course))
        return f"{finding.level}: {finding.text}"

    assert said() == "note: There is no backup of the whole course."
    add_student(course, Person("s1"))
    take_backup(course, file)
    assert said() == f"ok: The last backup of the whole course is less than an hour old. It is {file}."
    assert "`bvkit backup`" in " ".join(erase_member(course, "s1"))
    remember(course, LastBackup(taken=datetime.now(UTC) - timedelta(days=9, hours=1), file=f"{file}.gone"))
    assert said().startswith("note") and "9 days old" in said() and "not found" in said()
