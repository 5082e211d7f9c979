"""Where transcripts are. An agent's own folder is read only when the user names it."""

import os
from collections.abc import Sequence
from pathlib import Path

from joins.clients.registry import CLIENTS


def transcript_places(given: Sequence[str | Path]) -> list[Path]:
    """A client's word, such as `claude`, stands for its usual folders; `./claude` is a folder of that name."""
    clients = {client.word: client for client in CLIENTS}
    places = []
    for place in given:
        if isinstance(place, str) and (client := clients.get(place)):
            home = Path(os.environ.get(client.home_variable) or Path.home() / client.home)
            folders = [home / name for name in client.folders]
            places += [folder for folder in folders if folder.is_dir()] or folders[:1]
        else:
            places.append(Path(os.path.expanduser(place)))
    return places
