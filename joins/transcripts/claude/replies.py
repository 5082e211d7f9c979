"""The model's replies and their tokens, for a detailed scan."""

from typing import Any

from msgspec.structs import astuple

from frozen.events import Event, Reply, Tokens
from joins.transcripts.claude.rows import Message
from joins.transcripts.fields import EventPlace, amend, string, text_of, value_of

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
