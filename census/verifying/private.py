"""The checks that need the text: from the raw replies to the verdicts, and from the events to the outcomes."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from census.population.items import applicable
from census.population.rows import public_rows
from census.population.state import State
from census.steps.join import compute_outcomes
from census.verifying import first_outcomes
from census.verifying.findings import Verification
from census.verifying.public import is_earlier_release
from frozen import ledger, passes
from frozen.dataset import ROWS, Row
from frozen.facts import FIRINGS
from frozen.firings import Firing, identify, row_id
from frozen.outcomes import OUTCOMES, Outcome
from frozen.passes import Pass, read_trials
from frozen.records import decode_lines
from frozen.snapshots import each_once, snapshots
from joins.outcomes.firings import Rules
from joins.sessions.timelines import Timeline
from judging.audit import altered_rows

_FORMAT_1_ROW = [name for name in Row.__struct_fields__[: Row.__struct_fields__.index("groups")] if name != "sensitive"]


class StoredState(State):
    """A study as the version that last joined it saw it: outcomes made under older rules are not stale."""

    @property
    def join_inputs(self) -> dict[str, str]:
        inputs = super().join_inputs
        if self.joined_by_earlier_release:
            del inputs["join_rules"]
        return inputs

    @property
    def joined_by_earlier_release(self) -> bool:
        entry = ledger.latest(self.files.entries, "join")
        return entry is not None and is_earlier_release(entry)


def check_firings(state: StoredState, verification: Verification) -> None:
    frozen = snapshots(state.files)
    for snapshot in (snapshot for snapshot in frozen if snapshot.self_contained):
        rows = snapshot.whole_file(FIRINGS, Firing)
        agree = sorted(row.id for row in identify(rows)) == [row.id for row in rows] == snapshot.ids()
        verification.require(agree, snapshot.path(FIRINGS), "its ids are not the hashes of its rows")
    facts = frozen[0].facts
    stored = dict(facts.records(FIRINGS, Firing))
    ties = Counter(row.identity for row in each_once(frozen, FIRINGS, Firing))
    for addition, numbers in facts.files(FIRINGS):
        agree = all(
            (row := stored[number]).id == facts.ids[number]
            and any(row.id == row_id(row.identity, tie) for tie in range(ties[row.identity]))
            for number in numbers
        )
        verification.require(agree, addition.folder + FIRINGS, "its ids are not the hashes of its rows")


def check_replies(state: StoredState, verification: Verification) -> None:
    every = [*state.passes, *read_trials(state.files)]
    for pass_ in every:
        if passes.path(pass_.name, passes.EXCHANGES) in state.files.growing:
            verification.cannot_check(f"the replies of {pass_.name}", "it is running, or was killed")
        else:
            _replay(state, pass_, verification)
    if every:
        verification.checked.append("each stored request against its frozen row, and each verdict from its raw reply")


def _replay(state: State, pass_: Pass, verification: Verification) -> None:
    journal, verdicts, tally = (passes.path(pass_.name, p) for p in (passes.EXCHANGES, passes.VERDICTS, passes.TALLY))
    altered, replayed = altered_rows(state.files, pass_.plan, applicable(state, pass_.definition.question).items)
    verification.require(not altered, journal, f"{altered} rows were not sent as they are frozen")
    _same(pass_.verdicts, replayed.verdicts, verdicts, "the stored replies", verification)
    verification.require(pass_.tally == replayed.tally(), tally, "it differs from the replies")


def _same(
    stored: Mapping[str, object], fresh: Mapping[str, object], file: str, source: str, verification: Verification
) -> None:
    for row in sorted(row for row in stored.keys() | fresh.keys() if stored.get(row) != fresh.get(row)):
        verification.require(False, file, f"row {row} differs from what {source} give")


def check_outcomes(state: StoredState, verification: Verification) -> None:
    if not state.files.intact([OUTCOMES] if OUTCOMES in state.files.recorded else []):
        return  # Its hash has failed already.
    if not state.joined and state.reported_on:
        verification.require(False, OUTCOMES, "the report's outcomes are not of its snapshots and its protocol")
        return
    if not state.joined:
        verification.cannot_check("the outcomes", "they are not of today's snapshots and protocol (census join)")
        return
    fresh = {outcome.id: outcome for outcome in compute_outcomes(state)}
    if state.joined_by_earlier_release:
        _check_first_outcomes(state, fresh, verification)
    else:
        _same(state.outcomes, fresh, OUTCOMES, "the frozen events", verification)
        verification.checked.append(f"{len(fresh):,} outcomes, joined again from the frozen events")


def _check_first_outcomes(state: State, fresh: Mapping[str, Outcome], verification: Verification) -> None:
    stored, population, join = state.outcomes, state.population, state.protocol.join
    rows = [row for row in population.firings if row.id in stored]
    differing = [row for row in rows if not first_outcomes.agree(stored[row.id], fresh[row.id])]
    for row in differing:
        timeline, rules = population.sessions.get(row.session, Timeline()), Rules(join.horizon, join.credit)
        possible = first_outcomes.is_possible(stored[row.id], fresh[row.id], row, timeline, rules)
        verification.require(possible, OUTCOMES, f"row {row.id} differs from what the frozen events give")
    verification.checked.append(f"the opens and delivery of {len(rows) - len(differing):,} rows, from the events")
    if differing:
        why = "today's rules read the frozen events otherwise, and those of the earlier version cannot be repeated"
        verification.cannot_check(f"{len(differing):,} of the outcomes, which the events give otherwise today", why)


def check_rows(state: StoredState, verification: Verification) -> None:
    """Which rows are sensitive is not compared: it follows the hooks' settings of the day, and enters no estimate."""
    earlier = is_earlier_release(state.files.entries[-1])

    def compared(row: Row) -> object:
        return [getattr(row, name) for name in _FORMAT_1_ROW] if earlier else replace(row, sensitive=False)

    stored = {row.id: compared(row) for row in decode_lines(state.files.read(ROWS), Row, ROWS)}
    fresh = {row.id: compared(row) for row in public_rows(state).rows}
    _same(stored, fresh, ROWS, "the snapshots and the protocol", verification)
