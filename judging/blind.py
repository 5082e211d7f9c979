"""What a judge, model or person, is handed. It has no field for a window, time, session, id, arm or outcome."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from frozen.catalogue import Described
from frozen.firings import beginning
from frozen.passes import Definition
from frozen.records import Record
from judging.secrets import masked

MAX_NOTE_TEXT = 8_000
MAX_WORK = 20_000

# No digits and no vowels: a spreadsheet takes none of these for a number or a date, and none spells a word.
_TICKET_LETTERS = bytes(b"bcdfghjkmnpqrstz"[byte % 16] for byte in range(256))


class Item(Record, frozen=True):
    """One row to be judged. Its id and seal stay with the code, and no judge sees them."""

    id: str
    seal: str
    prompt: str
    notes: tuple[str, ...]
    note_texts: tuple[str, ...] = ()
    work: str = ""
    catalogue: tuple[Described, ...] = ()
    """What is offered to choose from, where the question sees a catalogue. All of a project's rows share one tuple.

    `notes` are the names in it that were in force for this row, and a verdict gives positions in `notes`.
    """


class BlindRow(Record, frozen=True):
    row: str
    """A ticket, which says nothing of the row."""
    prompt: str | None = None
    notes: tuple[str, ...] | None = None
    note_texts: tuple[str, ...] | None = None
    work: str | None = None


class Shown(NamedTuple):
    row: BlindRow
    shortened: bool
    masked: bool


def ticket(row: str, definition: Definition) -> str:
    # A judge's tickets must differ within a batch, and a sheet's within the whole study.
    length = 14 if definition.imported else 10
    drawn = sha256(f"{definition.seed}:ticket-{definition.purpose}:{row}".encode()).digest()
    return drawn[:length].translate(_TICKET_LETTERS).decode()


def short_names(notes: Sequence[str]) -> tuple[str, ...]:
    """File names without folders, except as many folders as make equal names differ."""
    paths = [note.replace("\\", "/").rstrip("/").split("/") for note in notes]
    names = [path[-1] for path in paths]
    depth = 1
    while len(set(names)) < len(names) and depth < max(map(len, paths)):
        depth, uses = depth + 1, Counter(names)
        names = ["/".join(path[-depth:]) if uses[name] > 1 else name for name, path in zip(names, paths, strict=True)]
    if len(set(names)) < len(names):
        return tuple(
            f"{name} ({names[:at].count(name) + 1})" if name in names[:at] else name for at, name in enumerate(names)
        )
    return tuple(names)


def shorten(text: str, limit: int) -> str:
    """Keep the first two thirds of the limit and the last third, since a request often follows what was pasted."""
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail]}\n[{len(text) - limit} characters cut]\n{text[len(text) - tail :]}"


def blind(item: Item, definition: Definition) -> Shown:
    sees = definition.question.sees
    whole = beginning(item.prompt) if definition.cut_alike else item.prompt
    given = (whole if "prompt" in sees else "", item.work, *item.note_texts)
    # Masking comes first, so that a cut cannot leave half a secret that is no longer recognised.
    safe = tuple(map(masked, given))
    prompt, work = shorten(safe[0], definition.max_prompt), shorten(safe[1], MAX_WORK)
    note_texts = tuple(shorten(text, MAX_NOTE_TEXT) for text in safe[2:])
    row = BlindRow(
        ticket(item.id, definition),
        prompt if "prompt" in sees else None,
        short_names(item.notes) if "notes" in sees else None,
        note_texts if "note_texts" in sees else None,
        work if "work" in sees else None,
    )
    return Shown(row, (prompt, work, *note_texts) != safe or len(whole) < len(item.prompt), safe != given)
