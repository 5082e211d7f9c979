"""The bootstrap of kappa against scipy's around scikit-learn, on synthetic ratings, and what its cost grows with.

python -m benchmarks.bootstrap
"""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import cohen_kappa_score

from benchmarks.coverage.studies import SEED, session_rates, session_sizes
from reports.stats.bootstrap import DRAWS, bootstrap_kappa
from reports.stats.counts import Ints

ROWS = 1234


def ratings(sessions: int, rows: int, rng: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    session = np.repeat(np.arange(sessions), session_sizes(sessions, rows, rng))
    truth = rng.random(rows) < session_rates(0.68, 0.1, sessions, rng)[session]
    a, b = ((truth == (rng.random(rows) < 0.95)).astype(np.int64) for _ in range(2))
    return session, a, b


def seconds(work: Callable[[], object], repeats: int = 15) -> float:
    """The median of processor time, which other programs on the machine disturb less than they do the clock."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return median(times)


def against_scipy(rng: np.random.Generator) -> None:
    _, a, b = ratings(40, ROWS, rng)
    start = time.process_time()
    theirs = bootstrap(
        (a, b), cohen_kappa_score, paired=True, vectorized=False, n_resamples=DRAWS, method="percentile", rng=rng
    ).confidence_interval
    baseline = time.process_time() - start
    print(f"| {DRAWS:,} draws of kappa, {ROWS:,} rows | Time | Times faster | Limits |\n|---|---|---|---|")
    print(f"| scipy around scikit-learn, by row | {baseline:.1f} s | 1 | {theirs.low:.3f}–{theirs.high:.3f} |")
    for sessions in (ROWS, 15, 40, 120):
        session = np.repeat(np.arange(sessions), session_sizes(sessions, ROWS, rng))
        work = partial(bootstrap_kappa, session, a, b, rng)
        limits, taken = "–".join(f"{limit:.3f}" for limit in work() or ()), seconds(work)
        name = "by row" if sessions == ROWS else f"{sessions} sessions"
        print(f"| bootstrap_kappa, {name} | {1000 * taken:.1f} ms | {baseline / taken:,.0f} | {limits} |")


def growth(rng: np.random.Generator) -> None:
    print("\n| Sessions | Rows | Time | Times the first |\n|---|---|---|---|")
    shapes = [(120, ROWS), (120, 10 * ROWS), (120, 100 * ROWS), (1200, 100 * ROWS), (12_000, 100 * ROWS)]
    times = [seconds(partial(bootstrap_kappa, *ratings(*shape, rng), rng), repeats=5) for shape in shapes]
    for (sessions, rows), taken in zip(shapes, times, strict=True):
        print(f"| {sessions:,} | {rows:,} | {1000 * taken:.1f} ms | {taken / times[0]:.1f} |")


def main() -> None:
    rng = np.random.default_rng(SEED)
    against_scipy(rng)
    growth(rng)


if __name__ == "__main__":
    main()
