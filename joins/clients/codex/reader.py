"""Read one Codex rollout, row by row."""

import re
from collections import Counter

from msgspec import Raw
from msgspec.structs import astuple

from frozen.events import (
    READER_RULES,
    Attached,
    Call,
    Compaction,
    Event,
    Prompt,
    Reply,
    Rewind,
    Span,
    Tokens,
    Transcript,
)
from frozen.times import SECOND, to_millis
from joins.clients.authors import own_words, sender_by_text
from joins.clients.codex import CLIENT
from joins.clients.codex.calls import CodexCalls
from joins.clients.codex.rows import CodexItem, CodexPayload, CodexRow, CodexUsage, context_events
from joins.clients.lines import EventPlace, Lines, RowDecoder, amend, string, text_of, texts, value_of, with_lost_calls
from joins.clients.prompts import Conversation, kind_of_error, unmarked_machine_prompts

_NEEDED = frozenset({"session_meta", "event_msg", "response_item", "token_usage_record", "turn_context", "compacted"})
_BOOKKEEPING = frozenset({"world_state"})
_REQUESTS = frozenset({"function_call", "custom_tool_call", "local_shell_call"})
_ANSWERS = frozenset({"function_call_output", "custom_tool_call_output"})
_HARMLESS_CALLS = frozenset({"web_search_call", "tool_search_call", "tool_search_output", "image_generation_call"})
_CALL_ITEMS = frozenset({"CommandExecution", "FileChange", "McpToolCall"})
_ROWS = RowDecoder(CodexRow, _NEEDED)
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-")


class _Reader:
    def __init__(self, meta: CodexPayload, started: int, detail: bool) -> None:
        self.meta, self._started, self._detail = meta, started, detail
        self.thread = str(meta.id)
        # A subagent has a thread and a file of its own, and counts in its parent's session.
        self.session = meta.session_id if meta.session_id not in (None, self.thread) else _parent(meta) or self.thread
        self.subagent = self.session != self.thread
        self.forked_from = string(meta.forked_from_id)
        self.events: list[Event] = []
        self.calls = CodexCalls(self.events, agent=self.thread if self.subagent else "", detail=detail)
        self._conversation = Conversation(self.events)
        self.copied_until = 0
        self.replayed_lines = 0
        """The last line that is known to be a fork's replay of its original."""
        self._in_replayed_turn = False
        self._cwd, self._model = meta.cwd, ""
        self._turns: list[int] = []
        """The position among the events of each turn's prompt, but for those that were rolled back."""
        self._mid_turn = self._in_task = self._in_review = False
        self._unanswered: Prompt | None = None
        self._prompt_form = ""
        self._total: CodexUsage | None = None
        self._counted_by_record = False
        self._said: list[str] = []

    def take(self, kind: str, payload: CodexPayload, time: int, line: int) -> None:
        if payload.thread_id not in (None, self.thread):
            self.copied_until = time
            self.replayed_lines = self.replayed_lines if self._turns else line
            if payload.thread_token_usage:
                self._total, self._counted_by_record = payload.thread_token_usage, True
            return
        place = (f"{self.thread}/{line}", self.session, time, line)
        if kind == "response_item":
            self._response(payload, place)
        elif kind == "event_msg":
            self._event(payload, place)
        elif kind == "token_usage_record":
            self._tokens(payload.usage, payload.thread_token_usage, payload, place)
            self._counted_by_record = True
        elif kind == "turn_context":
            self._cwd, self._model = payload.cwd or self._cwd, string(payload.model) or self._model
            if self._unanswered:
                amend(self._unanswered, model=self._model)
        elif kind == "compacted" and not self.subagent:
            self._compacted(payload, place)
        elif kind == "session_meta" and payload.id != self.thread:
            self.forked_from = self.forked_from or string(payload.id)
        if self.forked_from:
            self._note_replay(payload, time, line)

    def _note_replay(self, payload: CodexPayload, time: int, line: int) -> None:
        """A replay is stamped with the time of the fork, but its turns' ids hold the time when they really ran."""
        if (turn := string(payload.turn_id)) and _TIME_ORDERED_ID.match(turn) and _TIME_ORDERED_ID.match(self.thread):
            self._in_replayed_turn = turn[:13] < self.thread[:13]
            if not self._in_replayed_turn:
                self._started = -SECOND  # Its own turns have begun, however quickly they are answered.
        answered_at_once = payload.info is not None and time < self._started + SECOND
        if self._in_replayed_turn or answered_at_once or time < self._started:
            self.replayed_lines = line

    def _response(self, payload: CodexPayload, place: EventPlace) -> None:
        if payload.type in _REQUESTS:
            self._replied()
            self.calls.requested(payload, place, self._cwd)
        elif payload.type in _ANSWERS:
            self.calls.answered(payload, place[3])
        elif payload.type == "message" and payload.role != "assistant":
            self._context(texts(payload.content), place, from_developer=payload.role == "developer")
        elif payload.type.endswith("_call") and payload.type not in _HARMLESS_CALLS:
            self.events.append(Call(*place, "", subagent=self.subagent, unreadable=True))

    def _event(self, payload: CodexPayload, place: EventPlace) -> None:
        match payload.type:
            case "item_completed" if payload.item:
                self._item(payload.item, (f"{self.thread}/{payload.item.id or place[3]}", *place[1:]))
            case "user_message":
                self._prompt(text_of(payload.message), "message", place)
            case "agent_message":
                self._say(payload.message, payload.phase)
            case "token_count" if payload.info:
                if not self._counted_by_record:
                    self._tokens(payload.info.last_token_usage, payload.info.total_token_usage, payload, place)
                self._total, self._counted_by_record = payload.info.total_token_usage, False
            case "entered_review_mode" | "exited_review_mode":
                self._in_review = payload.type == "entered_review_mode"
            case "mcp_tool_call_end":
                self.calls.mcp_ended(payload)
            case "task_started" | "turn_started":
                self._in_task, self._mid_turn, self._unanswered = True, False, None
                self.calls.briefed = place[2] if self.subagent else 0  # Newer versions give it no prompt.
            case "error":
                self._conversation.stopped(
                    kind_of_error(f"{value_of(payload.codex_error_info)} {text_of(payload.message)}")
                )
            case "task_complete" | "turn_complete" | "turn_aborted":
                if error := value_of(payload.error):
                    self._conversation.stopped(kind_of_error(str(error)))
                elif payload.type == "turn_aborted":
                    self._conversation.stopped("interrupted")
                self._conversation.finished()
                self._in_review = False
                self._in_task, self._mid_turn, self._unanswered = False, False, None
                self.flush_text(place)
            case "thread_rolled_back" if type(payload.num_turns) is int and payload.num_turns > 0 and self._turns:
                start = self._turns[-payload.num_turns :][0]
                del self._turns[-payload.num_turns :]
                self._conversation.rewound(start)
                earlier = (self.events[at] for at in reversed(range(start)))
                last = next((e for e in earlier if type(e) is not Reply and not self.calls.is_redundant(e)), None)
                self.events.append(Rewind(*place, last.id if last else None))

    def _item(self, item: CodexItem, place: EventPlace) -> None:
        if item.type == "UserMessage":
            self._prompt(text_of(item.content), "item", place)
        elif item.type in ("EnteredReviewMode", "ExitedReviewMode"):
            self._in_review = item.type == "EnteredReviewMode"
        elif item.type == "AgentMessage":
            self._say(item.content, item.phase)
        elif item.type in _CALL_ITEMS and item.source != "user_shell":  # A `!` command is the person's own.
            self._replied()
            self.calls.completed(item, place, self._cwd)

    def _prompt(self, text: str, form: str, place: EventPlace) -> None:
        if self._unanswered and self._unanswered.text in (text, own_words(text)) and form != self._prompt_form:
            return  # A migrated rollout holds it in both forms.
        queued = self._mid_turn
        self._mid_turn, self._prompt_form = self._in_task, form
        if not queued:
            self.flush_text(place)
            self.calls.new_turn()
        if self.subagent:
            self.calls.briefed = place[2]
            return
        if not queued:
            self._turns.append(len(self.events))
            self._conversation.passed_over(filter(None, [self._unanswered]))
        version = CLIENT.version(self.meta.cli_version)
        # The threads that Codex starts for a review or an approval may name no parent, but no person prompts them.
        is_helper = isinstance(self.meta.source, dict) and "subagent" in self.meta.source
        sender = "agent" if is_helper else "client" if self._in_review else sender_by_text(text)
        self._unanswered = Prompt(*place, text, version, queued, sender=sender, model=self._model)
        self._conversation.add(self._unanswered)

    def _context(self, blocks: list[str], place: EventPlace, *, from_developer: bool = False) -> None:
        prompt = self._unanswered
        owner = prompt.id if prompt else None
        for number, text in enumerate(() if self.subagent else blocks):
            block_place = (f"{place[0]}/{number}", *place[1:])
            for event in context_events(text, block_place, self._cwd, owner, from_developer=from_developer):
                self.events.append(event)
                if prompt and isinstance(event, Attached) and not prompt.skill:
                    amend(prompt, skill=event.skill)

    def _compacted(self, payload: CodexPayload, place: EventPlace) -> None:
        self.events.append(Compaction(*place, prompt=self._unanswered.id if self._unanswered else None))
        history = value_of(payload.replacement_history)
        messages = (row.get("content") for row in history if isinstance(row, dict)) if isinstance(history, list) else ()
        blocks = (block for content in messages if isinstance(content, list) for block in content)
        self._context([text for b in blocks if isinstance(b, dict) and (text := string(b.get("text")))], place)

    def _replied(self) -> None:
        self._unanswered = None
        if self._conversation.is_stopped and self._in_task:
            self._conversation.went_on()

    def _say(self, message: Raw, phase: object) -> None:
        self._replied()
        self._conversation.said.append(message)
        if phase == "final_answer":
            self._conversation.finished()
        if self._detail and (text := text_of(message)) not in self._said[-1:]:
            self._said.append(text)

    def flush_text(self, place: EventPlace) -> None:
        """Words that no count of tokens followed, as in a turn that was interrupted, are a reply too."""
        if self._said:
            self._reply(f"{place[0]}/said", self._model, Tokens(), place)

    def _tokens(
        self, used: CodexUsage | None, total: CodexUsage | None, payload: CodexPayload, place: EventPlace
    ) -> None:
        before, self._total = self._total, total or self._total
        if (total is not None and total == before) or not (used or total):
            return  # The client repeats its last count whenever the rate limits change.
        self._unanswered = None
        if not self._detail:
            return
        if used is None:
            used = CodexUsage(
                *(
                    now - then
                    for now, then in zip(astuple(total or CodexUsage()), astuple(before or CodexUsage()), strict=True)
                )
            )
        fresh = used.input_tokens - used.cached_input_tokens - used.cache_write_input_tokens
        tokens = Tokens(max(fresh, 0), used.output_tokens, used.cached_input_tokens, used.cache_write_input_tokens)
        self._reply(payload.response_id or place[0], string(payload.model) or self._model, tokens, place)

    def _reply(self, name: str, model: str, tokens: Tokens, place: EventPlace) -> None:
        said, self._said = "\n".join(self._said), []
        self.events.append(Reply(name, *place[1:], model, tokens, said, self.subagent))


def _parent(meta: CodexPayload) -> str | None:
    match meta.source:
        case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
            return parent
    return None


def read(lines: Lines, source: str, detail: bool) -> Transcript:
    reader: _Reader | None = None
    times: list[int] = []
    unknown: Counter[str] = Counter()
    line = 0
    for line, row in _ROWS.read(lines):
        if row.type not in _NEEDED:
            unknown[row.type] += row.type not in _BOOKKEEPING
        elif row.timestamp is None or row.payload is None:
            lines.damage["misshapen row"] += 1
        else:
            times.append(to_millis(row.timestamp))
            if reader is None and row.type == "session_meta" and row.payload.id:
                reader = _Reader(row.payload, times[-1], detail)
            elif reader is not None:
                reader.take(row.type, row.payload, times[-1], line)
    for lost in reader.calls.lines_of_lost_calls() if reader else ():
        lines.damage["result without its call"] += 1
        lines.lost_calls.append(lost)
    digest, damage = lines.digest.hexdigest(), dict(lines.damage)
    if reader is None:
        return Transcript(
            source, "unrecognised", damage=damage, unknown_rows=dict(+unknown), reader_rules=READER_RULES, blake3=digest
        )
    reader.flush_text((f"{reader.thread}/{line}", reader.session, times[-1], line))
    events = with_lost_calls([event for event in reader.events if not reader.calls.is_redundant(event)], lines)
    git = reader.meta.git if isinstance(reader.meta.git, dict) else {}
    span = Span(
        reader.session,
        min(times),
        max(times),
        main=not reader.subagent,
        subagents=reader.subagent,
        understood=bool(events) or reader.subagent,
        versions=(CLIENT.version(reader.meta.cli_version),),
        cwd=reader.meta.cwd,
        branch=string(git.get("branch")),
        entrypoint=reader.meta.originator,
        unmarked_machine_prompts=unmarked_machine_prompts([event for event in events if type(event) is Prompt]),
        forked_from=reader.forked_from,
    )
    replayed = sum(event.line <= reader.replayed_lines for event in events)
    return Transcript(
        source,
        CLIENT.id,
        spans=(span,),
        events=tuple(events),
        damage=damage,
        unknown_rows=dict(+unknown),
        copied_until=reader.copied_until,
        reader_rules=READER_RULES,
        replayed=replayed,
        blake3=digest,
    )
