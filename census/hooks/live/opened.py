"""Whether the agent has had a note's text, by the census's own tests. The hook loads this only while a gate is shut."""

import os
from pathlib import Path

from census.hooks.live.payload import Payload
from frozen.firings import Firing
from joins.outcomes.opens import opens_a_note


def opened_by_call(payload: Payload, cwd: str, notes: list[str]) -> bool:
    """For the tool call that has just succeeded."""
    return opens_a_note(payload.tool, payload.arguments, payload.response, cwd, notes, same_file=_same_file)


def shown_in_transcript(payload: Payload, fired_at: int, notes: list[str]) -> str | None:
    """What the census would say of the firing so far: "opened", "seen" or None.

    No PostToolUse hook runs for a typed skill, an @-mention, text that is still in the conversation, or a read in a
    command that then failed. Only the transcript shows those.
    """
    main = Path(payload.transcript)
    if not main.is_file():
        return None
    from joins.outcomes.firings import Rules, outcomes
    from joins.sessions.timelines import timelines
    from joins.transcripts.scan import find_transcripts, read_transcript

    sessions = timelines(map(read_transcript, find_transcripts([main])))
    [outcome] = outcomes([Firing(payload.session, fired_at, "", tuple(notes))], sessions, Rules(), {})
    return "opened" if outcome.opened else "seen" if outcome.seen else None


def _same_file(note: str, path: str) -> bool:
    try:
        return os.path.samefile(note, path)
    except (OSError, ValueError):
        return False
