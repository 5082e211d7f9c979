"""The funnel's estimates: for each window, under each changed rule, between windows, and week by week."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from msgspec.structs import replace

from frozen.design import ALL
from frozen.passes import Pass
from reports.estimates.estimator import Estimator
from reports.estimates.frame import Frame, Judgement, Share, column
from reports.estimates.ids import CONTROL, NOT_READ_BEFORE, RATIO, RIGHT, RIGHT_NOTE, compared, difference, variants
from reports.results import Basis, Estimate

_COUNTED = ("machine", "delivered", "opened", "logged_reads")
_WEEKLY = ("machine", "relevant", "opened", RIGHT)


def _footing(name: str, judgement: Judgement) -> tuple[Basis, Pass | None]:
    return ("counted", None) if name in _COUNTED else ("judged", judgement.source)


def _noted(estimate: Estimate, judgement: Judgement) -> Estimate:
    return estimate if estimate.basis == "counted" else replace(estimate, note=judgement.note)


def _without(notes: Sequence[int], gone: Sequence[int]) -> Sequence[int]:
    return [note for note in notes if note not in gone] if gone else notes


class Funnel:
    def __init__(self, frame: Frame, estimator: Estimator) -> None:
        self._frame, self._estimator = frame, estimator
        self.shares = cache(self._shares)
        self._read_shares = cache(self._reads)

    def _shares(self, judgement: Judgement) -> dict[str, Share]:
        frame = self._frame
        judged = judgement.yes | judgement.no
        arrived = column(outcome.delivered for outcome in frame.outcomes)
        # In the holdout arm nothing was meant to arrive.
        meant = frame.human & column(not row.assignment or row.assignment.arm != "holdout" for row in frame.rows)
        seen = arrived | frame.undelivered
        shares = {
            "machine": Share(~frame.human, frame.every, ~frame.every),
            "delivered": Share(arrived, meant & seen, meant & ~seen),
            "relevant": Share(judgement.yes, frame.human & judged, frame.human & ~judged),
            **self._read_shares(judgement, ""),
        }
        if any(one.summary.logged_reads for one in frame.data.snapshots if one.name not in frame.design.exclude):
            read = column(outcome.logged_read for outcome in frame.outcomes)
            known = column(outcome.logged_read is not None for outcome in frame.outcomes)
            logged = Share(read, known, ~known).within(frame.human & ~frame.undelivered)
            shares |= {"logged_reads": logged, "relevant_logged_reads": logged.within(judgement.yes)}
        return shares

    def _reads(self, judgement: Judgement, variant: str) -> dict[str, Share]:
        frame = self._frame
        opened: list[Sequence[int]] = [outcome.otherwise.get(variant, outcome.opened) for outcome in frame.outcomes]
        chosen: Sequence[Sequence[int] | None] = judgement.chosen
        rows, yes = frame.human & ~frame.undelivered, judgement.yes
        if variant == NOT_READ_BEFORE:
            # A note that was already read is struck out, and a firing leaves when none of its notes is left.
            before = [outcome.read_before for outcome in frame.outcomes]
            opened = list(map(_without, opened, before))
            chosen = [notes and _without(notes, gone) for notes, gone in zip(chosen, before, strict=True)]
            rows = rows & column(len(gone) < len(row.notes) for row, gone in zip(frame.rows, before, strict=True))
            yes = yes & column(notes is None or notes for notes in chosen)
        anything = Share(column(opened), rows & frame.known, rows & ~frame.known)
        said = frame.known & column(notes is not None for notes in chosen)
        right = column(a and b and not set(a).isdisjoint(b) for a, b in zip(opened, chosen, strict=True))
        return {
            "opened": anything,
            RIGHT: anything.within(yes),
            RIGHT_NOTE: Share(right, said, ~said).within(rows & yes),
            CONTROL: anything.within(judgement.no),
        }

    def _estimates(self, shares: dict[str, Share], window: str, suffix: str) -> Iterator[Estimate]:
        rows, judgement = self._frame.windows[window], self._frame.judgement_in(window)
        for name, share in shares.items():
            found = self._estimator.rate(name + suffix, window, share.within(rows), *_footing(name, judgement))
            yield _noted(found, judgement)
        sides = shares[RIGHT].within(rows), shares[CONTROL].within(rows)
        found = self._estimator.contrast(RATIO + suffix, window, sides, "judged", judgement.source, ratio=True)
        yield _noted(found, judgement)

    def estimates(self) -> Iterator[Estimate]:
        for window in self._frame.windows:
            yield from self._estimates(self.shares(self._frame.judgement_in(window)), window, "")

    def sensitivity(self) -> Iterator[Estimate]:
        for window in self._frame.windows:
            for variant in variants(self._frame.design):
                shares = self._read_shares(self._frame.judgement_in(window), variant)
                yield from self._estimates(shares, window, f".{variant}")

    def differences(self) -> Iterator[Estimate]:
        """The later window less the earlier."""
        frame, names = self._frame, [name for name in self._frame.windows if name != ALL]
        for earlier, later in compared(names):
            for name, share in self.shares(frame.pooled).items():
                basis, source = _footing(name, frame.pooled)
                sides = share.within(frame.windows[later]), share.within(frame.windows[earlier])
                found = self._estimator.contrast(name, difference(later, earlier), sides, basis, source, ratio=False)
                yield _noted(found, frame.pooled)

    def weekly(self) -> Iterator[Estimate]:
        frame, shares = self._frame, self.shares(self._frame.pooled)
        weeks = np.array([row.week for row in frame.rows])
        estimator = Estimator(frame)
        for week in sorted(set(weeks.tolist())):
            for name in _WEEKLY:
                basis, source = _footing(name, frame.pooled)
                yield estimator.rate(name, week, shares[name].within(weeks == week), basis, source, resample=False)
