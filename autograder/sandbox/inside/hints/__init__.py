"""What only hints ask of a fork. None of this is used in a fork that scores."""
