"""What the wording of Claude Code's own messages means."""

import re
from typing import NamedTuple

from joins.clients.authors import own_words

HOOK_OPENS, HOOK_CLOSES = "<user-prompt-submit-hook>", "</user-prompt-submit-hook>"
BLOCKED = "UserPromptSubmit operation blocked by hook"
INTERRUPTED = ("[Request interrupted by user", "Operation stopped by hook")
STOP_HOOK = "Stop hook feedback:"
API_ERRORS = ("API Error", "Claude AI usage limit reached", "Credit balance is too low", "Prompt is too long")
OWN_ANSWER = ("<local-command-stdout>", "<local-command-stderr>")
"""The client answered the command before this itself."""

NO_EXPANSION = ("<local-command-caveat>", "<system-reminder>", "Caveat: ")
"""Rows of the client's that can follow a slash command, and are not its text."""
_NOT_PROMPTS = (
    *OWN_ANSWER,
    "<local-command-caveat>",
    "<bash-stdout>",
    "<bash-stderr>",
    *INTERRUPTED,
    "Unknown slash command: ",
    "Unknown skill: ",
    "Unknown command: /",
)
_ADDED_BY_THE_CLIENT = ("<ide_", "<system-reminder>")
_OWN_COMMANDS = frozenset({"/clear", "/compact", "/exit", "/model", "/resume", "/cost", "/context", "/status"})
"""These are the client's own even where the transcript holds no answer to them."""
_SKILL_FOLDER = re.compile(r"Base directory for this skill: (.+)\n*")
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]*)</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)
_BARE_COMMAND = re.compile(r"/([\w:.-]+)(?:\s|$)")
_OBJECTION = re.compile(r"[\w:|-]+ hook (?:error|feedback):\s*(?:\[.*?\]: )?|\[.*?\]: ")
_PRELOADED = "</skill-format>"
_TRUNCATED = re.compile(r"\[output truncated - exceeded \d+ characters\]\s*$")
_PREVIEW = re.compile(r"\nPreview \([^)\n]*\):\n")


def typed(parts: list[str]) -> str:
    """The user's own words among the text blocks of one message."""
    if len(parts) > 1:
        parts = [part for part in parts if not part.startswith(_ADDED_BY_THE_CLIENT)] or parts
    return "\n".join(parts)


class Typed(NamedTuple):
    text: str
    """As the prompt hook saw it."""
    own: bool = False
    """A command of the client's own."""
    skill: str | None = None


def as_prompt(text: str) -> Typed | None:
    """None for the text of a row that is no prompt. An editor can store its open file as a row of its own."""
    if text.startswith(_NOT_PROMPTS) or (text.startswith("<ide_") and not own_words(text)):
        return None
    if text.startswith("<command-") and (name := _COMMAND_NAME.search(text)):
        arguments, own = _COMMAND_ARGUMENTS.search(text), f"/{name[1]}" in _OWN_COMMANDS
        return Typed(f"/{name[1]} {arguments[1] if arguments else ''}".rstrip(), own, None if own else name[1])
    return Typed(text, text.startswith(("<bash-input>", "<user-memory-input>")))


def part_shown(text: str) -> str | None:
    """What is left of a hook's output where the client cut it, or None where it is whole."""
    if text.startswith("<persisted-output>"):
        return _PREVIEW.split(text, maxsplit=1)[-1]
    return text if "[output truncated" in text and _TRUNCATED.search(text) else None


def blocked_prompt(text: str) -> str:
    return text.partition("\nOriginal prompt: ")[2]


def skill_text(text: str) -> tuple[str | None, str]:
    """The path of a skill's file, where its text names a folder, and the skill's body."""
    folder = _SKILL_FOLDER.match(text)
    return (f"{folder[1].strip()}/SKILL.md", text[folder.end() :]) if folder else (None, text)


def skill_given(text: str) -> tuple[str | None, str | None]:
    """The file and the name of the skill that a subagent starts with, as far as a message tells either.

    A skill that the subagent's definition lists comes after tags that name it. One with `context: fork` has no tags.
    """
    tags, _, body = text.partition(_PRELOADED) if text.startswith("<command-") else ("", "", text)
    name = _COMMAND_NAME.search(tags)
    return skill_text(body.lstrip())[0], name[1] if name else None


def bare_command(text: str) -> str | None:
    """The name in a slash command that is stored as it was typed, with no tags."""
    typed = _BARE_COMMAND.match(text)
    return typed[1] if typed and f"/{typed[1]}" not in _OWN_COMMANDS else None


def hook_objection(text: str) -> str:
    """What a hook said as it refused a call or a stop, without the client's words before it. Empty for other texts."""
    opening = _OBJECTION.match(text)
    return text[opening.end() :] if opening else ""
