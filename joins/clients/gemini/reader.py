"""Read one session of Gemini CLI.

A message is written again each time that it changes, so the file is first folded into its steps: each message once, in
its last state, and each rewriting of the history.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from frozen.events import (
    Call,
    Clearing,
    Compaction,
    InstructionFile,
    Instructions,
    Mention,
    Reply,
    Rewind,
    Tokens,
    Transcript,
)
from frozen.times import parse_iso
from joins.clients.gemini import CLIENT
from joins.clients.lines import EventPlace, Lines, RowDecoder, amend, string, value_of, with_lost_calls
from joins.clients.prompts import kind_of_error
from joins.clients.session import SessionEvents, count_in, fields_of, items_of

_Fields = dict[str, Any]

_TOOLS = {
    "run_shell_command": "Bash",
    "read_file": "Read",
    "write_file": "Write",
    "replace": "Edit",
    "activate_skill": "Skill",
    "invoke_agent": "Task",
    "delegate_to_agent": "Task",
    "grep_search": "Grep",
    "search_file_content": "Grep",
    "glob": "Glob",
    "list_directory": "LS",
    "write_todos": "TodoWrite",
}
_ROWS = RowDecoder(_Fields, frozenset[str]())
_CLIENTS_WORDS = ("I ran the following shell command:", "Please continue.", "System: ")
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\s+- (.+)|working in the directory: (.+)")
_CONTEXT_FILE = re.compile(r"--- Context from: (.+?) ---\n(.*?)\n--- End of Context from: \1 ---", re.DOTALL)
_MENTIONED = re.compile(r"\nContent from @(.+):\n")
_ONE_OF_MANY = re.compile(r"^--- (.+\.\w+) ---$", re.MULTILINE)
_SHELL_OUTPUT = re.compile(
    r"Output: (.*?)(?:\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): .*)?\Z", re.S
)
_EXIT_CODE = re.compile(r"\nExit Code: (-?\d+)")
_SKILL_TEXT = re.compile(r"<instructions>(.*)</instructions>", re.DOTALL)
_MASKED = "<tool_output_masked>"


class _Step(NamedTuple):
    line: int
    kind: str
    """`message`, or the key of a row that rewrites the history."""
    value: Any


def _steps(rows: list[tuple[int, _Fields]]) -> list[_Step]:
    steps: list[_Step] = []
    known: dict[str, _Fields] = {}
    unconfirmed = 0  # The newest messages that no `$set` has followed. One follows each that really took place.
    for line, row in rows:
        whole = items_of(row.get("messages"))  # The older form.
        for message in whole or ([row] if "type" in row else []):
            if (name := str(message.get("id"))) not in known:
                steps.append(_Step(line, "message", known.setdefault(name, {})))
                unconfirmed += 1
            known[name].update(message)
        if "$patch" in row:
            # A compaction writes its summary, and copies of what it keeps, as new messages just before this row.
            copies = [steps.pop().value for _ in range(unconfirmed)]
            steps.append(_Step(line, "$patch", fields_of(row["$patch"]) | {"messages": copies}))
        elif "$rewindTo" in row:
            steps.append(_Step(line, "$rewindTo", row["$rewindTo"]))
        elif "messages" in (changed := fields_of(row.get("$set"))):
            steps.append(_Step(line, "$set", changed))
        if "type" not in row:
            unconfirmed = 0
    return steps


def _texts(content: object) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [text for part in items_of(content) if not part.get("thought") and (text := string(part.get("text")))]


def _time_in(fields: _Fields, name: str) -> int | None:
    with suppress(ValueError):
        return parse_iso(string(fields.get(name)) or "")
    return None


class _Reader:
    def __init__(self, session: SessionEvents, started: int, *, subagent: bool) -> None:
        self._session, self._subagent, self._started, self._time = session, subagent, started, started
        self._held: dict[str, range] = {}
        """For each message that the conversation still holds, the places of its events."""
        self._files: tuple[InstructionFile, ...] = ()

    def take(self, step: _Step) -> None:
        events = self._session.events
        if step.kind == "message":
            self._time, start = _time_in(step.value, "timestamp") or self._time, len(events)
            self._message(step.value, self._session.place(step.value.get("id"), self._time, step.line))
            self._held[str(step.value.get("id"))] = range(start, len(events))
        elif not self._subagent:
            place = self._session.place(f"line {step.line}", self._time, step.line)
            if step.kind == "$rewindTo":
                self._rewind(str(step.value), place)
            else:
                self._rewritten(step, place)

    def _message(self, message: _Fields, place: EventPlace) -> None:
        session, texts = self._session, _texts(message.get("content"))
        text = "".join(texts)
        match message.get("type"):
            case "gemini":
                tokens, calls = fields_of(message.get("tokens")), items_of(message.get("toolCalls"))
                given, cached, *written = (count_in(tokens, n) for n in ("input", "cached", "output", "thoughts"))
                used = Tokens(max(given - cached, 0), sum(written), cached)
                session.reply(place, string(message.get("model")) or "", text, used, subagent=self._subagent)
                for number, call in enumerate(calls):
                    self._call(call, (f"{place[0]}/{number}", *place[1:]))
                if not calls:
                    session.conversation.finished()
            case "user" if text.startswith("<session_context>"):
                self._context(text, place)
            case "user" if text and not self._subagent:
                typed = "".join(_texts(message.get("displayContent"))) or text.partition("\n--- Content from ref")[0]
                session.prompt(place, typed, "client" if typed.startswith(_CLIENTS_WORDS) else None)
                paths = (found[1] for part in texts if (found := _MENTIONED.fullmatch(part)))
                session.events += (Mention(f"{place[0]}/{at}", *place[1:], path) for at, path in enumerate(paths))
            case "error":
                session.stopped(kind_of_error(text))
            case "info" if text.startswith("Request cancelled"):
                session.stopped("interrupted")

    def _context(self, text: str, place: EventPlace) -> None:
        if folder := _WORKSPACE.search(text):
            self._session.cwd = folder[1] or folder[2]
        if (files := _files_in(text)) and files != self._files and not self._subagent:
            self._files = files
            self._session.events.append(Instructions(f"{place[0]}/files", *place[1:], files))

    def _call(self, made: _Fields, place: EventPlace) -> None:
        session, name = self._session, string(made.get("name")) or ""
        tool = "mcp__" + name.removeprefix("mcp_").replace("_", "__", 1) if name.startswith("mcp_") else name
        answers = [
            fields_of(fields_of(part.get("functionResponse")).get("response")) for part in items_of(made.get("result"))
        ]
        output = "\n".join([*(string(answer.get("output")) or "" for answer in answers), *_texts(made.get("result"))])
        uses = [(_TOOLS.get(tool, tool), made.get("args"))]
        if name == "read_many_files":
            uses = [("Read", {"path": path}) for path in _ONE_OF_MANY.findall(output)]
        for number, (tool, given) in enumerate(uses):
            own = (f"{place[0]}/{number}", *place[1:])
            call = session.call(own, tool, given, subagent=self._subagent, briefed=self._started * self._subagent)
            amend(call, api_id=str(made.get("id")))
            if made.get("status") in ("error", "cancelled"):
                session.failed(call, " ".join(string(answer.get("error")) or "" for answer in answers))
            elif made.get("status") == "success":
                self._answered(call, output)

    def _answered(self, call: Call, output: str) -> None:
        if call.command:
            printed, status = _SHELL_OUTPUT.search(output), _EXIT_CODE.findall(output)
            text = printed[1].removesuffix("\n</untrusted_context>") if printed else output
            self._session.answered(call, "" if text == "(empty)" else text, int(status[-1]) if status else 0)
            return
        self._session.answered(call, output)
        if call.tool == "Skill" and (body := _SKILL_TEXT.search(output)):
            self._session.keep_text(call, body[1])
        if not self._subagent and (files := _files_in(output.partition("--- Newly Discovered Project Context")[2])):
            self._session.events.append(
                Instructions(f"{call.id}/files", call.session, call.time, call.line, files, True)
            )

    def _rewind(self, first_removed: str, place: EventPlace) -> None:
        if first_removed in self._held:
            start, names = self._held[first_removed].start, list(self._held)
            self._held = {name: self._held[name] for name in names[: names.index(first_removed)]}
            self._session.conversation.rewound(start)
            kept = (event.id for event in reversed(self._session.events[:start]) if type(event) is not Reply)
            self._session.events.append(Rewind(*place, next(kept, None)))

    def _rewritten(self, step: _Step, place: EventPlace) -> None:
        """A resume, a compaction, or old results being masked. A call stays if its message does, or a copy of it."""
        events, messages = self._session.events, items_of(step.value.get("messages"))
        updates, removed = items_of(step.value.get("updates")), step.value.get("removeIds")
        for message in (*messages, *updates):
            if (text := "".join(_texts(message.get("content")))).startswith("<session_context>"):
                self._context(text, place)
        if step.kind == "$set":
            names = {str(message.get("id")) for message in messages}
            removed = [name for name in self._held if name not in names]
        gone = [
            self._held.pop(name)
            for name in map(str, removed if isinstance(removed, list) else ())
            if name in self._held
        ]
        results = dict(pair for message in (*messages, *updates) for pair in _results_in(message))
        dropped = {at for places in gone for at in places if getattr(events[at], "api_id", None) not in results}
        if any("<state_snapshot>" in text for message in messages for text in _texts(message.get("content"))):
            still = {at for places in self._held.values() for at in places}.union(*gone) - dropped
            events.append(Compaction(*place, tuple(events[at].id for at in sorted(still) if type(events[at]) is Call)))
            dropped.clear()
        cleared = [
            event.id
            for at, event in enumerate(events)
            if isinstance(event, Call | Mention) and (at in dropped or results.get(getattr(event, "api_id", "")))
        ]
        if cleared:
            events.append(Clearing(f"{place[0]}/cleared", *place[1:], tuple(cleared)))


def _results_in(message: _Fields) -> Iterator[tuple[str, bool]]:
    """The id of each call whose result the message holds, and whether the client has masked that result."""
    for part in items_of(message.get("content")):
        if response := fields_of(part.get("functionResponse")):
            yield str(response.get("id")), _MASKED in str(response.get("response"))


def _files_in(text: str) -> tuple[InstructionFile, ...]:
    return tuple(InstructionFile(path, "project", body) for path, body in _CONTEXT_FILE.findall(text))


def _project_root(file: Path) -> str | None:
    """Where the transcript does not name its folder, a file beside the `chats` folder does."""
    for folder in file.parents[1:3]:
        with suppress(OSError):
            return (folder / ".project_root").read_text(encoding="utf-8").strip()
    return None


def read(lines: Lines, source: str, detail: bool) -> Transcript:
    if source.endswith(".json"):
        rows = [(1, fields_of(value_of(b"".join(line for _, batch in lines.batches() for line in batch))))]
    else:
        rows = list(_ROWS.read(lines))
    header = rows[0][1] if rows else {}
    subagent, file = header.get("kind") == "subagent", Path(lines.name)
    name = file.parent.name if subagent else string(header.get("sessionId"))
    started = _time_in(header, "startTime")
    session = SessionEvents(CLIENT, (name or "") if started else "", detail=detail)
    session.cwd = _project_root(file)
    if name and started:
        reader = _Reader(session, started, subagent=subagent)
        for step in _steps(rows):
            reader.take(step)
    with_lost_calls(session.events, lines)
    return session.transcript(source, lines.digest.hexdigest(), lines.damage, main=not subagent)
