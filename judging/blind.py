"""What a judge, model or person, is handed. It has no field for a window, time, session, id, arm or outcome.

`BlindRow` is the one table of what may be seen. Masking, cutting, the judge's instructions, the audit, the sheet and
the labelling page all follow from it. A new field is an entry there, and an attribute of the same name on `Item`.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from itertools import accumulate
from typing import Annotated, Any, NamedTuple, get_type_hints

from msgspec.structs import replace

from frozen.catalogue import SKILL_PREFIX, Described
from frozen.errors import InputError
from frozen.firings import beginning
from frozen.passes import Definition, Question, part_id
from frozen.records import Record, digest, encode
from judging.secrets import masked

MAX_NOTE_TEXT = 8_000
MAX_WORK = 20_000
MAX_TYPED_BEFORE = 300
MAX_ACT = 200
MAX_CIRCUMSTANCE = 1_000
MAX_ABOUT = 2_000
"""Characters of one description, or of one written rule."""
MAX_ENTRIES = 2_000
MAX_CATALOGUE = 600_000
"""Characters of a whole catalogue as it is sent: about 170,000 tokens."""

PERSON, AGENT = "person: ", "agent: "
"""What the entries of `before` begin with."""

_STEP = re.compile(r"(?=\n\n\[(?:ran|wrote|edited|applied|read|used|loaded)\b)")
_SHORTEST_STEP = 150
_CUT_MARK = len("\n[99999999 characters cut]\n")

# No digits and no vowels: a spreadsheet takes none of these for a number or a date, and none spells a word.
_TICKET_LETTERS = bytes(b"bcdfghjkmnpqrstz"[byte % 16] for byte in range(256))

# Files and folders that are named by convention, so that only the folder above says what they are about.
_CONVENTIONAL_FILES = frozenset(
    {"skill", "readme", "index", "_index", "claude", "agents", "gemini", "memory", "__init__", "main", "notes"}
    | {"overview", "reference", "instructions", "rule", "rules", "guide", "spec", "plan", "design", "examples"}
)
_CONVENTIONAL_FOLDERS = frozenset({"doc", "docs", "reference", "references", "src", ".claude", ".github"})


class Item(Record, frozen=True):
    """One row to be judged. Its id and seal stay with the code, and no judge sees them."""

    id: str
    seal: str
    """A fingerprint of what there is to judge. A verdict counts only while the row still has the one it bears."""
    prompt: str
    notes: tuple[str, ...]
    note_texts: tuple[str, ...] = ()
    work: str = ""
    catalogue: tuple[Described, ...] = ()
    """What is offered to choose from, where the question sees a catalogue. All of a project's rows share one tuple.

    `notes` are the names in it that were in force for this row, and a verdict gives positions in `notes`.
    """
    before: tuple[str, ...] = ()
    acts: tuple[str, ...] = ()
    circumstances: tuple[str, ...] = ()
    passages: tuple[str, ...] = ()


def as_asked(items: Sequence[Item], definition: Definition) -> Sequence[Item]:
    """A model is given one note at a time where the question says so. A rater is given the whole row."""
    if not definition.question.per_note or definition.imported:
        return items
    return [
        replace(item, id=part_id(item.id, place, len(item.notes)), notes=(note,), note_texts=(text,))
        for item in items
        for place, (note, text) in enumerate(zip(item.notes, item.note_texts, strict=True), 1)
    ]


class Field(NamedTuple):
    """One thing that a judge may see of a row. Its value is a text, or a list of texts."""

    meaning: str
    """What a model's instructions say of it, after its name."""
    title: str
    """Its heading on the labelling page."""
    sent: str
    """What the user is told that each row holds."""
    cut: Callable[[str, Definition], str] | None
    """Shortens one text, after its secrets are masked. None for the notes' names, which lose their folders instead."""
    from_evidence: bool = False
    """Only `--evidence` freezes it."""
    grows: bool = False
    """A later freeze may add to it, because the turn was still going on."""
    per_note: bool = False
    """It has one text for each of the row's notes."""
    excerpt: bool = False
    """It is only ever a part of its source, so cutting it does not make the row a shortened one."""


def _cut_work(work: str, definition: Definition) -> str:
    return (shorten_steps if definition.question.per_rule else shorten)(work, MAX_WORK)


def _cut_before(entry: str, _: Definition) -> str:
    """The agent's words are short already, when they are frozen."""
    return shorten(entry, len(PERSON) + MAX_TYPED_BEFORE) if entry.startswith(PERSON) else entry


class BlindRow(Record, frozen=True):
    """A row as it is sent. It holds only the fields that its question sees."""

    row: str
    """A ticket, which says nothing of the row."""
    prompt: Annotated[
        str | None,
        Field(
            meaning="is what the agent was sent.",
            title="The prompt that the agent was sent",
            sent="the prompt",
            cut=lambda text, definition: shorten(text, definition.max_prompt),
        ),
    ] = None
    notes: Annotated[
        tuple[str, ...] | None,
        Field(
            meaning="are the names of notes that were suggested for it.",
            title="The notes' names",
            sent="the notes' names",
            cut=None,
        ),
    ] = None
    note_texts: Annotated[
        tuple[str, ...] | None,
        Field(
            meaning="are the texts of those notes, in the same order.",
            title="Note",
            sent="the notes' text",
            cut=lambda text, _: shorten(text, MAX_NOTE_TEXT),
            from_evidence=True,
            per_note=True,
        ),
    ] = None
    work: Annotated[
        str | None,
        Field(
            meaning="is what the agent then said and wrote.",
            title="The work: what the agent then said and wrote",
            sent="what the agent said and wrote",
            cut=_cut_work,
            from_evidence=True,
            grows=True,
        ),
    ] = None
    before: Annotated[
        tuple[str, ...] | None,
        Field(
            meaning="is what came just before the prompt, oldest first: the last things that the person typed, and "
            "the end of the agent's last message.",
            title="Before: what the person had typed, and the end of the agent's last message",
            sent="the three prompts that came before, the end of the agent's last message",
            cut=_cut_before,
            excerpt=True,
        ),
    ] = None
    acts: Annotated[
        tuple[str, ...] | None,
        Field(
            meaning="are what the agent then did for this prompt. Reading, searching and loading are always left out, "
            "and so are a command's arguments.",
            title="Acts: what the agent then did, apart from reading, searching and loading",
            sent="the names of the files that the agent edited and of the commands that it ran",
            cut=lambda text, _: shorten(text, MAX_ACT),
            grows=True,
            excerpt=True,
        ),
    ] = None
    circumstances: Annotated[
        tuple[str, ...] | None,
        Field(
            meaning="are facts about the turn that the work does not show.",
            title="Circumstances: what the work does not show",
            sent="the git branch, whether the person interrupted, what they added meanwhile",
            cut=lambda text, _: shorten(text, MAX_CIRCUMSTANCE),
            grows=True,
            excerpt=True,
        ),
    ] = None
    passages: Annotated[
        tuple[str, ...] | None,
        Field(
            meaning="come from the agent's instruction files, such as CLAUDE.md. Each starts with the headings that it "
            "stands under, in square brackets.",
            title="From the instruction files",
            sent="passages of the instruction files",
            cut=lambda text, _: shorten(text, MAX_ABOUT),
        ),
    ] = None


FIELDS: dict[str, Field] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(BlindRow, include_extras=True).items() if name != "row"
}


def fields_of(question: Question) -> dict[str, Field]:
    """The fields of the question's rows, in its own order. A catalogue is no field: a whole request shares one."""
    return {name: FIELDS[name] for name in question.sees if name in FIELDS}


class Blinded(NamedTuple):
    """A blind row, and what was done to its text."""

    row: BlindRow
    shortened: bool
    masked: bool


@dataclass(frozen=True, eq=False)
class BlindCatalogue:
    """A catalogue as a judge or a rater is shown it, which does not say what was in force for any row."""

    entries: tuple[Described, ...]
    full_names: tuple[str, ...] = ()
    """Each entry's name in `Item.notes`. These stay with the code."""
    shortened: int = 0
    masked: int = 0

    @cached_property
    def json(self) -> str:
        return encode(self.entries).decode()

    @cached_property
    def key(self) -> str:
        """The name by which a journal refers to it."""
        return digest(self.entries, 16)

    def positions_in(self, notes: Sequence[str]) -> tuple[int | None, ...]:
        """Each entry's position among a row's notes; None for an entry that was not in force, and is set aside."""
        positions = {note: position for position, note in enumerate(notes)}
        return tuple(map(positions.get, self.full_names))


def ticket(row: str, definition: Definition) -> str:
    # A judge's tickets must differ within a batch, and a sheet's within the whole study.
    length = 14 if definition.imported else 10
    drawn = sha256(f"{definition.seed}:ticket-{definition.purpose}:{row}".encode()).digest()
    return drawn[:length].translate(_TICKET_LETTERS).decode()


def _telling_depth(path: Sequence[str]) -> int:
    """How many parts of a path, from its end, it takes to say what the note is about."""
    if path[-1].partition(".")[0].lower() not in _CONVENTIONAL_FILES:
        return 1
    depth = 2
    while depth < len(path) and path[-depth].lower() in _CONVENTIONAL_FOLDERS:
        depth += 1
    return depth


def short_names(notes: Sequence[str], *, telling: bool = True) -> tuple[str, ...]:
    """File names without their folders, but for those that make equal names differ or say what a file is about.

    Without `telling`, the names are as version 1.0.0 showed them, with a bare `SKILL.md`.
    """
    return _short_names(tuple(notes), telling)


@lru_cache(maxsize=4096)
def _short_names(notes: tuple[str, ...], telling: bool) -> tuple[str, ...]:
    paths = [
        [note] if telling and note.startswith(SKILL_PREFIX) else note.replace("\\", "/").rstrip("/").split("/")
        for note in notes
    ]
    least = [_telling_depth(path) if telling else 1 for path in paths]
    names = ["/".join(path[-depth:]) for path, depth in zip(paths, least, strict=True)]
    for depth in range(2, max(map(len, paths), default=0) + 1):
        if len(uses := Counter(names)) == len(names):
            break
        names = [
            "/".join(path[-max(depth, floor) :]) if uses[name] > 1 else name
            for name, path, floor in zip(names, paths, least, strict=True)
        ]
    return _numbered(names)


def _numbered(names: Sequence[str]) -> tuple[str, ...]:
    """The second of two equal names becomes `name (2)`."""
    uses, numbered = Counter[str](), []
    for name in names:
        uses[name] += 1
        numbered.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return tuple(numbered)


def shorten(text: str, limit: int) -> str:
    """Keep the first two thirds of the limit and the last third, since a request often follows what was pasted."""
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail]}\n[{len(text) - limit} characters cut]\n{text[len(text) - tail :]}"


def shorten_steps(work: str, limit: int) -> str:
    """Cut the longest steps of the work to one length, so that a short step such as `make test` is never lost.

    Only where the steps are too many for that are whole steps left out, from the middle.
    """
    if len(work) <= limit:
        return work
    steps = _STEP.split(work)
    caps = range(_SHORTEST_STEP, limit)
    fitting = bisect_right(caps, limit, key=lambda cap: sum(min(len(step), cap + _CUT_MARK) for step in steps))
    cap = caps[max(fitting - 1, 0)]
    capped = [shorten(step, cap) if len(step) > cap + _CUT_MARK else step for step in steps]
    if sum(map(len, capped)) <= limit:
        return "".join(capped)
    room = limit - _CUT_MARK
    last = len(steps) - bisect_right(list(accumulate(map(len, reversed(capped)))), room // 3)
    first = bisect_right(list(accumulate(map(len, capped))), room - sum(map(len, capped[last:])))
    return "".join((*capped[:first], f"\n\n[{sum(map(len, steps[first:last]))} characters cut]", *capped[last:]))


def blind(item: Item, definition: Definition) -> Blinded:
    shown: dict[str, Any] = {}
    was_shortened = was_masked = False
    for name, field in fields_of(definition.question).items():
        value = getattr(item, name)
        if field.cut is None:
            shown[name] = short_names(value)
            continue
        if name == "prompt" and definition.cut_alike:
            value = beginning(item.prompt)
            was_shortened |= len(value) < len(item.prompt)
        texts = (value,) if isinstance(value, str) else value
        # Masking comes first, so that a cut cannot leave half a secret that is no longer recognised.
        safe = tuple(map(masked, texts))
        short = tuple(field.cut(text, definition) for text in safe)
        was_masked |= safe != texts
        was_shortened |= short != safe and not field.excerpt
        shown[name] = short[0] if isinstance(value, str) else short
    return Blinded(BlindRow(ticket(item.id, definition), **shown), was_shortened, was_masked)


def blind_catalogue(catalogue: Sequence[Described]) -> BlindCatalogue:
    """Names lose their folders, and descriptions are masked and cut. A catalogue past the limits is refused."""
    remedy = "Leave some out with catalogue.exclude or rules.exclude in study.toml."
    if len(catalogue) > MAX_ENTRIES:
        raise InputError(f"A catalogue has {len(catalogue):,} entries, past the limit of {MAX_ENTRIES:,}. {remedy}")
    full_names = tuple(entry.name for entry in catalogue)
    safe = [masked(entry.about) for entry in catalogue]
    names = _numbered([masked(name) for name in short_names(full_names)])
    shown = BlindCatalogue(
        tuple(Described(name, shorten(about, MAX_ABOUT)) for name, about in zip(names, safe, strict=True)),
        full_names,
        shortened=sum(len(about) > MAX_ABOUT for about in safe),
        masked=sum(about != entry.about for about, entry in zip(safe, catalogue, strict=True)),
    )
    if len(shown.json) > MAX_CATALOGUE:
        raise InputError(
            f"A catalogue has {len(shown.json):,} characters, past the limit of {MAX_CATALOGUE:,}. {remedy}"
        )
    return shown


class EntriesInForce(NamedTuple):
    """Which entries of a catalogue count for a row. No judge sees this."""

    key: str
    """The name by which a journal refers to it."""
    positions: tuple[int | None, ...]
    """As `BlindCatalogue.positions_in` gives them."""


class BlindCatalogues:
    """Blinds each catalogue once, however many rows share it.

    Rows share their tuples, which are looked up by identity: hashing hundreds of entries for each row would take
    longer than all the rest. Each tuple is held beside its result, so that no other can take its identity.
    """

    def __init__(self) -> None:
        self._by_identity: dict[int, tuple[object, BlindCatalogue]] = {}
        self._by_content: dict[tuple[Described, ...], BlindCatalogue] = {}
        self._in_force: dict[tuple[BlindCatalogue, int], tuple[object, EntriesInForce]] = {}

    def of(self, item: Item) -> BlindCatalogue:
        if id(item.catalogue) not in self._by_identity:
            if item.catalogue not in self._by_content:
                self._by_content[item.catalogue] = blind_catalogue(item.catalogue)
            self._by_identity[id(item.catalogue)] = item.catalogue, self._by_content[item.catalogue]
        return self._by_identity[id(item.catalogue)][1]

    def in_force(self, item: Item) -> EntriesInForce:
        catalogue = self.of(item)
        if (key := (catalogue, id(item.notes))) not in self._in_force:
            positions = catalogue.positions_in(item.notes)
            self._in_force[key] = item.notes, EntriesInForce(digest(positions, 16), positions)
        return self._in_force[key][1]
