"""Seeded synthetic experiments: is a planted effect recovered, and is one claimed where none was planted?

python -m benchmarks.experiment
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from benchmarks.coverage import CORRELATIONS, SEED, holds, session_rates
from reports.stats.counts import Counts
from reports.stats.experiment import arm_differences, sessions_needed
from reports.stats.interval import Interval

BASELINE = 0.3
MEAN_ROWS = 6
REPLICATES = 2000
PILOTS, PILOT_SESSIONS = 200, 60


def experiment(rates: Sequence[float], per_arm: int, correlation: float, rng: np.random.Generator) -> list[Counts]:
    """Sessions of log-normal size, each assigned to an arm by its own throw, so the arms are equal only on average."""
    sessions = per_arm * len(rates)
    n = 1 + rng.poisson((MEAN_ROWS - 1) * rng.lognormal(-0.5, 1, sessions))
    assigned = rng.integers(len(rates), size=sessions)
    sizes = [n * (assigned == arm) for arm in range(len(rates))]
    return [
        Counts(rng.binomial(size, session_rates(rate, correlation, sessions, rng)), size)
        for rate, size in zip(rates, sizes, strict=True)
    ]


def compare(effects: Sequence[float], per_arm: int, correlation: float) -> list[list[Interval]]:
    rng = np.random.default_rng([SEED, len(effects), per_arm, round(1000 * correlation)])
    rates = [BASELINE, *(BASELINE + effect for effect in effects)]
    trials = (experiment(rates, per_arm, correlation, rng) for _ in range(REPLICATES))
    return [arm_differences(arms, reference) for reference, *arms in trials]


def claimed(found: Interval) -> bool:
    return found.low is not None and not holds(found, 0.0)


def false_claims() -> None:
    sizes = (5, 15, 40, 120)
    print(f"| No effect planted: any claimed | {sizes[0]} sessions an arm | {' | '.join(map(str, sizes[1:]))} |")
    print("|---" * (1 + len(sizes)) + "|")
    for arms, correlation in product((2, 4), CORRELATIONS):
        trials = (compare([0.0] * (arms - 1), size, correlation) for size in sizes)
        shares = (np.mean([any(map(claimed, found)) for found in trial]) for trial in trials)
        print(f"| {arms} arms, correlation {correlation} | {' | '.join(f'{share:.1%}' for share in shares)} |")


def planted_effects() -> None:
    print("\n| Planted | Sessions an arm | Mean estimate | Coverage | Detected |\n|---|---|---|---|---|")
    for effect, size in product((0.2, -0.1), (40, 120)):
        found = [first for (first,) in compare([effect], size, CORRELATIONS[0])]
        mean = np.mean([one.value for one in found if one.value is not None])
        covered = np.mean([holds(one, effect) for one in found])
        detected = np.mean([claimed(one) and (one.value or 0) * effect > 0 for one in found])
        print(f"| {effect:+.2f} | {size} | {mean:+.3f} | {covered:.1%} | {detected:.1%} |")


def planned_power() -> None:
    print("\n| Planning for 80% power | Sessions an arm: median (middle 80% of pilots) | Power at the median |")
    print("|---|---|---|")
    rng = np.random.default_rng(SEED)
    for arms, correlation in product((2, 4), CORRELATIONS):
        pilots = (experiment([BASELINE] * arms, PILOT_SESSIONS, correlation, rng) for _ in range(PILOTS))
        plans = [plan for plan in map(sessions_needed, pilots) if plan is not None]
        low, median, high = (round(plan) for plan in np.quantile(plans, [0.1, 0.5, 0.9]))
        power = np.mean([claimed(found[0]) for found in compare([0.1] + [0.0] * (arms - 2), median, correlation)])
        print(f"| {arms} arms, correlation {correlation} | {median} ({low}–{high}) | {power:.1%} |")


def main() -> None:
    false_claims()
    planted_effects()
    planned_power()


if __name__ == "__main__":
    main()
