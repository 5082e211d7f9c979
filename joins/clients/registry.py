"""The clients whose transcripts can be read. A new one needs a reader, an entry here, and its name in `Transcript`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from frozen.events import Transcript
    from joins.clients.lines import Lines


class Reader(Protocol):
    """What a client's module offers."""

    recognises: Callable[[bytes], bool]
    """Whether a file that starts with these bytes is this client's."""
    read: Callable[["Lines", str, bool], "Transcript"]
    """From the file's lines, its name, and whether the scan is a detailed one."""


@dataclass(frozen=True)
class Client:
    title: str
    word: str
    """Given as a place, it stands for the client's usual folders."""
    home_variable: str
    home: str
    """Below the user's home folder, unless `home_variable` names another."""
    folders: tuple[str, ...]
    """Below `home`. Those that do not exist are passed over."""
    module: str
    """Imported when a file is read, so that printing help stays quick."""

    @cached_property
    def reader(self) -> Reader:
        return cast(Reader, import_module(self.module))


CLIENTS = (
    Client("Codex", "codex", "CODEX_HOME", ".codex", ("sessions", "archived_sessions"), "joins.clients.codex.reader"),
    Client("Claude Code", "claude", "CLAUDE_CONFIG_DIR", ".claude", ("projects",), "joins.clients.claude.reader"),
)
"""A file is offered to each in this order."""
TITLES = " or ".join(sorted(client.title for client in CLIENTS))
WORDS = " or ".join(sorted(client.word for client in CLIENTS))
