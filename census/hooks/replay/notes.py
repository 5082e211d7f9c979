"""A replay of the hook's naming of notes, from its settings to what is reported."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from census.hooks.replay.judged import JudgedPrompt, JudgedPrompts, judged_prompts
from census.hooks.replay.project import HookProject
from census.hooks.replay.scoring import PairedComparison, Score, compare, replay, score
from census.hooks.replay.setting import HookSetting
from census.population.state import State

if TYPE_CHECKING:
    from census.hooks.replay.sweep import CurvePoint


@dataclass(frozen=True)
class Sweep:
    choosing_sessions: int
    """The half on which the setting was chosen. No score of the replay is from these."""
    curves: "dict[int, list[CurvePoint]]"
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
    from census.hooks.replay.sweep import choose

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
