"""What `run_autograder` runs inside Gradescope's container. All that it prints is shown to staff alone."""

import json
import os
import pickle
import sys
import threading
import time
from concurrent.futures import FIRST_COMPLETED, wait
from pathlib import Path
from typing import Any

from autograder.engine import Engine
from autograder.errors import CannotConfine, CourseError, Held
from autograder.files import write_whole
from autograder.gradescope import results
from autograder.gradescope.attempts import graded_before
from autograder.gradescope.parcel import PARCEL_FILE, Parcel, score_solution
from autograder.gradescope.quick_runs import quick_runs
from autograder.model.assignment import Assignment
from autograder.model.results import Result, Verdict
from autograder.sandbox.confining import scratch, visible
from autograder.sandbox.confining.chroot import Chroot
from autograder.sandbox.host import warm
from autograder.sandbox.host.launch import KEPT_ROOT, new_base
from autograder.sandbox.shared.obstacles import LASTING
from autograder.submission.files import Submission, read_submission

# Gradescope discards the results of a run that passes its timeout. These are shares of that time: when to
# start saving what marks can be saved, when to stop waiting, and when to leave whatever is happening.
_WORRY, _STOP, _LEAVE = 0.25, 0.85, 0.92
_CUT_SHORT = (
    "The grader ended before it had a score, most likely since the container ran out of memory or time. "
    "Raise those in the assignment's settings, and run the autograder again."
)


def grade(folder: Path, parcel: Parcel, engine: Engine) -> None:
    """Results are written at each stage, each better than the last. `engine` needs two workers."""
    began, earlier = time.monotonic(), graded_before(folder)

    def left_until(share: float) -> float:
        return max(0, began + share * 60 * parcel.minutes - time.monotonic())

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
    grading = engine.submit(_result, assignment, engine, submission)
    wait([grading], left_until(_WORRY))
    earned: dict[str, Verdict] = {}
    for hasty, only in quick_runs(assignment):
        if grading.done() or not left_until(_STOP):
            break
        write(results.unfinished(assignment, earned, parcel.minutes))
        quick = engine.submit(_result, hasty, engine, submission, only)
        if quick in wait([grading, quick], left_until(_STOP), FIRST_COMPLETED).done:
            # Short limits are obstacles, and leave the other marks as good. Any other doubt does not.
            so_far = quick.result()
            met_obstacle = so_far.retry or any(cause in so_far.reason for cause in LASTING)
            found = so_far.exercises.items() if so_far.status == "graded" or met_obstacle else ()
            earned |= {
                name: v for name, v in found if v.score > (earned[name].score if name in earned else 0)
            }
    if not grading.done():
        write(results.unfinished(assignment, earned, parcel.minutes))
    if not wait([grading], left_until(_STOP)).done:
        print("Grading did not finish in time.")
        return
    result = grading.result()
    for note in filter(None, [result.reason, *result.flags]):
        print(ascii(note)[1:-1])
    if result.status == "held":
        write(results.held(assignment, result))
        return
    write(results.graded(assignment, result))
    drawing = engine.submit(_illustrations, parcel, engine, submission, result)
    try:
        write(results.graded(assignment, result, drawing.result(left_until(_STOP))))
    except (Held, CourseError, TimeoutError) as error:
        print(f"The figures were not drawn. {str(error) or 'There was no time.'}")


def _result(
    assignment: Assignment, engine: Engine, submission: Submission, only: list[str] | None = None
) -> Result:
    try:
        return engine.jobs.grade(assignment, submission, only)
    except (Held, CourseError) as error:
        return Result(status="held", reason=str(error))


def _illustrations(
    parcel: Parcel, engine: Engine, submission: Submission, result: Result
) -> list[results.Illustration]:
    assignment, found = parcel.assignment, []
    if assignment.checks:
        # These are drawn without the answers that had to be stopped.
        drawn = engine.jobs.draw(assignment, submission, result.exercises)
        found += results.experiments_of(assignment, result, drawn, engine.jobs.draw_expected(assignment))
    if assignment.runs_whole and any(cell.was_stopped for cells in result.ran.values() for cell in cells):
        found.append(results.Illustration("Figures", "They were not drawn, since a cell had to be stopped."))
    elif assignment.runs_whole:
        found += results.outputs_of(engine.jobs.rehearse(assignment, submission))
    return found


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


def _leave_after(seconds: float) -> None:
    """Whatever is stuck, the results that are written by then must count."""
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()


def main() -> None:
    folder, is_building = Path(sys.argv[1]), "--prepare" in sys.argv[2:]
    with Engine(folder, workers=2) as engine:
        # The second worker starts only if it is needed, since memory is short.
        engine.submit(engine.jobs.ready)
        parcel = pickle.loads((folder / "source" / PARCEL_FILE).read_bytes())
        try:
            if is_building:
                prepare(parcel, engine)
            else:
                _leave_after(_LEAVE * 60 * parcel.minutes)
                grade(folder, parcel, engine)
        except CannotConfine as error:
            sys.exit(f"Every upload would be held in this image. {error}")
        except CourseError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
