"""The process that the client starts for every event. It always exits 0."""

from __future__ import annotations

import os
import sys

from census.hooks import gate, watchdog
from census.hooks.config import Config, load
from census.hooks.payload import AFTER_TOOL, BEFORE_TOOL, END, PROMPT, START, Output, Payload
from census.hooks.store import Store
from frozen.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType


class _Task:
    """A part of a hook whose failure is recorded and then goes no further, so that the other parts still run."""

    def __init__(self, store: Store, output: Output, name: str, *, tell: bool = False) -> None:
        self._store, self._output, self._name, self._tell = store, output, name, tell

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if not isinstance(error, Exception):
            return False
        try:
            watchdog.mark_failure(self._store, self._name, error)
        except OSError as second:
            self._output.for_user.append(
                f"census: a hook failed, and nothing can be recorded in {self._store.root} ({second.strerror}). "
                "Run `census hook status` in the project."
            )
        else:
            if self._tell and isinstance(error, InputError):
                self._output.for_user.append(f"census: {error}")
        return True


def main() -> None:
    reply = respond(Store(sys.argv[1]), sys.stdin.buffer.read())
    sys.stdout.buffer.write(reply.encode())
    sys.stdout.buffer.flush()
    # Every file is closed, and tidying the interpreter away would only keep the prompt waiting.
    os._exit(0)


def respond(store: Store, data: bytes) -> str:
    output, event = Output(), ""
    with _Task(store, output, "input"):
        payload = Payload(data)
        event = payload.event
        if event == START:
            with _Task(store, output, "settings"):
                load(store)
            watchdog.warn(store, payload, output)
        elif event == END:
            with _Task(store, output, "record"):
                _end(store, payload)
        elif event in (PROMPT, BEFORE_TOOL, AFTER_TOOL):
            if event == PROMPT:
                with _Task(store, output, "watchdog"):
                    watchdog.watch(store, payload)
            with _Task(store, output, "settings", tell=event == PROMPT):
                (_prompt if event == PROMPT else _tool)(store, load(store), payload, output)
    return output.render(event)


def _prompt(store: Store, config: Config, payload: Payload, output: Output) -> None:
    with _Task(store, output, "pointer", tell=True):
        if payload.prompt.lstrip().startswith(config.machine_markers):
            store.count("machine", payload.session)
            return
        _rules(store, config, payload, output)
        # A refused prompt never reaches the agent, so it has no firing.
        if not output.refusals:
            from census.hooks.pointer import point

            point(store, config, payload, output)


def _tool(store: Store, config: Config, payload: Payload, output: Output) -> None:
    _rules(store, config, payload, output)
    with _Task(store, output, "gate"):
        if payload.event == AFTER_TOOL:
            gate.after_tool(store, payload)
        elif not output.refusals:
            gate.before_tool(store, config.gate_refusals, payload, output)


def _rules(store: Store, config: Config, payload: Payload, output: Output) -> None:
    for rule in config.rules:
        if rule.event == payload.event:
            with _Task(store, output, "rules", tell=True):
                from census.hooks.rules import apply

                apply(store, rule, payload, output)


def _end(store: Store, payload: Payload) -> None:
    gate.forget(store, payload.session)
    if watchdog.is_watched(store, payload.session):
        # Noted before the slow work, so that a hook which the client kills still leaves a sign.
        watchdog.watch(store, payload)
    from census.hooks.ending import record_ending

    record_ending(store, payload)
