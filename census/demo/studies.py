"""Runs the real pipeline on the synthetic example."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from census.demo.world import World, generate
from census.inputs.label_files import write_sheet
from census.protocol.keys import PROTOCOL
from census.steps.freeze import Frozen
from census.study import Ran, Study
from frozen.draws import read_draws
from frozen.errors import InputError
from frozen.files import write_atomic
from frozen.passes import APPLIED, FOLLOWED, NO, RELEVANCE, YES
from frozen.store import Store

_FIRST_LINE = "# The protocol of a synthetic {}, which `census demo` wrote.\n"
_CENSUS = """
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
"""
_EXPERIMENT = """
[report]
title = "Four ways to deliver a note, in a synthetic example"
synthetic = true
"""


def run_demo(study: Study, *, experiment: bool, on_frozen: Callable[[Frozen], None]) -> Ran:
    inputs, world = study.path / "input", generate(experiment=experiment)
    _prepare(study.path, experiment=experiment)
    for name, data in world.files.items():
        (inputs / name).parent.mkdir(parents=True, exist_ok=True)
        (inputs / name).write_bytes(data)
    study.listener.note(f"Wrote a synthetic log and its transcripts to {inputs}.")
    frozen = study.freeze(inputs / "firings.jsonl", inputs / "transcripts", evidence=experiment)
    on_frozen(frozen)
    if experiment:
        judged = []
        _import(study, RELEVANCE, _relevance(world, world.relevant))
        answers = {
            key: FOLLOWED if world.applied[key] else "not followed" for key, notes in world.relevant.items() if notes
        }
        _import(study, APPLIED, [(key, answer, "") for key, answer in answers.items()])
    else:
        judged = [study.judge(), study.rejudge()]
        store = Store(study.path)
        store.load()
        drawn = {row for draw in read_draws(store) for row in draw.sample}
        _import(study, RELEVANCE, _relevance(world, (row.source_id or "" for row in study.export() if row.id in drawn)))
    study.listener.note(
        "The labels called 'truth' are known by construction: the generator wrote them, and no person did."
    )
    return Ran(frozen, judged, study.report())


def _prepare(folder: Path, *, experiment: bool) -> None:
    first, protocol = _FIRST_LINE.format("experiment" if experiment else "census"), folder / PROTOCOL
    if protocol.is_file() and protocol.read_bytes().startswith(first.encode()):
        return
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files. Name an empty folder: census demo DIR")
    write_atomic(protocol, (first + (_EXPERIMENT if experiment else _CENSUS)).encode())


def _relevance(world: World, keys: Iterable[str]) -> list[Sequence[str]]:
    return [(key, YES if world.relevant[key] else NO, "; ".join(world.relevant[key])) for key in keys]


def _import(study: Study, question: str, rows: Iterable[Sequence[str]]) -> None:
    path = study.path / "input" / f"true-{question}.csv"
    path.write_bytes(write_sheet(("id", "answer", "relevant_notes"), rows, "csv"))
    study.import_labels(path, by="construction", name="truth", question=question)
