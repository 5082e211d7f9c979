"""Rules: corrections that are repeated to the agent whenever a pattern appears."""

import re
import signal
from collections.abc import Iterator
from unicodedata import normalize

from census.hooks.data.config import HookRule
from census.hooks.data.folder import HookData
from census.hooks.live.payload import PROMPT, Output, Payload
from frozen.errors import InputError

SEARCH_SECONDS = 2.0

# Taking a forbidden text out of a file, or describing a command, must not count as using it.
_NOT_SEARCHED = ("old_string", "description")


def apply(hook_data: HookData, rule: HookRule, payload: Payload, output: Output) -> None:
    if (rule.tool and not re.fullmatch(rule.tool, payload.tool, re.IGNORECASE)) or not _found(rule, payload):
        return
    hook_data.count("rule", payload.session, rule=rule.name, action=rule.action, event=rule.event, tool=payload.tool)
    (output.refusals if rule.action == "deny" else output.for_agent).append(f"Rule {rule.name}: {rule.message}")


def _found(rule: HookRule, payload: Payload) -> bool:
    def give_up(*_: object) -> None:
        raise InputError(f"The pattern of rule {rule.name} ran for {SEARCH_SECONDS:g} s and was stopped. Simplify it.")

    # The client would kill a runaway pattern, and the firing and the marker with it. Windows has no such timer.
    if timed := hasattr(signal, "setitimer"):
        earlier = signal.signal(signal.SIGVTALRM, give_up)
        signal.setitimer(signal.ITIMER_VIRTUAL, SEARCH_SECONDS)
    try:
        pattern = re.compile(normalize("NFC", rule.pattern), re.MULTILINE)
        return any(pattern.search(normalize("NFC", text)) for text in _subjects(rule, payload))
    finally:
        if timed:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, earlier)


def _subjects(rule: HookRule, payload: Payload) -> Iterator[str]:
    if rule.event == PROMPT:
        yield payload.prompt
    elif rule.field == "output":
        yield from (text for _, text in _texts("", payload.response))
    else:
        for field, text in _texts("", payload.arguments):
            if field == rule.field if rule.field else field not in _NOT_SEARCHED:
                yield text.replace("\\", "/") if field.endswith("path") else text


def _texts(field: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(name, item)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(field, item)
