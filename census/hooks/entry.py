"""The process that the client starts for every event. It always exits 0."""

import os
import sys
import time

from census.hooks import gate, watchdog
from census.hooks.config import Config, load
from census.hooks.folder import HookData
from census.hooks.payload import AFTER_TOOL, BEFORE_TOOL, END, PROMPT, START, HookOutput, Payload
from census.hooks.watchdog import Task
from frozen.errors import InputError
from frozen.hook_data import CONFIG, FOLDER

RULES_SECONDS = 8
"""No hook rule is started after this long, so that the client's timeout of 15 s never takes a firing with it."""


def main() -> None:
    reply = respond(HookData(_data_folder(sys.argv[1])), sys.stdin.buffer.read())
    sys.stdout.buffer.write(reply.encode())
    sys.stdout.buffer.flush()
    # Every file is closed, and tidying the interpreter away would only keep the prompt waiting.
    os._exit(0)


def _data_folder(installed: str) -> str:
    """The folder that the command names, or, if the project has been moved, the one where the client now works."""
    if os.path.isdir(installed):
        return installed
    here = os.path.join(os.environ.get("CLAUDE_PROJECT_DIR", ""), FOLDER)
    return os.path.realpath(here) if os.path.isfile(os.path.join(here, CONFIG)) else installed


def respond(hook_data: HookData, data: bytes) -> str:
    output, event = HookOutput(), ""
    with Task(hook_data, output, "input"):
        payload = Payload.parse(data)
        event = payload.event
        if event == START:
            with Task(hook_data, output, "settings"):
                load(hook_data)
            watchdog.warn(hook_data, payload, output)
        elif event == END:
            with Task(hook_data, output, "record"):
                _end(hook_data, payload)
        elif event in (PROMPT, BEFORE_TOOL, AFTER_TOOL):
            if event == PROMPT:
                with Task(hook_data, output, "watchdog"):
                    watchdog.watch(hook_data, payload)
            with Task(hook_data, output, "settings", tell=event == PROMPT):
                (_prompt if event == PROMPT else _tool)(hook_data, load(hook_data), payload, output)
    return output.render(event)


def _prompt(hook_data: HookData, config: Config, payload: Payload, output: HookOutput) -> None:
    with Task(hook_data, output, "pointer", tell=True):
        if config.is_machine(payload.prompt):
            hook_data.count("machine", payload.session)
            return
        _rules(hook_data, config, payload, output)
        # A refused prompt never reaches the agent, so it has no firing.
        if not output.refusals:
            from census.hooks.pointer import point

            point(hook_data, config, payload, output)


def _tool(hook_data: HookData, config: Config, payload: Payload, output: HookOutput) -> None:
    _rules(hook_data, config, payload, output)
    with Task(hook_data, output, "gate"):
        if payload.event == AFTER_TOOL:
            gate.after_tool(hook_data, payload)
        elif not output.refusals:
            gate.before_tool(hook_data, config.gate_refusals, payload, output)


def _rules(hook_data: HookData, config: Config, payload: Payload, output: HookOutput) -> None:
    deadline = time.monotonic() + RULES_SECONDS
    for rule in config.rules:
        if rule.event != payload.event:
            continue
        with Task(hook_data, output, "rules", tell=True):
            from census.hooks.hook_rules import RuleTest

            if time.monotonic() > deadline:
                raise InputError(f"Hook rule {rule.name} was skipped, as those before it took {RULES_SECONDS} s.")
            if RuleTest(rule).matching_text(payload) is not None:
                details = {"rule": rule.name, "action": rule.action, "event": rule.event, "tool": payload.tool}
                hook_data.count("rule", payload.session, **details)
                (output.refusals if rule.action == "deny" else output.for_agent).append(rule.told)


def _end(hook_data: HookData, payload: Payload) -> None:
    gate.forget(hook_data, payload.session)
    if watchdog.is_watched(hook_data, payload.session):
        # Noted before the slow work, so that a hook which the client kills still leaves a sign.
        watchdog.watch(hook_data, payload)
    from census.hooks.records import record_ending

    record_ending(hook_data, payload)
