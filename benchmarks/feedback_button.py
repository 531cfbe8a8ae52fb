"""Presses formgrader's Generate Feedback button for each student, and prints the last one's time."""

import sys
import time

from nbgrader.apps import NbGrader, NbGraderAPI

assignment_id, *students = sys.argv[1:]
app = NbGrader()
for student in students:
    start = time.perf_counter()
    app.load_config_file()
    reply = NbGraderAPI(config=app.config).generate_feedback(assignment_id, student)
    seconds = time.perf_counter() - start
    if not reply["success"]:
        sys.exit(reply.get("error") or reply["log"])
print(seconds)
