"""Plain data: assignments, questions, results and marks."""
