"""Codex rollouts."""

import shlex
from collections import Counter
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Raw, Struct

from frozen.events import Call, Event, Prompt, Reply, Span, Tokens, Transcript
from frozen.times import to_millis
from joins.transcripts.claude_rows import ABSENT, text_of
from joins.transcripts.complaints import complaints
from joins.transcripts.lines import Lines, Rows


class _Item(Struct):
    type: str = ""
    id: str = ""
    content: Raw = ABSENT
    command: list[str] | str | None = None
    cwd: str | None = None
    exit_code: int | None = None
    aggregated_output: Raw = ABSENT


class _Usage(Struct):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    output_tokens: int = 0


class _Payload(Struct):
    type: str = ""
    id: Any = None
    name: Any = None
    input: Raw = ABSENT
    thread_id: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    cli_version: str = ""
    originator: str | None = None
    item: _Item | None = None
    response_id: str | None = None
    model: Any = None
    usage: _Usage | None = None
    thread_token_usage: _Usage | None = None


class _Row(Struct):
    type: str = ""
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    payload: _Payload | None = None


_NEEDED = frozenset({"session_meta", "event_msg", "response_item", "token_usage_record"})
_BOOKKEEPING = frozenset({"turn_context", "world_state", "compacted"})
_SHELL_TOOLS = frozenset({"shell", "shell_command", "exec_command", "local_shell"})
_ROWS = Rows(_Row, _NEEDED)


class _Reader:
    def __init__(self, meta: _Payload, detail: bool) -> None:
        self.meta, self.detail = meta, detail
        self.thread = str(meta.id)
        # A subagent has a thread and a file of its own, under its parent's session id.
        self.session = meta.session_id or self.thread
        self.subagent = self.session != self.thread
        self.events: list[Event] = []
        self.commands_asked = self.commands_seen = 0
        self.copied_until = 0
        self._used = _Usage()
        self._said: list[str] = []

    def take(self, kind: str, payload: _Payload, time: int, line: int) -> None:
        if payload.thread_id not in (None, self.thread):
            self.copied_until = time
        elif payload.type == "item_completed" and payload.item:
            self._item(payload.item, time, line)
        elif kind == "token_usage_record" and self.detail:
            self._usage(payload, time, line)
        elif payload.type in ("function_call", "custom_tool_call", "local_shell_call"):
            scripted = b"exec_command" in bytes(payload.input)
            self.commands_asked += scripted or payload.type == "local_shell_call" or str(payload.name) in _SHELL_TOOLS

    def _item(self, item: _Item, time: int, line: int) -> None:
        place = (f"{self.thread}/{item.id or line}", self.session, time, line)
        if item.type == "UserMessage" and not self.subagent:
            self.events.append(Prompt(*place, text_of(item.content), f"Codex {self.meta.cli_version}"))
        elif item.type == "CommandExecution" and item.command is not None:
            self.commands_seen += 1
            self.events.append(
                Call(
                    *place,
                    "Bash",
                    ok=None if item.exit_code is None else item.exit_code == 0,
                    command=item.command if isinstance(item.command, str) else shlex.join(item.command),
                    cwd=item.cwd or self.meta.cwd,
                    complaints=complaints(text_of(item.aggregated_output)),
                    subagent=self.subagent,
                )
            )
        elif item.type == "AgentMessage" and self.detail:
            self._said.append(text_of(item.content))

    def _usage(self, payload: _Payload, time: int, line: int) -> None:
        now = msgspec.structs.astuple(payload.thread_token_usage or self._used)
        step = [after - before for after, before in zip(now, msgspec.structs.astuple(self._used), strict=True)]
        self._used = payload.thread_token_usage or self._used
        used = payload.usage or _Usage(*step)
        fresh = used.input_tokens - used.cached_input_tokens - used.cache_write_input_tokens
        tokens = Tokens(max(fresh, 0), used.output_tokens, used.cached_input_tokens, used.cache_write_input_tokens)
        name = payload.response_id or f"{self.thread}/{line}"
        said, self._said = "\n".join(self._said), []
        self.events.append(Reply(name, self.session, time, line, str(payload.model), tokens, said, self.subagent))


def read_codex(lines: Lines, source: str, *, detail: bool) -> Transcript:
    reader: _Reader | None = None
    times: list[int] = []
    unknown: Counter[str] = Counter()
    for line, row in _ROWS.read(lines):
        if row.type not in _NEEDED:
            unknown[row.type] += row.type not in _BOOKKEEPING
        elif row.timestamp is None or row.payload is None:
            lines.damage["misshapen row"] += 1
        else:
            times.append(to_millis(row.timestamp))
            if reader is None and row.type == "session_meta" and row.payload.id:
                reader = _Reader(row.payload, detail)
            elif reader is not None:
                reader.take(row.type, row.payload, times[-1], line)
    digest, damage = lines.digest.hexdigest(), dict(lines.damage)
    if reader is None:
        return Transcript(source, "unrecognised", digest, damage=damage, unknown_rows=dict(+unknown))
    span = Span(
        reader.session,
        min(times),
        max(times),
        main=not reader.subagent,
        # Older rollouts hold the request for a command and no record of how it ended.
        understood=bool(reader.commands_seen or (reader.events and not reader.commands_asked)),
        versions=(f"Codex {reader.meta.cli_version}",),
        cwd=reader.meta.cwd,
        entrypoint=reader.meta.originator,
    )
    return Transcript(
        source, "codex", digest, (span,), tuple(reader.events), damage, dict(+unknown), reader.copied_until
    )
