"""Fields of a row that stay undecoded until they are wanted, and events that later rows complete."""

from typing import Any

import msgspec
from msgspec import Raw
from msgspec.structs import force_setattr

from frozen.events import Event

ABSENT = Raw(b"null")

EventPlace = tuple[str, str, int, int]
"""An event's id, session, time and line."""


def value_of(raw: Raw | str) -> Any:
    """The JSON value, or None where it is not valid."""
    try:
        return msgspec.json.decode(raw)
    except (msgspec.DecodeError, RecursionError):
        return None


def texts(raw: Raw) -> list[str]:
    """The text in a field that holds a string, a list of strings or a list of blocks."""
    value = value_of(raw)
    if isinstance(value, str):
        return [value]
    items = value if isinstance(value, list) else [value]
    return [text for item in items if isinstance(text := item.get("text") if isinstance(item, dict) else item, str)]


def text_of(raw: Raw) -> str:
    return "\n".join(texts(raw))


def string(value: object) -> str | None:
    return value if isinstance(value, str) else None


def amend(event: Event, **fields: object) -> None:
    """Complete an event in place, as when a call's result arrives. Only the reader that is building it may do so."""
    for name, value in fields.items():
        force_setattr(event, name, value)
