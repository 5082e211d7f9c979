"""Hook rules: corrections that are repeated to the agent whenever a pattern appears."""

import re
from collections.abc import Iterator

from census.hooks.config import HookRule
from census.hooks.payload import PROMPT, Payload
from frozen.patterns import UserPattern

# Taking a forbidden text out of a file, or describing a command, must not count as using it.
_NOT_SEARCHED = ("old_string", "description")


class RuleTest:
    """Whether a hook rule fires. The live hook, `hook try` and the backtest all ask this, and it logs nothing."""

    def __init__(self, rule: HookRule) -> None:
        self.rule = rule
        self._tool = UserPattern(rule.tool, f"Hook rule {rule.name}", re.IGNORECASE) if rule.tool else None
        self._pattern = UserPattern(rule.pattern, f"Hook rule {rule.name}", re.MULTILINE)

    def concerns(self, event: str, tool: str) -> bool:
        return event == self.rule.event and (self._tool is None or self._tool.fullmatch(tool))

    def matching_text(self, payload: Payload) -> str | None:
        """The first text in which the pattern is found, or None. Raises `SlowPattern` if that cannot be told."""
        if not self.concerns(payload.event, payload.tool):
            return None
        return next((text for text in _searched_texts(self.rule, payload) if self._pattern.search(text)), None)


def _searched_texts(rule: HookRule, payload: Payload) -> Iterator[str]:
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
