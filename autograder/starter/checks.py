"""Hidden checks. A check earns its points only by passing."""

from autograder.judge import exercise


def reference(celsius):
    return celsius * 9 / 5 + 32


@exercise("to_fahrenheit", points=1, on="one temperature")
def test_one_temperature(student, rng):
    student.agrees_with(reference, rng.uniform(5, 35))


@exercise("to_fahrenheit", points=1, on="an array with temperatures below zero")
def test_many_temperatures(student, rng):
    student.agrees_with(reference, rng.uniform(-30, 0, size=7))
