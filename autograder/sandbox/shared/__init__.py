"""What the grader and a fork both need: their channel, the data on it, and the ways to use an answer."""
