"""An ordinary assignment ends alike, whichever way its code is confined."""

import pytest
from plain import THREE, assignment, copy_of, handed_in

MASTER = assignment(*THREE)


@pytest.mark.parametrize("line", ["np.loadtxt('/Users/me/k.txt')", "open(OUTSIDE, 'w')"])
def test_a_file_outside_the_folder_holds_the_work(line, confined, tmp_path):
    line = line.replace("OUTSIDE", repr(str(tmp_path / "notes.txt")))
    work = copy_of(MASTER, squares=f"{line}\ndef squares(n):\n    return [i * i for i in range(1, n + 1)]")
    result = confined.jobs.grade(MASTER, handed_in(work))
    assert result.status == "held" and "folder" in result.reason
