"""The `[log]` table of the protocol."""

from typing import Literal

from frozen.records import Record


class LogSettings(Record, frozen=True, forbid_unknown_fields=True):
    time: str | None = None
    """The column that holds the time, where it has none of the usual names. Likewise the next four."""
    session: str | None = None
    prompt: str | None = None
    notes: str | None = None
    id: str | None = None
    notes_separator: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    clock_change: Literal["earlier", "later"] | None = None
    """Which moment a local time means when the clocks change."""
    encoding: str | None = None
    sheet: str | None = None
    note_pattern: str | None = None
    """With no log: a regular expression that finds each note's name in the hook's text."""
    groups: tuple[str, ...] = ()
    """Further columns, by which the report breaks its rates down."""
