"""How well a way of naming notes names the needed ones, and how it differs from another on the same prompts.

It knows nothing of how the notes were chosen: the caller says what was named for each prompt, as a `Replayed`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from frozen.draws import seeded_key
from reports.stats.contrasts import difference
from reports.stats.counts import Counts
from reports.stats.interval import Interval
from reports.stats.rates import rate
from reports.wording import limits, whole_percent


class JudgedPrompt(NamedTuple):
    """A prompt with the judge's verdict on which notes it needed."""

    id: str
    session: str
    project: str
    text: str
    offered: frozenset[str]
    """The labels of the notes in force at this prompt. Whether it needed any other note is not known."""
    needed: frozenset[str]
    sensitive: bool = False
    equals: tuple[tuple[str, ...], ...] = ()
    """Each need that any one of several notes would meet. The first of them stands for it in `needed`."""


class Replayed(NamedTuple):
    """One prompt under one setting. The sets hold the catalogue's labels."""

    prompt: JudgedPrompt
    named: dict[str, float]
    """The notes that would be named, with their scores, the highest first."""
    labels: list[str | None]
    """For each of those, its label; None where the judge was not offered it at this prompt."""
    wanted: frozenset[str]
    """The needed notes that could have been named, such as those that the hook's index holds."""

    @property
    def hits(self) -> frozenset[str]:
        return self.wanted.intersection(self.labels)


@dataclass(frozen=True)
class ReplayRate:
    """k of n, with 95% limits that allow for prompts of one session being alike."""

    k: int
    """The hits."""
    n: int
    """All that were counted."""
    value: float | None
    """None where nothing was counted."""
    low: float | None
    """The lower limit."""
    high: float | None
    """The upper limit."""
    method: str
    """How the limits were made."""


@dataclass(frozen=True)
class Changed:
    """A prompt that one setting gives a needed note and the other does not."""

    id: str
    prompt: str | None
    """None where the study holds it to be sensitive."""
    notes: list[str]


@dataclass(frozen=True)
class PairedComparison:
    """The proposed setting less the present one, paired by session."""

    precision: Interval
    recall: Interval
    """Over the needed notes that either index holds, so that dropping a hard note from the index is no gain."""
    recall_n: int
    f1: Interval
    """The harmonic mean of precision and that recall."""
    tokens_added: int
    prompts_changed: int
    gained: list[Changed]
    lost: list[Changed]


def in_words(share: ReplayRate) -> str:
    """Such as `9 of 12 (75%; 47% to 91%)`."""
    if share.value is None:
        return "0 of 0"
    return f"{share.k:,} of {share.n:,} ({whole_percent(share.value)}; {limits((share.low, share.high))})"


def examples(changed: Iterable[Changed], most: int) -> list[Changed]:
    """The first that can be shown, each with a different text."""
    by_text: dict[str, Changed] = {}
    for change in changed:
        if change.prompt is not None:
            by_text.setdefault(change.prompt, change)
    return list(by_text.values())[:most]


def precision_of(rows: Sequence[Replayed]) -> ReplayRate:
    """The share of the named notes that were needed. A note that the judge was not offered is left out."""
    return _share(_precision(rows))


def recall_of(rows: Sequence[Replayed]) -> ReplayRate:
    """The share of the wanted notes that were named."""
    return _share(_recall(rows, [len(row.wanted) for row in rows]))


def share_fired(rows: Sequence[Replayed]) -> ReplayRate:
    """The share of the prompts that were given a note."""
    return _share(_fired(rows))


def change_in_fired(present: Sequence[Replayed], proposed: Sequence[Replayed], level: float) -> Interval:
    """The difference in `share_fired`, paired by session. Both hold the same prompts in the same order."""
    return difference(_fired(proposed), _fired(present), level)


def choosing_half(rows: Sequence[Replayed], seed: int) -> set[str]:
    """The sessions on which to choose a setting, so that the others can score the choice fairly.

    They are every other one in a seeded order. Those with a wanted note are dealt first, so that both halves get some.
    """
    needing = {row.prompt.session for row in rows if row.wanted}

    def place(session: str) -> tuple[bool, bytes]:
        return session not in needing, seeded_key(session, seed, "sweep")

    return set(sorted({row.prompt.session for row in rows}, key=place)[::2])


def compare(present: Sequence[Replayed], proposed: Sequence[Replayed], tokens_added: int) -> PairedComparison:
    """Both sequences hold the same prompts in the same order."""
    pairs = list(zip(present, proposed, strict=True))
    either = [len(old.wanted | new.wanted) for old, new in pairs]
    return PairedComparison(
        precision=difference(_precision(proposed), _precision(present)),
        recall=difference(_recall(proposed, either), _recall(present, either)),
        recall_n=sum(either),
        f1=difference(_f1(proposed, either), _f1(present, either)),
        tokens_added=tokens_added,
        prompts_changed=sum(_notes(old) != _notes(new) for old, new in pairs),
        gained=_only_in(proposed, present),
        lost=_only_in(present, proposed),
    )


def _notes(row: Replayed) -> set[str]:
    return {label or path for path, label in zip(row.named, row.labels, strict=True)}


def _only_in(rows: Sequence[Replayed], others: Sequence[Replayed]) -> list[Changed]:
    return [
        Changed(row.prompt.id, None if row.prompt.sensitive else row.prompt.text, sorted(notes))
        for row, other in zip(rows, others, strict=True)
        if (notes := row.hits - other.hits)
    ]


def _fired(rows: Sequence[Replayed]) -> Counts:
    return _by_session(rows, [bool(row.named) for row in rows], [1] * len(rows))


def _precision(rows: Sequence[Replayed]) -> Counts:
    return _by_session(
        rows, [len(row.hits) for row in rows], [len(row.labels) - row.labels.count(None) for row in rows]
    )


def _recall(rows: Sequence[Replayed], needed: Sequence[int]) -> Counts:
    return _by_session(rows, [len(row.hits) for row in rows], needed)


def _f1(rows: Sequence[Replayed], needed: Sequence[int]) -> Counts:
    """F1 is twice the hits, over the notes named plus the notes needed. So it is a ratio of sums, like a rate."""
    precision, recall = _precision(rows), _recall(rows, needed)
    return Counts(2 * precision.k, precision.n + recall.n)


def _by_session(rows: Sequence[Replayed], k: Sequence[int], n: Sequence[int]) -> Counts:
    numbers: dict[str, int] = {}
    session = [numbers.setdefault(row.prompt.session, len(numbers)) for row in rows]
    return Counts(np.bincount(session, k).astype(np.int64), np.bincount(session, n).astype(np.int64))


def _share(counts: Counts) -> ReplayRate:
    interval = rate(counts)
    return ReplayRate(counts.hits, counts.total, interval.value, interval.low, interval.high, interval.method)
