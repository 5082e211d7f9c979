"""The gate arm: tools that change things wait until the agent has had the text of a named note."""

import os
import time

from census.hooks.data.fastjson import dumps, loads
from census.hooks.data.folder import HookData, file_name
from census.hooks.live.delivery import listing
from census.hooks.live.payload import HookOutput, Payload


class _Gate:
    def __init__(self, firing: str, notes: list[str], refusals: int, cwd: str, fired_at: int) -> None:
        self.firing, self.notes, self.refusals = firing, notes, refusals
        self.cwd = cwd
        """Where the latest shell command began. After `cd notes && cat a.md` the client states only where it ended."""
        self.fired_at = fired_at
        """In milliseconds; 0 in a gate that version 1.0.0 shut."""


def shut(hook_data: HookData, session: str, firing: str, notes: list[str]) -> None:
    """A later firing takes the place of an earlier one."""
    with hook_data.lock("gates"):
        if notes:
            _save(hook_data, session, _Gate(firing, notes, 0, "", time.time_ns() // 1_000_000))
        else:
            forget(hook_data, session)


def forget(hook_data: HookData, session: str) -> None:
    hook_data.remove(_name(session))


def before_tool(hook_data: HookData, most: int, payload: Payload, output: HookOutput) -> None:
    if not hook_data.exists(_name(payload.session)):
        return
    from census.hooks.live.changes import changes_things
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
    if not hook_data.exists(_name(payload.session)):
        return
    from census.hooks.live.opened import opened_by_call

    with hook_data.lock("gates"):
        gate = _load(hook_data, payload.session)
        if gate and opened_by_call(payload, gate.cwd or payload.cwd, gate.notes):
            _lift(hook_data, payload.session, gate, "opened")


def _shown_so_far(hook_data: HookData, payload: Payload) -> str | None:
    if (gate := _load(hook_data, payload.session)) is None or not gate.fired_at:
        return None
    from census.hooks.live.opened import shown_in_transcript

    return shown_in_transcript(payload, gate.fired_at, gate.notes)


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
