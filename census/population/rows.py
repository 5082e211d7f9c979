"""The population without its text, as the report and a bundle take it."""

from datetime import timedelta
from functools import cache
from typing import NamedTuple

from census.population.items import Applicable, applicable
from census.population.state import State
from frozen.arms import assign
from frozen.dataset import Row
from frozen.firings import Firing
from frozen.passes import RELEVANCE
from frozen.times import MINUTE, from_millis

_QUARTER = 15 * MINUTE
"""Every time zone's midnight falls on one."""


class Rows(NamedTuple):
    rows: list[Row]
    note_names: list[str]
    """By key. These stay private, and are looked up only when a table is rendered."""


def _misassigned(firing: Firing) -> bool:
    given = firing.assignment
    return given is not None and (not given.arms or given.arm != assign(given.seed, firing.session, given.arms))


def public_rows(state: State) -> Rows:
    population, zone = state.population, state.protocol.zone
    asked = {one.definition.question.name: one.definition.question for one in state.passes}
    asked |= {name: found.definition.question for name in asked if (found := state.reported(name))}
    further: dict[str, Applicable] = {name: applicable(state, one) for name, one in asked.items() if name != RELEVANCE}
    seals = {RELEVANCE: population.seals} | {
        name: {i.id: i.seal for i in found.items} for name, found in further.items()
    }
    sessions: dict[str, int] = {}
    notes: dict[str, int] = {}

    @cache
    def monday(quarter: int) -> str:
        day = from_millis(quarter * _QUARTER).astimezone(zone).date()
        return (day - timedelta(days=day.weekday())).isoformat()

    rows = [
        Row(
            firing.id,
            sessions.setdefault(firing.session, len(sessions)),
            tuple(notes.setdefault(note, len(notes)) for note in firing.notes),
            monday(firing.time // _QUARTER),
            population.windows[firing.id],
            machine=population.is_machine(firing),
            cut=firing.cut,
            sensitive=firing.id in population.sensitive,
            rebuilt=firing.rebuilt_from is not None,
            lookalike=firing.id in population.lookalikes,
            assignment=firing.assignment,
            misassigned=_misassigned(firing),
            seals={name: by_row[firing.id] for name, by_row in seals.items() if firing.id in by_row},
            unaskable=tuple(name for name, found in further.items() if firing.id in found.unaskable),
        )
        for firing in population.firings
    ]
    return Rows(rows, list(notes))
