"""Where a judge's verdicts have been shown, so that the methods can say whether a rater could have seen them.

Commands that only read a study take no lock and add nothing to its ledger. So they leave a note beside it, and the
ledger entry of later labels records what the notes say of those rows.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from census.population.state import State
from frozen import times
from frozen.files import write_atomic
from frozen.ledger import Entry
from frozen.passes import Definition
from frozen.records import Record, decode, encode
from frozen.snapshots import snapshots
from frozen.store import Store
from judging.journal import GivenLabel
from judging.labelling.inbox import FOLDER, make_folder


class _Showing(Record, frozen=True):
    time: str
    place: str
    question: str | None = None
    """None for every question."""
    rows: tuple[str, ...] | None = None
    """None for every row that was frozen by then."""


def mark_shown(state: State, place: str, rows: Iterable[str] | None = None, question: str | None = None) -> None:
    """Note that the command `place` has shown verdicts: by default on every row, and on every question."""
    showing = _Showing(times.iso(times.now()), place, question, None if rows is None else tuple(sorted(rows)))
    if isinstance(state.files, Store) and showing.rows != ():
        with suppress(OSError):  # Nobody can label a study that cannot be written to.
            write_atomic(make_folder(state.files.root) / f"{secrets.token_hex(8)}.shown", encode(showing))


def shown_before(state: State, store: Store, rater: Definition, labels: Sequence[GivenLabel]) -> list[str]:
    """The places that had shown a verdict on any of these rows before it got its label."""
    question = rater.question.name
    judges = {
        pass_.name
        for pass_ in state.passes
        if pass_.definition.by == "model" and pass_.definition.question.name == question
    }
    judged = next((entry for entry in store.entries if entry.subject in judges and _gave_verdicts(entry)), None)
    if judged is None:
        return []
    frozen_at = _freezing_times(state, {label.id for label in labels})

    def came_first(showing: _Showing) -> bool:
        later = (label.id for label in labels if judged.time <= showing.time <= label.time)
        if showing.rows is None:
            return any(frozen_at.get(row, "") <= showing.time for row in later)
        return not set(showing.rows).isdisjoint(later)

    return sorted({each.place for each in _showings(store) if each.question in (None, question) and came_first(each)})


def _gave_verdicts(entry: Entry) -> bool:
    return entry.step in ("judge", "label") and bool(entry.facts.get("verdicts"))


def _showings(store: Store) -> Iterator[_Showing]:
    yield from (_Showing(entry.time, "report") for entry in store.entries if entry.step == "report")
    yield from (decode(path.read_bytes(), _Showing, str(path)) for path in (store.root / FOLDER).glob("*.shown"))


def _freezing_times(state: State, rows: set[str]) -> dict[str, str]:
    """When each of the rows was first frozen."""
    newest_first = reversed(snapshots(state.files))
    return {row: snapshot.entry.time for snapshot in newest_first for row in rows.intersection(snapshot.ids())}
