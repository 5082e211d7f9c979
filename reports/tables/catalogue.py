"""The tables of a catalogue study."""

from collections.abc import Callable, Iterable, Sequence

from frozen.catalogue import CHARACTERS_PER_TOKEN, NOTE_KINDS
from reports import wording as words
from reports.document import Table, notes_on
from reports.estimates import catalogue_ids as ids
from reports.estimates.ids import APPLIED_SEEN, APPLIED_UNSEEN
from reports.names import Names
from reports.results import Estimate, Results, corrected_id
from reports.results.catalogue import CatalogueNote
from reports.selection import Linked, Selection
from reports.text.catalogue import KINDS, LABELS, PROMPT_ALONE, never_needed, notes_in


def tables(results: Results, names: Names) -> list[Table]:
    every = (
        rates(results),
        _needed(results, names),
        _never_needed(results, names),
        _recall(results),
        _unnamed(results, names),
        _typed(results, names),
    )
    return [table for table in every if table.rows]


def rates(results: Results) -> Table:
    wanted = [
        ids.of_kind(id, kind)
        for id in (ids.NEEDED, ids.NEEDED_SEEN, ids.LOADED_UNNEEDED)
        for kind in (None, *NOTE_KINDS)
    ]
    wanted.insert(wanted.index(ids.LOADED_UNNEEDED), ids.SEEN_UNTYPED)
    wanted += [APPLIED_SEEN, APPLIED_UNSEEN]
    caption = "How often a note was needed, was seen by the end of that turn, and was loaded with no need."
    return _rates_table(results, "catalogue", caption, wanted, PROMPT_ALONE)


def _recall(results: Results) -> Table:
    wanted = [ids.of_kind(ids.NEEDED_NAMED, kind) for kind in (None, *NOTE_KINDS)]
    wanted += [ids.SEEN_IF_NAMED, ids.SEEN_IF_UNNAMED, ids.NAMING_DIFFERENCE]
    caption = "The hook's recall, and how often a needed note was seen with and without the hook naming it."
    remark = "The difference is an association: the notes that a hook names are also the easiest for the agent to find."
    return _rates_table(results, "catalogue-recall", caption, wanted, remark)


def _rates_table(results: Results, name: str, caption: str, wanted: Sequence[str], remark: str) -> Table:
    kinds = {note.kind for note in results.catalogue.notes} if results.catalogue else set()
    absent = tuple(f".{kind}" for kind in NOTE_KINDS if kind not in kinds or len(kinds) == 1)
    shown = [
        (label, estimate)
        for window in words.shown_windows(results)
        for id in wanted
        for label, variant in ((LABELS[id], id), (f"{LABELS[id]}, corrected", corrected_id(id)))
        if not id.endswith(absent) and (estimate := results.find(variant, window))
        if variant == id or estimate.value is not None
    ]
    rows = [[estimate.window, label, *_cells(estimate)] for label, estimate in shown]
    columns = ("Estimate", "Count", "Value", "95% interval", "Unknown", "Basis")
    return Table(name, caption, columns, "prrrrl", rows, [remark, *notes_on(pair[1] for pair in shown)], "Window")


def _cells(estimate: Estimate) -> list[str]:
    if not estimate.n:
        return [words.NONE, "not measured", words.NONE, f"{estimate.missing:,}", words.NONE]
    count = words.fraction(estimate) if estimate.scale == "rate" and estimate.basis != "corrected" else words.NONE
    return [count, words.value(estimate), words.interval(estimate), f"{estimate.missing:,}", words.basis(estimate)]


def _count(number: int, note: CatalogueNote, where: str) -> str:
    return Linked(f"{number:,}", Selection(f"human and {where}", note.window, note.note)) if number else "0"


def _loaded_unneeded(note: CatalogueNote) -> str:
    """The condition would also select the shared loads, which the count leaves out."""
    if note.loaded_shared:
        return f"{note.loaded_unneeded:,}"
    return _count(note.loaded_unneeded, note, "irrelevant and opened")


def _name(note: CatalogueNote, names: Names) -> str:
    """It leads to the rows that needed or loaded the note, if there are any."""
    name, rows = names.note(note.note), Selection("human and relevant or human and opened", note.window, note.note)
    return Linked(name, rows) if note.needed or note.loaded else name


def _note_rows(
    results: Results,
    names: Names,
    chosen: Callable[[Results, str], Iterable[CatalogueNote]],
    cells: Callable[[CatalogueNote], list[str]],
) -> list[list[str]]:
    return [
        [window, _name(note, names), KINDS[note.kind][0], *cells(note)]
        for window in words.shown_windows(results)
        for note in chosen(results, window)
    ]


def _remarks(results: Results, *own: str) -> list[str]:
    return [*own, *notes_on(results.find(ids.NEEDED, window) for window in words.shown_windows(results))]


def _needed(results: Results, names: Names) -> Table:
    def cells(note: CatalogueNote) -> list[str]:
        known = note.seen + note.missed
        return [
            _count(note.needed, note, "relevant"),
            _count(note.seen, note, "relevant and seen"),
            _count(note.missed, note, "relevant and not seen"),
            f"{words.percent(note.seen / known)}% ({words.limits(note.seen_interval)})" if known else words.NONE,
            _loaded_unneeded(note),
        ]

    return Table(
        "notes-needed",
        "Each note that a prompt needed, the most often missed first.",
        ("Note", "Kind", "Needed", "Seen", "Missed", "Seen (95% interval)", "Loaded, not needed"),
        "plrrrcr",
        _note_rows(results, names, lambda *where: (note for note in notes_in(*where) if note.needed), cells),
        _remarks(results, "By the judge's verdicts, uncorrected. A need that is neither seen nor missed is unknown."),
        "Window",
        named=True,
    )


def _never_needed(results: Results, names: Names) -> Table:
    def cells(note: CatalogueNote) -> list[str]:
        return [f"{note.prompts:,}", _loaded_unneeded(note), f"{note.tokens:,}", f"{note.sessions:,}"]

    remark = (
        f"Tokens are estimated at {CHARACTERS_PER_TOKEN} characters each. A note that was loaded all the same, or that "
        "was in force for few prompts, may still be of use. The client's own skills cannot be removed."
    )
    return Table(
        "notes-never-needed",
        "The notes that no prompt needed, and what each one's line costs in every session that lists it.",
        ("Note", "Kind", "Prompts in force", "Loaded", "Tokens a session", "Sessions"),
        "plrrrr",
        _note_rows(results, names, never_needed, cells),
        _remarks(results, remark),
        "Window",
        named=True,
    )


def _unnamed(results: Results, names: Names) -> Table:
    def most_unnamed(results: Results, window: str) -> list[CatalogueNote]:
        return sorted((note for note in notes_in(results, window) if note.unnamed), key=lambda note: -note.unnamed)

    def cells(note: CatalogueNote) -> list[str]:
        return [_count(note.named, note, "relevant and named"), _count(note.unnamed, note, "relevant and not named")]

    return Table(
        "notes-unnamed",
        "The needed notes that the hook most often failed to name.",
        ("Note", "Kind", "Needed and named", "Needed and not named"),
        "plrr",
        _note_rows(results, names, most_unnamed, cells),
        _remarks(results),
        "Window",
        named=True,
    )


def _typed(results: Results, names: Names) -> Table:
    """In Codex a typed skill is a word of an ordinary prompt, so it can meet a need and never be a slash command."""
    commands = {skill.note: skill.times for skill in results.catalogue.typed} if results.catalogue else {}
    notes = {note.note: note for note in notes_in(results, results.setting.order[-1])}
    met = {number: note.seen_typed for number, note in notes.items() if note.seen_typed}

    def cells(number: int) -> list[str]:
        name = _name(notes[number], names) if number in notes else names.note(number)
        return [name, f"{commands.get(number, 0):,}", f"{met.get(number, 0):,}"]

    return Table(
        "skills-typed",
        "Skills that a person ran by typing their names. A slash command is in no rate.",
        ("Skill", "Slash commands", "Needed, and seen because it had been typed"),
        "prr",
        list(map(cells, commands | met)),
        named=True,
    )
