"""The `census` command. It imports little, so that help is quick, and it never shows a traceback for bad input."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from census.commands import freeze, hook, judge, labels, publish, records, report, run, tour
from census.commands.output import say, tell
from frozen.errors import CensusError
from frozen.version import VERSION

app = typer.Typer(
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
    """Measure whether the reminders you give a coding agent do anything. Start with: census demo"""


for command in (
    *(tour.demo, tour.init, run.run, freeze.freeze, judge.judge, judge.rejudge, labels.label, labels.agree),
    *(judge.trial, freeze.join, report.report, report.export, report.plan, tour.status, publish.verify, publish.bundle),
    *(report.rules, report.breakdown, publish.pool, records.sessions, records.month),
):
    # Given in full, a summary wraps and is not cut.
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)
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
