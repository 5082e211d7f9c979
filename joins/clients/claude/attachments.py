"""What Claude Code puts before the model of its own accord, and what its hooks printed."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Raw

from frozen.events import Attached, Delivery, Event, InstructionFile, Instructions, Listing
from joins.clients.claude import text as wording
from joins.clients.claude.rows import Attachment
from joins.clients.lines import ABSENT, EventPlace, string, text_of, texts, value_of
from joins.clients.texts import listed_skills
from joins.fingerprints import line_hashes

_FAILURES: dict[str, Literal["failed", "timed_out"]] = {
    "hook_non_blocking_error": "failed",
    "hook_error_during_execution": "failed",
    "hook_blocking_error": "failed",
    "hook_cancelled": "timed_out",
}
_KINDS: dict[object, Literal["user", "project", "memory"]] = {
    "User": "user",
    "Managed": "user",
    "AutoMem": "memory",
    "TeamMem": "memory",
}


def context_events(attachment: Attachment, place: EventPlace, prompt: str | None) -> Iterator[Event]:
    """`prompt` is the id of the prompt that the model has still to answer, if there is one."""
    match attachment.type:
        case "skill_listing":
            skills = listed_skills(text_of(attachment.content), dict.fromkeys(texts(attachment.names)))
            yield Listing(*place, skills, attachment.is_initial is False, prompt)
        case "instructions":
            files = map(_instruction_file, _objects(attachment.files))
            amends, removed = attachment.changed is True, tuple(texts(attachment.removed))
            yield Instructions(*place, tuple(filter(None, files)), prompt=prompt, amends=amends, removed=removed)
        case "nested_memory":
            content = value_of(attachment.content)
            fields = content if isinstance(content, dict) else {"content": content}
            if file := _instruction_file({"path": attachment.path} | fields):
                yield Instructions(*place, (file,), True, prompt)
        case "invoked_skills":
            for number, skill in enumerate(_objects(attachment.skills)):
                path, body = wording.skill_text(string(skill.get("content")) or "")
                yield Attached(*_numbered(place, number), path, string(skill.get("name")), lines=line_hashes(body))
        case "relevant_memories":
            for number, memory in enumerate(_objects(attachment.memories)):
                yield Attached(*_numbered(place, number), string(memory.get("path")))
        case "hook_additional_context":
            said = "\n".join(wording.part_shown(text) or text for text in texts(attachment.content))
            if lines := line_hashes(said):
                yield Attached(*place, lines=lines, by_hook=True)
        case "hook_blocking_error" if isinstance(attachment.blocking_error, dict):
            said = string(attachment.blocking_error.get("blockingError")) or ""
            yield Attached(*place, lines=line_hashes(wording.hook_objection(said) or said), by_hook=True)
        case "prompt_snapshot":
            yield Attached(*place, lines=line_hashes(text_of(attachment.system_prompt)))


def deliveries(attachment: Attachment, place: EventPlace, prompt: str | None) -> Iterator[Delivery]:
    if attachment.type in ("hook_success", "hook_additional_context"):
        for number, said in enumerate(texts(attachment.content)):
            yield shown(_numbered(place, number), prompt, said, attachment.stdout)
    elif attachment.type in _FAILURES:
        yield Delivery(*place, prompt, _FAILURES[attachment.type], unseen=text_of(attachment.stdout))
    elif attachment.type == "hook_system_message":
        yield Delivery(*place, prompt, "person_only", unseen=text_of(attachment.content))


def shown(place: EventPlace, prompt: str | None, said: str, printed: Raw = ABSENT) -> Delivery:
    """`said` is what the model was given, and `printed` what the hook wrote."""
    if (part := wording.part_shown(said)) is not None:
        return Delivery(*place, prompt, "truncated", part, text_of(printed))
    if not said:
        match value_of(text_of(printed)):
            case {"systemMessage": str(message)}:
                return Delivery(*place, prompt, "person_only", unseen=message)
    return Delivery(*place, prompt, "shown", said)


def _numbered(place: EventPlace, number: int) -> EventPlace:
    name, session, time, line = place
    return f"{name}/{number}", session, time, line


def _objects(raw: Raw) -> list[dict[str, Any]]:
    items = value_of(raw)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _instruction_file(fields: dict[str, Any]) -> InstructionFile | None:
    if not (path := string(fields.get("path"))):
        return None
    return InstructionFile(path, _KINDS.get(string(fields.get("type")), "project"), string(fields.get("content")) or "")
