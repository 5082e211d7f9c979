"""The protocol as the ledger records it: parsed, with its defaults filled in and its private values left out."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from frozen.ledger import Entry, latest
from frozen.passes import Question
from frozen.records import Record

ALL = "all"

Horizon = Literal["session", "turn"] | float
Credit = Literal["every", "latest"]


class Window(Record, frozen=True):
    name: str
    start: int | None
    end: int | None
    """The first millisecond after it."""
    dates: str

    def holds(self, time: int) -> bool:
        return (self.start is None or self.start <= time) and (self.end is None or time < self.end)


class Claim(Record, frozen=True, forbid_unknown_fields=True):
    estimate: str
    window: str = ALL
    above: float | None = None
    below: float | None = None


class Design(Record, frozen=True):
    seed: int
    timezone: str
    machine_markers: tuple[str, ...]
    windows: tuple[Window, ...]
    exclude: tuple[str, ...]
    judge: str
    batch_size: int
    sample: int
    max_prompt: int
    cut_alike: bool
    threshold: float | None
    questions: dict[str, Question]
    reported_passes: dict[str, str]
    horizon: Horizon
    credit: Credit
    claims: tuple[Claim, ...]
    half_width: float
    title: str
    authors: tuple[str, ...]
    synthetic: bool
    licence: str | None = None
    effort: str | None = None
    planned_sessions: int | None = None
    """The planned size of the experiment, over all arms."""
    rules_sample: int = 300

    def window_of(self, time: int) -> str | None:
        if not self.windows:
            return ALL
        return next((window.name for window in self.windows if window.holds(time)), None)

    @property
    def window_names(self) -> list[str]:
        return [*(window.name for window in self.windows), ALL]


def design_in(entry: Entry) -> Design:
    return msgspec.convert(entry.facts, Design)


def recorded_design(entries: Sequence[Entry]) -> Design | None:
    entry = latest(entries, "protocol")
    return design_in(entry) if entry else None


PROJECT, MODEL, CLIENT, CLIENT_VERSION, SNAPSHOT = "project", "model", "client", "client_version", "snapshot"
SESSION_LENGTH = "session_length"
STUDY = "study"
"""In a pooled report: the bundle that a row came from."""
COLUMN_NAMES = "columns"
"""The key under which the private names of the log's columns stand beside those of the groups."""
_COLUMN = "column_"


def column_grouping(position: int) -> str:
    """The public name of a grouping by one of `log.groups`, whose own name is private."""
    return f"{_COLUMN}{position + 1}"


def column_position(grouping: str) -> int | None:
    return int(grouping.removeprefix(_COLUMN)) - 1 if grouping.startswith(_COLUMN) else None
