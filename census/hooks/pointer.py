"""The pointer hook: name the notes that match a prompt, word them as the session's arm asks, and log the firing."""

import os
from hashlib import sha256

from census.hooks import gate
from census.hooks.config import Config
from census.hooks.folder import HookData, timestamp
from census.hooks.matching import load_index
from census.hooks.payload import HookOutput, Payload
from census.hooks.watchdog import Task
from frozen.arms import assign
from frozen.decoding import as_the_agent_reads
from frozen.hook_data import FIRINGS

SCORE_DIGITS = 3


def point(hook_data: HookData, config: Config, payload: Payload, output: HookOutput) -> None:
    if not config.index:
        return
    named = load_index(hook_data, config.index).match(payload.prompt, config.max_notes, config.min_score)
    if not named:
        hook_data.count("unmatched", payload.session)
        return
    notes = {note: read_note(note) for note in named}
    arm = assign(config.seed, payload.session, config.arms)
    room = LIMIT - sum(size(warning) + 2 for warning in output.for_agent)
    text = compose(arm, notes, room)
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
        from frozen.private_paths import PrivatePaths

        private = PrivatePaths(config.private_paths, "hooks.toml, [privacy]")
        return [note for note in notes if private(note) or private(os.path.realpath(note).replace(os.sep, "/"))]
    return notes


LIMIT = 9000
"""In UTF-16 units, as the client counts. Past 10,000 it shows the model only the beginning of a hook's text."""

_NAMES = "These notes may apply to this request. Read any that do before you act:"
_CONTENT = "These notes may apply to this request. Their text follows the list:"
_GATE = "Tools that change things are refused until you have opened one of them."
_CUT = "\n[Cut for length. The file has the rest.]"


def size(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def compose(arm: str, notes: dict[str, bytes | None], room: int) -> str:
    """`notes` has each note's bytes, or None where it is missing. The names are never cut."""
    if arm == "holdout":
        return ""
    names = gate.listing(list(notes))
    texts = {note: as_the_agent_reads(data).strip() for note, data in notes.items() if data is not None}
    if arm == "content" and texts:
        opening = f"{_CONTENT}\n{names}"
        return opening + "".join(_sections(texts, room - size(opening)))
    return f"{_NAMES}\n{names}" + (f"\n{_GATE}" if arm == "gate" and texts else "")


def names_only(text: str) -> str:
    """The content arm's text without the notes' own words. Any other text is left as it is."""
    return text.partition("\n\n--- ")[0] if _CONTENT in text else text


def _sections(texts: dict[str, str], room: int) -> list[str]:
    """Short notes go whole, and the long ones share what room is left equally."""
    sections = {note: f"\n\n--- {note} ---\n{text}" for note, text in texts.items()}
    for done, note in enumerate(sorted(sections, key=lambda note: size(sections[note]))):
        share = room // (len(sections) - done)
        if size(sections[note]) > share:
            start = sections[note].encode("utf-16-le", "replace")[: 2 * max(share - len(_CUT), 0)]
            sections[note] = start.decode("utf-16-le", "ignore") + _CUT if start else ""
        room -= size(sections[note])
    return list(sections.values())
