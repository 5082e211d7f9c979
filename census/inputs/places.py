"""Where transcripts are. An agent's own folder is read only when the user names it."""

import os
from collections.abc import Sequence
from pathlib import Path

_CLIENTS = {"claude": ("CLAUDE_CONFIG_DIR", ".claude", "projects"), "codex": ("CODEX_HOME", ".codex", "sessions")}


def transcript_places(given: Sequence[str | Path]) -> list[Path]:
    """The words `claude` and `codex` stand for those clients' usual places; `./claude` is a folder of that name."""
    places = []
    for place in given:
        if isinstance(place, str) and place in _CLIENTS:
            variable, usual, inner = _CLIENTS[place]
            places.append(Path(os.environ.get(variable) or Path.home() / usual) / inner)
        else:
            places.append(Path(os.path.expanduser(place)))
    return places
