"""Record what a killed run had stored, so that no later step overlooks it."""

from census.population.items import wanted_by
from census.population.state import State
from frozen.passes import EXCHANGES, path, read_trials
from frozen.store import Store
from judging.engine import journal


def recover(state: State, store: Store) -> None:
    for pass_ in (*state.passes, *read_trials(store)):
        if path(pass_.name, EXCHANGES) in store.growing:
            journal.close(store, pass_.plan, wanted_by(state, pass_.definition))
