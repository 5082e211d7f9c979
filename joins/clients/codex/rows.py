"""The fields of a Codex row that the reader needs, and the skills and instructions in Codex's own messages."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Raw, Struct

from frozen.events import Attached, Event, InstructionFile, Instructions, ListedSkill, Listing
from joins.clients.lines import ABSENT, EventPlace
from joins.clients.texts import listed_skills


class CodexItem(Struct, gc=False):
    type: str = ""
    id: str = ""
    status: Any = None
    phase: Any = None
    content: Raw = ABSENT
    command: list[str] | str | None = None
    cwd: str | None = None
    source: Any = None
    exit_code: int | None = None
    aggregated_output: Raw = ABSENT
    changes: Raw = ABSENT
    server: Any = None
    tool: Any = None
    arguments: Raw = ABSENT


class CodexUsage(Struct, frozen=True, gc=False):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    output_tokens: int = 0


class UsageInfo(Struct, gc=False):
    last_token_usage: CodexUsage | None = None
    total_token_usage: CodexUsage | None = None


class CodexPayload(Struct, gc=False):
    type: str = ""
    id: Any = None
    thread_id: str | None = None
    turn_id: Any = None
    cwd: str | None = None
    model: Any = None
    # The session.
    session_id: str | None = None
    forked_from_id: Any = None
    source: Any = None
    git: Any = None
    cli_version: str = ""
    originator: str | None = None
    # Messages.
    item: CodexItem | None = None
    role: Any = None
    message: Raw = ABSENT
    content: Raw = ABSENT
    replacement_history: Raw = ABSENT
    num_turns: Any = None
    phase: Any = None
    error: Raw = ABSENT
    codex_error_info: Raw = ABSENT
    # Calls.
    name: Any = None
    namespace: Any = None
    call_id: Any = None
    input: Raw = ABSENT
    arguments: Raw = ABSENT
    action: Raw = ABSENT
    output: Raw = ABSENT
    result: Raw = ABSENT
    # Tokens.
    response_id: str | None = None
    usage: CodexUsage | None = None
    thread_token_usage: CodexUsage | None = None
    info: UsageInfo | None = None


class CodexRow(Struct, gc=False):
    type: str = ""
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    payload: CodexPayload | None = None


_AGENTS = re.compile(r"# AGENTS\.md instructions(?: for (.+))?\n+<INSTRUCTIONS>\n?|<user_instructions>")
_AGENTS_END = re.compile(r"</(?:INSTRUCTIONS|user_instructions)>\Z")
_CHANGE_NOTICE = re.compile(r"\A(?:These|The previously provided) AGENTS\.md instructions (?:replace all|no longer).*")
"""Codex's own first line, where the files were changed or removed during the session."""
_LISTING_START = re.compile(r"<skills_instructions>|#+ (?:Available s|S)kills\n")
_PROJECT_PART = "\n--- project-doc ---\n"
_AVAILABLE = re.compile(r"^#+ Available skills\n(.*?)(?=^#+ How to use skills|^</|\Z)", re.MULTILINE | re.DOTALL)
_SKILLS_HEADING = re.compile(r"^## Skills\n", re.MULTILINE)
_ROOT = re.compile(r"^- `(\w+)` = `(.+)`$", re.MULTILINE)
_ENTRY = re.compile(r"^- (.{1,200}?): ((?s:.){0,5000}?)\(file: (.+)\)[ \r]*$", re.MULTILINE)
_TYPED_SKILL = re.compile(r"<skill>\s*<name>([^<]+)</name>\s*<path>([^<]+)</path>")


def context_events(
    text: str, place: EventPlace, cwd: str | None, prompt: str | None, *, from_developer: bool
) -> Iterator[Event]:
    """The events in one block of a user's or developer's message. `prompt` is the one still to be answered."""
    name = place[0]
    if typed := _TYPED_SKILL.match(text):
        yield Attached(*place, typed[2], typed[1], typed=True)
        return
    agents = _AGENTS.match(text)
    # A person's prompt may quote a listing, so only the client's own envelopes are searched.
    listing = _AVAILABLE.search(text) if agents or from_developer or _LISTING_START.match(text) else None
    if listing:
        yield Listing(f"{name}/skills", *place[1:], _skills(listing[1], dict(_ROOT.findall(text))), prompt=prompt)
    if agents:
        headings = (
            [heading.start() for heading in _SKILLS_HEADING.finditer(text, 0, listing.start())] if listing else []
        )
        end = headings[-1] if headings else listing.start() if listing else len(text)
        body = _CHANGE_NOTICE.sub("", _AGENTS_END.sub("", text[agents.end() : end].strip()))
        yield Instructions(*place, _files(body, agents[1] or cwd or "."), prompt=prompt)


def _skills(text: str, roots: dict[str, str]) -> tuple[ListedSkill, ...]:
    """A name may hold spaces. The second skill of one name is called `name (2)`."""
    skills, counts = [], Counter[str]()
    for name, about, path in _ENTRY.findall(text):
        root, slash, below = path.partition("/")
        counts[name] += 1
        own_name = name if counts[name] == 1 else f"{name} ({counts[name]})"
        skills.append(ListedSkill(own_name, about.strip(), roots.get(root, root) + slash + below))
    return tuple(skills) or listed_skills(text)


def _files(body: str, folder: str) -> tuple[InstructionFile, ...]:
    """Codex joins the user's own AGENTS.md and the project's into one text."""
    users, _, projects = (part.strip() for part in body.rpartition(_PROJECT_PART))
    files = (
        InstructionFile("~/.codex/AGENTS.md", "user", users),
        InstructionFile(f"{folder}/AGENTS.md", "project", projects),
    )
    return tuple(file for file in files if file.text)
