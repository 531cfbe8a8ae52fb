"""The course folder, and nbgrader: release, gradebook, deadlines."""
