"""Finds work that matches the solutions or another student's. For staff only, and it changes no score."""
