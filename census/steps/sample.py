"""The study's one sample, which the re-judge and every person's pass share."""

from collections.abc import Sequence

from census.population.state import State
from frozen.draws import DRAWS, Draw, read_draws
from frozen.records import encode_lines
from frozen.store import Store
from judging.blind import Item
from judging.shuffle import drawn


def draws_for(state: State, question: str, items: Sequence[Item], size: int | None = None) -> list[Draw]:
    """The draws as they will stand once these rows are sampled. Machine prompts are never drawn.

    `size` extends the sample to that many rows in all.
    """
    eligible = (item.id for item in items if item.id in state.population.human)
    name, protocol = state.question(question).name, state.protocol
    return drawn(read_draws(state.files), name, eligible, protocol.seed, protocol.judge.sample, size)


def record(store: Store, draws: Sequence[Draw]) -> None:
    if draws != read_draws(store):
        store.commit("sample", files={DRAWS: encode_lines(draws)})
