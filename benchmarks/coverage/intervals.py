"""How often each default 95% interval holds the truth, on seeded synthetic studies.

python -m benchmarks.coverage
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from reports.stats.agreement import confusion, kappa, session_kappa
from reports.stats.contrasts import difference, ratio
from reports.stats.correction import (
    ENOUGH_LABELS,
    Labelled,
    accuracy,
    corrected_conditionals,
    corrected_rate,
    corrected_share,
    fewest_labels,
    person_rate,
)
from reports.stats.counts import Bools, Counts, Floats, Ints
from reports.stats.interval import EFFECTIVE_WILSON, MOVER, PERSON_ONLY, Interval
from reports.stats.rates import rate, wilson

SEED = 7
ROWS = 700
SESSIONS = (15, 40, 120)
CORRELATIONS = (0.1, 0.3)
RATES = (0.26, 0.05)
RELEVANCE = (0.68, 0.26)
SAMPLE = 60
# Fewer than the default, to save time: the limits jitter more, but their coverage is the same.
KAPPA_DRAWS = 2000
# A setting that gives an interval fewer times than this says too little about it to be shown.
FEWEST_CASES = 100

Outcomes = Iterator[tuple[str, Interval, float]]


def session_sizes(sessions: int, rows: int, rng: np.random.Generator) -> Ints:
    """Log-normal sizes (sigma 1) that add up to `rows`, none of them empty."""
    weights = rng.lognormal(0, 1, sessions)
    return 1 + rng.multinomial(rows - sessions, weights / weights.sum())


def session_rates(mean: float, correlation: float, sessions: int, rng: np.random.Generator) -> Floats:
    """Beta rates, under which two rows of one session have the given correlation."""
    strength = 1 / correlation - 1
    return rng.beta(mean * strength, (1 - mean) * strength, sessions)


@dataclass(frozen=True)
class Study:
    """The sessions of one synthetic study."""

    session: Ints
    sessions: int
    correlation: float
    rng: np.random.Generator

    def outcome(self, mean: float) -> Bools:
        return self.rng.random(ROWS) < session_rates(mean, self.correlation, self.sessions, self.rng)[self.session]

    def judge(self, truth: Bools, right: float) -> Bools:
        return np.where(self.rng.random(ROWS) < right, truth, ~truth)

    def counts(self, hit: Bools, counted: Bools | None = None) -> Counts:
        return Counts.of(self.session, hit, np.ones(ROWS, bool) if counted is None else counted, self.sessions)

    def sample(self, size: int) -> Ints:
        return self.rng.choice(ROWS, size, replace=False)

    def labelled(self, truth: Bools, judged: Bools, sizes: tuple[int, ...]) -> Labelled:
        """Consecutive runs of rows are the draws, with `sizes` labels."""
        draw, label = np.arange(ROWS) * len(sizes) // ROWS, np.full(ROWS, -1, np.int8)
        for number, size in enumerate(sizes):
            chosen = self.rng.choice(np.flatnonzero(draw == number), size, replace=False)
            label[chosen] = truth[chosen]
        return Labelled(self.session, draw, judged, label)


def rates(study: Study, truth: float) -> Outcomes:
    counts = study.counts(study.outcome(truth))
    found = rate(counts)
    yield "Rate", found, truth
    if found.method == EFFECTIVE_WILSON:
        yield "Rate, its fallback alone (effective Wilson)", found, truth
    yield "Wilson on rows (not a default)", Interval(None, *wilson(counts.hits, counts.total), "Wilson"), truth


def rare_rates(study: Study, truth: float) -> Outcomes:
    found = rate(study.counts(study.outcome(truth)))
    yield "Rate, true rates 0.01 and 0.002", found, truth
    if found.method == EFFECTIVE_WILSON:
        yield "The same, its fallback alone", found, truth


def contrasts(study: Study, second: float) -> Outcomes:
    first = 2 * second
    for sides, side in (("shared", study.outcome(0.68)), ("disjoint", study.session % 2 == 0)):
        a, b = study.counts(study.outcome(first), side), study.counts(study.outcome(second), ~side)
        for name, found, truth in (("Ratio", ratio(a, b), 2.0), ("Difference", difference(a, b), first - second)):
            yield f"{name}, {sides} sessions", found, truth
            if found.method == MOVER:
                yield f"{name}, its fallback alone (MOVER)", found, truth


def kappas(study: Study, share: float) -> Outcomes:
    right = 0.95
    truth = study.outcome(share)
    a, b = (study.judge(truth, right).astype(int) for _ in range(2))
    says_yes = share * right + (1 - share) * (1 - right)
    expected = (2 * right - 1) ** 2 * share * (1 - share) / (says_yes * (1 - says_yes))
    for rows in (SAMPLE, ROWS):
        chosen = study.sample(rows)
        session, first, second = study.session[chosen], a[chosen], b[chosen]
        clustered = session_kappa(session, first, second, study.rng, KAPPA_DRAWS)
        yield f"Kappa, 2×2, {rows} rows, session Dirichlet", clustered, expected
        independent = kappa(confusion(first, second, 2), study.rng, KAPPA_DRAWS)
        yield f"Kappa, 2×2, {rows} rows, Dirichlet", independent, expected


def larger_kappas(study: Study, expected: float) -> Outcomes:
    """Each rater gives the true class or else guesses from the classes' shares, so kappa is P(knows) squared."""
    shares, rng = np.array([0.45, 0.3, 0.15, 0.1]), study.rng
    by_session = rng.dirichlet(shares * (1 / study.correlation - 1), study.sessions)
    session = study.session[study.sample(SAMPLE)]
    truth = rng.multinomial(1, by_session[session]).argmax(axis=1)
    a, b = (np.where(rng.random(SAMPLE) < expected**0.5, truth, rng.choice(4, SAMPLE, p=shares)) for _ in range(2))
    yield "Kappa, 4×4, 60 rows, session Dirichlet", session_kappa(session, a, b, rng, KAPPA_DRAWS), expected
    yield "Kappa, 4×4, 60 rows, Dirichlet", kappa(confusion(a, b, 4), rng, KAPPA_DRAWS), expected


def corrections(study: Study, share: float) -> Outcomes:
    right, rng = 0.85, study.rng
    truth = study.outcome(share)
    judged = study.judge(truth, right)
    x = study.labelled(truth, judged, (SAMPLE,))
    yield "Corrected rate, 60 labels", corrected_rate(x, rng), share
    yield "Person only, 60 labels", person_rate(x), share
    precision, recall = accuracy(x)
    yield "Precision, 60 labels", precision, share * right / (share * right + (1 - share) * (1 - right))
    yield "Recall, 60 labels", recall, right
    x = study.labelled(truth, judged, (SAMPLE, 20))
    yield "Corrected rate, draws of 60 and 20 labels", corrected_rate(x, rng), share
    yield "Person only, draws of 60 and 20 labels", person_rate(x), share
    x = study.labelled(truth, truth == study.outcome(right), (SAMPLE,))
    yield "Corrected rate, judge's errors clustered", corrected_rate(x, rng), share
    found = corrected_rate(study.labelled(truth, study.judge(truth, 0.6), (SAMPLE,)), rng)
    yield "Corrected rate, judge right 60% of the time", found, share
    if found.method == PERSON_ONLY:
        yield "The same, its fallback alone (person only)", found, share


def conditionals(study: Study, share: float, labels: int, by_thinnest: bool) -> Outcomes:
    truth = study.outcome(share)
    opened = np.where(truth, study.outcome(0.3), study.outcome(0.05))
    x = study.labelled(truth, study.judge(truth, 0.85), (labels,))
    fewest = fewest_labels(x, opened)
    if by_thinnest:
        if fewest:
            band = next(name for least, name in BANDS if fewest >= least)
            yield band, corrected_conditionals(x, opened, study.rng)[2], 6.0
    elif fewest >= ENOUGH_LABELS:
        names = ("Opened among relevant", "Opened among irrelevant", "Their ratio")
        for name, found, expected in zip(
            names, corrected_conditionals(x, opened, study.rng), (0.3, 0.05, 6.0), strict=True
        ):
            yield f"{name}, corrected", found, expected
        hit = opened & (study.rng.random(ROWS) < 0.9)
        yield "A chosen note opened, corrected", corrected_share(x, opened, hit, study.rng), 0.27


BANDS = ((10, "10 or more"), (5, "5–9"), (3, "3–4"), (1, "1–2"))
Scenario = Callable[[Study, float], Outcomes]
SCENARIOS: list[tuple[Scenario, tuple[float, ...], int]] = [
    (rates, RATES, 4000),
    (rare_rates, (0.01, 0.002), 2000),
    (contrasts, RATES, 2000),
    (kappas, RATES, 400),
    (larger_kappas, (0.8, 0.3), 400),
    (corrections, RELEVANCE, 500),
    (partial(conditionals, labels=350, by_thinnest=False), RELEVANCE, 400),
]


def simulate(scenario: Scenario, sessions: int, correlation: float, truth: float, replicates: int) -> Outcomes:
    rng = np.random.default_rng([SEED, sessions, round(1000 * correlation), round(1000 * truth)])
    for _ in range(replicates):
        session = np.repeat(np.arange(sessions), session_sizes(sessions, ROWS, rng))
        yield from scenario(Study(session, sessions, correlation, rng), truth)


def holds(found: Interval, truth: float) -> bool:
    return found.low is not None and found.low <= truth and (found.high is None or truth <= found.high)


def coverage_rows(scenario: Scenario, truths: tuple[float, ...], replicates: int) -> Iterator[str]:
    """The lowest and highest coverage over the settings. A study that gives no interval at all is not counted."""
    held: dict[str, dict[tuple[int, float, float], list[bool]]] = defaultdict(lambda: defaultdict(list))
    for setting in product(SESSIONS, CORRELATIONS, truths):
        for name, found, truth in simulate(scenario, *setting, replicates):
            if found.low is not None:
                held[name][setting].append(holds(found, truth))
    for name, settings in held.items():
        cells = []
        for sessions in SESSIONS:
            shown = [case for key, case in settings.items() if key[0] == sessions and len(case) >= FEWEST_CASES]
            shares = sorted(round(100 * sum(case) / len(case)) for case in shown)
            cells.append("–".join(map(str, sorted({shares[0], shares[-1]}))) if shares else "too rare")
        yield f"| {name} | {' | '.join(cells)} | {replicates:,} |"


def thinnest_rows() -> Iterator[str]:
    """The corrected ratio by the labels in its thinnest stratum, which is what ENOUGH_LABELS is chosen from."""
    bands: dict[str, list[Interval]] = defaultdict(list)
    for labels, correlation in product((60, 120, 200, 300), CORRELATIONS):
        scenario = partial(conditionals, labels=labels, by_thinnest=True)
        for band, found, _ in simulate(scenario, 120, correlation, RELEVANCE[0], 300):
            bands[band].append(found)
    for _, band in reversed(BANDS):
        cases = bands[band]
        covered = np.mean([holds(case, 6.0) for case in cases])
        valueless = np.mean([case.value is None for case in cases])
        unbounded = np.mean([case.high is None for case in cases])
        detected = np.mean([not holds(case, 1.0) and case.low is not None for case in cases])
        yield f"| {band} | {len(cases):,} | {covered:.0%} | {valueless:.0%} | {unbounded:.0%} | {detected:.0%} |"


def main() -> None:
    print("| Interval | 15 sessions | 40 | 120 | Studies a setting |\n|---|---|---|---|---|")
    for scenario, truths, replicates in SCENARIOS:
        print("\n".join(coverage_rows(scenario, truths, replicates)), flush=True)
    print("\n| Labels in the thinnest stratum | Studies | Coverage | No value | No upper limit | Excludes 1 |")
    print("|---|---|---|---|---|---|")
    print("\n".join(thinnest_rows()))


if __name__ == "__main__":
    main()
