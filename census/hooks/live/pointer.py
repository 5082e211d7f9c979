"""The pointer hook: name the notes that match a prompt, and log the firing."""

import os
from hashlib import sha256

from census.hooks.data.config import Config
from census.hooks.data.folder import HookData, timestamp
from census.hooks.live import delivery, gate
from census.hooks.live.payload import HookOutput, Payload
from census.hooks.live.watchdog import Task
from census.hooks.matching import index
from frozen.arms import assign
from frozen.hook_data import FIRINGS

SCORE_DIGITS = 3


def point(hook_data: HookData, config: Config, payload: Payload, output: HookOutput) -> None:
    if not config.index:
        return
    named = index.load(hook_data, config.index).match(payload.prompt, config.max_notes, config.min_score)
    if not named:
        hook_data.count("unmatched", payload.session)
        return
    notes = {note: read_note(note) for note in named}
    arm = assign(config.seed, payload.session, config.arms)
    room = delivery.LIMIT - sum(delivery.size(warning) + 2 for warning in output.for_agent)
    text = delivery.compose(arm, notes, room)
    private = _private_notes(hook_data, config, list(named), output)
    firing = os.urandom(16).hex()
    # The log comes first: if it cannot be written, the agent must not be told something that nobody counts.
    hook_data.append(
        FIRINGS,
        {
            "id": firing,
            "time": timestamp(),
            "session": payload.session,
            "prompt": payload.prompt,
            "notes": list(named),
            "scores": [round(score, SCORE_DIGITS) for score in named.values()],
            "note_hashes": ["" if note in private else _copy(hook_data, data) for note, data in notes.items()],
            "arm": arm,
            "arms": config.arms,
            "arm_seed": config.seed,
            "added_characters": len(text),
            "privacy_paths": config.private_paths,
        },
    )
    if text:
        output.for_agent.insert(0, text)
    if arm == "gate":
        gate.shut(hook_data, payload.session, firing, [note for note, data in notes.items() if data is not None])


def read_note(note: str) -> bytes | None:
    try:
        with open(note, "rb") as file:
            return file.read()
    except (OSError, ValueError):
        return None


def _copy(hook_data: HookData, data: bytes | None) -> str:
    """Keep this version of a note, and return the hash under which it is kept."""
    if data is None:
        return ""
    digest = sha256(data).hexdigest()
    if not hook_data.exists(f"notes/{digest}"):
        hook_data.write(f"notes/{digest}", data)
    return digest


def _private_notes(hook_data: HookData, config: Config, notes: list[str], output: HookOutput) -> list[str]:
    """Where a pattern cannot be checked, every note is taken to be private, and the firing is still logged."""
    if not config.private_paths:
        return []
    with Task(hook_data, output, "privacy", tell=True):
        from frozen.patterns import matcher

        private = matcher(config.private_paths, "hooks.toml, [privacy]")
        return [note for note in notes if private(note) or private(os.path.realpath(note).replace(os.sep, "/"))]
    return notes
