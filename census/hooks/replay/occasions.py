"""The past prompts and tool calls on which a hook rule could have fired, as the client would have handed them over."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from census.hooks.data.config import HookRule
from census.hooks.live.payload import AFTER_TOOL, BEFORE_TOOL, Payload
from census.hooks.replay.setting import prompt_payload
from frozen.events import Call, Delivery, Prompt
from frozen.firings import Firing
from joins.outcomes.placing import Anchors
from joins.outcomes.rebuild import by_session
from joins.sessions.timelines import Timeline
from joins.transcripts.lines import Lines, RowDecoder

_WHOLLY_FROZEN = ("Bash", "PowerShell", "Read")
"""The tools of which a snapshot keeps all the input that a hook rule searches."""


class Occasion(NamedTuple):
    payload: Payload
    time: int
    whole: bool
    """False where only what a snapshot keeps is known: a call's command and path, and no output."""

    def shows_all_for(self, rule: HookRule) -> bool:
        if self.whole:
            return True
        known = self.payload.arguments
        return rule.field in known or (bool(known) and rule.field is None and self.payload.tool in _WHOLLY_FROZEN)


class _Block(msgspec.Struct):
    type: str = ""
    id: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None


class _Message(msgspec.Struct):
    content: str | list[_Block] = ""


class _Progress(msgspec.Struct):
    message: "_TranscriptRow | str | None" = None
    """One of a subagent's own rows, which some clients keep nowhere else."""


class _TranscriptRow(msgspec.Struct, rename="camel"):
    message: _Message | None = None
    tool_use_result: Any = None
    data: _Progress | str | list[Any] | None = None


def occasions(
    sessions: Mapping[str, Timeline], files: Sequence[Path] = (), logged: Iterable[Firing] = ()
) -> Iterator[Occasion]:
    """`files` are the transcripts themselves, which hold each call's whole input and output.

    The `logged` firings supply prompts where a session has no transcript, or only the hook's text-free record of one.
    """
    firings = by_session(logged)
    for session in sorted(firings.keys() - sessions.keys()):
        yield from map(_from_log, firings[session])
    calls: dict[str, Call] = {}
    for session, timeline in sessions.items():
        in_log = _logged_prompts(timeline, firings.get(session, ()))
        for event in timeline.events:
            if isinstance(event, Prompt) and not event.text and event.id in in_log:
                yield _from_log(in_log[event.id])
            elif isinstance(event, Prompt) and not event.command:
                yield Occasion(prompt_payload(event.text, session), event.time, whole=bool(event.text))
            elif isinstance(event, Delivery) and event.status == "blocked" and event.unseen:
                yield Occasion(prompt_payload(event.unseen, session), event.time, whole=True)
            elif isinstance(event, Call):
                key = event.api_id.rpartition("/")[2]
                calls[key if key and key not in calls else event.id] = event
    for path in files:
        for tool_id, given, response in _whole_calls(path):
            if call := calls.pop(tool_id, None):
                yield from _before_and_after(call, given, response, whole=True)
    for call in calls.values():
        path_field = "file_path" if call.tool in ("Read", "Write", "Edit", "MultiEdit") else "path"
        given = {name: text for name, text in (("command", call.command), (path_field, call.path)) if text is not None}
        yield from _before_and_after(call, given, None, whole=False)


def _logged_prompts(timeline: Timeline, firings: Sequence[Firing]) -> dict[str, Firing]:
    """By the id of the prompt that each answered."""
    if not firings or all(event.text for event in timeline.events if isinstance(event, Prompt)):
        return {}
    anchors = Anchors(timeline)
    return {prompt.id: firing for firing in firings if (prompt := anchors.nearest_prompt(firing.time))}


def _from_log(firing: Firing) -> Occasion:
    return Occasion(prompt_payload(firing.prompt, firing.session), firing.time, whole=not firing.cut)


def _before_and_after(call: Call, given: object, response: object, *, whole: bool) -> Iterator[Occasion]:
    """The client runs no PostToolUse hook for a call that failed."""
    fields = {"session_id": call.session, "tool_name": call.tool, "tool_input": given, "tool_response": response}
    for event in (BEFORE_TOOL, AFTER_TOOL) if call.ok else (BEFORE_TOOL,):
        yield Occasion(Payload({"hook_event_name": event, **fields}), call.time, whole)


def _whole_calls(path: Path) -> Iterator[tuple[str, object, object]]:
    """Each answered call's id, input and response."""
    inputs: dict[str, object] = {}
    with path.open("rb") as file:
        for _, outer in RowDecoder(_TranscriptRow, frozenset()).read(Lines(file, str(path))):
            inner = outer.data.message if isinstance(outer.data, _Progress) else None
            row = inner if isinstance(inner, _TranscriptRow) else outer
            for block in row.message.content if row.message and isinstance(row.message.content, list) else ():
                if block.type == "tool_use":
                    inputs[block.id] = block.input
                elif block.tool_use_id in inputs:
                    # A subagent's rows hold only what the model was shown of the response.
                    yield block.tool_use_id, inputs.pop(block.tool_use_id), row.tool_use_result or block.content
