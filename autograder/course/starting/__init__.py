"""Makes a course: a new one, one inside an nbgrader course, or a new term."""
