"""Join each firing to its session's events."""

from collections import Counter
from dataclasses import dataclass

from census.population.state import State
from frozen.outcomes import OUTCOMES, Outcome, Unknown
from frozen.records import encode_lines
from frozen.store import Store
from joins.outcomes.join import Rules, outcomes


@dataclass(frozen=True)
class Joined:
    opened: int
    unopened: int
    unknown: dict[Unknown, int]
    undelivered: int
    off_clock: int


def compute_outcomes(state: State) -> list[Outcome]:
    population, rules = state.population, Rules(state.protocol.join.horizon, state.protocol.join.credit)
    reads = {read for snapshot in population.snapshots for read in snapshot.logged_reads()}
    found = []
    with state.listener.task("Joining", len(population.firings)) as advance:
        for outcome in outcomes(population.firings, population.sessions, rules, population.frozen_at, reads):
            found.append(outcome)
            advance(1)
    return sorted(found, key=lambda outcome: outcome.id)


def ensure_outcomes(state: State, store: Store) -> None:
    if not state.joined:
        store.commit("join", files={OUTCOMES: encode_lines(compute_outcomes(state))}, inputs=state.join_inputs)
        _ = state.population.sensitive  # The only other reader of the transcripts, which take much memory.
        state.population.release_transcripts()


def join(state: State, store: Store) -> Joined:
    ensure_outcomes(state, store)
    every = state.outcomes
    counted = [every[firing.id] for firing in state.population.counted]
    known = [outcome for outcome in counted if not outcome.unknown]
    opened = sum(bool(outcome.opened) for outcome in known)
    return Joined(
        opened,
        len(known) - opened,
        dict(Counter(outcome.unknown for outcome in counted if outcome.unknown)),
        sum(outcome.delivered is False for outcome in counted),
        sum(outcome.off_clock for outcome in counted),
    )
