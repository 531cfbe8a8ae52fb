"""Pages for people: the marker's notebook, the student's feedback and the class report."""
