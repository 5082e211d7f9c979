"""The files whose text a shell command showed to the agent."""

import re
from collections.abc import Sequence
from contextlib import suppress

from joins.shell import marks
from joins.shell.bash import run_bash
from joins.shell.cmd import run_cmd
from joins.shell.launchers import ALIASES
from joins.shell.powershell import run_powershell
from joins.shell.programs import READERS
from joins.shell.state import Dialect, Exit, GiveUp, Shell, Stream

_INTERPRETERS = {"bash": run_bash, "powershell": run_powershell, "cmd": run_cmd}

# Most commands read nothing, and are let go without being parsed. `| tail -n 20` names no file.
_WORDS = frozenset(
    {*READERS, *ALIASES, "sed", "awk"}
    | {"powershell", "pwsh", "cmd", "content", "gc", "readalltext", "readalllines", "readlines"}
)
_WORD = re.compile(r"[a-z]+")
_TRIMMING = re.compile(r"\| ?(?:head|tail)(?: -n)?(?: -?[0-9]+)? ?(?=$|[;&|)\n])")
_OTHER_READ = re.compile(
    r"""<(?!<)|\bgit\b.{0,200}?\b(?:show|cat-file)\b|(?:grep|rg)\b.{0,80}?[ e](?:""|''|["']?[.^$][.*$]*["']?(?!\S))"""
)


def shown_files(
    command: str, cwd: str | None, *, powershell: bool = False, complaints: Sequence[str] = ()
) -> list[str]:
    """Normalised paths, each once, for a command that succeeded. A pattern comes back as a `joins.paths.Glob`.

    `complaints` are lines of its output that say a file could not be read. No input makes this raise.
    """
    if not may_read(command, powershell=powershell):
        return []
    shell = Shell(cwd, complaints, _interpret)
    with suppress(GiveUp, Exit, RecursionError):
        _interpret("powershell" if powershell else "bash", marks.unmarked(command), shell, shell.screen)
    return shell.shown()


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
