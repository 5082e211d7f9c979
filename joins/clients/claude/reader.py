"""Read one Claude Code transcript, row by row."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import astuple

from frozen.events import READER_RULES, Event, Reply, Span, Tokens, Transcript
from frozen.times import to_millis
from joins.clients.claude import CLIENT
from joins.clients.claude import text as wording
from joins.clients.claude.calls import ClaudeCalls
from joins.clients.claude.rows import Block, ClaudeRow, Message, Progress, place_of
from joins.clients.claude.subagents import Subagents
from joins.clients.claude.thread import RowIndex, Thread
from joins.clients.lines import EventPlace, Lines, RowDecoder, amend, string, text_of, value_of, with_lost_calls
from joins.clients.prompts import unmarked_machine_prompts

_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Replies:
    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._by_id: dict[str, Reply] = {}

    def take(self, message: Message, place: EventPlace, *, subagent: bool) -> None:
        usage = value_of(message.usage)
        usage = usage if isinstance(usage, dict) else {}
        content = message.content
        text = content if isinstance(content, str) else "\n".join(text_of(b.text) for b in content if b.type == "text")
        name, model = message.id or place[0], message.model or ""
        self._merge(Reply(name, *place[1:], model, _tokens(usage), text, subagent))
        steps = usage.get("iterations")
        # A reply's own counts cover its steps of the type `message`, and no others.
        for number, step in enumerate(steps if isinstance(steps, list) else ()):
            if isinstance(step, dict) and step.get("type", "message") != "message":
                consulted = string(step.get("model")) or model
                self._merge(Reply(f"{name}/{number}", *place[1:], consulted, _tokens(step), "", subagent, True))

    def _merge(self, reply: Reply) -> None:
        """One reply is one row for each block, and its early rows can hold a provisional count."""
        earlier = self._by_id.setdefault(reply.id, reply)
        if earlier is reply:
            self._events.append(reply)
            return
        amend(earlier, tokens=Tokens(*map(max, astuple(earlier.tokens), astuple(reply.tokens))))
        if reply.text not in earlier.text:  # A replayed row says the same again.
            amend(earlier, text="\n".join(filter(None, (earlier.text, reply.text))))


def _tokens(usage: dict[str, Any]) -> Tokens:
    return Tokens(*(count if type(count := usage.get(name)) is int else 0 for name in _USAGE))


_CONVERSATION = frozenset({"user", "assistant", "system", "attachment"})
_BOOKKEEPING_TYPES = """agent-name ai-title api-request api-request-blob api-request-route api-request-shape atis-latch
call-started cost-state custom-title file-history-snapshot last-prompt mode permission-mode pr-link queue-operation
summary tag tools-used"""
_BOOKKEEPING = frozenset(_BOOKKEEPING_TYPES.split())
_HARMLESS_BLOCKS = frozenset({"thinking", "redacted_thinking", "image", "document", "server_tool_use"})
_ROWS = RowDecoder(ClaudeRow, _CONVERSATION)
_decode_row = msgspec.json.Decoder(ClaudeRow).decode


@dataclass(slots=True)
class _Session:
    first: datetime
    last: datetime
    opening: ClaudeRow
    thread: Thread
    main: bool = False
    subagents: bool = False
    replies: int = 0
    versions: set[str] = field(default_factory=set)
    """Those that differ from the opening row's."""


class _Reader:
    def __init__(self, lines: Lines, detail: bool) -> None:
        self.lines, self.detail = lines, detail
        self.events: list[Event] = []
        self.sessions: dict[str, _Session] = {}
        self.unknown: Counter[str] = Counter()
        self.copied_until = 0
        self.worktrees: dict[str, str] = {}
        self.continued_in: dict[str | None, str | None] = {}
        self._calls = ClaudeCalls(self.events, lines.damage, detail)
        self._subagents = Subagents(self.events, self._calls)
        self._replies = Replies(self.events)
        self._index = RowIndex()

    def read(self) -> None:
        self._take(_ROWS.read(self.lines))
        for session in self.sessions.values():
            session.thread.finish()
        for call in self._calls.without_their_calls():
            insort(self.events, call, key=lambda event: event.line)

    def _take(self, rows: Iterable[tuple[int, ClaudeRow]]) -> None:
        """The hot path. Half the rows give no event, so a row's place is worked out only where one needs it."""
        session: _Session | None = None
        for line, row in rows:
            kind, moment, message = row.type, row.timestamp, row.message
            has_message = kind == "assistant" or kind == "user"
            if not has_message and kind not in _CONVERSATION:
                self._other_row(row, line)
                continue
            if not row.session_id or moment is None or (message is None and has_message):
                self._misshapen(row, line)
                continue
            if session is None or row.session_id != session.opening.session_id:
                session = self._session(row.session_id, row, moment)
            if moment > session.last:
                session.last = moment
            elif moment < session.first:
                session.first = moment
            if row.version != session.opening.version:
                session.versions.add(row.version)
            if row.is_sidechain:
                session.subagents = True
            else:
                session.main = True

            if message is None or not has_message:
                (self._subagents if row.is_sidechain else session.thread).aside(row, line)
            elif kind == "assistant":
                self._assistant(row, message, line, session)
            elif type(blocks := message.content) is list and len(blocks) == 1 and blocks[0].type == "tool_result":
                self._calls.answered(row, blocks[0], line)  # Most of the user's rows are this.
                if not row.is_sidechain:
                    session.thread.chained(row)
            else:
                self._user(row, message, line, session.thread)

    def _session(self, name: str, row: ClaudeRow, moment: datetime) -> _Session:
        if name not in self.sessions:
            thread = Thread(self.events, self._calls, self._index, self.detail)
            self.sessions[name] = _Session(moment, moment, row, thread)
        return self.sessions[name]

    def _misshapen(self, row: ClaudeRow, line: int) -> None:
        self.lines.damage["misshapen row"] += 1
        blocks = row.message.content if row.message else ""
        if not isinstance(blocks, str) and any(block.type == "tool_use" for block in blocks):
            self.lines.lost_calls.append(line)

    def _other_row(self, row: ClaudeRow, line: int) -> None:
        if row.type == "progress":
            if isinstance(row.data, Progress) and row.data.type == "agent_progress":
                self._subagent_row(row, row.data, line)
            if (held := self._index.events_through.get(row.parent_uuid)) is not None and row.uuid:
                self._index.events_through[row.uuid] = held
        elif row.type == "continued-in":
            self.continued_in[row.session_id] = string(row.continued_in_session_id)
        elif row.type == "worktree-state":
            match value_of(row.worktree_session):
                case {"worktreePath": str(worktree), "originalCwd": str(checkout)}:
                    self.worktrees[worktree] = checkout
        elif row.type not in _BOOKKEEPING:
            self.unknown[row.type] += 1

    def _subagent_row(self, outer: ClaudeRow, progress: Progress, line: int) -> None:
        """Some versions keep a subagent's rows only inside its parent's `progress` rows."""
        try:
            row = _decode_row(progress.message)
        except msgspec.DecodeError:
            if b'"tool_use"' in bytes(progress.message):
                self.lines.damage["misshapen call"] += 1
                self.lines.lost_calls.append(line)
            return
        if row.type in ("user", "assistant"):
            row.session_id, row.version, row.is_sidechain = outer.session_id, outer.version, True
            row.cwd, row.timestamp = row.cwd or outer.cwd, row.timestamp or outer.timestamp
            row.uuid, row.agent_id = row.uuid or outer.uuid, progress.agent_id
            self._take([(line, row)])

    def _assistant(self, row: ClaudeRow, message: Message, line: int, session: _Session) -> None:
        session.replies += 1
        if row.request_session_id and row.request_session_id != row.session_id:
            self.copied_until = max(self.copied_until, place_of(row, line)[2])
        thread = None if row.is_sidechain else session.thread
        from_model = message.model != "<synthetic>" and not row.is_api_error_message
        if thread and from_model:
            thread.replied(message)
        elif thread:
            thread.client_replied(row, message)
        if self.detail and from_model:
            self._replies.take(message, place_of(row, line), subagent=thread is None)
        for position, block in enumerate(message.content if type(message.content) is list else ()):
            if block.type == "tool_use":
                self._calls.made(row, block, line, position, message.id)
            elif block.type != "text":
                self._other_block(row, block, line, position)
            elif thread and from_model:
                thread.conversation.said.append(block.text)
        if thread:
            thread.chained(row)

    def _user(self, row: ClaudeRow, message: Message, line: int, thread: Thread) -> None:
        text: str | None
        if isinstance(message.content, str):
            text = message.content
        else:
            parts, results = [], False
            for position, block in enumerate(message.content):
                if block.type == "tool_result":
                    results = True
                    self._calls.answered(row, block, line)
                elif block.type == "text":
                    parts.append(text_of(block.text))
                else:
                    self._other_block(row, block, line, position)
            text = None if results else wording.typed(parts)
        if row.is_sidechain:
            if text:
                self._subagents.user_text(row, text, line)
        elif text is None or row.is_compact_summary:
            thread.chained(row)
        else:
            thread.user_text(row, text, line)

    def _other_block(self, row: ClaudeRow, block: Block, line: int, position: int) -> None:
        if block.type in _HARMLESS_BLOCKS or block.type.endswith("_tool_result"):
            return
        self.lines.damage["unknown block"] += 1
        if row.type == "assistant" or block.tool_use_id or value_of(block.content) is not None:
            self.events.append(self._calls.unreadable(row, line, str(position)))


def read(lines: Lines, source: str, detail: bool) -> Transcript:
    reader = _Reader(lines, detail)
    reader.read()
    own = source.partition(".jsonl")[0]
    others = {name: session for name, session in reader.sessions.items() if name != own}
    # One layout leaves the old id on a fork's copied prompts. They say nothing of how that session went on.
    copied = {name for name, session in others.items() if own in reader.sessions and not session.replies}
    strange_rows = reader.unknown or lines.damage["misshapen row"] or lines.damage["misshapen call"]
    spans = tuple(
        Span(
            name,
            to_millis(session.first),
            to_millis(session.last),
            main=session.main,
            subagents=session.subagents,
            # With strange rows and no reply at all, the replies are probably among those rows.
            understood=bool(session.replies) or not strange_rows,
            versions=tuple(sorted({session.opening.version, *session.versions} - {""})),
            cwd=session.opening.cwd,
            branch=text_of(session.opening.git_branch) or None,
            entrypoint=text_of(session.opening.entrypoint) or None,
            worktrees=reader.worktrees,
            continued_in=reader.continued_in.get(name),
            unmarked_machine_prompts=unmarked_machine_prompts(session.thread.prompts),
        )
        for name, session in reader.sessions.items()
        if name not in copied
    )
    foreign_times = [to_millis(session.last) for session in others.values() if len(reader.sessions) > 1]
    return Transcript(
        source,
        CLIENT.id if spans else "unrecognised" if reader.unknown or lines.damage.total() else "empty",
        spans=spans,
        events=tuple(with_lost_calls(reader.events, lines)),
        damage=dict(+lines.damage),
        unknown_rows=dict(reader.unknown),
        copied_until=max([reader.copied_until, *foreign_times]),
        reader_rules=READER_RULES,
        blake3=lines.digest.hexdigest(),
    )
