"""Which of a prompt's text a person wrote.

Editors, apps and the clients themselves put text around a prompt, and send prompts of their own in the person's name.
One app can drive several clients, so these forms are looked for in all of them.
"""

import re

from frozen.events import WAKE_UPS, Sender

_WRAPPER_TAG = (
    r"system[-_](?:reminder|instructions?)|ide_\w+|browser_instruction|in-app-browser-context|environment_context"
    r"|environment_details|editor_context|current_datetime|reminder|hook_context|session_context|sql_tables"
)
_OPENS = re.compile(rf"\s*<({_WRAPPER_TAG})(?: [^<>\n]*)?>")
_CLOSES = re.compile(rf"</({_WRAPPER_TAG})>\Z")
_LONGEST_TAG = 60
_MOST_WRAPPERS = 50
_REQUEST = re.compile(r"^## My request(?: for \w+)?: *$", re.MULTILINE)
"""Codex's app and its editor extension put open files, attachments and review findings before this heading."""
_PERSONS_COMMENTS = re.compile(r"\s*# [\w ]*(?:comments|annotations):")

_MARKED_AS_A_PERSONS = "<ci-monitor-event>"
"""Claude's desktop app sends it when a check has failed, with the same mark as a typed prompt."""
_BEGINNINGS: dict[str, Sender] = {
    **dict.fromkeys(WAKE_UPS, "client"),
    "<system-reminder>": "client",
    _MARKED_AS_A_PERSONS: "client",
    "<turn_aborted>": "client",
    "<user_action>": "client",
    "<user_shell_command>": "client",
    "<hook_prompt": "client",
    "<goal_context>": "client",
    "<codex_internal_context": "client",
    "[SUGGESTION MODE:": "client",
    "This session is being continued from a previous conversation": "client",
    # The person pressed a button or typed a command, and the words are the app's or the agent's.
    "PLEASE IMPLEMENT THIS PLAN:\n": "client",
    "A previous agent produced the plan below": "client",
    "Generate a file named AGENTS.md that serves as a contributor guide": "client",
    # An app's own errands, such as naming a thread.
    "You are a helpful assistant. You will be presented with a user prompt, and your job is": "client",
    "You write the one-line activity update displayed": "client",
    "# Overview\n\nGenerate 0 to 3 hyperpersonalized suggestions": "client",
    "You are an expert at upholding safety and compliance standards for Codex": "client",
    "This is an app-generated request": "client",
    "An MCP app initiated this message.": "client",
    "<scheduled-task": "schedule",
    "<heartbeat>": "schedule",
    "<teammate-message": "agent",
    "<cross-session-message": "agent",
    "<subagent_notification>": "agent",
    "<codex_delegation>": "agent",
    "The following is the Codex agent history": "agent",
}
_ANY_BEGINNING = tuple(_BEGINNINGS)
_AUTOMATION = re.compile(r"Automation: .*\nAutomation ID: ")


def own_words(text: str) -> str:
    """The text without what was put around it. Empty where nothing else is there."""
    if "<" in text:
        text = _without_wrappers(text)
    if "## My request" in text and text.lstrip().startswith("#") and (heading := _REQUEST.search(text)):
        request = text[heading.end() :].strip()
        # Comments that the person left on a diff may be the whole of the request.
        return request or (text[: heading.start()].strip() if _PERSONS_COMMENTS.match(text) else "")
    return text


def _without_wrappers(text: str) -> str:
    for _ in range(_MOST_WRAPPERS):
        if (opening := _OPENS.match(text)) and (end := text.find(f"</{opening[1]}>")) >= 0:
            text = text[end + len(f"</{opening[1]}>") :].lstrip()
        elif (closing := _CLOSES.search(text.rstrip()[-_LONGEST_TAG:])) and (at := text.rfind(f"\n<{closing[1]}>")) > 0:
            text = text[:at].rstrip()
        else:
            break
    return text


def sender_by_text(text: str) -> Sender | None:
    """None where a person may have written it."""
    start = own_words(text).lstrip()
    if start.startswith(_ANY_BEGINNING):
        return next(sender for beginning, sender in _BEGINNINGS.items() if start.startswith(beginning))
    if not start and text.strip():
        return "client"
    return "schedule" if _AUTOMATION.match(start) else None


def sender_of(text: str, marked: Sender | None) -> Sender | None:
    """The sender that the client `marked` stands, where there is one, since a person can type anything."""
    return marked if marked and not text.startswith(_MARKED_AS_A_PERSONS) else sender_by_text(text)
