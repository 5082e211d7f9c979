"""The checks that need the text: from the raw replies to the verdicts, and from the events to the outcomes."""

from collections.abc import Mapping

from census.population.items import applicable
from census.population.rows import public_rows
from census.population.state import State
from census.steps.join import compute_outcomes
from census.verifying.findings import Verification
from frozen import ledger, passes
from frozen.dataset import ROWS, Row
from frozen.facts import FIRINGS
from frozen.firings import identify
from frozen.outcomes import OUTCOMES
from frozen.passes import Pass
from frozen.records import decode_lines
from frozen.snapshots import snapshots
from frozen.version import VERSION
from judging.blind import blind
from judging.engine.exchanges import Asked, Replay, read_exchanges


def check_firings(state: State, found: Verification) -> None:
    for snapshot in snapshots(state.files):
        firings = snapshot.firings()
        agree = sorted(one.id for one in identify(firings)) == [one.id for one in firings] == snapshot.ids()
        found.require(agree, snapshot.path(FIRINGS), "its ids are not the hashes of its rows")


def check_replies(state: State, found: Verification) -> None:
    for one in state.passes:
        if passes.path(one.name, passes.EXCHANGES) in state.files.growing:
            found.unchecked.append(f"the newest replies of {one.name}, whose last sitting is running or was killed")
        else:
            _replay(state, one, found)
    if state.passes:
        found.checked.append("each stored request against its frozen row, and each verdict replayed from its reply")


def _replay(state: State, one: Pass, found: Verification) -> None:
    journal, replayed = passes.path(one.name, passes.EXCHANGES), Replay(one.plan)
    items = {(item.id, item.seal): item for item in applicable(state, one.definition.question).items}
    # A later version may mask more, and would then show a row otherwise than it was sent.
    comparable = all(entry.version == VERSION for entry in state.files.entries if entry.subject == one.name)
    altered = 0
    for record in read_exchanges(state.files, one.name):
        replayed.feed(record)
        if isinstance(record, Asked) and comparable:
            sent = ((items.get(key), row) for key, row in zip(record.keys, record.rows, strict=True))
            altered += sum(item is not None and blind(item, one.definition).row != row for item, row in sent)
    found.require(not altered, journal, f"{altered} rows were not sent as they are frozen")
    _same(one.verdicts, replayed.verdicts, passes.path(one.name, passes.VERDICTS), "the stored replies", found)
    found.require(one.tally == replayed.tally(), passes.path(one.name, passes.TALLY), "it differs from the replies")


def _same(
    stored: Mapping[str, object], fresh: Mapping[str, object], file: str, source: str, found: Verification
) -> None:
    for row in sorted(row for row in stored.keys() | fresh.keys() if stored.get(row) != fresh.get(row)):
        found.require(False, file, f"row {row} differs from what {source} give")


def check_outcomes(state: State, found: Verification) -> None:
    if not state.joined:
        found.unchecked.append("the outcomes, which are not computed from today's snapshots and rules (census join)")
        return
    stored, fresh = state.outcomes, {outcome.id: outcome for outcome in compute_outcomes(state)}
    entry = ledger.latest(state.files.entries, "join")
    if entry and entry.version != VERSION and stored != fresh:
        changed = sum(stored.get(row) != outcome for row, outcome in fresh.items())
        found.unchecked.append(f"{changed:,} outcomes, which version {entry.version} read otherwise than this one does")
        return
    _same(stored, fresh, OUTCOMES, "the frozen events", found)
    found.checked.append(f"{len(fresh):,} outcomes, joined again from the frozen events")


def check_rows(state: State, found: Verification) -> None:
    stored = {row.id: row for row in decode_lines(state.files.read(ROWS), Row, ROWS)}
    fresh = {row.id: row for row in public_rows(state).rows}
    _same(stored, fresh, ROWS, "the snapshots and the protocol", found)
