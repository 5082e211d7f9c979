"""The gate arm: tools that change things wait until the agent has had the text of a named note.

Whether it has is decided by the census's own tests. They are slow to import, so they load only while a gate is shut.
"""

import os
import time

from census.hooks.fastjson import dumps, loads
from census.hooks.folder import HookData, file_name
from census.hooks.payload import HookOutput, Payload


class _Gate:
    def __init__(self, firing: str, notes: list[str], refusals: int, cwd: str, fired_at: int) -> None:
        self.firing, self.notes, self.refusals = firing, notes, refusals
        self.cwd = cwd
        """Where the latest shell command began. After `cd notes && cat a.md` the client states only where it ended."""
        self.fired_at = fired_at
        """In milliseconds; 0 in a gate that version 1.0.0 shut."""


def listing(notes: list[str]) -> str:
    """The notes as the agent is shown them, in a firing and in a refusal."""
    return "\n".join(f"- {note}" for note in notes)


def shut(hook_data: HookData, session: str, firing: str, notes: list[str]) -> None:
    """Shut the session's gate on these notes. A later firing takes the place of an earlier one."""
    with hook_data.lock("gates"):
        if notes:
            _save(hook_data, session, _Gate(firing, notes, 0, "", time.time_ns() // 1_000_000))
        else:
            forget(hook_data, session)


def forget(hook_data: HookData, session: str) -> None:
    hook_data.remove(_name(session))


def before_tool(hook_data: HookData, most: int, payload: Payload, output: HookOutput) -> None:
    """Refuse a tool that changes things while the gate is shut, but no more than `most` times."""
    if not hook_data.exists(_name(payload.session)):
        return
    from census.hooks.changing_tools import changes_things
    from joins.tools import SHELLS

    waits = changes_things(payload.tool, payload.argument("command"))
    # Before the lock is taken, since a long transcript would keep other sessions waiting.
    shown = _shown_so_far(hook_data, payload) if waits else None
    with hook_data.lock("gates"):
        if (gate := _load(hook_data, payload.session)) is None:
            return
        if payload.tool in SHELLS:
            gate.cwd = payload.cwd
            _save(hook_data, payload.session, gate)
        if not waits:
            return
        notes = [note for note in gate.notes if os.path.isfile(note)]
        if shown or not notes or gate.refusals >= most:
            _lift(hook_data, payload.session, gate, shown or ("gave_way" if notes else "note_missing"))
            return
        gate.refusals += 1
        _save(hook_data, payload.session, gate)
        hook_data.count("gate", payload.session, firing=gate.firing, outcome="refused")
    output.refusals.append(
        f"Open one of these notes first, with Read or a plain `cat`, and then try again:\n{listing(notes)}\n"
        f"This is refusal {gate.refusals} of at most {most}."
    )


def after_tool(hook_data: HookData, payload: Payload) -> None:
    """Lift the gate if this tool call opened one of its notes."""
    if not hook_data.exists(_name(payload.session)):
        return

    with hook_data.lock("gates"):
        gate = _load(hook_data, payload.session)
        if gate and _opened_by_call(payload, gate.cwd or payload.cwd, gate.notes):
            _lift(hook_data, payload.session, gate, "opened")


def _shown_so_far(hook_data: HookData, payload: Payload) -> str | None:
    if (gate := _load(hook_data, payload.session)) is None or not gate.fired_at:
        return None

    return _shown_in_transcript(payload, gate.fired_at, gate.notes)


def _lift(hook_data: HookData, session: str, gate: _Gate, outcome: str) -> None:
    forget(hook_data, session)
    hook_data.count("gate", session, firing=gate.firing, outcome=outcome)


def _name(session: str) -> str:
    return f"gates/{file_name(session)}"


def _save(hook_data: HookData, session: str, gate: _Gate) -> None:
    hook_data.write(_name(session), dumps([gate.firing, gate.notes, gate.refusals, gate.cwd, gate.fired_at]).encode())


def _load(hook_data: HookData, session: str) -> _Gate | None:
    match loads((hook_data.read(_name(session)) or b"null").decode()):
        case [str(firing), list(notes), int(refusals), str(cwd), int(fired_at)]:
            return _Gate(firing, notes, refusals, cwd, fired_at)
        case [str(firing), list(notes), int(refusals), str(cwd)]:
            return _Gate(firing, notes, refusals, cwd, 0)
    return None


def _opened_by_call(payload: Payload, cwd: str, notes: list[str]) -> bool:
    """Whether the tool call that has just succeeded gave the agent the text of one of the notes."""
    from joins.outcomes.opens import opens_a_note

    return opens_a_note(payload.tool, payload.arguments, payload.response, cwd, notes, same_file=_same_file)


def _shown_in_transcript(payload: Payload, fired_at: int, notes: list[str]) -> str | None:
    """What the census would say of the firing so far: "opened", "seen" or None.

    No PostToolUse hook runs for a typed skill, an @-mention, text that is still in the conversation, or a read in a
    command that then failed. Only the transcript shows those.
    """
    if not os.path.isfile(payload.transcript):
        return None
    from pathlib import Path

    from frozen.firings import Firing
    from joins.clients.scan import find_transcripts, read_transcript
    from joins.outcomes.firings import Rules, outcomes
    from joins.sessions.timelines import timelines

    sessions = timelines(map(read_transcript, find_transcripts([Path(payload.transcript)])))
    [outcome] = outcomes([Firing(payload.session, fired_at, "", tuple(notes))], sessions, Rules(), {})
    return "opened" if outcome.opened else "seen" if outcome.seen else None


def _same_file(note: str, path: str) -> bool:
    try:
        return os.path.samefile(note, path)
    except (OSError, ValueError):
        return False
