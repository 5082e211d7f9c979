"""The process that the client starts for every event. It always exits 0."""

from __future__ import annotations

import os
import sys

from census.hooks.data.config import Config, load
from census.hooks.data.folder import HookData
from census.hooks.live import gate, watchdog
from census.hooks.live.payload import AFTER_TOOL, BEFORE_TOOL, END, PROMPT, START, Output, Payload
from frozen.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType


class _Task:
    """A part of a hook whose failure is recorded and then goes no further, so that the other parts still run."""

    def __init__(self, hook_data: HookData, output: Output, name: str, *, tell: bool = False) -> None:
        self._hook_data, self._output, self._name, self._tell = hook_data, output, name, tell

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if not isinstance(error, Exception):
            return False
        try:
            watchdog.mark_failure(self._hook_data, self._name, error)
        except OSError as second:
            self._output.for_user.append(
                f"census: a hook failed, and nothing can be recorded in {self._hook_data.root} ({second.strerror}). "
                "Run `census hook status` in the project."
            )
        else:
            if self._tell and isinstance(error, InputError):
                self._output.for_user.append(f"census: {error}")
        return True


def main() -> None:
    reply = respond(HookData(sys.argv[1]), sys.stdin.buffer.read())
    sys.stdout.buffer.write(reply.encode())
    sys.stdout.buffer.flush()
    # Every file is closed, and tidying the interpreter away would only keep the prompt waiting.
    os._exit(0)


def respond(hook_data: HookData, data: bytes) -> str:
    output, event = Output(), ""
    with _Task(hook_data, output, "input"):
        payload = Payload(data)
        event = payload.event
        if event == START:
            with _Task(hook_data, output, "settings"):
                load(hook_data)
            watchdog.warn(hook_data, payload, output)
        elif event == END:
            with _Task(hook_data, output, "record"):
                _end(hook_data, payload)
        elif event in (PROMPT, BEFORE_TOOL, AFTER_TOOL):
            if event == PROMPT:
                with _Task(hook_data, output, "watchdog"):
                    watchdog.watch(hook_data, payload)
            with _Task(hook_data, output, "settings", tell=event == PROMPT):
                (_prompt if event == PROMPT else _tool)(hook_data, load(hook_data), payload, output)
    return output.render(event)


def _prompt(hook_data: HookData, config: Config, payload: Payload, output: Output) -> None:
    with _Task(hook_data, output, "pointer", tell=True):
        if payload.prompt.lstrip().startswith(config.machine_markers):
            hook_data.count("machine", payload.session)
            return
        _rules(hook_data, config, payload, output)
        # A refused prompt never reaches the agent, so it has no firing.
        if not output.refusals:
            from census.hooks.live.pointer import point

            point(hook_data, config, payload, output)


def _tool(hook_data: HookData, config: Config, payload: Payload, output: Output) -> None:
    _rules(hook_data, config, payload, output)
    with _Task(hook_data, output, "gate"):
        if payload.event == AFTER_TOOL:
            gate.after_tool(hook_data, payload)
        elif not output.refusals:
            gate.before_tool(hook_data, config.gate_refusals, payload, output)


def _rules(hook_data: HookData, config: Config, payload: Payload, output: Output) -> None:
    for rule in config.rules:
        if rule.event == payload.event:
            with _Task(hook_data, output, "rules", tell=True):
                from census.hooks.live.rules import apply

                apply(hook_data, rule, payload, output)


def _end(hook_data: HookData, payload: Payload) -> None:
    gate.forget(hook_data, payload.session)
    if watchdog.is_watched(hook_data, payload.session):
        # Noted before the slow work, so that a hook which the client kills still leaves a sign.
        watchdog.watch(hook_data, payload)
    from census.hooks.live.ending import record_ending

    record_ending(hook_data, payload)
