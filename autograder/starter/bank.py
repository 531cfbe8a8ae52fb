"""Known mistakes, with their hints, and other right answers."""

from autograder.judge import alternative, mistake


@mistake("to_fahrenheit", "The scale is right, but water freezes at 32 degrees Fahrenheit, not at 0.")
def no_offset(celsius):
    return celsius * 9 / 5


@alternative("to_fahrenheit")
def from_minus_forty(celsius):
    return (celsius + 40) * 1.8 - 40
