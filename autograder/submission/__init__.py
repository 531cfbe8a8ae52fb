"""A student's files, however damaged, become answers."""
