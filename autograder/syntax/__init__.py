"""What Python's and IPython's syntax say of a cell. The grader and the sandbox both read cells this way."""
