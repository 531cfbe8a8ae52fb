"""Code for a newer Python is told from a typo."""

import sys

import pytest

from autograder.syntax.newer import newer_syntax


@pytest.mark.parametrize(
    ("source", "minor"),
    [("type X = int", 12), ("%time 1\nf'{d['k']}'", 12), ("def f[T = int](): pass", 13), ("t'a'", 14)],
)
def test_the_version_is_named(source, minor):
    found = newer_syntax(source)
    assert found.endswith(f"needs 3.{minor}") if sys.version_info.minor < minor else found is None


@pytest.mark.parametrize("source", ["x = 1", "x = (", "type X = int\ndef f(:", "print 'added in Python'"])
def test_other_code_is_not_newer(source):
    assert newer_syntax(source) is None
