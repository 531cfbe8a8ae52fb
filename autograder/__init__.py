"""The grader and the tools that run a course."""
