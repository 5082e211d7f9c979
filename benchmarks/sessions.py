"""Whole sessions as plain text, for a model that makes a reference. This shares no code with the toolkit's readers.

Every prompt, message, tool call and compaction is kept, in the file's order. Only long texts are cut.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]
_LIMITS = {"PERSON": 2_500, "AGENT": 600, "CALL": 220, "FAILED": 120, "CLIENT": 200, "TOLD": 60_000}
_EDIT = re.compile(r"(?:\(subagent\) )?(?:Edit|MultiEdit|Write|apply_patch) ")
_OF_NOTES = r"\b(?:skill|guides?|guidance|instructions|loaded|loading)\b"
_LOADED_TEXT = re.compile(r'\A<skill>|\ABase directory for this skill|"invoked_skills"')


class Line(NamedTuple):
    time: int
    """In milliseconds."""
    speaker: str
    text: str

    def __str__(self) -> str:
        limit, text = _LIMITS[self.speaker], self.text.strip()
        if len(text) > limit:
            text = f"{text[: limit * 2 // 3]} [...] {text[-limit // 3 :]}"
        return f"{self.speaker}: {text if self.speaker in ('PERSON', 'TOLD') else ' '.join(text.split())}"


def read_sessions(folder: Path) -> dict[str, list[Line]]:
    """By session id, for Claude Code and Codex. A subagent's calls stand among its parent's, by time."""
    sessions: dict[str, list[Line]] = {}
    for path in sorted(folder.rglob("*.jsonl")):
        session = ""
        for row in _rows(path):
            session = row.get("sessionId") or session or row.get("payload", {}).get("id", "")
            time = round(datetime.fromisoformat(row["timestamp"]).timestamp() * 1000)
            said = _from_codex(row) if "payload" in row else _from_claude(row)
            sessions.setdefault(session, []).extend(Line(time, *one) for one in said if one[1].strip())
    return {session: sorted(dict.fromkeys(lines), key=lambda line: line.time) for session, lines in sessions.items()}


def without_loads(lines: Iterable[Line], notes: Sequence[str]) -> Iterator[Line]:
    """Less each call that may read a note, the text that a load adds, and each sentence in which the agent names one.

    What the person typed stays, and so does an edit of a note.
    """
    skills = {re.escape(note.rpartition(":")[2]) for note in notes if note.startswith("skill:")}
    files = {re.escape(note.rpartition("/")[2]) for note in notes if not note.startswith("skill:")}
    file, skill = "|".join(sorted({r"SKILL\.md", "/skills/", *files})), "|".join(sorted(skills)) or "(?!)"
    load = re.compile(rf"^(?:\(subagent\) )?Skill |{file}")
    talk = re.compile(rf"{file}|[`:$/](?:{skill})\b|(?i:\b(?:{skill})\W+(?:workflow|plugin)|{_OF_NOTES})")
    for line in lines:
        if line.speaker == "AGENT":
            sentences = re.split(r"(?<=[.!?])\s+|\n", line.text)
            if kept := " ".join(sentence for sentence in sentences if not talk.search(sentence)).strip():
                yield line._replace(text=kept)
            continue
        is_load = (load.search(line.text) or _LOADED_TEXT.search(line.text)) and not _EDIT.match(line.text)
        if line.speaker in ("PERSON", "TOLD") or not is_load:
            yield line


def _rows(path: Path) -> Iterator[Json]:
    for line in path.read_bytes().split(b"\n"):
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict) and "timestamp" in row:
            yield row


def _from_claude(row: Json) -> Iterator[tuple[str, str]]:
    attachment, by_subagent = row.get("attachment", {}), row.get("isSidechain")
    if attachment.get("type") == "skill_listing" and not by_subagent:
        yield "TOLD", attachment["content"]
    elif attachment.get("type") == "instructions" and not by_subagent:
        yield from (("TOLD", f"{file['path']}\n{file['content']}") for file in attachment["files"])
    elif attachment.get("type") == "queued_command":
        yield "PERSON", _text_of(attachment["prompt"])
    elif attachment.get("type") in ("file", "invoked_skills", "hook_additional_context"):
        yield "CLIENT", json.dumps(attachment)
    elif row.get("subtype") == "compact_boundary" and not by_subagent:
        yield "CLIENT", "The conversation was compacted: only a summary of it remains."
    content = row.get("message", {}).get("content", [])
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "tool_use":
            yield "CALL", f"{'(subagent) ' if by_subagent else ''}{block['name']} {_values(block['input'])}"
        elif block["type"] == "tool_result" and block.get("is_error") and not by_subagent:
            yield "FAILED", _text_of(block.get("content", ""))
        elif block["type"] == "text" and not by_subagent:
            is_clients = row.get("isMeta") or row.get("isCompactSummary") or block["text"].startswith("<task-")
            yield "AGENT" if row["type"] == "assistant" else "CLIENT" if is_clients else "PERSON", block["text"]


def _from_codex(row: Json) -> Iterator[tuple[str, str]]:
    payload = row["payload"]
    kind = payload.get("type", row["type"])
    if kind == "user_message":
        yield "PERSON", payload["message"]
    elif kind == "agent_message":
        yield "AGENT", payload.get("message", "")
    elif kind in ("function_call", "custom_tool_call"):
        yield "CALL", f"{payload['name']} {payload.get('arguments') or payload.get('input')}"
    elif kind == "compacted":
        yield "CLIENT", "The conversation was compacted: only a summary of it remains."
    elif kind in ("turn_aborted", "error"):
        yield "CLIENT", json.dumps(payload)
    elif kind == "message" and payload["role"] != "assistant":
        for text in (block.get("text", "") for block in payload["content"]):
            if "Available skills" in text or text.startswith("# AGENTS.md"):
                yield "TOLD", text
            elif text.startswith("<skill>"):
                yield "CLIENT", text


def _text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def _values(given: Json) -> str:
    """A path or a command comes first, so that no cut removes it."""
    return " | ".join(str(given[name]) for name in sorted(given, key=lambda name: name not in ("file_path", "command")))
