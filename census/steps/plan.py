"""Size an experiment on a finished study."""

from census.population.rows import public_rows
from census.population.state import State
from census.steps.join import ensure_outcomes
from frozen.dataset import Dataset
from frozen.store import Store
from reports.estimates import plan as estimates
from reports.results.plan import ExperimentPlan


def plan(state: State, store: Store, effect: float, arms: int = 2, undecided: float | None = None) -> ExperimentPlan:
    estimates.check_request(effect, arms, undecided)
    ensure_outcomes(state, store)
    data = Dataset.of(store, public_rows(state).rows, state.outcomes, state.passes)
    times = {firing.id: firing.time for firing in state.population.firings}
    return estimates.plan(data, times, effect, arms, undecided)
