"""The clients whose transcripts can be read. A new one is a folder beside this file, and its name in `_FOLDERS`."""

import re
from functools import lru_cache
from importlib import import_module

from joins.clients.claude import CLIENT as CLAUDE_CODE
from joins.clients.interface import Client

_FOLDERS = ("copilot", "gemini", "opencode", "codex", "claude")

CLIENTS: dict[str, Client] = {
    client.id: client for client in (import_module(f"joins.clients.{name}").CLIENT for name in _FOLDERS)
}
"""By their ids. A file is offered to each in this order."""

TITLES = ", ".join(sorted(client.title for client in CLIENTS.values()))
WORDS = ", ".join(sorted(client.word for client in CLIENTS.values()))

SKILL_FOLDERS = (
    ".agents/skills",
    *(f"{home}/skills" for client in CLIENTS.values() for home in (client.home, *client.other_homes)),
)
"""Where some client looks for skills, below a project or the user's home folder."""

_WORKTREE_FOLDERS = "|".join(re.escape(client.worktrees) for client in CLIENTS.values() if client.worktrees)
CLIENTS_WORKTREE = re.compile(rf".*/(?:{_WORKTREE_FOLDERS})/[^/]+/(?P<name>[^/]+)")
"""The root of a worktree that a client keeps away from its project. Only its `name` tells which project that is."""


@lru_cache(maxsize=1024)
def client_of(version: str) -> Client:
    """From a prompt's or a span's version. Each starts with its client's title, but Claude Code's is a bare number."""
    return next((client for client in CLIENTS.values() if version.startswith(client.title)), CLAUDE_CODE)


def with_title(version: str) -> str:
    """For a message."""
    title = client_of(version).title
    return version.strip() if version.startswith(title) else f"{title} {version}"


def stores_hook_text(version: str) -> bool:
    return client_of(version).stores_hook_text(version)
