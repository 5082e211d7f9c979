"""The pointer hook: name the notes that match a prompt, and log the firing."""

import os
from hashlib import sha256
from unicodedata import normalize

from census.hooks.data.config import Config
from census.hooks.data.folder import HookData, timestamp
from census.hooks.live import delivery, gate
from census.hooks.live.payload import Output, Payload
from census.hooks.matching import index
from frozen.arms import assign
from frozen.hook_data import FIRINGS


def point(hook_data: HookData, config: Config, payload: Payload, output: Output) -> None:
    if not config.index:
        return
    named = index.load(hook_data, config.index).match(payload.prompt, config.max_notes, config.min_score)
    if not named:
        hook_data.count("unmatched", payload.session)
        return
    notes = {note: _read(note) for note in named}
    arm = assign(config.seed, payload.session, config.arms)
    room = delivery.LIMIT - sum(delivery.size(warning) + 2 for warning in output.for_agent)
    text = delivery.compose(arm, notes, room)
    firing = os.urandom(16).hex()
    # The log comes first: if it cannot be written, the agent must not be told something that nobody counts.
    hook_data.append(
        FIRINGS,
        {
            "id": firing,
            "time": timestamp(),
            "session": payload.session,
            "prompt": payload.prompt,
            "notes": named,
            "note_hashes": [_keep(hook_data, config, note, data) for note, data in notes.items()],
            "arm": arm,
            "arms": config.arms,
            "arm_seed": config.seed,
            "added_characters": len(text),
        },
    )
    if text:
        output.for_agent.insert(0, text)
    if arm == "gate":
        gate.close(hook_data, payload.session, firing, [note for note, data in notes.items() if data is not None])


def _read(note: str) -> bytes | None:
    try:
        with open(note, "rb") as file:
            return file.read()
    except (OSError, ValueError):
        return None


def _keep(hook_data: HookData, config: Config, note: str, data: bytes | None) -> str:
    if data is None or _is_sensitive(config, note):
        return ""
    digest = sha256(data).hexdigest()
    if not hook_data.exists(f"notes/{digest}"):
        hook_data.write(f"notes/{digest}", data)
    return digest


def _is_sensitive(config: Config, note: str) -> bool:
    if not config.sensitive:
        return False
    import re

    paths = (note, os.path.realpath(note).replace(os.sep, "/"))
    patterns = [normalize("NFC", pattern) for pattern in config.sensitive]
    return any(re.search(pattern, normalize("NFC", path), re.IGNORECASE) for pattern in patterns for path in paths)
