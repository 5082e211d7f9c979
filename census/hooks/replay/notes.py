"""How well a setting of the hook names the needed notes, and the sweep that looks for better limits.

A sweep chooses `min_score` and `max_notes` on half of the sessions, so that the other half can score the choice fairly.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import floor, inf
from typing import NamedTuple

import numpy as np

from census.hooks.replay.judged import HookProject, JudgedPrompts, judged_prompts
from census.hooks.replay.setting import HookSetting
from census.population.state import State
from census.scoring import (
    JudgedPrompt,
    PairedComparison,
    Replayed,
    ReplayRate,
    choosing_half,
    compare,
    precision_of,
    recall_of,
    share_fired,
)
from frozen.catalogue import CHARACTERS_PER_TOKEN
from frozen.errors import InputError

LIMITS = (1, 2, 3, 4, 5)
"""The values of `max_notes` that are tried, with the present one."""
LOWEST_SCORE = 0.01
FEWEST_SESSIONS = 4
"""With a needed note. Two in each half are the fewest that have any spread between them."""
MOST_POINTS = 200


@dataclass(frozen=True)
class Score:
    """How one setting of the hook did on the judged prompts."""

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


def replay(setting: HookSetting, judged: JudgedPrompts, prompts: Iterable[JudgedPrompt]) -> list[Replayed]:
    """What the hook would have named for each prompt under this setting."""
    links = judged.links(setting.index.notes)
    held = {project: frozenset(linked.values()) for project, linked in links.items()}
    replayed = []
    for prompt in prompts:
        named = setting.named(prompt.text)
        labels = [label if (label := links[prompt.project].get(path)) in prompt.offered else None for path in named]
        wanted = prompt.needed & held[prompt.project]
        for equals in (equals for equals in prompt.equals if not held[prompt.project].isdisjoint(equals)):
            # The first of them that is named meets the need, and so changes places with the one that stands for it.
            first = next((label for label in labels if label and label in equals), equals[0])
            labels = [equals[0] if label == first else first if label == equals[0] else label for label in labels]
            wanted |= {equals[0]}
        replayed.append(Replayed(prompt, named, labels, wanted))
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
        precision=precision_of(rows),
        recall=recall_of(rows),
        fired=share_fired(rows),
        unknown=sum(row.labels.count(None) for row in rows),
        needed_outside_index=sum(len(row.prompt.needed - row.wanted) for row in rows),
        tokens_added=round(characters / CHARACTERS_PER_TOKEN),
        missed=dict(sorted(missed.items(), key=lambda item: (-item[1], item[0]))),
    )


class CurvePoint(NamedTuple):
    min_score: float
    recall: float
    precision: float


@dataclass(frozen=True)
class SweepResult:
    setting: HookSetting
    """The one with the best F1 on the choosing half; the starting one unless another is better there."""
    choosing_sessions: int
    held_out: list[JudgedPrompt]
    curves: dict[int, list[CurvePoint]]
    """For each `max_notes`, on the choosing half."""


def choose(start: HookSetting, judged: JudgedPrompts, seed: int) -> SweepResult:
    limits = sorted({*LIMITS, start.config.max_notes})
    everything = start.with_limits(min(LOWEST_SCORE, start.config.min_score), limits[-1])
    rows = replay(everything, judged, judged.prompts)
    needing = {row.prompt.session for row in rows if row.wanted}
    if len(needing) < FEWEST_SESSIONS:
        raise InputError(
            f"A sweep chooses on half of the sessions and scores on the rest, which takes {FEWEST_SESSIONS} sessions "
            f"that needed a note of this index. The study has {len(needing)}. Freeze more, or try --min-score by hand."
        )
    choosing = choosing_half(rows, seed)
    half = [row for row in rows if row.prompt.session in choosing]
    curves = {limit: _curve(half, limit) for limit in limits}

    reached = [point for point in curves[start.config.max_notes] if point.min_score >= start.config.min_score]
    best, best_f1 = start, _f1(reached[0].precision, reached[0].recall) if reached else 0.0
    # Of equally good settings, the first is the one that names least.
    for limit, curve in curves.items():
        for at in reversed(range(len(curve))):
            if (value := _f1(curve[at].precision, curve[at].recall)) > best_f1 + 1e-12:
                below = curve[at - 1].min_score if at else 0.0
                best, best_f1 = start.with_limits(_short_between(below, curve[at].min_score), limit), value
    thinned = {limit: curve[:: len(curve) // MOST_POINTS + 1] for limit, curve in curves.items()}
    return SweepResult(best, len(choosing), [row.prompt for row in rows if row.prompt.session not in choosing], thinned)


def _f1(precision: float, recall: float) -> float:
    """The harmonic mean of the two."""
    return 2 * precision * recall / (precision + recall) if recall else 0.0


def _curve(rows: Sequence[Replayed], limit: int) -> list[CurvePoint]:
    """A point for each distinct score, the lowest first. A note of unknown need takes its place and is not scored."""
    from sklearn.metrics import precision_recall_curve

    pairs = [
        (label in row.wanted, value)
        for row in rows
        for label, value in zip(row.labels[:limit], row.named.values(), strict=False)
        if label is not None
    ]
    needed, scores = np.array([hit for hit, _ in pairs]), np.array([value for _, value in pairs])
    if not needed.any():
        return []
    precision, recall, thresholds = precision_recall_curve(needed, scores)
    # scikit-learn's recall is of the needed notes that were scored, and some share no word with their prompt.
    recall *= needed.sum() / sum(len(row.wanted) for row in rows)
    return list(map(CurvePoint, thresholds.tolist(), recall.tolist(), precision.tolist()))


def _short_between(below: float, score: float) -> float:
    """A threshold with few digits that lets `score` through and not `below`, near the middle of the gap."""
    for digits in range(1, 13):
        rounded = (round((below + score) / 2, digits), floor(score * 10**digits) / 10**digits)
        if (fitting := next((value for value in rounded if below < value <= score), inf)) < inf:
            return fitting
    return score


@dataclass(frozen=True)
class Sweep:
    choosing_sessions: int
    """The half on which the setting was chosen. No score of the replay is from these."""
    curves: dict[int, list[CurvePoint]]
    """For each `max_notes`, precision against recall on that half."""
    better: bool
    """On the other half, the whole interval of the gain in F1 is above zero."""


@dataclass(frozen=True)
class NotesReplay:
    projects: list[str]
    judge: str
    screening: bool
    prompts: int
    sessions: int
    without_verdict: int
    replayed: Score
    """Of the proposed setting, or of the present one where nothing else is proposed."""
    present: Score | None
    difference: PairedComparison | None
    sweep: Sweep | None


def replay_notes(
    state: State, project: HookProject, present: HookSetting, proposed: HookSetting | None, *, sweep: bool
) -> NotesReplay:
    judged = judged_prompts(state, project, [setting.index.notes for setting in (present, proposed) if setting])
    if sweep:
        return sweep_notes(judged, present, proposed or present, state.protocol.design.seed)
    return _report(judged, judged.prompts, present, proposed)


def sweep_notes(judged: JudgedPrompts, present: HookSetting, start: HookSetting, seed: int) -> NotesReplay:
    """Choose limits for the index of `start` on half of the sessions, and compare with `present` on the rest."""

    choice = choose(start, judged, seed)
    report = _report(judged, choice.held_out, present, choice.setting)
    better = report.difference is not None and (report.difference.f1.low or 0) > 0
    return replace(report, sweep=Sweep(choice.choosing_sessions, choice.curves, better))


def _report(
    judged: JudgedPrompts, prompts: Sequence[JudgedPrompt], present: HookSetting, proposed: HookSetting | None
) -> NotesReplay:
    old_rows = replay(present, judged, prompts)
    old = new = score(present, judged, old_rows)
    difference = None
    if proposed:
        new_rows = replay(proposed, judged, prompts)
        new = score(proposed, judged, new_rows)
        difference = compare(old_rows, new_rows, new.tokens_added - old.tokens_added)
    return NotesReplay(
        projects=sorted(judged.labels),
        judge=judged.judge,
        screening=judged.screening,
        prompts=len(prompts),
        sessions=len({prompt.session for prompt in prompts}),
        without_verdict=judged.without_verdict,
        replayed=new,
        present=old if proposed else None,
        difference=difference,
        sweep=None,
    )
