"""One arm against another, on corrected rates where the labels allow, and allowing for the undecided rows."""

import dataclasses
from collections.abc import Mapping

from frozen.passes import APPLIED
from reports.estimates.estimator import with_limits
from reports.estimates.frame import Judgement, Share
from reports.estimates.ids import difference
from reports.estimates.measures import Measure, Measurer
from reports.results import Doubt, Estimate
from reports.stats.arms import ArmRates, compare
from reports.stats.counts import Bools


@dataclasses.dataclass(frozen=True)
class Decision:
    difference: Estimate
    """Corrected where every arm can be."""
    judged_difference: Estimate | None
    """By the judge alone, where `difference` is corrected."""
    worst_case: tuple[float, float] | None
    effect: int
    """1 if the first arm is better, -1 if it is worse, and 0 if that cannot be claimed."""
    doubt: Doubt | None


class ArmComparer:
    def __init__(self, measurer: Measurer, followed: Measure, members: Mapping[str, Bools]) -> None:
        """`members` has each arm's rows."""
        self._measurer, self._followed, self._members = measurer, followed, members
        frame, said = measurer.frame, measurer.frame.judgement_on(APPLIED)
        self._three_ways = followed, _undecided_as(followed, hit=False), _undecided_as(followed, hit=True)
        self._judged = {
            name: ArmRates(*(frame.count(measurer.share(way, said).within(rows)) for way in self._three_ways))
            for name, rows in members.items()
        }
        answered = {name: rows for name, rows in members.items() if (rows & frame.judgement.yes & said.answered).any()}
        self._by_labels = self._corrected(answered)
        self.corrects_every_arm = bool(answered) and len(self._by_labels) == len(answered)
        labels = measurer.labels_on(APPLIED)
        self._labelled = {name for name, rows in members.items() if labels and (rows & labels.rows).any()}
        if labels and not self.corrects_every_arm:
            # Labels that no longer cover the experiment still have a say, or more sessions would be a way round them.
            self._by_labels = self._corrected({name: rows & labels.sampled for name, rows in answered.items()})

    def _corrected(self, arms: Mapping[str, Bools]) -> dict[str, ArmRates]:
        """The rates of those arms that the labels can correct."""
        corrected = {}
        for name, rows in arms.items() if self._measurer.corrects(self._followed) else ():
            rates = [self._measurer.correction(way, name, rows) for way in self._three_ways]
            if len(usable := [rate for rate in rates if not isinstance(rate, str)]) == len(rates):
                corrected[name] = ArmRates(*usable)
        return corrected

    def decide(self, a: str, b: str, level: float) -> Decision:
        """Arm a less arm b."""
        followed, members = self._followed, self._members
        contrast = followed.id, difference(a, b), (followed, members[a]), (followed, members[b])
        by_judge = compare(self._judged[a], self._judged[b], level)
        judged = with_limits(self._measurer.judged_contrast(*contrast), by_judge.difference)
        by_labels = None
        if a in self._by_labels and b in self._by_labels:
            by_labels = compare(self._by_labels[a], self._by_labels[b], level)
        if by_labels and self.corrects_every_arm:
            shown, effect = by_labels, by_labels.effect
            estimate = with_limits(self._measurer.corrected_contrast(*contrast), by_labels.difference)
        else:
            shown, estimate = by_judge, judged
            borne_out = by_labels.effect == by_judge.effect if by_labels else self._labelled.isdisjoint((a, b))
            effect = by_judge.effect if borne_out else 0
        doubt: Doubt = "labels" if by_judge.effect else "interval"
        if shown.difference.low is None:
            doubt = "unmeasured"
        elif shown.apparent and not shown.effect:
            doubt = "undecided_rows"
        return Decision(
            estimate, None if estimate is judged else judged, shown.worst_case, effect, None if effect else doubt
        )


def _undecided_as(followed: Measure, *, hit: bool) -> Measure:
    def share(said: Judgement) -> Share:
        decided = followed.share(said)
        return Share(decided.hit | (decided.missing & hit), decided.counted | decided.missing, decided.missing & False)

    return dataclasses.replace(followed, share=share)
