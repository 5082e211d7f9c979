"""Synthetic sessions, and the tables of coverage that are made from them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from reports.results import Estimate
from reports.stats.counts import Bools, Counts, Floats, Ints
from reports.stats.interval import Interval

SEED = 7
ROWS = 700
SESSIONS = (15, 40, 120)
CORRELATIONS = (0.1, 0.3)
SAMPLE = 60

Cases = Iterator[tuple[str, Interval | Estimate, float]]
"""The name of a table's row, an interval, and the truth that it should hold."""


def session_sizes(sessions: int, rows: int, rng: np.random.Generator) -> Ints:
    """Log-normal sizes (sigma 1) that add up to `rows`, none of them empty."""
    weights = rng.lognormal(0, 1, sessions)
    return 1 + rng.multinomial(rows - sessions, weights / weights.sum())


def session_rates(mean: float, correlation: float, sessions: int, rng: np.random.Generator) -> Floats:
    """Beta rates, under which two rows of one session have the given correlation."""
    strength = 1 / correlation - 1
    return rng.beta(mean * strength, (1 - mean) * strength, sessions)


@dataclass(frozen=True)
class Sessions:
    """The rows of one synthetic study."""

    of_row: Ints
    count: int
    correlation: float
    rng: np.random.Generator

    @classmethod
    def drawn(cls, count: int, correlation: float, rng: np.random.Generator, rows: int = ROWS) -> "Sessions":
        return cls(np.repeat(np.arange(count), session_sizes(count, rows, rng)), count, correlation, rng)

    def chance(self, probability: float | Floats) -> Bools:
        """Independent from row to row."""
        return self.rng.random(len(self.of_row)) < probability

    def outcome(self, mean: float) -> Bools:
        """Alike within a session."""
        return self.chance(session_rates(mean, self.correlation, self.count, self.rng)[self.of_row])

    def judge(self, truth: Bools, right: float) -> Bools:
        return np.where(self.chance(right), truth, ~truth)

    def counts(self, hit: Bools, counted: Bools | None = None) -> Counts:
        return Counts.of(self.of_row, hit, np.ones(len(hit), bool) if counted is None else counted, self.count)

    def sample(self, size: int) -> Ints:
        return self.rng.choice(len(self.of_row), size, replace=False)


Scenario = Callable[[Sessions, float], Cases]


def scaled(studies: int, effort: float) -> int:
    return max(2, round(studies * effort))


def simulate(scenario: Scenario, sessions: int, correlation: float, truth: float, studies: int) -> Cases:
    rng = np.random.default_rng([SEED, sessions, round(1000 * correlation), round(1000 * truth)])
    for _ in range(studies):
        yield from scenario(Sessions.drawn(sessions, correlation, rng), truth)


def holds(interval: Interval | Estimate, truth: float) -> bool:
    return interval.low is not None and interval.low <= truth and (interval.high is None or truth <= interval.high)


def heading(*columns: str) -> str:
    return f"{line(*columns)}\n{'|---' * len(columns)}|"


def line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


COVERAGE_HEADING = heading("Interval", "15 sessions", "40", "120", "Studies a setting")


def coverage_rows(scenario: Scenario, truths: tuple[float, ...], studies: int) -> Iterator[str]:
    """The lowest and highest coverage over the settings. A study that gives no interval at all is not counted."""
    held: dict[str, dict[tuple[int, float, float], list[bool]]] = defaultdict(lambda: defaultdict(list))
    for setting in product(SESSIONS, CORRELATIONS, truths):
        for name, interval, truth in simulate(scenario, *setting, studies):
            if interval.low is not None:
                held[name][setting].append(holds(interval, truth))
    fewest = min(100, studies / 2)
    for name, settings in held.items():
        cells = []
        for sessions in SESSIONS:
            shown = [cases for setting, cases in settings.items() if setting[0] == sessions and len(cases) >= fewest]
            shares = sorted(round(100 * sum(cases) / len(cases)) for cases in shown)
            cells.append("–".join(map(str, sorted({shares[0], shares[-1]}))) if shares else "too rare")
        yield line(name, *cells, f"{studies:,}")
