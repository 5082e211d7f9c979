"""What the main conversation still holds at each point, after its compactions and rewinds."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Generic, TypeVar

from frozen.events import Clearing, Compaction, Event, Rewind

Key = TypeVar("Key", bound=Hashable)

ContextChange = Compaction | Clearing | Rewind


class Context(Generic[Key]):
    """A cursor that only moves forward. An entry is a position among the events, and what came in there."""

    def __init__(
        self,
        entries: Sequence[tuple[int, Key]],
        changes: Sequence[tuple[int, ContextChange]],
        event_at: Callable[[int], Event],
        position_of: Mapping[str, int],
    ) -> None:
        self._entries, self._changes, self._event_at, self._position_of = entries, changes, event_at, position_of
        self._held: dict[Key, int] = {}
        self._next_entry = 0
        self._after_changes: list[tuple[int, dict[Key, int]]] = []
        """What was held straight after each change so far, for a rewind to go back to."""

    def before(self, position: int) -> Mapping[Key, int]:
        """For each key that the conversation holds before this position, where it last came in."""
        while (done := len(self._after_changes)) < len(self._changes) and self._changes[done][0] < position:
            at, change = self._changes[done]
            self._take_entries(at)
            self._held = self._changed(change, at)
            self._after_changes.append((at, dict(self._held)))
        self._take_entries(position)
        return self._held

    def _take_entries(self, end: int) -> None:
        while self._next_entry < len(self._entries) and self._entries[self._next_entry][0] < end:
            at, key = self._entries[self._next_entry]
            self._held[key] = at
            self._next_entry += 1

    def _changed(self, change: ContextChange, position: int) -> dict[Key, int]:
        if isinstance(change, Rewind):
            to = self._position_of.get(change.to or "", position)
            return {} if change.to is None else self._as_it_was(to) if to < position else self._held
        named = set(change.preserved if isinstance(change, Compaction) else change.calls)
        stays_if_named = isinstance(change, Compaction)
        return {key: at for key, at in self._held.items() if (self._event_at(at).id in named) == stays_if_named}

    def _as_it_was(self, position: int) -> dict[Key, int]:
        """Straight after the event at this position."""
        changes = bisect_right(self._after_changes, position, key=lambda state: state[0])
        since, held = self._after_changes[changes - 1] if changes else (None, {})
        start = 0 if since is None else bisect_right(self._entries, since, key=lambda entry: entry[0])
        end = bisect_right(self._entries, position, key=lambda entry: entry[0])
        return held | {key: at for at, key in self._entries[start:end]}
