"""Known mistakes, with their hints, and other right answers."""

import numpy as np

from autograder.judge import alternative, mistake


@mistake("to_fahrenheit", "The scale is right, but water freezes at 32 degrees Fahrenheit, not at 0.")
def no_offset(celsius):
    return celsius * 9 / 5


@mistake("to_fahrenheit", "An array that is made like an array of integers cuts off every fraction.")
def keeps_the_type(celsius):
    fahrenheit = np.zeros_like(celsius)
    fahrenheit[...] = celsius * 9 / 5 + 32
    return fahrenheit


@alternative("to_fahrenheit")
def from_minus_forty(celsius):
    return (celsius + 40) * 1.8 - 40
