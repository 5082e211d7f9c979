"""The `census` command. It imports little, so that help is quick, and it never shows a traceback for bad input."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from census.commands import fix, freeze, hook, judge, labels, publish, records, report, run, tour
from census.commands.output import say, tell
from frozen.errors import CensusError
from frozen.version import VERSION

_GROUPS: dict[str, tuple[Callable[..., None] | str, ...]] = {
    "Start with these": (run.run, fix.fix, tour.demo, publish.bundle),
    "Read the results": (report.report, report.export, report.rules, report.breakdown, tour.status),
    "Check the judge, and publish": (labels.label, "labels", labels.agree, judge.trial, publish.verify, publish.pool),
    "One step of `run` at a time": (tour.init, freeze.freeze, judge.judge, judge.rejudge, freeze.join),
    "Hooks and experiments": ("hook", report.plan, records.sessions, records.month),
}
"""The commands as help lists them. A name stands for a command that has commands of its own."""


class _InGroups(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, group in _GROUPS.items():
            names = (command if isinstance(command, str) else command.__name__ for command in group)
            with formatter.section(title):
                formatter.write_dl([(name, (self.commands[name].help or "").partition("\n")[0]) for name in names])


app = typer.Typer(
    cls=_InGroups,
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _version(asked: bool) -> None:
    if asked:
        say(f"blind-census {VERSION}")
        raise typer.Exit


@app.callback()
def census(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_version)] = False,
) -> None:
    """Find out whether the skills, memory and rules that you give a coding agent do anything.

    In a project's folder, start with: census run
    """


for command in (command for group in _GROUPS.values() for command in group if not isinstance(command, str)):
    app.command()(command)
app.add_typer(labels.app, name="labels")
app.add_typer(hook.app, name="hook")


def main() -> None:
    # A study is many small records with no cycles among them, which the collector would walk again and again.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)  # Or the interpreter's exit would walk every object of the libraries once more.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        app(prog_name="census")
    except CensusError as error:
        tell(f"Error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        tell(f"Error: {error.strerror or error}{where}. What was stored is safe. Mend that, and run the command again.")
        sys.exit(1)
