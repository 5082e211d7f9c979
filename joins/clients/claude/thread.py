"""The main thread of one session: its prompts, what follows from each, and where it branches or is compacted."""

from msgspec.structs import force_setattr

from frozen.events import (
    Attached,
    Call,
    Clearing,
    Compaction,
    Delivery,
    Event,
    HookRun,
    Mention,
    Prompt,
    Reply,
    Rewind,
    Sender,
)
from joins.clients.authors import sender_of
from joins.clients.claude import attachments
from joins.clients.claude import text as wording
from joins.clients.claude.calls import ClaudeCalls
from joins.clients.claude.rows import Attachment, ClaudeRow, Message, place_of
from joins.clients.lines import EventPlace, amend, string, text_of, texts, value_of
from joins.clients.prompts import Conversation, kind_of_error
from joins.fingerprints import line_hashes

_SENDERS: dict[str, Sender] = {
    "human": "person",
    "scheduled": "schedule",
    "peer": "agent",
    "teammate": "agent",
    "coordinator": "agent",
    "task-notification": "client",
    "task_notification": "client",
}


class RowIndex:
    """What the rows of one file say of each other. A fork's rows can descend from rows of another session."""

    def __init__(self) -> None:
        self.prompt_of: dict[str | None, str] = {}
        """The id of the prompt that a row descends from. Other rows sit between a prompt and its hook's output."""
        self.events_through: dict[str | None, int] = {}
        """How many of the file's events the conversation held once it had this row."""


class Thread:
    def __init__(self, events: list[Event], calls: ClaudeCalls, index: RowIndex, detail: bool) -> None:
        self._events, self._calls, self._index, self._detail = events, calls, index, detail
        self.conversation = Conversation(events)
        self.prompts: list[Prompt] = []
        self.unanswered: list[Prompt] = []
        self.start_hooks: list[Delivery] = []
        """Output of SessionStart hooks that no reply has followed yet."""
        self._turn: Prompt | None = None
        self._turn_starts_at = -1
        self._chained = False
        self._restoring = False
        """A compaction came after the last prompt, so an attached file is the client's doing."""
        self._to_expand: Prompt | None = None
        """A slash command that neither its text nor the client's own answer has followed yet."""

    def replied(self, message: Message) -> None:
        if self.conversation.is_stopped:
            self.conversation.went_on()
        if message.stop_reason == "end_turn":
            self.conversation.finished()
        if type(message.content) is str:
            self.conversation.said.append(message.content)
        if self.unanswered or self.start_hooks:
            self._first_reply(message)

    def _first_reply(self, message: Message) -> None:
        latest = None
        for prompt in self.unanswered:
            if not prompt.command:
                force_setattr(latest := prompt, "model", message.model or "")
        if latest:
            force_setattr(latest, "reply_id", message.id or "")
        owner = latest or self._turn
        for delivery in self.start_hooks:
            amend(delivery, prompt=owner.id if owner else None)
        self._to_expand = None
        self.unanswered.clear()
        self.start_hooks.clear()

    def client_replied(self, row: ClaudeRow, message: Message) -> None:
        """A reply that the client made up. Most stand for an error."""
        said = message.content
        text = said if isinstance(said, str) else "\n".join(text_of(block.text) for block in said)
        if row.is_api_error_message or text.startswith(wording.API_ERRORS):
            self.conversation.stopped(kind_of_error(f"{text_of(row.error)} {text}"))

    def user_text(self, row: ClaudeRow, text: str, line: int) -> None:
        if text.startswith(wording.HOOK_OPENS):
            said = text.removeprefix(wording.HOOK_OPENS).removesuffix(wording.HOOK_CLOSES)
            self._events.append(attachments.shown(place_of(row, line), self._owner(row), said))
            return
        labelled = row.origin or row.turn_origin or row.prompt_source
        sender = _sender(row.origin, row.turn_origin, row.prompt_source) if labelled else None
        if (not row.is_meta or sender not in (None, "person")) and (typed := wording.as_prompt(text)):
            sender = "client" if typed.own or text_of(row.plan_content) else sender_of(text, sender)
            self._start_turn(
                row, Prompt(*place_of(row, line), typed.text, row.version, False, typed.own, sender, typed.skill)
            )
            self._chained = self._chained or bool(row.parent_uuid)
            return
        if text.startswith(wording.OWN_ANSWER):
            self._answered_by_client()
        elif text.startswith(wording.INTERRUPTED):
            self.conversation.stopped("interrupted")
        elif text.startswith(wording.STOP_HOOK):
            lines = line_hashes(wording.hook_objection(text))
            self._events.append(Attached(*place_of(row, line), lines=lines, by_hook=True))
        elif row.is_meta and not self._calls.take_skill_text(row, text):
            self._expansion(place_of(row, line), text)
        self._owner(row)
        self._follow(row)

    def aside(self, row: ClaudeRow, line: int) -> None:
        """A `system` or `attachment` row."""
        owner, place = self._owner(row), place_of(row, line)
        if row.attachment is not None:
            self._attachment(row, row.attachment, place, owner)
        elif row.subtype == "compact_boundary":
            self._events.append(Compaction(*place, self._preserved(row), self._waiting()))
            self._restoring = True
        elif row.subtype == "microcompact_boundary":
            self._events.append(Clearing(*place, self._cleared(row)))
        elif (said := text_of(row.content)).startswith(wording.BLOCKED):
            self._events.append(Delivery(*place, None, "blocked", unseen=wording.blocked_prompt(said)))
        elif said.startswith(wording.OWN_ANSWER):
            self._answered_by_client()
        self._follow(row)

    def finish(self) -> None:
        """Where the file ends before any reply, the start hooks were for its last prompt."""
        if self.unanswered:
            for delivery in self.start_hooks:
                amend(delivery, prompt=self.unanswered[-1].id)

    def _start_turn(self, row: ClaudeRow, prompt: Prompt) -> None:
        held = self._index.events_through.get(row.parent_uuid)
        if row.parent_uuid is None and self._chained:
            held = 0
        # Parallel calls branch the chain too, but only a rewind goes back past a prompt.
        if held is not None and held <= self._turn_starts_at:
            if self._waiting():  # The person took the prompt back before any reply.
                self.conversation.stopped("interrupted")
            self.conversation.rewound(held)
            last = (self._events[at] for at in reversed(range(held)))
            to = next((event.id for event in last if _in_main_thread(event)), None)
            self._events.append(Rewind(f"{prompt.id}/rewind", prompt.session, prompt.time, prompt.line, to))
        elif not (prompt.command or prompt.resumes_work):
            self.conversation.passed_over(self.unanswered)
        amend(prompt, branch=text_of(row.git_branch))
        self._turn_starts_at = len(self._events)
        self._calls.new_turn()
        self._restoring &= prompt.command
        self._to_expand = prompt if prompt.skill else None
        if not prompt.command:
            self._turn = prompt
        self._add_prompt(prompt)

    def _add_prompt(self, prompt: Prompt) -> None:
        self.conversation.add(prompt)
        self.prompts.append(prompt)
        self.unanswered.append(prompt)
        self._index.prompt_of[prompt.id] = prompt.id
        self._index.events_through[prompt.id] = len(self._events)

    def _owner(self, row: ClaudeRow) -> str | None:
        owner = self._index.prompt_of.get(row.parent_uuid, self.unanswered[-1].id if self.unanswered else None)
        if owner and row.uuid:
            self._index.prompt_of.setdefault(row.uuid, owner)
        return owner

    def _follow(self, row: ClaudeRow) -> None:
        """A row that hangs from an abandoned point passes that point on to the prompt that follows it."""
        through = self._index.events_through
        held = through.get(row.parent_uuid, len(self._events))
        if row.uuid:
            abandoned = held <= self._turn_starts_at and not (self.unanswered and self.unanswered[-1].id == row.uuid)
            through[row.uuid] = held if abandoned else len(self._events)
        self._chained = self._chained or bool(row.parent_uuid)

    def chained(self, row: ClaudeRow) -> None:
        """Note where a reply or a tool's result stands in the conversation."""
        if row.parent_uuid:
            self._chained = True
        if row.uuid:
            self._index.events_through[row.uuid] = len(self._events)

    def _waiting(self) -> str | None:
        """The id of the prompt that the model has still to answer."""
        return self.unanswered[-1].id if self.unanswered and not self.unanswered[-1].command else None

    def _answered_by_client(self) -> None:
        if self._to_expand:
            amend(self._to_expand, command=True, sender="client", skill=None)
            self._to_expand = None
        elif self._waiting() and (skill := wording.bare_command(self.unanswered[-1].text)):
            amend(self.unanswered[-1], skill=skill)  # It has `context: fork`, so a subagent ran it.

    def _expansion(self, place: EventPlace, text: str) -> None:
        if self._to_expand and not text.startswith(wording.NO_EXPANSION):
            path, body = wording.skill_text(text)
            self._events.append(Attached(*place, path, self._to_expand.skill, typed=True, lines=line_hashes(body)))
            self._to_expand = None

    def _attachment(self, row: ClaudeRow, attachment: Attachment, place: EventPlace, owner: str | None) -> None:
        if attachment.type.startswith("hook_"):
            self._hook(attachment, place, owner)
        elif attachment.type == "queued_command":
            text = wording.typed(texts(attachment.prompt))
            sender = sender_of(text, _sender(attachment.origin, attachment.command_mode, None))
            sender = sender or ("client" if attachment.is_meta or row.is_meta else None)
            self._restoring = False
            self._add_prompt(Prompt(*place, text, row.version, queued=True, sender=sender))
        elif attachment.type == "file" and (path := string(attachment.filename)):
            self._events.append(Attached(*place, path) if self._restoring else Mention(*place, path))
        else:
            self._events += attachments.context_events(attachment, place, self._waiting())

    def _hook(self, attachment: Attachment, place: EventPlace, owner: str | None) -> None:
        if self._detail:
            self._events.append(HookRun(f"{place[0]}/hook", *place[1:], attachment.hook_name or attachment.hook_event))
        if attachment.hook_event == "UserPromptSubmit":
            self._events += attachments.deliveries(attachment, place, owner)
        elif attachment.hook_event == "SessionStart":
            for delivery in attachments.deliveries(attachment, place, None):
                amend(delivery, at_start=True)
                self._events.append(delivery)
                self.start_hooks.append(delivery)
        else:
            self._events += attachments.context_events(attachment, place, None)

    def _preserved(self, row: ClaudeRow) -> tuple[str, ...]:
        through = self._index.events_through
        match value_of(row.compact_metadata):
            case {"preservedMessages": {"uuids": [str(head), *_] as uuids}}:
                tail = str(uuids[-1])
            case {"preservedSegment": {"headUuid": str(head), "tailUuid": str(tail)}}:
                pass
            case _:
                return ()
        if head not in through or tail not in through:
            return ()
        start = through[head]
        while start and self._events[start - 1].id.startswith(head):
            start -= 1
        return tuple(event.id for event in self._events[start : through[tail]] if _in_main_thread(event))

    def _cleared(self, row: ClaudeRow) -> tuple[str, ...]:
        match value_of(row.microcompact_metadata):
            case {"compactedToolIds": list(tool_ids)}:
                calls = (self._calls.by_tool_id.get(str(tool_id)) for tool_id in tool_ids)
                return tuple(call.id for call in calls if call)
        return ()


def _in_main_thread(event: Event) -> bool:
    """Whether a plain scan has this event too, outside any subagent."""
    return not (isinstance(event, Reply | HookRun) or (isinstance(event, Call | Attached) and event.subagent))


def _sender(origin: object, turn_origin: object, source: object) -> Sender | None:
    """An origin of a kind that is not known is still not a person, whose kind is `human`."""
    kind = string(origin.get("kind")) if isinstance(origin, dict) else None
    said = _SENDERS.get(kind or "") or _SENDERS.get(string(turn_origin) or "")
    return said or ("client" if kind or source == "system" else None)
