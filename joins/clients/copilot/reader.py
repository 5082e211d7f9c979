"""Read one events.jsonl of Copilot CLI. The client ships the schema of its rows as session-events.schema.json."""

import re
from datetime import datetime
from html import unescape
from typing import Any

from msgspec import Struct, field

from frozen.events import Attached, Call, Compaction, ListedSkill, Listing, Prompt, Rewind, Sender, Tokens, Transcript
from frozen.times import to_millis
from joins.clients.copilot import CLIENT
from joins.clients.lines import EventPlace, Lines, RowDecoder, amend, string, with_lost_calls
from joins.clients.prompts import kind_of_error
from joins.clients.session import SessionEvents, count_in, fields_of

_TOOLS = {
    "bash": "Bash",
    "powershell": "PowerShell",
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "str_replace": "Edit",
    "skill": "Skill",
    "task": "Task",
    "grep": "Grep",
    "rg": "Grep",
    "glob": "Glob",
}
_LISTED = re.compile(r"<name>(.*?)</name>\s*<description>(.*?)</description>\s*(?:<location>(.*?)</location>)?", re.S)
_EXIT_CODE = re.compile(r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*\Z")
_USAGE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


class _Row(Struct, gc=False):
    type: str = ""
    id: str = ""
    timestamp: datetime | None = None
    data: dict[str, Any] = {}
    agent: str | None = field(default=None, name="agentId")


_ROWS = RowDecoder(_Row, frozenset({"user.message", "tool.execution_start", "tool.execution_complete"}))


class _Reader:
    def __init__(self, session: SessionEvents) -> None:
        self.session = session
        self._calls: dict[str, Call] = {}
        self._usage: dict[str, dict[str, Any]] = {}
        self._loading: dict[str | None, Call] = {}
        """For each agent, its last call of the skill tool."""
        self._listed: tuple[ListedSkill, ...] | None = None

    def take(self, row: _Row, place: EventPlace) -> None:
        session, data = self.session, row.data
        match row.type:
            case "assistant.message":
                tokens = _tokens(self._usage.pop(str(data.get("apiCallId")), data))
                model, text = (string(data.get(name)) or "" for name in ("model", "content"))
                session.reply(place, model, text, tokens, subagent=bool(row.agent))
                if not (row.agent or data.get("toolRequests")):
                    session.conversation.finished()
            case "session.usage_record":
                usage = fields_of(data.get("usage"))
                self._usage[str(usage.get("apiCallId"))] = usage
            case "tool.execution_start":
                self._made(row, place)
            case "tool.execution_complete" if call := self._calls.get(str(data.get("toolCallId"))):
                self._completed(call, data)
            case "skill.invoked" | "skill.invoked_ref":
                self._invoked(row, place)
            case _ if not row.agent:
                self._of_main_thread(row.type, data, place)

    def _of_main_thread(self, kind: str, data: dict[str, Any], place: EventPlace) -> None:
        session = self.session
        waiting = session.waiting.id if session.waiting else None
        match kind:
            case "session.start" | "session.resume" | "session.context_changed":
                context = fields_of(data.get("context", data))
                session.cwd, session.branch = string(context.get("cwd")) or session.cwd, string(context.get("branch"))
            case "user.message":
                text, queued = string(data.get("content")) or "", data.get("delivery") == "steering"
                session.prompt(place, text, _sender(data), queued=queued)
            case "system.message":
                listing = (string(data.get("content")) or "").partition("<available_skills>")[2]
                entries = _LISTED.findall(listing.partition("</available_skills>")[0])
                skills = tuple(
                    ListedSkill(unescape(name), unescape(about), built_in=where == "builtin")
                    for name, about, where in entries
                )
                if listing and skills != self._listed:
                    self._listed = skills
                    session.events.append(Listing(*place, skills, prompt=waiting))
            case "session.compaction_complete" if data.get("success"):
                session.events.append(Compaction(*place, prompt=waiting))
            case "session.context_cleared":
                session.events.append(Compaction(*place))
            case "session.info" if data.get("infoType") == "rewind":
                # The client has taken the rewound rows out of the file. An earlier snapshot may still hold them.
                kept = (event.id for event in reversed(session.events) if isinstance(event, Prompt | Call | Attached))
                session.events.append(Rewind(*place, next(kept, None)))
            case "abort":
                session.stopped("interrupted")
            case "session.error":
                session.stopped(kind_of_error(f"{data.get('errorType')} {data.get('message')}"))

    def _made(self, row: _Row, place: EventPlace) -> None:
        data, name = row.data, string(row.data.get("toolName")) or ""
        tool = f"mcp__{data['mcpServerName']}__{data.get('mcpToolName')}" if data.get("mcpServerName") else name
        briefed = task.time if (task := self._calls.get(row.agent or "")) else 0
        call = self.session.call(
            place, _TOOLS.get(tool, tool), data.get("arguments"), subagent=bool(row.agent), briefed=briefed
        )
        self._calls[str(data.get("toolCallId"))] = call
        if call.tool == "Skill":
            self._loading[row.agent] = call

    def _completed(self, call: Call, data: dict[str, Any]) -> None:
        if not data.get("success"):
            self.session.failed(call, string(fields_of(data.get("error")).get("message")) or "")
            return
        output = string(fields_of(data.get("result")).get("content")) or ""
        status = _EXIT_CODE.search(output) if call.command else None
        self.session.answered(call, output[: status.start()] if status else output, int(status[1]) if status else 0)

    def _invoked(self, row: _Row, place: EventPlace) -> None:
        name, path, trigger = (string(row.data.get(key)) for key in ("name", "path", "trigger"))
        call = self._loading.get(row.agent)
        if call and call.subject == name and trigger in (None, "agent-invoked"):
            amend(call, path=path or None)
            self.session.keep_text(call, string(row.data.get("content")) or "")
            return
        typed = trigger == "user-invoked"
        self.session.events.append(Attached(*place, path or None, name, typed, subagent=bool(row.agent)))
        if typed and self.session.waiting:
            amend(self.session.waiting, skill=name)


def _sender(message: dict[str, Any]) -> Sender | None:
    source = string(message.get("source")) or "user"
    if source.startswith(("agent", "schedule")):
        return "agent" if source.startswith("agent") else "schedule"
    return "client" if message.get("isAutopilotContinuation") or source != "user" else None


def _tokens(usage: dict[str, Any]) -> Tokens:
    """Its count of input includes what was read from the cache, and written to it."""
    given, written, read, kept = (count_in(usage, name) for name in _USAGE)
    return Tokens(max(given - read - kept, 0), written, read, kept)


def read(lines: Lines, source: str, detail: bool) -> Transcript:
    reader = _Reader(SessionEvents(CLIENT, "", detail=detail))
    for line, row in _ROWS.read(lines):
        if row.type == "session.start" and (name := string(row.data.get("sessionId"))) and not reader.session.session:
            reader.session.session = name
            reader.session.version = CLIENT.version(string(row.data.get("copilotVersion")) or "")
        if reader.session.session and row.timestamp:
            reader.take(row, reader.session.place(row.id or line, to_millis(row.timestamp), line))
    with_lost_calls(reader.session.events, lines)
    return reader.session.transcript(source, lines.digest.hexdigest(), lines.damage)
