"""Hidden checks. A check earns its points only by passing."""

from autograder.judge import exercise, with_whole_numbers


def reference(celsius):
    return celsius * 9 / 5 + 32


@exercise("to_fahrenheit", points=1, on="one temperature")
def test_one_temperature(student, rng):
    student.agrees_with(reference, rng.uniform(5, 35))


@exercise("to_fahrenheit", points=1, on="arrays of temperatures below zero, as floats and as integers")
def test_many_temperatures(student, rng):
    celsius = rng.uniform(-30, 0, size=7)
    student.agrees_with(reference, celsius)
    # An answer that fills in `np.zeros_like(celsius)` goes wrong only for integers.
    for args in with_whole_numbers(celsius):
        student.agrees_with(reference, *args)
