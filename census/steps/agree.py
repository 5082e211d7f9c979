"""Agreement between two passes of a study, or between two label files."""

from dataclasses import dataclass
from pathlib import Path

from census.inputs.label_files import UNSURE_WORDS, read_labels, yes_or_no
from census.listener import Listener
from census.population.items import applicable
from census.population.rows import public_rows
from census.population.state import State
from census.steps.labels import has_labels, note_waiting
from census.steps.next_commands import label_command
from census.steps.shown import mark_shown
from frozen.dataset import with_notes
from frozen.draws import labelling_order, read_draws
from frozen.errors import InputError
from frozen.files import read_input
from frozen.passes import NO, YES, Question, Verdict
from judging.audit import Explanation, read_explanations
from judging.blind import Item
from judging.journal import GivenLabel
from reports.estimates.judge_checks import between_labels, between_passes, shared_rows
from reports.results import Agreement

_MOST_CLASSES = 30
_FILE_SEED = 7


@dataclass(frozen=True)
class Side:
    """What one judge or rater said of one row."""

    answer: str
    """Such as `yes` or `followed`."""
    notes: tuple[str, ...] = ()
    """The notes that were chosen. On written rules: the text of each rule that applied."""
    reason: str = ""
    """A judge's own words. Labels have none."""
    broken: tuple[str, ...] | None = None
    """On written rules: the text of each rule that was broken. None on other questions."""


@dataclass(frozen=True)
class Disagreement:
    """A row with two different answers. With a catalogue or written rules, also one with two different choices."""

    id: str
    """The row's id, or its id in the two files."""
    prompt: str | None
    """None between two files."""
    a: Side
    """What the first pass or file said."""
    b: Side
    """What the second said."""


@dataclass(frozen=True)
class Compared:
    """Two passes, or two label files, side by side."""

    agreement: Agreement
    """The counts, with kappa and the other measures."""
    disagreements: list[Disagreement]
    """Every one, in the order of the rows' ids."""


def side_of(item: Item, said: Verdict | GivenLabel, question: Question, words: Explanation | None) -> Side:
    notes, broken = ([item.notes[at] for at in positions or ()] for positions in (said.notes, said.broken))
    reason = words.reason if words else ""
    if not question.per_rule:
        return Side(said.answer, tuple(notes), reason)
    texts = {entry.name: entry.about for entry in item.catalogue}
    return Side(said.answer, tuple(texts[name] for name in notes), reason, tuple(texts[name] for name in broken))


def differ(a: Side, b: Side) -> bool:
    """A yes that does not say which notes differs from no other yes."""
    return a.answer != b.answer or bool(a.notes and b.notes and (a.notes, a.broken) != (b.notes, b.broken))


def of_passes(state: State, first: str, second: str) -> Compared:
    note_waiting(state)
    passes = a, b = state.named_pass(first), state.named_pass(second)
    question = a.definition.question
    if question.name != b.definition.question.name:
        raise InputError(f"{first} and {second} answer different questions, so they cannot agree or disagree.")
    if a is b:
        raise InputError(f"A pass always agrees with itself. Name two; `census rejudge` makes a second from {first}.")
    rows = with_notes(public_rows(state).rows)
    if not (pairs := shared_rows(rows, a, b)):
        raise InputError(f"{first} and {second} have answered no human prompt in common.")
    unlike = {row.id: (x, y) for row, x, y in pairs if (x.answer, x.notes, x.broken) != (y.answer, y.notes, y.broken)}
    items = {item.id: item for item in applicable(state, question).items if item.id in unlike}
    words = [read_explanations(state.files, pass_.plan, unlike) for pass_ in passes]
    disagreements = []
    for row, verdicts in unlike.items():
        x, y = (side_of(items[row], said, question, own.get(row)) for said, own in zip(verdicts, words, strict=True))
        if differ(x, y) if question.has_catalogue else x.answer != y.answer:
            disagreements.append(Disagreement(row, items[row].prompt, x, y))
    if any(pass_.definition.by == "model" for pass_ in passes):
        _note_shown(state, question.name, {each.id for each in disagreements})
    return Compared(between_passes(rows, read_draws(state.files), a, b, state.protocol.seed), disagreements)


def _note_shown(state: State, question: str, rows: set[str]) -> None:
    mark_shown(state, "agree", rows, question)
    command = label_command("YOU", question)
    if not has_labels(state, question) and not rows.isdisjoint(labelling_order(read_draws(state.files), question)):
        state.listener.note(
            "Warning: this shows the judge's verdicts on sampled rows that nobody has labelled yet. Whoever labels "
            f"should not read on, and the methods will say that they were shown. To label: {command}"
        )


def of_files(first: Path, second: Path, listener: Listener) -> Compared:
    files = (read_labels(read_input(path, "label file"), str(path)) for path in (first, second))
    a, b = ({row.key: row.answer for row in rows if row.answer and row.answer not in UNSURE_WORDS} for rows in files)
    if not (ids := sorted(a.keys() & b.keys())):
        raise InputError(f"{first} and {second} have no labelled id in common. Check their id columns.")
    if alone := len(a.keys() ^ b.keys()):
        listener.note(f"Warning: left out, as they have a label in one file only: {alone:,} ids.")
    used = {labels[key] for labels in (a, b) for key in ids}
    ordered = all(label.removeprefix("-").isdecimal() and len(label) < 10 for label in used)
    if ordered and not used <= {"0", "1"}:
        meaning = {label: str(int(label)) for label in used}
        classes = sorted(set(meaning.values()), key=int)
    else:
        meaning = {label: {True: YES, False: NO, None: label}[yes_or_no(label)] for label in used}
        classes = sorted(set(meaning.values()))
        classes = [NO, YES] if set(classes) <= {NO, YES} else classes
    if len(classes) > _MOST_CLASSES:
        raise InputError(
            f"The files hold {len(classes):,} different labels, past the limit of {_MOST_CLASSES}. Check the label "
            "column."
        )
    x, y = ([meaning[labels[key]] for key in ids] for labels in (a, b))
    names = (first.name, second.name) if first.name != second.name else (str(first), str(second))
    return Compared(
        between_labels(names, x, y, classes, _FILE_SEED, ordered=ordered and len(classes) > 2),
        [Disagreement(key, None, Side(p), Side(q)) for key, p, q in zip(ids, x, y, strict=True) if p != q],
    )
