"""What `run_autograder` runs inside Gradescope's container. All that it prints is shown to staff alone."""

import json
import os
import pickle
import sys
from pathlib import Path
from typing import Any

from autograder.engine import Engine
from autograder.errors import CourseError, Held
from autograder.files import write_whole
from autograder.gradescope import results
from autograder.gradescope.parcel import PARCEL_FILE, Parcel, score_solution
from autograder.model.results import Result
from autograder.sandbox import scratch, visible, warm
from autograder.sandbox.chroot import Chroot
from autograder.sandbox.launch import KEPT_ROOT, new_base
from autograder.submission.files import Submission, read_submission

_CUT_SHORT = (
    "The grader ended before it had a score, most likely since the container ran out of memory or time. "
    "Raise those in the assignment's settings, and run the autograder again."
)


def grade(folder: Path, parcel: Parcel, engine: Engine) -> None:
    """Results are written at each stage, so that a container that is killed leaves the best there is."""

    earlier = _graded_before(folder)

    def write(content: dict[str, Any]) -> None:
        is_graded = content["extra_data"]["status"] == "graded"
        content["extra_data"]["graded_uploads"] = earlier + is_graded
        # With hints for every upload, a concept question could be answered by trying each option.
        if is_graded and earlier >= parcel.attempts:
            content = results.until_due(content)
        write_whole(folder / "results/results.json", json.dumps(content))

    assignment = parcel.assignment
    write(results.held(assignment, Result(status="held", reason=_CUT_SHORT)))
    submission = read_submission(folder / "submission")
    try:
        result = engine.jobs.grade(assignment, submission)
    except (Held, CourseError) as error:
        result = Result(status="held", reason=str(error))
    for note in filter(None, [result.reason, *result.flags]):
        print(ascii(note)[1:-1])
    if result.status == "held":
        write(results.held(assignment, result))
        return
    write(results.graded(assignment, result))
    try:
        write(results.graded(assignment, result, _illustrations(parcel, engine, submission, result)))
    except (Held, CourseError) as error:
        print(f"The figures were not drawn. {error}")


def _graded_before(folder: Path) -> int:
    """Held uploads do not count. Gradescope passes on only the latest results, so those carry the count."""
    file = folder / "submission_metadata.json"
    uploads = (json.loads(file.read_bytes()) if file.exists() else {}).get("previous_submissions") or []
    records = ((upload.get("results") or {}).get("extra_data") or {} for upload in uploads)
    counts = [record["graded_uploads"] for record in records if "graded_uploads" in record]
    return max(counts, default=sum(not upload.get("autograder_error") for upload in uploads))


def _illustrations(
    parcel: Parcel, engine: Engine, submission: Submission, result: Result
) -> list[results.Illustration]:
    assignment = parcel.assignment
    if assignment.runs_whole:
        return results.outputs_of(engine.jobs.rehearse(assignment, submission, parcel.withheld))
    drawn = engine.jobs.draw(assignment, submission, result.exercises)
    return results.experiments_of(assignment, result, drawn, engine.jobs.draw_expected(assignment))


def prepare(parcel: Parcel, engine: Engine) -> None:
    """Run while the image is built."""
    if (scores := score_solution(parcel.assignment, engine)) != parcel.solution_scores:
        raise CourseError(
            f"The solution scores {scores} here, and {parcel.solution_scores} on the instructor's machine. "
            "Name the libraries that it needs with --with, or pass a script with --setup."
        )
    # Submissions may run where only the chroot way works, and it is slow to link every library.
    base = new_base(Path(os.environ[KEPT_ROOT]))
    readable = visible.libraries([], [warm.font_cache()])
    Chroot(readable.with_program(sys.executable, []), base)
    scratch.remove(base)
    print(f"The solution earns {sum(scores.values()):g} points, as it should.")


def main() -> None:
    folder, is_building = Path(sys.argv[1]), "--prepare" in sys.argv[2:]
    with Engine(folder, workers=1, trusted=is_building) as engine:
        engine.warm_up()
        parcel = pickle.loads((folder / "source" / PARCEL_FILE).read_bytes())
        try:
            if is_building:
                prepare(parcel, engine)
            else:
                grade(folder, parcel, engine)
        except CourseError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
