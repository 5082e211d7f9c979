"""Runs the real pipeline on the synthetic examples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from census.demo import verdicts
from census.demo.session import PROJECT
from census.demo.verdicts import ScriptedJudging
from census.demo.with_hook import generate
from census.demo.without_hook import HOOK_DRAFT, INDEX, REWORDED_INDEX, generate_sessions, project_files
from census.inputs.label_files import write_sheet
from census.protocol.keys import PROTOCOL
from census.steps.freeze import Frozen
from census.study import Ran, Study
from frozen.draws import read_draws, trial_rows
from frozen.errors import InputError
from frozen.files import write_atomic
from frozen.ledger import LEDGER
from frozen.passes import APPLIED, FOLLOWED, NO, NOT_FOLLOWED, OVERLAP, RELEVANCE, RULES, SORTING, YES
from frozen.records import FORMAT, encode
from frozen.snapshots import snapshots

DemoKind = Literal["project", "census", "experiment"]
"""A project with no hook, a census of a hook, and an experiment on a hook."""

PROJECT_FOLDER = "shop"
CHANGES_TO_TRY = (
    "census fix --apply",
    "census label --name YOU",
    f'census hook try "Fix the rounding of prices" --index {PROJECT_FOLDER}/{INDEX}',
    f"census hook replay --against {PROJECT_FOLDER}/{INDEX} --index {PROJECT_FOLDER}/{REWORDED_INDEX}",
    f"census hook replay --index {PROJECT_FOLDER}/{INDEX} --sweep",
    f"census hook replay --settings {PROJECT_FOLDER}/{HOOK_DRAFT}",
)
"""Commands to run in the folder of the project's example."""
_FIRST_LINE = "# The protocol of a synthetic {}, which `census demo` wrote.\n"
_PROTOCOLS: dict[DemoKind, str] = {
    "project": """
[report]
title = "Skills, memory and linked files in a synthetic project"
synthetic = true
""",
    "census": """
[windows]
before = { from = 2026-09-07, to = 2026-10-04 }  # the hook still fired on machine prompts
after = { from = 2026-10-05, to = 2026-11-22 }

[report]
title = "A census of a synthetic example"
synthetic = true

[[claim]]
estimate = "relevant_opened_any"
window = "after"
below = 0.5
""",
    "experiment": """
[experiment]
sessions = 200

[report]
title = "Four ways to deliver a note, in a synthetic example"
synthetic = true
""",
}


def example_in(folder: Path) -> DemoKind | None:
    """The example that an earlier `census demo` left in this folder."""
    protocol = (folder / PROTOCOL).read_bytes() if (folder / PROTOCOL).is_file() else b""
    return next((name for name in _PROTOCOLS if protocol.startswith(_FIRST_LINE.format(name).encode())), None)


def run_demo(study: Study, example: DemoKind, on_frozen: Callable[[Frozen], None] = lambda frozen: None) -> Ran:
    if example_in(study.path) != example:
        if study.path.is_file() or any(study.path.glob("[!.]*")):
            raise InputError(f"{study.path} holds other files. Name an empty folder: census demo DIR")
        write_atomic(study.path / PROTOCOL, (_FIRST_LINE.format(example) + _PROTOCOLS[example]).encode())
    if example == "project":
        return _project(study, on_frozen)
    return _hook(study, on_frozen, experiment=example == "experiment")


def _project(study: Study, on_frozen: Callable[[Frozen], None]) -> Ran:
    if (study.path / LEDGER).exists() and study.state().files.entries[0].format < FORMAT:
        study.listener.note("This folder holds an earlier version's example, which is reported as it stands.")
        return Ran(None, [], study.report())
    made, project, transcripts = generate_sessions(), study.path / PROJECT_FOLDER, study.path / "input/transcripts"
    _write(project, {name: text.encode() for name, text in project_files().items()})
    here = encode(project.resolve().as_posix())[1:-1]  # So that `census fix` finds the project.
    _write(transcripts, {name: data.replace(PROJECT.encode(), here) for name, data in made.transcripts.items()})
    frozen = study.freeze((), transcripts, evidence=True, notes=project / "memory")
    on_frozen(frozen)
    truths = {row.id: made.truth[row.session, row.time] for row in study.state().population.firings}
    judging = ScriptedJudging(study)
    judged = judging.ask(RELEVANCE, verdicts.on_needs(truths), again=True)
    _import_for_trial(study, {row: [reminder.note for reminder in truth.needs] for row, truth in truths.items()})
    study.join()
    judged += judging.ask(APPLIED, verdicts.on_departures(truths), again=True)
    judged += judging.ask(SORTING, verdicts.on_passages)
    judged += judging.ask(RULES, verdicts.on_rules(truths), again=True)
    judged += judging.ask(OVERLAP, verdicts.on_passages)
    return Ran(frozen, judged, study.report())


def _hook(study: Study, on_frozen: Callable[[Frozen], None], *, experiment: bool) -> Ran:
    inputs, world = study.path / "input", generate(experiment=experiment)
    log = inputs / "firings.jsonl"
    if log.is_file() and log.read_bytes() != world.files[log.name] and snapshots(study.state().files):
        study.listener.note("This folder holds an earlier version's example, which is reported as it stands.")
        return Ran(None, [], study.report())
    _write(inputs, world.files)
    study.listener.note(f"Wrote a synthetic log and its transcripts to {inputs}.")
    frozen = study.freeze(log, inputs / "transcripts", evidence=experiment)
    on_frozen(frozen)
    relevant = {row.id: world.relevant[row.source_id or ""] for row in study.state().population.firings}
    judged = [] if experiment else ScriptedJudging(study).ask(RELEVANCE, verdicts.on_firings(relevant), again=True)
    if experiment:
        _import_relevance(study, world.relevant)
        _import_applied(study, {firing: world.applied[firing] for firing, notes in world.relevant.items() if notes})
    else:
        sample = {row for draw in read_draws(study.state().files) for row in draw.sample}
        _import_relevance(study, {row: notes for row, notes in relevant.items() if row in sample})
    _import_for_trial(study, relevant)
    study.listener.note(
        "The labels called 'truth' are known by construction: the generator wrote them, and no person did."
    )
    return Ran(frozen, judged, study.report())


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _import_relevance(study: Study, relevant: Mapping[str, Sequence[str]], *, trial: bool = False) -> None:
    rows = [(key, YES if notes else NO, "; ".join(notes)) for key, notes in relevant.items()]
    _import(study, RELEVANCE, ("answer", "relevant_notes"), rows, trial=trial)


def _import_for_trial(study: Study, relevant: Mapping[str, Sequence[str]]) -> None:
    """Exporting a trial's sheet draws its rows. It is done with no listener, since nobody gets that sheet."""
    Study(study.path).export_labels(trial=True)
    drawn = trial_rows(read_draws(study.state().files), RELEVANCE)
    _import_relevance(study, {row: notes for row, notes in relevant.items() if row in drawn}, trial=True)


def _import_applied(study: Study, applied: Mapping[str, bool]) -> None:
    rows = [(key, FOLLOWED if followed else NOT_FOLLOWED) for key, followed in applied.items()]
    _import(study, APPLIED, ("answer",), rows)


def _import(
    study: Study, question: str, columns: Sequence[str], rows: Iterable[Sequence[str]], *, trial: bool = False
) -> None:
    path = study.path / "input" / f"true-{question}{'-trial' * trial}.csv"
    path.write_bytes(write_sheet(("id", *columns), rows))
    study.import_labels(path, by="construction", name="truth", question=question, trial=trial)
