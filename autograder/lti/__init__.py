"""Talks to Canvas, Moodle or another LMS by LTI 1.3: launches, the roster and grades."""
