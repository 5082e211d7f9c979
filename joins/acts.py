"""What a tool call did, apart from reading, searching and loading."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from frozen.events import Call, Event
from joins.paths import IN_A_WORKTREE, normalise
from joins.shell.actions import CHANGING_WORDS, LOOKING_WORDS, actions
from joins.tools import EDITORS, SUBAGENTS, words_in_name

_ABSOLUTE = re.compile(r"/|~|[A-Za-z]:/|\.\./")
_EXTENSION = re.compile(r"(?<=[^/])\.[A-Za-z0-9]{1,10}\Z")


class Act(NamedTuple):
    """One thing that the agent did, or tried to do. It prints as a judge sees it, such as `edited a/b.go`."""

    verb: Literal["edited", "ran", "used", "started"]
    subject: str
    """A path from the project's root, or an absolute one outside it; a program with its subcommand; or a tool."""

    @property
    def outside(self) -> bool:
        return self.verb == "edited" and _ABSOLUTE.match(self.subject) is not None

    @property
    def extension(self) -> str:
        """Of an edited file, with its dot."""
        found = _EXTENSION.search(self.subject) if self.verb == "edited" else None
        return found[0] if found else ""

    def __str__(self) -> str:
        if self.outside:  # Such a path is private, and may be that of a memory which the agent has just read.
            return " ".join(filter(None, ("edited a", self.extension, "file outside the project")))
        return f"{self.verb} {self.subject}"


def acts_of(event: Event, roots: Sequence[str]) -> Iterator[Act]:
    """A call that failed or was refused counts too: a hook may refuse it just because a note was not loaded."""
    if not isinstance(event, Call):
        return
    if event.command is not None:
        for action in actions(event.command, event.cwd, powershell=event.tool == "PowerShell"):
            if action.command:
                yield Act("ran", action.command)
            elif not (edit := _edited(action.path, roots)).outside:  # Output is often sent to /tmp to be read there.
                yield edit
    elif event.tool.rpartition("__")[2] in SUBAGENTS:
        yield Act("started", "a subagent")
    elif event.tool in EDITORS:
        yield from _edits(event, roots)
    elif event.tool.startswith("mcp__"):
        words = words_in_name(event.tool)
        if words & {"edit", "write"} and "file" in words and event.paths:
            yield from _edits(event, roots)
        elif words & CHANGING_WORDS and not words & LOOKING_WORDS:  # Any other may be a way to read.
            yield Act("used", event.tool.removeprefix("mcp__"))


def _edits(call: Call, roots: Sequence[str]) -> Iterator[Act]:
    return (_edited(normalise(path, call.cwd), roots) for path in ([call.path] if call.path else call.paths))


def _edited(path: str, roots: Sequence[str]) -> Act:
    """A worktree's copy of a file is the project's own."""
    for spelling in (IN_A_WORKTREE.sub("", path), path):
        for root in roots:
            if spelling.startswith(folder := root.rstrip("/") + "/"):
                return Act("edited", spelling.removeprefix(folder))
    return Act("edited", path)
