"""What runs inside a fork, beside the student's code. Nothing that it reports is trusted."""
