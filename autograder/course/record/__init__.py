"""Changes who and what a course has: renames an assignment, and edits, drops or erases a student."""
