"""Record what a killed sitting had stored, so that no later step overlooks it."""

from census.population.items import wanted_by
from census.population.state import State
from frozen.passes import EXCHANGES, path
from frozen.store import Store
from judging.engine import journal


def recover(state: State, store: Store) -> None:
    for one in state.passes:
        if path(one.name, EXCHANGES) in store.growing:
            journal.close(store, one.plan, wanted_by(state, one.definition))
