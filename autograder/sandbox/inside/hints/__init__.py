"""Inside the fork: what only hints ask of it. None of this is used in a fork that scores."""
