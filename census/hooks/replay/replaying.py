"""One run of `census hook replay`: the notes where there are verdicts for them, and the hook rules if there are any."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from census.hooks.folder import HookData
from census.hooks.replay.backtest import Backtest, backtest_study, backtest_transcripts
from census.hooks.replay.judged import HookProject, NotJudged, hook_project
from census.hooks.replay.notes import NotesReplay, replay_notes
from census.hooks.replay.setting import HookSetting, ProposedChange, check_usable, read_config, read_setting
from census.population.state import State
from census.scoring import examples
from census.steps.shown import mark_shown
from frozen.errors import InputError
from frozen.hook_data import CONFIG
from frozen.passes import RELEVANCE


@dataclass(frozen=True)
class ReplayOptions:
    change: ProposedChange
    against: Sequence[Path] = ()
    """An index to stand for the present one."""
    sweep: bool = False
    transcripts: Sequence[str] = ()
    """For the hook rules, in the place of the study's snapshots."""
    examples: int = 3
    all_prompts: bool = False
    """Every gained and lost prompt will be shown, and not only the examples."""

    @property
    def about_notes(self) -> bool:
        return self.sweep or bool(self.against) or replace(self.change, settings=None) != ProposedChange()


@dataclass(frozen=True)
class Replay:
    notes: NotesReplay | None
    backtest: Backtest | None
    warnings: list[str]
    project: str
    config_path: str
    installed_index: list[str]
    """The sources that hooks.toml names today."""


def replay_hook(hook_data: HookData, open_study: Callable[[], State], asked: ReplayOptions) -> Replay:
    proposed, open_study = read_setting(hook_data, asked.change), cache(open_study)
    check_usable(hook_data, proposed, needs_index=asked.about_notes)
    if asked.transcripts and not proposed.rules:
        raise InputError(
            "--transcripts is for hook rules, and there is none. Add one, or name a draft with --settings."
        )
    project, notes, warnings = hook_project(hook_data), None, []
    if proposed.config.index and (asked.about_notes or not asked.transcripts):
        try:
            notes = _replay_notes(hook_data, project, open_study(), proposed, asked)
        except NotJudged as error:
            if asked.about_notes or not proposed.rules:
                raise
            warnings.append(f"Only the hook rules were replayed. {error}")
    if notes and "content" in proposed.config.arms and not all(map(os.path.isfile, proposed.index.notes)):
        warnings.append(
            "Some notes of the index are missing, so the tokens that the content arm would add leave their text out. "
            "Keep a copy of an index in the folder of the original."
        )
    # A draft that holds only hook rules must not bring a sensitive session's text into the examples.
    installed = read_config(hook_data)
    proposed.config.private_paths = [*proposed.config.private_paths, *installed.private_paths]
    backtest = None
    if asked.transcripts:
        backtest = backtest_transcripts(asked.transcripts, project, proposed, asked.examples)
    elif proposed.rules:
        backtest = backtest_study(open_study(), project, proposed, asked.examples)
        warnings += _study_lacks(open_study(), backtest)
    warnings += [rule.stopped for rule in (backtest.rules if backtest else ()) if rule.stopped]
    return Replay(notes, backtest, warnings, hook_data.project, hook_data.path(CONFIG), installed.index)


def _study_lacks(state: State, backtest: Backtest) -> list[str]:
    lacks = [] if state.of_catalogue else ["the sessions in which no note was named"]
    if backtest.without_transcript:
        lacks.append(f"the transcripts of {backtest.without_transcript:,} session(s)")
    if any(rule.unknown for rule in backtest.rules if not rule.stopped):
        lacks.append("some of the text that these hook rules search")
    remedy = "Claude Code's own transcripts hold everything: add --transcripts claude, or their folder."
    return [f"The study lacks {', and '.join(lacks)}. {remedy}"] if lacks else []


def _replay_notes(
    hook_data: HookData, project: HookProject, state: State, proposed: HookSetting, asked: ReplayOptions
) -> NotesReplay:
    present = read_setting(hook_data, ProposedChange(indexes=asked.against))
    if not present.config.index:
        # With no hook yet, other limits are compared with the defaults on the same index.
        present = present.with_index_of(proposed)
    differs = asked.change.settings is not None or present.naming != proposed.naming
    notes = replay_notes(state, project, present, proposed if differs else None, sweep=asked.sweep)
    if notes.difference:
        lists = (notes.difference.gained, notes.difference.lost)
        shown = (changed if asked.all_prompts else examples(changed, asked.examples) for changed in lists)
        mark_shown(state, "replay", {prompt.id for changed in shown for prompt in changed}, RELEVANCE)
    return notes
