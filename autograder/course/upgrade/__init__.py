"""Brings the installed notebooks and checks into a course, around the instructor's own edits."""
