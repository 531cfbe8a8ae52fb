"""Workflows: what the commands, the site and nbgrader's own commands call."""
