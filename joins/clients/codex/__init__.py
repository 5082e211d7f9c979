"""Codex. Its rollouts have an older form, a newer form, or a mix of both."""

import re
from typing import TYPE_CHECKING

from joins.clients.interface import Client

if TYPE_CHECKING:
    from frozen.catalogue import CataloguePart


class Codex(Client):
    id, title, word = "codex", "Codex", "codex"
    home_variable, home, folders = "CODEX_HOME", ".codex", ("sessions", "archived_sessions")
    signature = re.compile(
        rb'^[^{\n]{0,3}\{[^{\n]{0,200}"type"\s*:\s*"session_meta"|"cli_version"\s*:\s*"\d', re.MULTILINE
    )
    judges = ("codex-cli",)
    worktrees = ".codex/worktrees"
    joins_instruction_files = True
    ids_are_lines = True

    def recognises(self, start: bytes) -> bool:
        return (b"session_meta" in start or b"cli_version" in start) and super().recognises(start)

    def stored(self, version: str) -> tuple["CataloguePart", ...]:
        return "skills", "instructions"


CLIENT = Codex()
