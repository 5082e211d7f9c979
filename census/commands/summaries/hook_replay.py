"""What `census hook try` and `census hook replay` print."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from census.commands.output import explain, say
from census.hooks.config import Config
from census.hooks.config_file import index_line
from census.hooks.matching import locate
from census.hooks.payload import PROMPT
from census.hooks.replay.setting import Scored, TriedPrompt
from frozen.files import write_output
from frozen.plain import one_line
from judging.secrets import masked

if TYPE_CHECKING:
    from census.hooks.replay.backtest import Backtest, RuleBacktest
    from census.hooks.replay.notes import NotesReplay, Score
    from census.hooks.replay.replaying import Replay
    from census.scoring import Changed, PairedComparison, ReplayRate
    from reports.stats.interval import Interval

PROMPT_CHARACTERS = 100
MOST_LISTED = 3
"""Of projects, and of folders."""


def show_tried(tried: TriedPrompt, config: Config) -> None:
    if tried.machine:
        say("The prompt starts with a machine marker, so the hook would skip it.")
        return
    if any(rule.action == "deny" for rule in tried.hook_rules):
        say("The prompt would be refused, so no note would be named.")
    elif config.index:
        limits = f"min_score {config.min_score:g}, max_notes {config.max_notes}"
        say(f"Would name {len(tried.named) or 'no'} note(s) ({limits}){':' if tried.named else '.'}")
    _show_scored(tried.named)
    if tried.not_named:
        say("Next best, and not named:")
        _show_scored(tried.not_named)
    for rule in tried.hook_rules:
        say(f"Hook rule {rule.rule} would {'refuse it' if rule.action == 'deny' else 'fire'}: {rule.message}")
    if not tried.hook_rules and any(rule.event == PROMPT for rule in config.rules):
        say("No hook rule would fire.")
    if on_tools := sum(rule.event != PROMPT for rule in config.rules):
        say(f"{on_tools} hook rule(s) are for tool calls; `census hook replay` tests those.")


def _show_scored(notes: list[Scored]) -> None:
    for scored in notes:
        say(f"{scored.score:7.2f}  {scored.note}   words: {', '.join(scored.words)}")


def as_document(done: Replay) -> dict[str, object]:
    """The replayed setting's scores stand at the top."""
    document = asdict(done.notes) if done.notes else {}
    if done.notes and done.notes.sweep:
        curves = {limit: [point._asdict() for point in curve] for limit, curve in done.notes.sweep.curves.items()}
        document["sweep"] |= {"curves": curves, "lines": _config_lines(done.notes.replayed, done)}
    hook_rules = [asdict(rule) for rule in done.backtest.rules] if done.backtest else []
    return {**document.pop("replayed", {}), **document, "hook_rules": hook_rules}


def show_replay(done: Replay, examples: int) -> None:
    if notes := done.notes:
        _show_basis(notes)
        _show_scores(notes)
        _show_moved(notes)
        if notes.difference:
            _show_changes(notes.difference, examples)
        if missed := list(notes.replayed.missed.items())[:examples]:
            say("\nMost often needed and not named:")
            say("\n".join(f"{count:7,}  {note}" for note, count in missed))
        if notes.sweep:
            _show_proposal(notes, done)
    if done.backtest:
        _show_backtest(done.backtest, done.project, gap=notes is not None)


def what_next(done: Replay) -> str:
    if (notes := done.notes) is None:
        return f"keep the hook rules that fire where they should in {done.config_path}"
    if notes.difference is None:
        if not notes.replayed.missed:
            return "no needed note of the index was missed. To look for limits that name fewer others, add --sweep."
        options = "--index COPY" if done.installed_index else "--against ORIGINAL --index COPY"
        return f"reword a missed note's line in a copy of the index, and replay with {options}; or add --sweep."
    if notes.sweep and not notes.sweep.better:
        return "keep the present limits and reword the missed notes' lines; sweep again when there are more sessions."
    if not notes.difference.prompts_changed:
        return 'to see why a note is or is not named: census hook try "PROMPT", with the same options.'
    return f"if you want this change, {_how_to_deploy(notes.replayed, done)}. Then work as usual, and measure again."


def _how_to_deploy(proposed: Score, done: Replay) -> str:
    if done.installed_index:
        return f"make it in {done.config_path} or the index"
    places = (locate(done.project, source) for source in proposed.index)
    command = ["census", "hook", "install", "--project", done.project, *(f"--index={place}" for place in places)]
    limits = f"min_score = {proposed.min_score!r} and max_notes = {proposed.max_notes}"
    return f"run `{shlex.join(command)}`, and see that {done.config_path} has {limits}"


def write_figure(notes: NotesReplay, path: Path) -> None:
    from reports.charts import sweep_figure
    from reports.render import pictures

    assert notes.sweep and notes.present
    # Limits that no prompt reaches have the same curve, and would hide each other.
    limits: dict[tuple[tuple[float, float], ...], list[str]] = {}
    for limit, curve in notes.sweep.curves.items():
        limits.setdefault(tuple((point.recall, point.precision) for point in curve), []).append(str(limit))
    curves = {f"max_notes {', '.join(alike)}, on the choosing half": points for points, alike in limits.items()}
    marks = {
        f"{name}, on the other half": (score.recall.value, score.precision.value)
        for name, score in (("Present", notes.present), ("Proposed", notes.replayed))
        if score.recall.value is not None and score.precision.value is not None
    }
    write_output(
        path, (pictures.pdf_file if path.suffix.lower() == ".pdf" else pictures.svg_file)(sweep_figure(curves, marks))
    )


def _show_basis(notes: NotesReplay) -> None:
    projects = ", ".join(notes.projects[:MOST_LISTED])
    if more := notes.projects[MOST_LISTED:]:
        projects += f" and {len(more):,} more project(s)"
    basis = f"{notes.prompts:,} prompts in {notes.sessions:,} sessions of {projects}"
    if notes.sweep:
        explain(f"Chosen on {notes.sweep.choosing_sessions:,} sessions, and scored on the other half: {basis}.")
    else:
        explain(f"Replayed {basis}.")
    left_out = f" {notes.without_verdict:,} prompt(s) have no verdict, and are left out." * bool(notes.without_verdict)
    screening = " It is a screening judge, so take these as rough." * notes.screening
    explain(f"The needed notes are by the verdicts of '{notes.judge}', with no correction.{screening}{left_out}\n")


def _show_scores(notes: NotesReplay) -> None:
    sides = [notes.present, notes.replayed] if notes.present else [notes.replayed]
    rows = [
        ["", "Present", "Proposed"][: 1 + len(sides)],
        ["min_score, max_notes", *(f"{side.min_score:g}, {side.max_notes}" for side in sides)],
        ["Notes with verdicts", *(_notes_known(side) for side in sides)],
        ["Precision", *(_share(side.precision) for side in sides)],
        ["Recall", *(_share(side.recall) for side in sides)],
        ["Prompts given a note", *(f"{side.fired.k:,}" for side in sides)],
        ["Tokens added, about", *(f"{side.tokens_added:,}" for side in sides)],
        ["Named, need unknown", *(f"{side.unknown:,}" for side in sides)],
        ["Needed, not in index", *(f"{side.needed_outside_index:,}" for side in sides)],
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    say("\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    explain(
        "\nPrecision is the share of named notes that were needed. Recall is the share of needed notes that were "
        "named, among those in the index. In brackets: 95% intervals."
    )
    if notes.difference and any(side.recall.n != notes.difference.recall_n for side in sides):
        explain(f"The change in recall is over the {notes.difference.recall_n:,} that either index holds.")


def _show_moved(notes: NotesReplay) -> None:
    """Only the reader can tell that a folder with the same file names is no copy."""
    from census.hooks.replay.judged import moved_folders

    sides = filter(None, (notes.present, notes.replayed))
    moved = moved_folders((path, label) for side in sides for path, label in side.notes.items() if label)
    for ours, theirs in moved[:MOST_LISTED]:
        explain(f"Notes under {ours}/ are taken for those of the same names under {theirs}/ in the study.")
    if moved[MOST_LISTED:]:
        explain(f"So are those of {len(moved) - MOST_LISTED:,} more folder(s); --json lists every note.")


def _notes_known(score: Score) -> str:
    return f"{sum(label is not None for label in score.notes.values()):,} of the index's {len(score.notes):,}"


def _share(share: ReplayRate) -> str:
    from reports.wording import limits, percent

    if share.value is None:
        return "none"
    return f"{share.k:,}/{share.n:,} = {percent(share.value)}% ({limits((share.low, share.high))})"


def _points(difference: Interval) -> str:
    from reports.wording import limits, percent

    if difference.value is None:
        return "unknown"
    interval = limits((difference.low, difference.high), "difference")
    return f"{'+' * (difference.value > 0)}{percent(difference.value)} points ({interval})"


def _show_changes(difference: PairedComparison, most: int) -> None:
    from census.scoring import examples

    if not difference.prompts_changed:
        say("\nEvery prompt would be given the same notes.")
        return
    say(f"\n{difference.prompts_changed:,} prompt(s) would change. Paired differences, with 95% intervals:")
    say(f"  Precision  {_points(difference.precision)}\n  Recall     {_points(difference.recall)}")
    tokens = f"{difference.tokens_added:+,}".replace("-", "−")
    say(f"  F1         {_points(difference.f1)}\n  Tokens     {tokens}")
    for verb, prompts in (("gain", difference.gained), ("lose", difference.lost)):
        shown = examples(prompts, most)
        say(f"{len(prompts):,} prompt(s) would {verb} a needed note{', such as:' if shown else '.'}")
        for changed in shown:
            say(f"  {_changed_line(changed)}")


def _changed_line(changed: Changed) -> str:
    cut = one_line(masked(changed.prompt or ""), PROMPT_CHARACTERS)
    return f"{', '.join(note.rpartition('/')[2] for note in changed.notes)}: {cut}"


def _show_proposal(notes: NotesReplay, done: Replay) -> None:
    assert notes.sweep and notes.difference
    if not notes.difference.prompts_changed:
        explain("\nThe sweep found nothing that differs from the present setting on the other half.")
        return
    if notes.sweep.better:
        verdict = "it beats the present one too"
    elif (notes.difference.f1.value or 0) > 0:
        verdict = "its gain could be chance"
    else:
        verdict = "it does not beat the present one, so there is no case for a change"
    explain(f"\nThis setting had the best F1 where it was chosen. On the other half {verdict}.")
    say(f"Its lines for {done.config_path}, above any [heading]:\n")
    say("\n".join(_config_lines(notes.replayed, done)))


def _config_lines(score: Score, done: Replay) -> list[str]:
    index = [index_line(score.index)] if score.index != done.installed_index else []
    return [*index, f"min_score = {score.min_score!r}", f"max_notes = {score.max_notes}"]


def _show_backtest(backtest: Backtest, project: str, *, gap: bool) -> None:
    whose = f"of {project}" if backtest.own_project else f"of any project, as none is known to be of {project}"
    explain("\n" * gap + f"Backtested on {backtest.sessions:,} session(s) {whose}.")
    for rule in backtest.rules:
        say(_rule_line(rule))
        for example in rule.examples:
            say(f"  {example.time[:10]}  {example.tool or 'prompt'}: {example.text}")


def _rule_line(rule: RuleBacktest) -> str:
    what = "prompt(s)" if rule.event == PROMPT else "tool call(s)"
    if not rule.checked:
        why = f"the text that it searches is not known for {rule.unknown:,} {what}"
        return f"Hook rule {rule.rule} was not tested: {why if rule.unknown else f'there were no {what} for it'}."
    unknown = f" {rule.unknown:,} more could not be checked." if rule.unknown else ""
    verb = "refused" if rule.action == "deny" else "fired on"
    return (
        f"Hook rule {rule.rule} would have {verb} {rule.fired:,} of {rule.checked:,} {what}, "
        f"in {rule.sessions:,} session(s).{unknown}"
    )
