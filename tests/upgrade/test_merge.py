"""The three-way merge of an assignment's pieces."""

from hypothesis import given
from hypothesis import strategies as st

from autograder.course.starting.shipped import shipped_files, shipped_ids
from autograder.course.upgrade.merge import merge
from autograder.course.upgrade.origin import origin_of
from autograder.course.upgrade.pieces import joined, pieces_of

PATH = "checks/checks.py"
versions = st.dictionaries(
    st.sampled_from("abcdef"), st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1
)


def files(version):
    code = "".join(
        f"@worth({points})\ndef {name}():\n    return {body}\n" for name, (body, points) in version.items()
    )
    return {PATH: code.encode()}


def merged(old, theirs, new):
    return merge(origin_of(files(old)), files(theirs), files(new))


@given(versions, versions)
def test_where_one_side_changed_nothing_the_other_stands(old, changed):
    assert merged(old, old, changed).files == files(changed)
    assert pieces_of(PATH, merged(old, changed, old).files[PATH]) == pieces_of(PATH, files(changed)[PATH])


@given(versions, versions, versions)
def test_no_edit_of_the_instructors_is_lost_and_a_second_upgrade_changes_nothing(old, theirs, new):
    result = merged(old, theirs, new).files
    pieces, own = pieces_of(PATH, result.get(PATH, b"")), pieces_of(PATH, files(theirs)[PATH])
    for name, parts in theirs.items():
        for part in (0, 1):
            if name not in old or parts[part] != old[name][part]:
                assert pieces[name][part] == own[name][part]
    assert not (old.keys() - theirs.keys()) & pieces.keys()
    again = merge(origin_of(files(new)), result, files(new))
    assert pieces_of(PATH, again.files.get(PATH, b"")) == pieces
    assert all(step.action == "kept" for step in again.steps)


def test_their_points_and_our_mended_check_are_both_taken():
    assert merged({"a": (0, 0)}, {"a": (0, 2)}, {"a": (1, 0)}).files == files({"a": (1, 2)})
    assert [step.action for step in merged({"a": (0, 0)}, {"a": (1, 0)}, {"a": (2, 0)}).steps] == ["conflict"]


def test_every_shipped_file_survives_being_cut_and_joined():
    for name in shipped_ids():
        for path, content in shipped_files(name).items():
            pieces = pieces_of(path, content)
            assert pieces_of(path, joined(path, pieces, content)) == pieces
            assert path.endswith(".ipynb") or joined(path, pieces, content) == content
