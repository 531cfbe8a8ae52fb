"""The audit of nbgrader's test cells. All the code that runs here is the instructor's."""
