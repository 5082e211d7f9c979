"""Join each row to its session's events."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from census.population.state import State
from frozen.dataset import read_outcomes
from frozen.ledger import latest
from frozen.outcomes import JOIN_RULES, OUTCOMES, JoinChange, JoinFacts, Outcome, Unknown, join_facts
from frozen.records import encode_lines
from frozen.store import Store
from joins.outcomes.firings import Rules, outcomes
from joins.outcomes.prompts import prompt_outcomes


@dataclass(frozen=True)
class Joined:
    """What a join found, among the rows that are inside the protocol's windows."""

    opened: int
    """Rows after which one of their notes was opened."""
    unopened: int
    """Rows after which none was, although the transcripts would show it."""
    unknown: dict[Unknown, int]
    """Rows of which the transcripts cannot tell, by the reason."""
    undelivered: int
    """Firings whose names are known not to have reached the model."""
    off_clock: int
    """Firings whose prompt is in the transcript at another time than the log says."""
    seen_unopened: int = 0
    """Unopened rows for which a note's text was in front of the model all the same."""
    seen_unknown: int = 0
    """Opened or unopened rows whose snapshots are too old to show what the model had seen."""
    change: JoinChange | None = None
    """What differs from outcomes that an earlier version had stored, if there were any."""


def compute_outcomes(state: State) -> list[Outcome]:
    joined = []
    with state.listener.task("Joining", len(state.population.firings)) as advance:
        for outcome in _outcomes(state):
            joined.append(outcome)
            advance(1)
    return sorted(joined, key=lambda outcome: outcome.id)


def _outcomes(state: State) -> Iterator[Outcome]:
    population, protocol = state.population, state.protocol
    rows, sessions, frozen_at = population.firings, population.sessions, population.frozen_at
    if state.of_catalogue:
        catalogues, hook = population.catalogues, (population.hook_firings, protocol.log.note_pattern)
        return prompt_outcomes(
            rows,
            sessions,
            frozen_at,
            lambda row: catalogues.of(row).notes,
            catalogues.absent,
            *hook,
            catalogues.unlisted_skills,
        )
    return outcomes(
        rows, sessions, Rules(protocol.join.horizon, protocol.join.credit), frozen_at, population.logged_reads
    )


def ensure_outcomes(state: State, store: Store) -> None:
    if state.joined:
        return
    joined = compute_outcomes(state)
    facts = JoinFacts(JOIN_RULES, _change_since_upgrade(state, joined))
    store.commit("join", files={OUTCOMES: encode_lines(joined)}, inputs=state.join_inputs, facts=facts)
    # The transcripts take much memory, so whatever else reads them does so now.
    _ = state.population.sensitive, state.population.human, state.groups
    state.population.release_transcripts()


def _change_since_upgrade(state: State, joined: Sequence[Outcome]) -> JoinChange | None:
    """An upgrade comes in two steps: old snapshots are joined again, and later their transcripts are frozen again."""
    entry, earlier = latest(state.files.entries, "join"), join_facts(state.files.entries)
    if entry is None or earlier is None or (earlier.rules == JOIN_RULES and earlier.change is None):
        return None
    # Under another horizon or rule of credit, a difference is not the upgrade's.
    if entry.inputs.get("rules") != state.join_inputs["rules"] or not state.files.intact([OUTCOMES]):
        return earlier.change
    stored = read_outcomes(state.files)
    pairs = [(stored[outcome.id], outcome) for outcome in joined if outcome.id in stored]
    if earlier.change is None or earlier.rules != JOIN_RULES:
        return _with_differences(JoinChange(earlier.rules, len(pairs)), pairs)
    from_old_snapshots = [
        (old, new) for old, new in pairs if old.seen is None and old.unknown in (None, "unrecognised")
    ]
    return _with_differences(earlier.change, from_old_snapshots)


def _with_differences(change: JoinChange, pairs: Sequence[tuple[Outcome, Outcome]]) -> JoinChange:
    """Each pair is one row's earlier outcome and its present one."""
    known = [(old.opened, new.opened) for old, new in pairs if not old.unknown and not new.unknown]
    differences = {
        "newly_opened": sum(bool(new and not old) for old, new in known),
        "no_longer_opened": sum(bool(old and not new) for old, new in known),
        "newly_known": sum(bool(old.unknown and not new.unknown) for old, new in pairs),
        "newly_unknown": sum(bool(new.unknown and not old.unknown) for old, new in pairs),
        "other_notes": sum(bool(old and new and old != new) for old, new in known),
        "delivery_changed": sum(old.delivered != new.delivered for old, new in pairs),
    }
    return replace(change, **{name: getattr(change, name) + count for name, count in differences.items()})


def join(state: State, store: Store) -> Joined:
    ensure_outcomes(state, store)
    by_row, facts = state.outcomes, join_facts(state.files.entries)
    counted = [by_row[firing.id] for firing in state.population.counted]
    known = [outcome for outcome in counted if not outcome.unknown]
    opened = sum(bool(outcome.opened) for outcome in known)
    return Joined(
        opened,
        len(known) - opened,
        dict(Counter(outcome.unknown for outcome in counted if outcome.unknown)),
        sum(outcome.delivered is False for outcome in counted),
        sum(outcome.off_clock for outcome in counted),
        sum(bool(outcome.seen and not outcome.opened) for outcome in known),
        sum(outcome.seen is None for outcome in known),
        facts.change if facts else None,
    )
