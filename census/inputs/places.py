"""Where transcripts are. An agent's own folder is read only when the user names it."""

import os
from collections.abc import Sequence
from pathlib import Path

from joins.clients.registry import CLIENTS


def transcript_places(given: Sequence[str | Path]) -> list[Path]:
    """A client's word, such as `claude`, stands for its usual folders; `./claude` is a folder of that name."""
    clients = {client.word: client for client in CLIENTS.values()}
    places = []
    for place in given:
        if isinstance(place, str) and (client := clients.get(place)):
            places += client.places()
        else:
            places.append(Path(os.path.expanduser(place)))
    return places
