"""Counts a student's earlier uploads that were graded. Held ones do not count."""

import json
from pathlib import Path


def graded_before(folder: Path) -> int:
    """Gradescope passes on the results of the latest upload alone, so ours carry the count so far.

    That upload has none if it failed or is still running. Then only a score above 0 shows one to be graded.
    """
    file = folder / "submission_metadata.json"
    uploads = (json.loads(file.read_bytes()) if file.exists() else {}).get("previous_submissions") or []
    records = ((upload.get("results") or {}).get("extra_data") or {} for upload in uploads)
    counts = [record["graded_uploads"] for record in records if "graded_uploads" in record]
    scored = [u for u in uploads if float(u.get("score") or 0) > 0 and not u.get("autograder_error")]
    return max(counts, default=len(scored))
