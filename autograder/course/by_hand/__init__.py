"""Marking by a person."""
