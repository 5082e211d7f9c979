"""Where each firing leaves the funnel, and the counts at each link."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np
from msgspec.structs import replace

from frozen.passes import APPLIED, FOLLOWED, RELEVANCE
from reports.estimates.frame import Frame, Judgement, Share, overlap
from reports.estimates.measures import Measure, Measurer
from reports.estimates.questions import answer_measure
from reports.results import End, Funnel, Link, Step
from reports.stats.counts import Bools, Ints

_ENDS: tuple[End, ...] = get_args(End)


@dataclass(frozen=True)
class _Link:
    name: Link
    question: str | None
    set_aside: tuple[End, ...]
    lost_as: End
    """The last of the link's ends, so that every later end has passed it."""

    def share(self, ends: Ints) -> Share:
        lost = _ENDS.index(self.lost_as)
        return Share(ends > lost, ends >= lost, np.isin(ends, [_ENDS.index(end) for end in self.set_aside]))


_LINKS = (
    _Link("delivered", None, ("holdout",), "undelivered"),
    _Link("relevant", RELEVANCE, ("withheld", "unjudged"), "irrelevant"),
    _Link("seen", RELEVANCE, ("outcome_unknown", "seen_unknown"), "unseen"),
    _Link("applied", APPLIED, ("applied_unknown",), "not_applied"),
)


def _ends(frame: Frame, said: Judgement) -> Ints:
    followed = answer_measure(frame, APPLIED, APPLIED, FOLLOWED, frame.every).share(frame.judgement_on(APPLIED))
    hook = frame.every & (not frame.catalogue)
    conditions: dict[End, Bools] = {
        "machine": ~frame.human,
        "holdout": hook & frame.holdout,
        "undelivered": hook & frame.undelivered,
        "withheld": frame.withheld,
        "unjudged": ~said.answered,
        "irrelevant": said.no,
        "outcome_unknown": ~frame.known,
        "seen_unknown": ~(frame.seen_known & said.says_which),
        "unseen": ~overlap(said.chosen, frame.seen_notes, said.yes & frame.seen),
        "applied_unknown": followed.counted == 0,
        "not_applied": followed.hit == 0,
        "applied": frame.every,
    }
    return np.select([conditions[end] for end in _ENDS], range(len(_ENDS))).astype(np.int8)


def funnels(measurer: Measurer) -> Iterator[Funnel]:
    frame = measurer.frame
    ends = _ends(frame, frame.judgement)
    links = [link for link in _LINKS if not (frame.catalogue and link.name == "delivered")]
    measures = [_measure(frame, link, ends) for link in links]
    passed_delivery = ends > _ENDS.index("undelivered")
    for window, rows in frame.windows.items():
        counts = dict(zip(_ENDS, np.bincount(ends[rows], minlength=len(_ENDS)).tolist(), strict=True))
        entered, steps = int(rows.sum()) - counts["machine"], []
        for link, measure in zip(links, measures, strict=True):
            set_aside = {end: counts[end] for end in link.set_aside}
            lost = counts[link.lost_as]
            passed = entered - lost - sum(set_aside.values())
            assumed = int(np.count_nonzero(rows & passed_delivery & ~frame.arrived)) if link.name == "delivered" else 0
            nothing_observed = assumed > 0 and assumed == passed + lost
            rate = measurer.judged(measure, window, ~frame.every if nothing_observed else rows)
            steps.append(
                Step(
                    link=link.name,
                    entered=entered,
                    passed=passed,
                    lost=lost,
                    lost_as=link.lost_as,
                    set_aside=set_aside,
                    assumed=assumed,
                    rate=replace(rate, missing=0, bounds=None) if link.name == "delivered" else rate,
                )
            )
            entered = passed
        yield Funnel(window=window, firings=int(rows.sum()), ends=counts, steps=steps)


def _measure(frame: Frame, link: _Link, ends: Ints) -> Measure:
    def share(said: Judgement) -> Share:
        # Where windows were cut unevenly, the rate over all of them comes from other verdicts than their own counts.
        return link.share(_ends(frame, said) if link.question == RELEVANCE and said is not frame.judgement else ends)

    return Measure(f"funnel.{link.name}", share, link.question, correct=False, resample=False)
