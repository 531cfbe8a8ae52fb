"""Proves an assignment's checks, by grading known and mechanical answers through the real engine."""
