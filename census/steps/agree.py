"""Agreement between two passes of a study, or between two label files."""

from dataclasses import dataclass
from pathlib import Path

from census.inputs.label_files import read_labels, yes_or_no
from census.listener import Listener
from census.population.rows import public_rows
from census.population.state import State
from census.steps.labels import UNSURE_WORDS
from frozen.draws import read_draws
from frozen.errors import InputError
from frozen.files import read_input
from frozen.passes import NO, YES
from judging.engine.exchanges import replay
from reports.estimates.agreements import between_labels, between_passes, shared_rows
from reports.results import Agreement

_MOST_CLASSES = 30
_FILE_SEED = 7


@dataclass(frozen=True)
class Side:
    answer: str
    notes: tuple[str, ...] = ()
    reason: str = ""


@dataclass(frozen=True)
class Disagreement:
    id: str
    prompt: str | None
    a: Side
    b: Side


@dataclass(frozen=True)
class Compared:
    agreement: Agreement
    disagreements: list[Disagreement]


def of_passes(state: State, first: str, second: str) -> Compared:
    passes = a, b = state.named_pass(first), state.named_pass(second)
    if a.definition.question.name != b.definition.question.name:
        raise InputError(f"{first} and {second} answer different questions, so they cannot agree or disagree.")
    if a is b:
        raise InputError(f"A pass always agrees with itself. Name two; `census rejudge` makes a second from {first}.")
    rows = public_rows(state).rows
    if not (pairs := shared_rows(rows, a, b)):
        raise InputError(f"{first} and {second} have answered no human prompt in common.")
    reasons = [replay(state.files, one.plan).reasons for one in passes]
    firings = {firing.id: firing for firing in state.population.firings}
    disagreements = []
    for row, *verdicts in (pair for pair in pairs if pair[1].answer != pair[2].answer):
        firing = firings[row.id]
        x, y = (
            Side(verdict.answer, tuple(firing.notes[at] for at in verdict.notes or ()), said.get(row.id, ""))
            for verdict, said in zip(verdicts, reasons, strict=True)
        )
        disagreements.append(Disagreement(row.id, firing.prompt, x, y))
    return Compared(between_passes(rows, read_draws(state.files), a, b, state.protocol.seed), disagreements)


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
