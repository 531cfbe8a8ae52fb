"""Reference answers to the exercises, one module for each assignment."""
