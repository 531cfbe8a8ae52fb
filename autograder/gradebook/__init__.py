"""nbgrader's gradebook. All SQL is here: scores, marks, people and deadlines."""
