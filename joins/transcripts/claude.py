"""Claude Code transcripts, in all three layouts."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import msgspec
from msgspec.structs import astuple, replace

from frozen.events import Call, Delivery, Event, HookRun, Mention, Prompt, Reply, Span, Tokens, Transcript
from frozen.times import to_millis
from joins.transcripts import claude_text
from joins.transcripts.claude_rows import Attachment, Block, Input, Message, Row, text_of, texts
from joins.transcripts.complaints import complaints
from joins.transcripts.lines import Lines, Rows

SHELLS = frozenset({"Bash", "PowerShell"})
_CONVERSATION = frozenset({"user", "assistant", "system", "attachment"})
_BOOKKEEPING = frozenset(
    [
        "summary",
        "queue-operation",
        "last-prompt",
        "file-history-snapshot",
        "api-request",
        "api-request-route",
        "api-request-blob",
        "api-request-shape",
        "atis-latch",
        "call-started",
        "cost-state",
        "tools-used",
        "mode",
        "progress",
    ]
)
_HARMLESS_BLOCKS = frozenset({"thinking", "redacted_thinking", "image", "document", "server_tool_use"})
_HOOK_STATUS: dict[str, Literal["shown", "failed", "timed_out"]] = {
    "hook_success": "shown",
    "hook_additional_context": "shown",
    "hook_non_blocking_error": "failed",
    "hook_error_during_execution": "failed",
    "hook_blocking_error": "failed",
    "hook_cancelled": "timed_out",
}
_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_NOTE_SUFFIXES = (".md", ".mdc", ".markdown", ".txt", ".rst")
_LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.MULTILINE)
_NO_GIVEN, _ORPHAN = "call without its input", "result without its call"
_NO_INPUT = Input()
_ROWS = Rows(Row, _CONVERSATION)

Place = tuple[str, str, int, int]
"""An event's id, session, time and line."""


@dataclass(slots=True)
class _Session:
    first: datetime
    last: datetime
    opening: Row
    main: bool = False
    subagents: bool = False
    replies: int = 0
    calls: int = 0
    strange_blocks: int = 0
    last_prompt: str | None = None
    versions: set[str] = field(default_factory=set)


class _Reader:
    def __init__(self, lines: Lines, detail: bool) -> None:
        self.lines, self.detail = lines, detail
        self.events: list[Event] = []
        self.sessions: dict[str, _Session] = {}
        self.unknown: Counter[str] = Counter()
        self.copied_until = 0
        self._waiting: dict[str, tuple[int, Call, bool]] = {}
        self._answered: set[str] = set()
        self._replies: dict[str, int] = {}
        self._owners: dict[str | None, str] = {}

    def read(self) -> None:
        """The hot loop. Half the rows give no event, so a row's place is worked out only where one needs it."""
        sessions = self.sessions
        for line, row in _ROWS.read(self.lines):
            kind, name, moment, message = row.type, row.session_id, row.timestamp, row.message
            if kind not in _CONVERSATION:
                if kind not in _BOOKKEEPING:
                    self.unknown[kind] += 1
                continue
            if not name or moment is None or (message is None and kind in ("user", "assistant")):
                self.lines.damage["misshapen row"] += 1
                continue
            if (session := sessions.get(name)) is None:
                session = sessions[name] = _Session(moment, moment, row)
            elif moment > session.last:
                session.last = moment
            elif moment < session.first:
                session.first = moment
            session.versions.add(row.version)
            if row.is_sidechain:
                session.subagents = True
            else:
                session.main = True
            if message is not None and kind == "assistant":
                self._assistant(row, message, line, session)
            elif message is not None and kind == "user":
                self._user(row, message, line, session)
            elif not row.is_sidechain:
                self._aside(row, _place(row, line), session)
        for index, _, _ in self._waiting.values():
            self._unanswered(index)

    def _assistant(self, row: Row, message: Message, line: int, session: _Session) -> None:
        session.replies += 1
        if row.request_session_id and row.request_session_id != row.session_id:
            self.copied_until = max(self.copied_until, _place(row, line)[2])
        if not row.is_sidechain:
            session.last_prompt = None  # A hook's output that comes after a reply is not for the prompt before it.
        if self.detail:
            self._reply(row, message, _place(row, line))
        if isinstance(message.content, str):
            return
        for position, block in enumerate(message.content):
            if block.type == "tool_use":
                session.calls += 1
                self._call(row, block, _place(row, line), position)
            elif block.type != "text":
                self._other_block(block, session)

    def _other_block(self, block: Block, session: _Session) -> None:
        if block.type not in _HARMLESS_BLOCKS and not block.type.endswith("_tool_result"):
            session.strange_blocks += 1
            self.lines.damage["unknown block"] += 1

    def _call(self, row: Row, block: Block, place: Place, position: int) -> None:
        given, tool = block.input if isinstance(block.input, Input) else _NO_INPUT, block.name
        path = given.file_path or given.notebook_path or given.path
        command = given.command if tool in SHELLS else None
        subject = given.skill or given.subagent_type
        # Most calls succeed, so each starts as a success, and only the others are built a second time.
        call = Call(
            f"{place[0]}/{position}",
            place[1],
            place[2],
            place[3],
            tool,
            path=path if isinstance(path, str) else None,
            command=command if isinstance(command, str) else None,
            cwd=row.cwd,
            background=tool in SHELLS and given.run_in_background is True,
            subagent=row.is_sidechain is True,
            subject=subject if isinstance(subject, str) else None,
            text=_written(given) if self.detail else None,
        )
        if call.path is None if tool == "Read" else call.command is None and tool in SHELLS:
            self.lines.damage[_NO_GIVEN] += 1
        if block.id in self._waiting:
            self._unanswered(self._waiting[block.id][0])
        self._waiting[block.id] = len(self.events), call, not (given.offset or given.limit)
        self.events.append(call)

    def _unanswered(self, index: int) -> None:
        self.events[index] = replace(self.events[index], ok=None)

    def _result(self, row: Row, block: Block) -> None:
        if (waiting := self._waiting.pop(block.tool_use_id, None)) is None:
            if block.tool_use_id not in self._answered:
                self.lines.damage[_ORPHAN] += 1
            return
        self._answered.add(block.tool_use_id)
        index, call, whole = waiting
        if block.is_error:
            self.events[index] = replace(call, ok=False)
        elif call.command is not None:
            if found := complaints(text_of(block.content)):
                self.events[index] = replace(call, complaints=found)
        elif self.detail and whole and call.tool == "Read" and (call.path or "").endswith(_NOTE_SUFFIXES):
            self.events[index] = replace(call, text=_file_text(row, block))

    def _reply(self, row: Row, message: Message, place: Place) -> None:
        if message.model == "<synthetic>":
            return
        usage = msgspec.json.decode(message.usage)
        counts = [usage.get(name) if isinstance(usage, dict) else 0 for name in _USAGE]
        tokens = Tokens(*(count if type(count) is int else 0 for count in counts))
        content = message.content
        text = content if isinstance(content, str) else "\n".join(text_of(b.text) for b in content if b.type == "text")
        name = message.id or place[0]
        if (index := self._replies.get(name)) is None:
            self._replies[name] = len(self.events)
            self.events.append(Reply(name, *place[1:], message.model or "", tokens, text, bool(row.is_sidechain)))
            return
        earlier = self.events[index]
        assert isinstance(earlier, Reply)
        # One reply is one row for each block, and its early rows can hold a provisional count.
        largest = Tokens(*map(max, astuple(earlier.tokens), astuple(tokens)))
        self.events[index] = replace(earlier, tokens=largest, text="\n".join(filter(None, (earlier.text, text))))

    def _user(self, row: Row, message: Message, line: int, session: _Session) -> None:
        content = message.content
        if isinstance(content, str):
            text = content
        else:
            parts, results = [], False
            for block in content:
                if block.type == "tool_result":
                    results = True
                    self._result(row, block)
                elif block.type == "text":
                    parts.append(text_of(block.text))
                else:
                    self._other_block(block, session)
            if results:
                return
            text = claude_text.typed(parts)
        if row.is_sidechain or row.is_compact_summary:
            return
        if text.startswith(claude_text.HOOK_OPENS):
            said = text.removeprefix(claude_text.HOOK_OPENS).removesuffix(claude_text.HOOK_CLOSES)
            self._shown(_place(row, line), self._owner(row, session), said, "")
        elif not row.is_meta and (prompt := claude_text.as_prompt(text)):
            self._prompt(Prompt(*_place(row, line), prompt[0], row.version, command=prompt[1]), session)
        else:
            self._owner(row, session)

    def _prompt(self, prompt: Prompt, session: _Session) -> None:
        self.events.append(prompt)
        self._owners[prompt.id] = session.last_prompt = prompt.id

    def _owner(self, row: Row, session: _Session) -> str | None:
        """The prompt that a row descends from. Other rows sit between a prompt and its hook's output."""
        owner = self._owners.get(row.parent_uuid, session.last_prompt)
        if owner and row.uuid:
            self._owners[row.uuid] = owner
        return owner

    def _aside(self, row: Row, place: Place, session: _Session) -> None:
        owner, attachment = self._owner(row, session), row.attachment
        if attachment is None:
            if (said := text_of(row.content)).startswith(claude_text.BLOCKED):
                self.events.append(Delivery(*place, None, "blocked", unseen=claude_text.blocked_prompt(said)))
        elif attachment.type == "queued_command":
            self._prompt(Prompt(*place, claude_text.typed(texts(attachment.prompt)), row.version, queued=True), session)
        elif attachment.type == "file" and isinstance(attachment.filename, str):
            self.events.append(Mention(*place, attachment.filename))
        elif attachment.type.startswith("hook_"):
            self._hook(attachment, place, owner)

    def _hook(self, attachment: Attachment, place: Place, owner: str | None) -> None:
        if self.detail:
            self.events.append(HookRun(f"{place[0]}/hook", *place[1:], attachment.hook_name or attachment.hook_event))
        if attachment.hook_event != "UserPromptSubmit" or (status := _HOOK_STATUS.get(attachment.type)) is None:
            return
        if status != "shown":
            self.events.append(Delivery(*place, owner, status, unseen=text_of(attachment.stdout)))
            return
        for position, said in enumerate(texts(attachment.content)):
            self._shown((f"{place[0]}/{position}", *place[1:]), owner, said, attachment.stdout)

    def _shown(self, place: Place, owner: str | None, said: str, printed: msgspec.Raw | Literal[""]) -> None:
        if (part := claude_text.part_shown(said)) is None:
            self.events.append(Delivery(*place, owner, "shown", said))
        else:
            self.events.append(Delivery(*place, owner, "truncated", part, text_of(printed) if printed else ""))


def _place(row: Row, line: int) -> Place:
    assert row.session_id and row.timestamp
    time = to_millis(row.timestamp)
    return row.uuid or f"{row.session_id}:{time}:{line}", row.session_id, time, line


def _written(given: Input) -> str | None:
    parts = (given.content, given.new_string, given.new_source, given.edits)
    return "\n".join(text for part in parts for text in texts(part)) or None


def _file_text(row: Row, block: Block) -> str | None:
    match msgspec.json.decode(row.tool_use_result):
        case {"file": {"content": str(text)}}:
            return text
        case None:  # A subagent's rows hold only the numbered lines that the model saw.
            return _LINE_NUMBER.sub("", text_of(block.content))
    return None


def read_claude(lines: Lines, source: str, *, detail: bool) -> Transcript:
    reader = _Reader(lines, detail)
    reader.read()
    own = source.partition(".jsonl")[0]
    others = {name: session for name, session in reader.sessions.items() if name != own}
    # One layout leaves the old id on a fork's copied prompts. They say nothing of how that session went on.
    copied = {name for name, session in others.items() if own in reader.sessions and not session.replies}
    damage = lines.damage
    # Signs of a changed format make a session unknown, unless some call in it was understood from end to end.
    spoilt = damage[_NO_GIVEN] + damage[_ORPHAN]
    changed = spoilt or damage["misshapen call"]
    spans = tuple(
        Span(
            name,
            to_millis(session.first),
            to_millis(session.last),
            main=session.main,
            subagents=session.subagents,
            understood=session.calls > spoilt
            or not (
                changed
                or session.strange_blocks
                or ((reader.unknown or damage["misshapen row"]) and not session.replies)
            ),
            versions=tuple(sorted(session.versions - {""})),
            cwd=session.opening.cwd,
            branch=text_of(session.opening.git_branch) or None,
            entrypoint=text_of(session.opening.entrypoint) or None,
        )
        for name, session in reader.sessions.items()
        if name not in copied
    )
    strange = reader.unknown or lines.damage.total()
    return Transcript(
        source,
        "claude-code" if spans else "unrecognised" if strange else "empty",
        lines.digest.hexdigest(),
        spans,
        tuple(reader.events),
        dict(+lines.damage),
        dict(reader.unknown),
        max([reader.copied_until, *(to_millis(one.last) for name, one in others.items() if len(reader.sessions) > 1)]),
    )
