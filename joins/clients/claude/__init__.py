"""Claude Code, from version 1.0 on."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from joins.clients.interface import Client

if TYPE_CHECKING:
    from frozen.catalogue import CataloguePart
    from frozen.events import Prompt

_FIRST_TO_STORE: dict["CataloguePart", tuple[int, ...]] = {"skills": (2, 1, 97), "instructions": (2, 1, 300)}
"""The first versions that were seen to store each in the transcript."""
_LAST_WITH_HOOK_MESSAGES, _FIRST_WITH_ATTACHMENTS = (2, 0, 10), (2, 1, 97)
_SESSION_KEY, _ROW_TYPE = re.compile(rb'"sessionId"\s*:'), re.compile(rb'"type"\s*:\s*"(?:user|assistant|attachment)"')
_MENTION = re.compile(r"""(?<!\S)@(?:"([^"\n]+)"|([^\s#]+\.\w+))""")


class ClaudeCode(Client):
    id, title, word = "claude-code", "Claude Code", "claude"
    home_variable, home, folders = "CLAUDE_CONFIG_DIR", ".claude", ("projects",)
    signature = re.compile(
        rb'"(?:parentUuid|leafUuid|isSidechain)"\s*:|"type"\s*:\s*"(?:file-history-snapshot|queue-op)'
    )
    judges = ("claude-cli", "anthropic")
    follows_imports = True
    replays_under_new_ids = True

    def recognises(self, start: bytes) -> bool:
        """Other clients have a `sessionId` and a `user` type too, but not in one row."""
        if super().recognises(start):
            return True
        return any(_SESSION_KEY.search(line) and _ROW_TYPE.search(line) for line in start.split(b"\n"))

    def version(self, number: str) -> str:
        return number

    def stored(self, version: str) -> tuple["CataloguePart", ...]:
        return tuple(part for part, first in _FIRST_TO_STORE.items() if version_numbers(version) >= first)

    def stores_hook_text(self, version: str) -> bool:
        return not _LAST_WITH_HOOK_MESSAGES < version_numbers(version) < _FIRST_WITH_ATTACHMENTS

    def mentioned_in(self, prompt: "Prompt") -> list[str]:
        """Older versions kept no row for an @-mentioned file."""
        if "@" not in prompt.text or not () < version_numbers(prompt.version) < _FIRST_WITH_ATTACHMENTS:
            return []
        return [quoted or bare for quoted, bare in _MENTION.findall(prompt.text)]


@lru_cache(maxsize=1024)
def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("-")[0].split(".") if part.isdecimal() and len(part) < 10)


CLIENT = ClaudeCode()
