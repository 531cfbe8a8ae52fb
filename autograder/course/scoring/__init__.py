"""Grades submissions, and keeps the stored results and the gradebook in step."""
