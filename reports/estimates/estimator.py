"""From a share of rows to an estimate with all its intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import sha256

import numpy as np
from msgspec.structs import replace

from frozen.passes import Pass
from reports.estimates.frame import Frame, Share
from reports.results import Basis, Estimate, LowAndHigh, corrected_id
from reports.stats import bootstrap, contrasts, rates
from reports.stats.counts import Counts
from reports.stats.interval import Interval


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Each simulation starts afresh, so that no estimate depends on which others were computed."""
    return np.random.default_rng(int.from_bytes(sha256(f"{seed}:{purpose}".encode()).digest(), "big"))


def described(
    name: str, window: str, interval: Interval, k: int, n: int, source: Pass | None, basis: Basis
) -> Estimate:
    """An estimate with no interval but its default one."""
    return Estimate(
        id=name,
        window=window,
        k=k,
        n=n,
        missing=0,
        value=interval.value,
        low=interval.low,
        high=interval.high,
        method=interval.method,
        basis=basis,
        intervals={"wilson": None, "bootstrap": None},
        rests_on=source.name if source else None,
        screening=bool(source and source.definition.screening),
    )


def with_limits(estimate: Estimate, interval: Interval) -> Estimate:
    return replace(estimate, low=interval.low, high=interval.high, method=interval.method)


@dataclass(frozen=True)
class Workings:
    """What an estimate was made from, so that a claim can be tested on it."""

    sides: tuple[Counts, ...]
    """The counts of a rate, or of the two sides of a ratio or a difference."""
    at_level: Callable[[float], Interval]


class Estimator:
    def __init__(self, frame: Frame, *, resample: bool = True) -> None:
        """Without `resample`, no estimate gets a bootstrap interval."""
        self._frame, self._resample = frame, resample
        self._resampled: dict[tuple[object, ...], LowAndHigh | None] = {}
        claims = frame.design.claims
        self._claimed = {(name, c.window) for c in claims for name in (c.estimate, corrected_id(c.estimate))}
        self.workings: dict[tuple[str, str], Workings] = {}
        """By id and window. They are large, and so are kept only for what the protocol makes a claim about."""

    def remember(
        self, name: str, window: str, sides: tuple[Counts, ...], at_level: Callable[[float], Interval]
    ) -> None:
        if (name, window) in self._claimed:
            self.workings[name, window] = Workings(sides, at_level)

    def _bootstrap(self, method: Callable[..., LowAndHigh | None], *sides: Counts) -> LowAndHigh | None:
        if not self._resample:
            return None
        # Many sensitivity estimates, and often a window and `all`, have the very same counts.
        key = (method, *(sha256(side.k.tobytes() + side.n.tobytes()).digest() for side in sides))
        if key not in self._resampled:
            self._resampled[key] = method(*sides, generator(self._frame.design.seed, "bootstrap"))
        return self._resampled[key]

    def rate(
        self, name: str, window: str, share: Share, basis: Basis, source: Pass | None = None, *, resample: bool = True
    ) -> Estimate:
        counts, missing = self._frame.count(share), int(share.missing.sum())
        self.remember(name, window, (counts,), partial(rates.rate, counts))
        k, n = counts.hits, counts.total
        return replace(
            described(name, window, rates.rate(counts), k, n, source, basis),
            missing=missing,
            sessions=counts.clusters,
            bounds=(k / (n + missing), (k + missing) / (n + missing)) if missing else None,
            intervals={
                "wilson": rates.wilson(k, n) if n else None,
                "bootstrap": self._bootstrap(bootstrap.bootstrap_rate, counts) if n and resample else None,
            },
        )

    def contrast(
        self,
        name: str,
        window: str,
        sides: tuple[Share, Share],
        basis: Basis,
        source: Pass | None,
        *,
        ratio: bool,
        resample: bool = True,
    ) -> Estimate:
        a, b = map(self._frame.count, sides)
        contrast = contrasts.ratio if ratio else contrasts.difference
        self.remember(name, window, (a, b), partial(contrast, a, b))
        intervals: dict[str, LowAndHigh | None] = {"wilson": None, "bootstrap": None}
        if a.total and b.total:
            wilson = contrasts.wilson_ratio if ratio else contrasts.wilson_difference
            resampled = bootstrap.bootstrap_ratio if ratio else bootstrap.bootstrap_difference
            intervals = {
                "wilson": wilson(a.hits, a.total, b.hits, b.total),
                "bootstrap": self._bootstrap(resampled, a, b) if resample else None,
            }
        return replace(
            described(name, window, contrast(a, b), a.hits, a.total, source, basis),
            scale="ratio" if ratio else "difference",
            missing=int(np.maximum(sides[0].missing, sides[1].missing).sum()),
            sessions=int(np.count_nonzero(a.n + b.n)),
            against=(b.hits, b.total),
            intervals=intervals,
        )
