"""The gate arm: tools that change things wait until a named note has been opened."""

import os

from census.hooks.delivery import listing
from census.hooks.fastjson import dumps, loads
from census.hooks.payload import Output, Payload
from census.hooks.store import Store, file_name


class _Gate:
    def __init__(self, firing: str, notes: list[str], refusals: int, cwd: str) -> None:
        self.firing, self.notes, self.refusals = firing, notes, refusals
        self.cwd = cwd
        """Where the latest shell command began. After `cd notes && cat a.md` the client states only where it ended."""


def close(store: Store, session: str, firing: str, notes: list[str]) -> None:
    """A later firing takes the place of an earlier one."""
    with store.lock("gates"):
        if notes:
            _save(store, session, _Gate(firing, notes, 0, ""))
        else:
            forget(store, session)


def forget(store: Store, session: str) -> None:
    store.remove(_name(session))


def before_tool(store: Store, most: int, payload: Payload, output: Output) -> None:
    if not store.exists(_name(payload.session)):
        return
    from census.hooks.changes import SHELLS, changes_things

    with store.lock("gates"):
        if (gate := _load(store, payload.session)) is None:
            return
        if payload.tool in SHELLS:
            gate.cwd = payload.cwd
            _save(store, payload.session, gate)
        if not changes_things(payload.tool, payload.argument("command")):
            return
        notes = [note for note in gate.notes if os.path.isfile(note)]
        if not notes or gate.refusals >= most:
            _lift(store, payload.session, gate, "gave_way" if notes else "note_missing")
            return
        gate.refusals += 1
        _save(store, payload.session, gate)
        store.count("gate", payload.session, firing=gate.firing, outcome="refused")
    output.refusals.append(
        f"Open one of these notes first, with Read or a plain `cat`, and then try again:\n{listing(notes)}\n"
        f"This is refusal {gate.refusals} of at most {most}."
    )


def after_tool(store: Store, payload: Payload) -> None:
    if not store.exists(_name(payload.session)):
        return
    from census.hooks.opened import opens_any

    with store.lock("gates"):
        if (gate := _load(store, payload.session)) and opens_any(payload, gate.cwd or payload.cwd, gate.notes):
            _lift(store, payload.session, gate, "opened")


def _lift(store: Store, session: str, gate: _Gate, outcome: str) -> None:
    forget(store, session)
    store.count("gate", session, firing=gate.firing, outcome=outcome)


def _name(session: str) -> str:
    return f"gates/{file_name(session)}"


def _save(store: Store, session: str, gate: _Gate) -> None:
    store.write(_name(session), dumps([gate.firing, gate.notes, gate.refusals, gate.cwd]).encode())


def _load(store: Store, session: str) -> _Gate | None:
    match loads((store.read(_name(session)) or b"null").decode()):
        case [str(firing), list(notes), int(refusals), str(cwd)]:
            return _Gate(firing, notes, refusals, cwd)
    return None
