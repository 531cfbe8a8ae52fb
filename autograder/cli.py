"""The `bvkit` command. Each subcommand is a module of `autograder.commands`."""

import atexit
import gc
import importlib
import pkgutil
import sys
from typing import Any

import click

from autograder import commands
from autograder.errors import CourseError, Held

# How `bvkit --help` lists the commands: by what the user is doing, and in the order of doing it.
GROUPS = {
    "Start a course": ["demo", "init", "roster"],
    "Teach each week": ["release", "import", "grade", "feedback", "report", "quiz", "export"],
    "Deal with one student's case": ["extend", "excuse", "score", "settle", "replay", "similar"],
    "Put the course online": ["serve", "link", "hub", "bundle"],
    "Write your own assignments": ["new", "audit", "rename"],
    "Look after the course": ["backup", "restore", "upgrade", "doctor"],
}


def _modules() -> dict[str, str]:
    """Each subcommand's module. One whose name starts with an underscore only helps the others."""
    names = (module.name for module in pkgutil.iter_modules(commands.__path__))
    return {name.rstrip("_"): f"{commands.__name__}.{name}" for name in names if not name.startswith("_")}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _modules().get(cmd_name)
        return importlib.import_module(module).command if module else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        modules = _modules()
        longest = max(map(len, modules))
        for title, names in GROUPS.items():
            rows = []
            for name in names:
                command = importlib.import_module(modules[name]).command
                rows.append((name.ljust(longest), command.get_short_help_str(limit=100)))
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (CourseError, Held) as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error}. Mend that, and run the command again.") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="bvkit")
def main() -> None:
    """Release, grade and report on a notebook course.

    Try `bvkit demo`, or start a course with `bvkit init DIR`. The other commands run in a course's folder.
    `bvkit COMMAND --help` explains each one.
    """


def run() -> None:
    """What the installed command calls."""
    # Most of a quick command's objects are modules that never become garbage, so looking less often pays.
    gc.set_threshold(50_000)
    # jsonschema loads this if it can. That takes over a second, and no notebook's schema needs it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    atexit.register(gc.freeze)
    main()
