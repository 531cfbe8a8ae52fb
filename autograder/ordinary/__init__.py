"""Grades ordinary nbgrader assignments, whose tests are cells that run beside the student's code."""
