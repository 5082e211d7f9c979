"""Record what a killed sitting had stored, so that no later step overlooks it."""

from census.items import wanted_by
from census.state import State
from frozen.passes import EXCHANGES, path
from frozen.store import Store
from judging import book


def recover(state: State, store: Store) -> None:
    for one in state.passes:
        if path(one.name, EXCHANGES) in store.growing:
            book.close(store, one.plan, wanted_by(state, one.definition))
