"""How well a setting names the needed notes, and how it differs from another on the same prompts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from census.hooks.replay.judged import JudgedPrompt, JudgedPrompts
from census.hooks.replay.setting import HookSetting
from frozen.catalogue import CHARACTERS_PER_TOKEN
from reports.stats.contrasts import difference
from reports.stats.counts import Counts
from reports.stats.interval import Interval
from reports.stats.rates import rate


class Replayed(NamedTuple):
    """One prompt under one setting. The sets hold the catalogue's labels."""

    prompt: JudgedPrompt
    named: dict[str, float]
    """The paths that the hook would name, with their scores, the highest first."""
    labels: list[str | None]
    """For each of those, its label; None where the judge was not offered it at this prompt."""
    wanted: frozenset[str]
    """The needed notes that the index holds."""

    @property
    def hits(self) -> frozenset[str]:
        return self.wanted.intersection(self.labels)


@dataclass(frozen=True)
class ReplayRate:
    """k of n, with 95% limits that allow for prompts of one session being alike."""

    k: int
    n: int
    value: float | None
    low: float | None
    high: float | None
    method: str


@dataclass(frozen=True)
class Score:
    index: list[str]
    min_score: float
    max_notes: int
    notes: dict[str, str | None]
    """For each note of the index, the note of the study that it was taken for; None if the judge never had it."""
    precision: ReplayRate
    """Needed, of the named notes that the judge was offered."""
    recall: ReplayRate
    """Named, of the needed notes that the index holds."""
    fired: ReplayRate
    """Prompts that would be given a note."""
    unknown: int
    """Named notes that the judge was not offered at that prompt. They are in neither rate."""
    needed_outside_index: int
    tokens_added: int
    """An estimate, over all the prompts."""
    missed: dict[str, int]
    """For each note of the index, how often it was needed and not named; the most missed first."""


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


def examples(changed: Iterable[Changed], most: int) -> list[Changed]:
    """The first that can be shown, each with a different text."""
    by_text: dict[str, Changed] = {}
    for change in changed:
        if change.prompt is not None:
            by_text.setdefault(change.prompt, change)
    return list(by_text.values())[:most]


def replay(setting: HookSetting, judged: JudgedPrompts, prompts: Iterable[JudgedPrompt]) -> list[Replayed]:
    links = judged.links(setting.index.notes)
    held = {project: frozenset(linked.values()) for project, linked in links.items()}
    replayed = []
    for prompt in prompts:
        named = setting.named(prompt.text)
        labels = [label if (label := links[prompt.project].get(path)) in prompt.offered else None for path in named]
        replayed.append(Replayed(prompt, named, labels, prompt.needed & held[prompt.project]))
    return replayed


def score(setting: HookSetting, judged: JudgedPrompts, rows: Sequence[Replayed]) -> Score:
    labels = {path: label for links in judged.links(setting.index.notes).values() for path, label in links.items()}
    missed = Counter(label for row in rows for label in row.wanted - row.hits)
    characters = sum(len(setting.added_text(row.prompt.session, list(row.named))) for row in rows)
    return Score(
        setting.config.index,
        setting.config.min_score,
        setting.config.max_notes,
        notes={path: labels.get(path) for path in setting.index.notes},
        precision=_share(_precision(rows)),
        recall=_share(_recall(rows, [len(row.wanted) for row in rows])),
        fired=_share(_by_session(rows, [bool(row.named) for row in rows], [1] * len(rows))),
        unknown=sum(row.labels.count(None) for row in rows),
        needed_outside_index=sum(len(row.prompt.needed - row.wanted) for row in rows),
        tokens_added=round(characters / CHARACTERS_PER_TOKEN),
        missed=dict(sorted(missed.items(), key=lambda item: (-item[1], item[0]))),
    )


def compare(present: Sequence[Replayed], proposed: Sequence[Replayed], tokens_added: int) -> PairedComparison:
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
