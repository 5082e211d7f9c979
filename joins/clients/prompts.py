"""Who sent a prompt, as far as its text tells."""

from collections.abc import Iterable

from frozen.events import Prompt, Sender
from frozen.hook_data import MACHINE_MARKERS

_TAGS: dict[str, Sender] = {
    "<task-notification": "client",
    "<agent-notification>": "client",
    "<bash-notification>": "client",
    "[SYSTEM NOTIFICATION": "client",
    "<scheduled-task": "schedule",
    "<heartbeat>": "schedule",
    "<teammate-message": "agent",
    "<cross-session-message": "agent",
    "<subagent_notification>": "agent",
}
_ANY_TAG = tuple(_TAGS)


def sender_by_text(text: str) -> Sender | None:
    start = text.lstrip()
    # The client may put a reminder before a person's words, so what follows it decides.
    if start.startswith("<system-reminder>"):
        _, closed, rest = start.rpartition("</system-reminder>")
        if not closed or not (start := rest.lstrip()):
            return "client"
    if not start.startswith(_ANY_TAG):
        return None
    return next(sender for tag, sender in _TAGS.items() if start.startswith(tag))


def is_unmarked_machine(prompt: Prompt) -> bool:
    """No person sent it, and it is not one of the common kinds that a protocol's `machine_markers` decide on."""
    return not prompt.by_person and not prompt.text.lstrip().startswith(MACHINE_MARKERS)


def unmarked_machine_prompts(prompts: Iterable[Prompt]) -> int:
    return sum(is_unmarked_machine(prompt) for prompt in prompts if prompt.sender or prompt.command)
