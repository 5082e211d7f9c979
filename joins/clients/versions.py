"""What each version of a client stores in its transcripts."""

from functools import lru_cache

from frozen.catalogue import CataloguePart

CODEX = "Codex"
"""A version of Codex starts with this word. One of Claude Code is a bare number."""

FIRST_TO_STORE: dict[CataloguePart, tuple[int, ...]] = {"skills": (2, 1, 97), "instructions": (2, 1, 300)}
"""The first versions of Claude Code that were seen to store each in the transcript. Codex stores both."""

_LAST_WITH_HOOK_MESSAGES, _FIRST_WITH_ATTACHMENTS = (2, 0, 10), (2, 1, 97)


def is_codex(version: str) -> bool:
    return version.startswith(CODEX)


def stored_by(version: str) -> tuple[CataloguePart, ...]:
    return tuple(source for source, first in FIRST_TO_STORE.items() if is_codex(version) or _numbers(version) >= first)


def stores_hook_text(version: str) -> bool:
    return not is_codex(version) and not _LAST_WITH_HOOK_MESSAGES < _numbers(version) < _FIRST_WITH_ATTACHMENTS


def stores_mentions_as_text(version: str) -> bool:
    """Whether this is a version of Claude Code that kept no row for an @-mentioned file."""
    return not is_codex(version) and () < _numbers(version) < _FIRST_WITH_ATTACHMENTS


@lru_cache(maxsize=1024)
def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("-")[0].split(".") if part.isdecimal() and len(part) < 10)
