"""A firing: one time that a hook named notes for a prompt."""

from collections.abc import Iterable
from hashlib import sha256

from msgspec.structs import replace

from frozen.records import Record, encode

CUT_LENGTH = 60
"""How much of a prompt an fscars log keeps."""

Identity = tuple[str, int, tuple[str, ...], str | None]


class Assignment(Record, frozen=True):
    """The delivery arm that the hook gave a session, with what is needed to repeat the draw."""

    arm: str
    arms: tuple[str, ...]
    seed: int
    added_characters: int = 0


class Firing(Record, frozen=True):
    session: str
    time: int
    prompt: str
    notes: tuple[str, ...]
    id: str = ""
    source_id: str | None = None
    """The log's own id."""
    cut: bool = False
    """The log kept only the beginning of the prompt, or may have."""
    sent: bool = True
    """False where the log itself says that the names were never handed to the client."""
    rebuilt_from: str | None = None
    """For want of a log: the id of the transcript event that holds the hook's text."""
    note_hashes: tuple[str, ...] = ()
    """For each note, the SHA-256 under which the hook kept its text, or an empty string."""
    assignment: Assignment | None = None
    prompt_event: str | None = None
    """In a catalogue study, where a row is a human prompt and `notes` are the names in force: that prompt's event."""
    columns: dict[str, str] = {}
    """The values of the log's columns that `log.groups` names."""

    @property
    def identity(self) -> Identity:
        return self.session, self.time, self.notes, self.source_id


class LoggedRead(Record, frozen=True):
    """A row of fscars' reads.jsonl, which sees the Read tool only."""

    session: str
    time: int
    path: str


class Evidence(Record, frozen=True):
    """What a judge needs in order to say whether one firing's notes were applied."""

    id: str
    note_texts: tuple[str | None, ...]
    """For each note, its text at the time, where that is known."""
    work: str | None
    """What the agent said and wrote for the rest of the turn."""
    reading: tuple[tuple[int, int], ...] = ()
    """In a catalogue study: the start and end, in `work`, of each step that only loads a note or reads a file."""
    loaded: dict[str, str] = {}
    """In a catalogue study: the text of each note that was first loaded in this turn, by path or `skill:NAME`."""


class LogTally(Record, frozen=True):
    """Where every row of a log went. `rows` is the sum of the other counts."""

    rows: int = 0
    """All the rows of the logs."""
    firings: int = 0
    """Rows that name at least one note."""
    without_notes: int = 0
    """Rows that name no note, such as other rules' rows in a shared log."""
    skipped: int = 0
    """Broken rows, left out under --skip-bad."""
    torn: int = 0
    """A last line that was still being written."""


def row_id(identity: Identity, occurrence: int) -> str:
    return sha256(encode((*identity, occurrence))).hexdigest()[:32]


def identify(firings: Iterable[Firing]) -> list[Firing]:
    """Give the firings of one source their ids. Exact ties are numbered in the order of their prompts."""
    as_firsts = [replace(firing, id=row_id(firing.identity, 0)) for firing in firings]
    if len({firing.id for firing in as_firsts}) == len(as_firsts):
        return as_firsts
    ties: dict[str, list[Firing]] = {}
    for firing in as_firsts:
        ties.setdefault(firing.id, []).append(firing)
    return [
        replace(firing, id=row_id(firing.identity, occurrence)) if occurrence else firing
        for tied in ties.values()
        for occurrence, firing in enumerate(sorted(tied, key=lambda row: row.prompt))
    ]


def beginning(prompt: str) -> str:
    """A prompt as an fscars log cuts it."""
    return prompt[:CUT_LENGTH].replace("\n", " ")
