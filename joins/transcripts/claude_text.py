"""What the wording of Claude Code's own messages means."""

import re

HOOK_OPENS, HOOK_CLOSES = "<user-prompt-submit-hook>", "</user-prompt-submit-hook>"
BLOCKED = "UserPromptSubmit operation blocked by hook"

_NOT_PROMPTS = (
    "<local-command-stdout>",
    "<local-command-stderr>",
    "<local-command-caveat>",
    "<bash-stdout>",
    "<bash-stderr>",
    "[Request interrupted by user",
    "Unknown slash command: ",
)
_ADDED_BY_THE_CLIENT = ("<ide_", "<system-reminder>")
_OWN_COMMANDS = frozenset({"/clear", "/compact", "/exit", "/model", "/resume", "/cost", "/context", "/status"})
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]*)</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)
_TRUNCATED = re.compile(r"\[output truncated - exceeded \d+ characters\]\s*$")
_PREVIEW = re.compile(r"\nPreview \([^)\n]*\):\n")


def typed(parts: list[str]) -> str:
    """The user's own words among the text blocks of one message."""
    if len(parts) > 1:
        parts = [part for part in parts if not part.startswith(_ADDED_BY_THE_CLIENT)] or parts
    return "\n".join(parts)


def as_prompt(text: str) -> tuple[str, bool] | None:
    """The text as the prompt hook saw it, and whether it is a command that fires no hook. None for other rows."""
    if text.startswith(_NOT_PROMPTS):
        return None
    if text.startswith("<command-") and (name := _COMMAND_NAME.search(text)):
        arguments = _COMMAND_ARGUMENTS.search(text)
        return f"/{name[1]} {arguments[1] if arguments else ''}".rstrip(), f"/{name[1]}" in _OWN_COMMANDS
    return text, text.startswith("<bash-input>")


def part_shown(text: str) -> str | None:
    """What is left of a hook's output where the client cut it, or None where it is whole."""
    if text.startswith("<persisted-output>"):
        return _PREVIEW.split(text, maxsplit=1)[-1]
    return text if "[output truncated" in text and _TRUNCATED.search(text) else None


def blocked_prompt(text: str) -> str:
    return text.partition("\nOriginal prompt: ")[2]
