"""What the transcripts show of one firing. Text-free: a note is its position in the firing's list."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from frozen.design import Horizon
from frozen.ledger import Entry, latest
from frozen.records import Record

OUTCOMES = "joins/outcomes.jsonl"

JOIN_RULES = 3
"""The version of the rules by which events become outcomes. Outcomes that were made under another are stale."""

Unknown = Literal["no_transcript", "ends_before", "unrecognised", "no_subagent", "unlisted_skill", "no_catalogue"]

UNKNOWN_BECAUSE: dict[Unknown, str] = {
    "no_transcript": "no transcript of the session",
    "ends_before": "the transcript ends before the firing",
    "unrecognised": "a tool call that may have shown a note is damaged, or in a form that this version cannot read",
    "no_subagent": "the turn set a subagent to work, and its transcript is missing",
    "unlisted_skill": "the agent had a skill that no known file holds, and that may have met the need",
    "no_catalogue": "no skill, memory entry or linked file is known to have been in force; supply them with --notes",
}

SetAside = Literal["did_not_exist", "dead_link", "searched", "written_by_agent", "automatic", "namesake", "duplicate"]
"""Why a note cannot have been the agent's miss."""

EVEN_IF_SEEN: frozenset[SetAside] = frozenset({"automatic", "namesake"})
"""Such notes are never missed. Were they counted when they were seen, they would raise the rate."""

SET_ASIDE_BECAUSE: dict[SetAside, str] = {
    "did_not_exist": "it had not been written yet",
    "dead_link": "the file was not there",
    "searched": "a search had printed a good part of it",
    "written_by_agent": "the agent itself had just written it",
    "automatic": "the client loads it by itself, along with the files that it is for",
    "namesake": "that session had the client's own skill of that name, and not yours",
    "duplicate": "it is a second copy of another skill, which is counted in its place",
}

ONE_CREDIT = "one_credit"
READ_TOOL = "read_tool"


def horizons(chosen: Horizon) -> list[Horizon]:
    """The protocol's horizon, and those that every report shows beside it."""
    usual: list[Horizon] = ["session", "turn", 10.0, 60.0]
    return usual if chosen in usual else [*usual, chosen]


def horizon_name(horizon: Horizon) -> str:
    return horizon if isinstance(horizon, str) else f"{horizon:g}_minutes"


Route = Literal["read", "shell", "skill", "mcp", "content", "mention", "typed", "attached", "subagent"]
"""How a note's text came before the model. The first four are calls of the agent's own, and so are opens."""

OPENING_ROUTES: frozenset[Route] = frozenset({"read", "shell", "skill", "mcp"})


class Sighting(Record, frozen=True):
    """How and when one note's text came before the model."""

    note: int
    route: Route
    seconds: int
    """After the row's own time; below zero where the text was there already."""
    subagent: bool = False


class Outcome(Record, frozen=True):
    id: str
    unknown: Unknown | None = None
    delivered: bool | None = None
    opened: tuple[int, ...] = ()
    """Under the protocol's horizon and rule of credit."""
    otherwise: dict[str, tuple[int, ...]] = {}
    """What was opened with one rule changed, where that differs from `opened`."""
    read_before: tuple[int, ...] = ()
    seen: tuple[int, ...] | None = None
    """The notes whose text was in front of the model; None where the snapshots cannot show that."""
    sightings: tuple[Sighting, ...] = ()
    """One for each note that was opened or seen."""
    named: tuple[int, ...] | None = None
    """In a catalogue study, the notes that a hook named for this prompt; None where no hook is known to have run."""
    reads: tuple[int, ...] = ()
    """The calls that earned the credit, numbered within the session."""
    damaged: bool = False
    running: bool = False
    off_clock: bool = False
    """The session holds this prompt, but not near the logged time."""
    vague_glob: bool = False
    """A shell pattern may have shown a note whose folder is not known."""
    logged_read: bool | None = None
    """By fscars' reads.jsonl alone; None where that file holds nothing of the session."""
    seen_late: tuple[int, ...] = ()
    """Those of `seen` that came only after the row's own turn."""
    shared: tuple[int, ...] = ()
    """In a catalogue study, those of `opened` that were loaded after more than one of a person's prompts in a turn."""
    edited: tuple[int, ...] = ()
    """In a catalogue study, those of `opened` that were read as files and changed in that same turn."""
    set_aside: dict[SetAside, tuple[int, ...]] = {}
    """In a catalogue study, the notes that cannot have been missed, needed or not."""
    unanswered: Literal["interrupted", "usage_limit", "api_error"] | None = None
    """In a catalogue study, why the prompt got no answer. Such a prompt can miss nothing, and is in no rate."""

    def why_set_aside(self, note: int) -> SetAside | None:
        return next((why for why, notes in self.set_aside.items() if note in notes), None)


class JoinChange(Record, frozen=True):
    """What differed when outcomes that were made under older join rules were made again. The counts are of rows."""

    earlier_rules: int
    """The version of the rules under which the stored outcomes had been made."""
    compared: int
    """Rows that have an outcome under both."""
    newly_opened: int = 0
    """Unopened before."""
    no_longer_opened: int = 0
    """Unopened now."""
    newly_known: int = 0
    """Unknown before, and now opened or unopened."""
    newly_unknown: int = 0
    """Opened or unopened before, and now unknown."""
    other_notes: int = 0
    """Opened under both, but not the same notes."""
    delivery_changed: int = 0
    """Delivered, not delivered or unknown under one, and something else under the other."""


class JoinFacts(Record, frozen=True):
    """The facts of a join's ledger entry. An entry with none was made under rules 1."""

    rules: int = 1
    change: JoinChange | None = None
    """Set by the first join after an upgrade. A later one adds what changed when old transcripts were frozen again."""


def join_facts(entries: Sequence[Entry]) -> JoinFacts | None:
    """Those of the latest join; None where there has been none."""
    entry = latest(entries, "join")
    return msgspec.convert(entry.facts, JoinFacts) if entry else None
