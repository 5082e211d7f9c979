"""The checks that need the private text: from the raw replies to the verdicts, and from the events to the outcomes."""

import re
from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from census.population.items import applicable
from census.population.rows import public_rows
from census.population.state import State
from census.protocol.keys import Protocol
from census.steps.join import compute_outcomes
from census.verifying.bundles import EXCERPTS, Bundle
from census.verifying.text_free import stored_rules
from census.verifying.verification import Verification
from frozen import ledger, older, passes
from frozen.dataset import RESULTS, ROWS, WRITTEN_RULES, Row
from frozen.design import recorded_design
from frozen.facts import FIRINGS, INDEXED, line_hash, session_tag
from frozen.firings import Firing, identify, row_id
from frozen.outcomes import JOIN_RULES, OUTCOMES
from frozen.passes import Pass, read_trials
from frozen.records import FORMAT, decode_lines
from frozen.snapshots import each_once, snapshots
from frozen.store import Files
from judging.audit import altered_rows
from judging.journal import Asked, read_exchanges

_MASKED_OR_CUT = re.compile(r"\[secret\]|\n\[\d+ characters cut\]\n")


def as_it_was_left(files: Files, protocol: Protocol) -> State:
    """The study under the join rules, and the default markers, of the version that last wrote to it."""
    join, design = ledger.latest(files.entries, "join"), recorded_design(files.entries)
    if design and older.by_earlier_version(files.entries[-1]):
        protocol = replace(protocol, machine_markers=design.machine_markers)
    if join and older.by_earlier_version(join):
        return State(files, protocol, join_rules=int(older.join_inputs(join)["join_rules"]))
    return State(files, protocol)


def has_recorded_protocol(state: State) -> bool:
    design = recorded_design(state.files.entries)
    if design and older.by_earlier_version(state.files.entries[-1]):
        return older.same_choices(design, state.protocol.design)
    return state.protocol_recorded


def is_reported(state: State) -> bool:
    ends_with_report = state.files.entries[-1].step == "report" and state.files.fetch(RESULTS) is not None
    return ends_with_report and has_recorded_protocol(state)


def check_firings(state: State, verification: Verification) -> None:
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


def check_replies(state: State, verification: Verification) -> None:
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
    if altered and pass_.plan.format < FORMAT:
        why = "an earlier version masked secrets and listed notes by other rules, so only their prompts were compared"
        verification.cannot_check(f"the rest of the requests for {altered:,} rows of {pass_.name}", why)
        altered = _prompts_altered(state, pass_)
    verification.require(not altered, journal, f"{altered} rows were not sent as they are frozen")
    _same(pass_.verdicts, replayed.verdicts, verdicts, "the stored replies", verification)
    verification.require(pass_.tally == replayed.tally(), tally, "it differs from the replies")


def _prompts_altered(state: State, pass_: Pass) -> int:
    """How many prompts were sent with anything in them, apart from masks and cuts, that their frozen row lacks."""
    frozen = {(item.id, item.seal): item.prompt for item in applicable(state, pass_.definition.question).items}
    requests = (record for record in read_exchanges(state.files, pass_.name) if isinstance(record, Asked))
    sent = ((key, row.prompt) for request in requests for key, row in zip(request.keys, request.rows, strict=False))
    return sum(not _is_part_of(frozen[key], prompt or "") for key, prompt in sent if key in frozen)


def _is_part_of(whole: str, sent: str) -> bool:
    rest = whole.replace("\n", " ")
    for piece in filter(None, _MASKED_OR_CUT.split(sent)):
        _, found, rest = rest.partition(piece.replace("\n", " "))
        if not found:
            return False
    return True


def _same(
    stored: Mapping[str, object], fresh: Mapping[str, object], file: str, source: str, verification: Verification
) -> None:
    for row in sorted(row for row in stored.keys() | fresh.keys() if stored.get(row) != fresh.get(row)):
        verification.require(False, file, f"row {row} differs from what {source} give")


def check_outcomes(state: State, verification: Verification) -> None:
    if not state.files.intact([OUTCOMES] if OUTCOMES in state.files.recorded else []):
        return  # Its hash has failed already.
    if not state.joined and is_reported(state):
        verification.require(False, OUTCOMES, "the report's outcomes are not of its snapshots and its protocol")
        return
    if not state.joined:
        verification.cannot_check("the outcomes", "they are not of today's snapshots and protocol (census join)")
        return
    fresh = {outcome.id: outcome for outcome in compute_outcomes(state)}
    if state.join_rules == JOIN_RULES:
        _same(state.outcomes, fresh, OUTCOMES, "the frozen events", verification)
        verification.checked.append(f"{len(fresh):,} outcomes, joined again from the frozen events")
        return
    stored, compared = state.outcomes, ("unknown", "delivered", "opened") + ("seen",) * (state.join_rules > 1)
    same = sum(_values(stored[row], compared) == _values(fresh[row], compared) for row in stored.keys() & fresh.keys())
    verification.checked.append(f"{same:,} outcomes, joined again from the frozen events by today's rules")
    if same < len(stored):
        why = "the earlier version's rules cannot be repeated, so these are taken as the ledger records them"
        verification.cannot_check(f"{len(stored) - same:,} of the outcomes, which today's rules give otherwise", why)


def _values(record: object, fields: tuple[str, ...]) -> list[object]:
    return [getattr(record, name) for name in fields]


def check_rows(state: State, verification: Verification) -> None:
    """Which rows are sensitive is not compared: it follows the hooks' settings of the day, and enters no estimate."""
    stored = {row.id: replace(row, sensitive=False) for row in decode_lines(state.files.read(ROWS), Row, ROWS)}
    rows, _, rules = public_rows(state)
    fresh = {row.id: replace(row, sensitive=False) for row in rows}
    source = "the snapshots and the protocol"
    if not older.by_earlier_version(state.files.entries[-1]):
        _same(stored, fresh, ROWS, source, verification)
        verification.require(stored_rules(state.files) == rules, WRITTEN_RULES, f"it does not follow from {source}")
        return
    exact = older.ROW_FIELDS_UNCHANGED
    was, now = ({id: _values(row, exact) for id, row in side.items()} for side in (stored, fresh))
    _same(was, now, ROWS, source, verification)
    ruled = older.ROW_FIELDS_BY_RULES
    if changed := sum(_values(stored[id], ruled) != _values(fresh[id], ruled) for id in stored.keys() & fresh.keys()):
        why = "today's rules give them another sender, other notes or other questions, so they are taken as recorded"
        verification.cannot_check(f"{changed:,} of the rows against their snapshots", why)


_LEFT_OUT = "each line of the excerpts, and that no session with a row was left out of them"


def check_excerpts(bundle: Bundle, verification: Verification) -> None:
    """Each line that is there must be the frozen one, and no line may be blank that tells of a row's session."""
    frozen = snapshots(bundle)
    for snapshot in (snapshot for snapshot in frozen if snapshot.self_contained):
        for name in sorted(bundle.excerpts & snapshot.entry.outputs.keys()):
            verification.require(bundle.entries[-1].format > 1, EXCERPTS + name, "its version made none")
            why = "format 1 has one hash for all sessions, and those with no row were left out"
            verification.cannot_check(f"the events of the snapshot {snapshot.name} against the ledger", why)
    excluded = design.exclude if (design := recorded_design(bundle.entries)) else ()
    rows = each_once([snapshot for snapshot in frozen if snapshot.name not in excluded], FIRINGS, Firing)
    tags, facts = set(map(session_tag, {row.session for row in rows})), frozen[0].facts
    for part in INDEXED:
        for addition, numbers in facts.files(part):
            if (name := addition.folder + part) in bundle.excerpts:
                present = dict(facts.lines(part, ((numbers.start, numbers.stop),)))
                index = {number: facts.index[part][number] for number in numbers}
                genuine = all(line_hash(line) == index[number].hash for number, line in present.items())
                verification.require(genuine, EXCERPTS + name, "a line is not the one that was frozen")
                whole = all(number in present or tags.isdisjoint(line.sessions) for number, line in index.items())
                verification.require(whole, EXCERPTS + name, "it leaves out a session that has a row")
                if _LEFT_OUT not in verification.checked:
                    verification.checked.append(_LEFT_OUT)
