"""How a pass is asked for."""

from dataclasses import KW_ONLY, dataclass
from math import isfinite

from frozen.errors import InputError
from judging.costs import Budget
from judging.judges.registry import split_spec


@dataclass(frozen=True)
class JudgeOptions:
    """Which judge to ask, and within what limits."""

    judge: str | None = None
    """By default the protocol's; failing that, the one whose verdicts this study's report shows."""
    _: KW_ONLY
    base_url: str | None = None
    """The judge's server. By default the one that this study last used with this judge."""
    concurrency: int | None = None
    """Requests at a time. By default the judge's own figure."""
    batch_api: bool = False
    """Use the provider's batch service, at half the price, and wait for it to end."""
    max_cost: float | None = None
    """The most that one call may spend, in dollars."""
    plan: str | None = None
    """Refuse to send anything unless the plan has this hash, as a dry run gave it."""
    new_pass: bool = False
    """Also start a pass that is otherwise held back: one that sends more text than before, or is not reported."""

    def __post_init__(self) -> None:
        if self.judge is not None:
            split_spec(self.judge)
        if self.concurrency is not None and not 1 <= self.concurrency <= 256:
            raise InputError("--concurrency must be between 1 and 256.")
        if self.max_cost is not None and not (isfinite(self.max_cost) and self.max_cost >= 0):
            raise InputError("--max-cost must be an amount in dollars, zero or more.")

    @property
    def asks_for_new_pass(self) -> bool:
        """Whoever gives a plan's hash has seen what it sends and costs."""
        return self.new_pass or self.plan is not None

    def budget(self) -> Budget:
        return Budget(self.max_cost)
