"""`census hook try` and `census hook replay`: try a change to the hook before making it."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from census.commands.arguments import Project, StudyPath, study_at

Indexes = Annotated[
    list[Path] | None,
    typer.Option(
        "--index",
        metavar="PATH",
        help="A MEMORY.md with a line for each note, or a folder of notes or of skills. Repeatable.",
    ),
]
Memory = Annotated[bool, typer.Option("--memory", help="Add the memory index that Claude Code keeps for the project.")]
MinScore = Annotated[float | None, typer.Option(metavar="X", help="The score that a note needs.")]
MaxNotes = Annotated[int | None, typer.Option(metavar="N", help="The most notes to name.")]
DraftSettings = Annotated[Path | None, typer.Option(metavar="FILE", help="A draft to try in the place of hooks.toml.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print everything as JSON.")]


def try_(
    prompt: Annotated[str, typer.Argument(metavar="PROMPT", help="In quotes; - for standard input.")],
    index: Indexes = None,
    memory: Memory = False,
    min_score: MinScore = None,
    max_notes: MaxNotes = None,
    settings: DraftSettings = None,
    as_json: AsJson = False,
    project: Project = None,
) -> None:
    """Show what the hook would do with a prompt.

    It gives the notes that would be named, with their scores and the words that matched, and the hook rules that would
    fire. Nothing is logged.

    Example: census hook try "Draft the March invoice"
    """
    from dataclasses import asdict

    from census.commands.output import next_step, say
    from census.commands.summaries.hook_replay import show_tried
    from census.hooks.install import project_data
    from census.hooks.replay.setting import ProposedChange, check_usable, read_setting, try_prompt
    from frozen.decoding import as_the_agent_reads

    hook_data = project_data(project)
    setting = read_setting(hook_data, ProposedChange(settings, index or (), memory, min_score, max_notes))
    check_usable(hook_data, setting)
    # Through its bytes, since an ASCII locale garbles the accents of an argument.
    tried = try_prompt(setting, as_the_agent_reads(sys.stdin.buffer.read() if prompt == "-" else os.fsencode(prompt)))
    if as_json:
        say(json.dumps(asdict(tried), indent=1))
    else:
        show_tried(tried, setting.config)
    given = {"--min-score": min_score, "--max-notes": max_notes, "--settings": settings, "--project": project}
    options = [*(("--index", path) for path in index or ()), *(item for item in given.items() if item[1] is not None)]
    same = [str(word) for option in options for word in option] + ["--memory"] * memory
    next_step(f"{shlex.join(['census', 'hook', 'replay', *same])}   # scores this setting on your past prompts")


def replay(
    index: Indexes = None,
    memory: Memory = False,
    min_score: MinScore = None,
    max_notes: MaxNotes = None,
    settings: DraftSettings = None,
    against: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="The index to compare with. Default: the hook's own.")
    ] = None,
    sweep: Annotated[bool, typer.Option("--sweep", help="Propose min_score and max_notes, and draw why.")] = False,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The sweep's .svg or .pdf. Default: hook-sweep.svg.")
    ] = None,
    transcripts: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Backtest hook rules on these transcripts, or on `claude`'s. Repeatable."),
    ] = None,
    examples: Annotated[int, typer.Option(metavar="N", min=0, help="Examples of each kind to show.")] = 3,
    as_json: AsJson = False,
    project: Project = None,
    study: StudyPath = None,
) -> None:
    """Score the hook, or a change to it, on past prompts.

    Notes are scored against a judged catalogue study, and hook rules are backtested. Nothing is sent or edited.

    Example: census hook replay --index notes/MEMORY.draft.md --min-score 0.9
    """
    from census.commands.output import next_step, say, tell, warn
    from census.commands.summaries import hook_replay as summary
    from census.hooks.install import project_data
    from census.hooks.replay.replaying import ReplayOptions, replay_hook
    from census.hooks.replay.setting import ProposedChange
    from frozen.errors import InputError

    if figure and (not sweep or figure.suffix.lower() not in (".svg", ".pdf")):
        raise InputError("--figure is for --sweep, and names a file that ends in .svg or .pdf.")
    change = ProposedChange(settings, index or (), memory, min_score, max_notes)
    asked = ReplayOptions(change, against or (), sweep, transcripts or (), examples, all_prompts=as_json)
    done = replay_hook(project_data(project), study_at(study).state, asked)
    if as_json:
        say(json.dumps(summary.as_document(done), indent=1))
    else:
        summary.show_replay(done, examples)
    for warning in done.warnings:
        warn(warning)
    if done.notes and done.notes.sweep:
        summary.write_figure(done.notes, figure := figure or Path("hook-sweep.svg"))
        tell(f"Wrote {figure}")
    next_step(summary.what_next(done))
