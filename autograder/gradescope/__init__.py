"""An assignment as a Gradescope autograder: the zip, and what runs inside its container."""
