"""Which files and skills a tool call showed to the agent."""

from collections.abc import Sequence
from typing import NamedTuple

from frozen.events import Call
from frozen.outcomes import Route
from joins.paths import Glob, normalise
from joins.shell.reads import command_reads
from joins.tools import BUILT_IN, FILE_READERS, SKILL_LOADERS, shows_files


class Shown(NamedTuple):
    """What one call showed. Paths are normalised, and a pattern is a `joins.paths.Glob`."""

    route: Route = "read"
    paths: Sequence[str] = ()
    skill: str | None = None
    perhaps: Sequence[str] = ()
    """Files of which the call does not tell whether it showed them."""
    cut: Sequence[str] = ()
    """Files that a command printed, in a part of its output that the client left out."""
    anything: bool = False
    """The call could not be interpreted, so it may have shown any file."""


_NOTHING = Shown()


def shown_in(call: Call) -> Shown:
    """A Read that was answered with a stub counts here, although only the conversation can say if text is behind it."""
    if call.shown or call.globs or call.perhaps:  # A kept call, whose command was followed when its session ended.
        return Shown("shell", [*call.shown, *map(Glob, call.globs)], perhaps=call.perhaps, anything=call.unreadable)
    if call.unreadable:
        return _NOTHING if call.ok is False else Shown(anything=True)
    if call.ok is None or call.background:
        return _NOTHING
    if call.command is not None:
        return _by_command(call, call.command)
    if not call.ok:
        return _NOTHING
    paths = [normalise(call.path, call.cwd)] if call.path else []
    if call.tool in FILE_READERS:
        return Shown("read", paths) if call.output is None else _NOTHING
    if call.tool in SKILL_LOADERS:
        return Shown("skill", paths, call.subject)
    if call.tool in BUILT_IN or (answer := shows_files(call.tool)) == "no":
        return _NOTHING
    paths = [normalise(path, call.cwd) for path in call.paths] or paths
    return Shown("mcp", paths) if answer == "yes" else Shown("mcp", perhaps=paths)


def shown_by(call: Call) -> Sequence[str]:
    """The paths alone."""
    return shown_in(call).paths


def _by_command(call: Call, command: str) -> Shown:
    powershell = call.tool == "PowerShell"
    reads = command_reads(
        command, call.cwd, call.output, failed=not call.ok, powershell=powershell, errors=call.complaints
    )
    return Shown("shell", reads.shown, None, reads.perhaps, reads.cut, anything=not reads.followed)
