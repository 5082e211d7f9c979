"""Which files a tool call showed to the agent."""

from frozen.events import Call
from joins.paths import Glob, normalise
from joins.shell.reads import shown_files


def shown_by(call: Call) -> list[str]:
    if not call.ok or call.background or call.unreadable:
        return []
    if call.tool == "Read":
        return [normalise(call.path, call.cwd)] if call.path else []
    if call.command is not None:
        return shown_files(
            call.command,
            call.cwd,
            powershell=call.tool == "PowerShell",
            complaints=call.output.errors if call.output else call.complaints,
        )
    return [*call.shown, *map(Glob, call.globs)]
