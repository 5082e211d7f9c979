"""`census hook`: install, check and remove the recording hooks. `hook_replay` has the commands that try a change."""

from pathlib import Path
from typing import Annotated

import typer

from census.commands.arguments import Project
from census.commands.hook_replay import Indexes, Memory, replay, try_

app = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    help="Record what a census needs, with hooks in Claude Code.\n\nExample: census hook install --index MEMORY.md",
)


@app.command()
def install(
    project: Annotated[Path, typer.Option(metavar="DIR", help="The folder where you start the client.")] = Path(),
    index: Indexes = None,
    memory: Memory = False,
) -> None:
    """Add the hooks to the project's Claude Code settings. Other hooks stay, and it is safe to repeat.

    Example: census hook install --memory --index .claude/skills
    """
    from census.commands.output import next_step, say, warn
    from census.hooks import install as installing
    from frozen.hook_data import CONFIG

    hook_data = installing.project_data(project)
    done = installing.install(hook_data, index or (), memory=memory)
    say(f"{'Installed' if done.changed else 'Already installed'} in {installing.settings_path(hook_data)}")
    say(f"Settings and hook rules: {hook_data.path(CONFIG)}")
    if done.places:
        say(f"Index: {done.notes} note(s) in {', '.join(done.places)}")
        next_step("start a new Claude Code session and work as usual; `census hook status` shows what is recorded.")
    else:
        warn("There is no index, so no note will be named. Hook rules and session records work without one.")
        next_step("census hook install --index PATH   # or --memory, for the client's own memory index")


@app.command()
def status(
    project: Project = None,
    clear: Annotated[bool, typer.Option("--clear", help="Dismiss past failures and missing records.")] = False,
) -> None:
    """Check the hooks, and count firings, hook rules and records. Exits 1 if something needs attention.

    Example: census hook status
    """
    from census.commands.output import next_step, say, warn
    from census.hooks import watchdog
    from census.hooks.install import project_data
    from census.hooks.status import status as read_status

    hook_data = project_data(project)
    if clear:
        watchdog.clear(hook_data)
    report = read_status(hook_data)
    for line in report.lines:
        say(line)
    for problem in report.problems:
        warn(problem)
    if report.problems:
        next_step("see to the warnings. To dismiss past failures and missing records: census hook status --clear")
        raise typer.Exit(1)
    next_step("census run" if report.firings else "work as usual; `census run` needs at least one firing.")


@app.command()
def uninstall(project: Project = None) -> None:
    """Take the hooks out of the settings. What they recorded stays.

    Example: census hook uninstall
    """
    from census.commands.output import next_step, say
    from census.hooks import install as installing

    hook_data = installing.project_data(project)
    if installing.uninstall(hook_data):
        say(f"Removed the hooks from {installing.settings_path(hook_data)}")
        next_step(f"`census run` can still use what was recorded; delete {hook_data.root} to erase it.")
    else:
        say(f"The hooks are not installed in {installing.settings_path(hook_data)}")
        next_step("name another project with --project, or run `census hook install`.")


app.command("try")(try_)
app.command()(replay)
