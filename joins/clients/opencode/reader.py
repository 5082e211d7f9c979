"""Read the sessions in OpenCode's database. It is opened for reading only, and OpenCode may be running."""

import json
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from blake3 import blake3

from frozen.events import (
    Attached,
    Call,
    Clearing,
    Compaction,
    InstructionFile,
    Instructions,
    Mention,
    Tokens,
    Transcript,
)
from joins.clients.lines import EventPlace, amend, string, value_of
from joins.clients.opencode import CLIENT
from joins.clients.prompts import kind_of_error
from joins.clients.session import SessionEvents, count_in, fields_of

_TOOLS = {
    "bash": "Bash",
    "read": "Read",
    "write": "Write",
    "edit": "Edit",
    "multiedit": "Edit",
    "patch": "apply_patch",
    "apply_patch": "apply_patch",
    "skill": "Skill",
    "task": "Task",
    "grep": "Grep",
    "glob": "Glob",
    "list": "LS",
    "todowrite": "TodoWrite",
}
_FAMILY = """WITH RECURSIVE family(id) AS
    (SELECT :session UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id)"""
"""A session with those of its subagents."""
_TYPED_SKILL = re.compile(r"\nBase directory for this skill: (.+)\nRelative paths in this skill.*\n*((?s:.*))")
_SKILL_TEXT = re.compile(r"<skill_content[^>]*>\s*(?:# Skill: .*\n)?((?s:.*?))\nBase directory for this skill")
_ATTACHED = re.compile(r"^Instructions from: (.+)\n((?s:.*?))(?=\n+Instructions from: |\n</system-reminder>)", re.M)
_PERSONS_COMMAND = "The following tool was executed by the user"


@contextmanager
def _opened(database: str) -> Iterator[sqlite3.Connection]:
    """A database that is in use has a -wal file. Opening any other as `immutable` leaves no such file behind."""
    options = "mode=ro" if os.path.exists(f"{database}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(database).absolute().as_uri()}?{options}", uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")  # All that is read is then of one moment.
            yield connection
    except sqlite3.Error as error:
        raise OSError(0, str(error), database) from None


def sessions_in(database: str) -> list[str]:
    with _opened(database) as connection:
        return [name for (name,) in connection.execute("SELECT id FROM session WHERE parent_id IS NULL")]


def size_and_time(database: str, session: str) -> tuple[int, int]:
    """How many messages and parts the session has, and when any of them last changed, in milliseconds."""
    query = f"""{_FAMILY} SELECT count(*), coalesce(max(time_updated), 0) FROM
        (SELECT time_updated FROM message WHERE session_id IN family
         UNION ALL SELECT time_updated FROM part WHERE session_id IN family)"""
    with _opened(database) as connection:
        size, time = connection.execute(query, {"session": session}).fetchone()
    return size, time


@dataclass
class _Message:
    id: str
    session: str
    time: int
    data: dict[str, Any]
    parts: list[dict[str, Any]] = field(default_factory=list)

    def of_type(self, kind: str) -> list[dict[str, Any]]:
        return [part for part in self.parts if part.get("type") == kind]

    def text(self, *, synthetic: bool = False) -> str:
        own = (part for part in self.of_type("text") if bool(part.get("synthetic")) == synthetic)
        return "\n".join(filter(None, (string(part.get("text")) for part in own if not part.get("ignored"))))


class _Reader:
    def __init__(self, session: SessionEvents) -> None:
        self._session = session
        self._busy_until = 0
        self._briefed: dict[str, int] = {}
        self._starts: dict[str, int] = {}
        """For each message, the place of its first event."""
        self._kept_from: str | None = None
        self._persons_command = False
        self._clearings: list[Clearing] = []

    def take(self, message: _Message, line: int) -> None:
        session = self._session
        self.clear_until(message.time)
        self._starts[message.id], place = len(session.events), session.place(message.id, message.time, line)
        if message.data.get("role") == "assistant":
            self._reply(message, place, subagent=message.session != session.session)
        elif message.session == session.session:
            self._prompt(message, place)
        else:
            self._briefed[message.session] = message.time

    def clear_until(self, time: float) -> None:
        """A result that was taken out of the conversation is marked where it stands, with the time of that."""
        self._session.events += (clearing for clearing in self._clearings if clearing.time <= time)
        self._clearings = [clearing for clearing in self._clearings if clearing.time > time]

    def _prompt(self, message: _Message, place: EventPlace) -> None:
        session, text = self._session, message.text()
        self._persons_command = message.text(synthetic=True).startswith(_PERSONS_COMMAND)
        for part in message.of_type("compaction"):
            self._kept_from = string(part.get("tail_start_id"))
        if not text:
            return
        typed = _TYPED_SKILL.search(text)
        skill = re.split(r"[/\\]", typed[1])[-1] if typed else None
        said = f"/{skill} {typed[2]}".strip() if typed else text
        prompt = session.prompt(place, said, queued=message.time < self._busy_until)
        # A fork copies messages under new ids, and keeps their times.
        amend(prompt, skill=skill, reply_id=str(message.time))
        if typed:
            session.events.append(Attached(f"{place[0]}/skill", *place[1:], f"{typed[1]}/SKILL.md", skill, typed=True))
        for at, part in enumerate(message.of_type("file")):
            if (url := string(part.get("url")) or "").startswith("file:"):
                session.events.append(Mention(f"{place[0]}/{at}", *place[1:], unquote(urlsplit(url).path)))

    def _reply(self, message: _Message, place: EventPlace, *, subagent: bool) -> None:
        session, data, error = self._session, message.data, fields_of(message.data.get("error"))
        if not subagent:
            self._busy_until = count_in(fields_of(data.get("time")), "completed")
            session.place(message.id, max(self._busy_until, message.time), place[3])
        if data.get("summary") is True:
            if not (subagent or error):
                kept = session.events[self._starts.get(self._kept_from or "", len(session.events)) :]
                waiting = session.waiting.id if session.waiting else None
                session.events.append(Compaction(*place, tuple(event.id for event in kept), waiting))
            return
        if self._persons_command and not subagent:
            return
        tokens = fields_of(data.get("tokens"))
        written, cache = count_in(tokens, "output") + count_in(tokens, "reasoning"), fields_of(tokens.get("cache"))
        used = Tokens(count_in(tokens, "input"), written, count_in(cache, "read"), count_in(cache, "write"))
        session.reply(place, string(data.get("modelID")) or "", message.text(), used, subagent=subagent)
        for at, part in enumerate(message.of_type("tool")):
            self._call(part, (f"{place[0]}/{at}", *place[1:]), message.session)
        if error and not subagent:
            aborted = error.get("name") == "MessageAbortedError"
            session.stopped("interrupted" if aborted else kind_of_error(json.dumps(error)))
        elif data.get("finish") == "stop" and not subagent:
            session.conversation.finished()

    def _call(self, part: dict[str, Any], place: EventPlace, thread: str) -> None:
        session, name, state = self._session, string(part.get("tool")) or "", fields_of(part.get("state"))
        # An MCP server's tool is called `server_tool`.
        tool = _TOOLS.get(name) or (f"mcp__{name.replace('_', '__', 1)}" if "_" in name else name)
        briefed = self._briefed.get(thread, 0)
        call = session.call(place, tool, state.get("input"), subagent=bool(briefed), briefed=briefed)
        amend(call, api_id=string(part.get("callID")) or "", agent=thread if briefed else "")
        if state.get("status") == "error":
            session.failed(call, string(state.get("error")) or "")
        elif state.get("status") == "completed":
            self._answered(call, string(state.get("output")) or "", fields_of(state.get("metadata")))
        if cleared := count_in(fields_of(state.get("time")), "compacted"):
            self._clearings.append(Clearing(f"{call.id}/cleared", call.session, cleared, call.line, (call.id,)))

    def _answered(self, call: Call, output: str, facts: dict[str, Any]) -> None:
        session = self._session
        session.answered(call, output, count_in(facts, "exit"))
        if call.tool == "Skill":
            amend(call, path=f"{facts['dir']}/SKILL.md" if string(facts.get("dir")) else None)
            if body := _SKILL_TEXT.search(output):
                session.keep_text(call, body[1])
        elif call.tool == "Read" and facts.get("loaded") and not call.subagent:
            files = tuple(InstructionFile(path, "project", text) for path, text in _ATTACHED.findall(output))
            session.events.append(Instructions(f"{call.id}/files", call.session, call.time, call.line, files, True))


def read_session(database: str, name: str, detail: bool) -> Transcript:
    session, digest, damage = SessionEvents(CLIENT, name, detail=detail), blake3(name.encode()), Counter[str]()

    def decoded(data: object) -> dict[str, Any]:
        digest.update(str(data).encode())
        if not (fields := fields_of(value_of(str(data)))):
            damage["misshapen row"] += 1
        return fields

    with _opened(database) as connection:
        given, own = {"session": name}, "WHERE session_id IN family ORDER BY"
        for folder, version in connection.execute("SELECT directory, version FROM session WHERE id = :session", given):
            session.cwd, session.version = string(folder), CLIENT.version(str(version))
        query = f"{_FAMILY} SELECT id, session_id, time_created, data FROM message {own} time_created, id"
        messages = {
            id: _Message(id, of, time, decoded(data)) for id, of, time, data in connection.execute(query, given)
        }
        for of, data in connection.execute(f"{_FAMILY} SELECT message_id, data FROM part {own} id", given):
            if of in messages:
                messages[of].parts.append(decoded(data))
    reader = _Reader(session)
    for line, message in enumerate(messages.values(), 1):
        # A fork's copy has the time of its original only here.
        message.time = count_in(fields_of(message.data.get("time")), "created") or message.time
        reader.take(message, line)
    reader.clear_until(float("inf"))
    return session.transcript(name, digest.hexdigest(), damage)
