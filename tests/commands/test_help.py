"""`bvkit --help` lists the commands by what the user is doing."""

import click
from click.testing import CliRunner

from autograder.cli import GROUPS, main


def test_every_command_is_in_one_group():
    grouped = [name for names in GROUPS.values() for name in names]
    assert sorted(grouped) == sorted(main.list_commands(click.Context(main)))


def test_each_command_has_one_whole_line_under_its_group():
    text = CliRunner().invoke(main, ["--help"], terminal_width=80).output
    for title, names in GROUPS.items():
        lines = text.partition(f"{title}:\n")[2].partition("\n\n")[0].splitlines()
        assert [line.split()[0] for line in lines] == names
        assert not [line for line in lines if line.endswith("...")]
