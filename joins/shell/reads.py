"""The files whose text a shell command showed to the agent."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from frozen.events import Output
from joins.paths import Glob
from joins.shell import marks
from joins.shell.alignment import Aligned, Presence, align
from joins.shell.bash import run_bash
from joins.shell.cmd import run_cmd
from joins.shell.headings import announced_files
from joins.shell.launchers import ALIASES
from joins.shell.powershell import run_powershell
from joins.shell.programs import CONVERTERS, READERS
from joins.shell.state import Dialect, GiveUp, Shell, ShellExit, Stream

_INTERPRETERS = {"bash": run_bash, "powershell": run_powershell, "cmd": run_cmd}

# Most commands read nothing, and are let go without being parsed. `| tail -n 20` names no file.
_WORDS = frozenset(
    {*READERS, *CONVERTERS, *ALIASES, "sed", "awk", "open", "read", "readfile", "readfilesync"}
    | {"powershell", "pwsh", "cmd", "content", "gc", "readalltext", "readalllines", "readlines"}
)
_WORD = re.compile(r"[a-z]+")
_TRIMMING = re.compile(r"\| ?(?:head|tail)(?: -n)?(?: -?[0-9]+)? ?(?=$|[;&|)\n])")
_OTHER_READ = re.compile(
    r"""<(?!<)|\bgit\b.{0,200}?\bshow\b|(?:grep|rg)\b.{0,80}?[ e](?:""|''|["']?[.^$][.*$]*["']?(?!\S))"""
    r"""|\b[jy]q (?:-\w+ )*["']?\.["']? +[^\s|;&]|json\.tool +[^\s|;&]"""
)


class CommandReads(NamedTuple):
    """Normalised paths, each once. A pattern is a `joins.paths.Glob`."""

    shown: Sequence[str] = ()
    perhaps: Sequence[str] = ()
    """Neither the command nor its output tells whether these were shown."""
    cut: Sequence[str] = ()
    """These were printed, but the client left them out of what the model got."""
    followed: bool = True
    """False where the command could not be followed to its end."""


def command_reads(
    command: str,
    cwd: str | None,
    output: Output | None = None,
    *,
    failed: bool = False,
    powershell: bool = False,
    errors: Sequence[str] = (),
) -> CommandReads:
    """Where `output` is not known, the command and its `errors` decide alone. No input makes this raise."""
    if not may_read(command, powershell=powershell) or (failed and output is None):
        return CommandReads()
    shell, followed = Shell(cwd, output.errors if output else errors, _interpret, output.lines if output else 0), True
    try:
        with suppress(ShellExit):
            _interpret("powershell" if powershell else "bash", marks.unmarked(command), shell, shell.screen)
    except (GiveUp, RecursionError):
        followed = False
    unchecked = (Aligned(mark, "shown") for mark in marks.contents(shell.screen))
    paths: dict[Presence, dict[tuple[type, str], str]] = {"shown": {}, "perhaps": {}, "cut": {}, "absent": {}}
    for aligned in align(shell.screen, output) if output else unchecked:
        reading, presence = shell.reading(aligned.mark), _presence(aligned, shell, failed=failed)
        if presence == "perhaps" and output and (named := announced_files(reading, output, command)):
            paths["shown"] |= {(str, path): path for path in named}
        else:
            paths[presence][type(reading.path), reading.path] = reading.path
    shown, perhaps, cut, _ = (list(distinct.values()) for distinct in paths.values())
    return CommandReads(shown, perhaps, cut, followed)


def _presence(aligned: Aligned, shell: Shell, *, failed: bool) -> Presence:
    """In a command that failed, a file counts if it was read and a later step can have been the one to fail."""
    reading = shell.reading(aligned.mark)
    if aligned.presence != "shown":
        return aligned.presence
    if failed and shell.fallible_steps == reading.fallible_before:
        return "perhaps" if shell.muted_commands and len(shell.readings) > 1 else "absent"
    reached = not reading.conditional or aligned.announced or shell.fallible_at_last_error > reading.fallible_before
    partly = isinstance(reading.path, Glob) and not aligned.whole
    return "perhaps" if reading.doubtful or partly or (failed and not reached) else "shown"


def may_read(command: str, *, powershell: bool = False) -> bool:
    """A quick test that is false for most commands, and never for one that shows a file."""
    text = _TRIMMING.sub("", command).lower()
    return (
        not _WORDS.isdisjoint(_WORD.findall(text))
        or _OTHER_READ.search(text) is not None
        or (powershell and "type" in text)
    )


def _interpret(dialect: Dialect, script: str, shell: Shell, out: Stream) -> None:
    _INTERPRETERS[dialect](script, shell, out)
