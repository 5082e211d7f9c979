"""What is done, and what is next."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from census.inputs.sources import sources_of
from census.population.items import in_sample, left_unfinished, wanted_by
from census.population.state import State
from census.steps.next_commands import question_flag
from frozen import ledger, times
from frozen.passes import Pass, Tally, supersedes
from frozen.snapshots import Snapshot, snapshots
from joins.clients.scan import find_transcripts
from judging.journal import replay

EXPIRY_DAYS, WARNING_DAYS = 30, 23


@dataclass(frozen=True)
class PassStatus:
    """How far one pass has got."""

    name: str
    """The pass."""
    judge: str
    """The judge's spec, or the rater's name."""
    verdicts: int
    """The wanted rows that have a verdict which still counts."""
    wanted: int
    """The rows that would make it a finished pass."""
    reported: bool
    """The report's numbers on its question rest on it."""
    screening: bool
    """Its judge is `local`, whose numbers are not fit to publish."""
    tally: Tally
    """Its requests, tokens and cost."""


@dataclass(frozen=True)
class Status:
    """What a study has done so far."""

    head: str
    """The hash of the ledger's last entry; empty where there is none."""
    next: str
    """The command to run next, without --study."""
    snapshots: list[str] = field(default_factory=list)
    """Their names, oldest first."""
    firings: int = 0
    """The rows inside some window."""
    outside: int = 0
    """The rows outside every window."""
    passes: list[PassStatus] = field(default_factory=list)
    """In the order in which they began."""
    joined: bool = False
    """The outcomes are up to date."""
    reported: bool = False
    """The report is up to date."""
    expiring: int = 0
    """Transcripts that are new or have grown since they were frozen, and that the client will soon delete."""
    catalogue: bool = False
    """The rows are human prompts, and not a hook's firings."""


def _pass_status(state: State, pass_: Pass) -> PassStatus:
    definition, question = pass_.definition, pass_.definition.question
    items = wanted_by(state, definition)
    if definition.imported and pass_.finished_at is None:
        items = in_sample(state, question.name, items)
    # A command that is judging now, or was killed, has replies that the ledger does not record yet.
    live = replay(state.files, pass_.plan) if any(f"/{pass_.name}/" in name for name in state.files.growing) else None
    done = sum(live.has(item.id, item.seal) if live else bool(pass_.verdict(item.id, item.seal)) for item in items)
    reported = state.reported(question.name) is pass_
    tally = live.tally() if live else pass_.tally
    return PassStatus(pass_.name, definition.judge, done, len(items), reported, definition.screening, tally)


def _expiring(frozen: Sequence[Snapshot], named: Sequence[Path]) -> int:
    """Looks at sizes and dates only, and only in places that the user has named."""
    sources = [sources_of(snapshot) for snapshot in frozen]
    sizes = {path: size for source in sources for path, size in source.sizes.items()}
    earlier = {path for source in sources for place in source.places if (path := Path(place)).exists()}
    stats = ((path, os.stat(path)) for path in filter(os.path.isfile, find_transcripts([*named, *earlier])))
    old = times.now() - WARNING_DAYS * times.DAY
    return sum(
        bool(stat.st_size) and stat.st_size != sizes.get(path) and stat.st_mtime * 1000 < old for path, stat in stats
    )


def _is_second_opinion(state: State, pass_: Pass) -> bool:
    """A command that names no judge does not go on with one."""
    reported = state.reported(pass_.definition.question.name)
    if pass_.definition.repeats or reported is None or reported is pass_:
        return False
    return state.stays_reported(reported) and not supersedes(pass_.plan, reported.plan)


def _unfinished(state: State, statuses: Sequence[PassStatus]) -> str | None:
    """The command that goes on with a judge's pass that is reported, or was begun last, and lacks verdicts."""
    asked = [pair for pair in zip(state.passes, statuses, strict=True) if not pair[0].definition.imported]
    begun = left_unfinished(state, [pass_ for pass_, _ in asked])
    for pass_, progress in asked:
        if (
            progress.verdicts < progress.wanted
            and (progress.reported or pass_ is begun)
            and not _is_second_opinion(state, pass_)
        ):
            question = pass_.definition.question.name
            step = "rejudge" if pass_.definition.repeats else "judge"
            return f"census {step}{question_flag(question)}"
    return None


def _next(state: State, statuses: Sequence[PassStatus]) -> str:
    if not state.population.counted:
        return "set [windows] in study.toml to hold some row, then run census status"
    if unfinished := _unfinished(state, statuses):
        return unfinished
    if state.of_catalogue and not state.passes and not any(row.notes for row in state.population.counted):
        return "census run --notes PROJECT"
    judged = state.reported()
    if judged is None:
        return "census judge"
    if not judged.definition.imported and not any(pass_.definition.repeats == judged.name for pass_ in state.passes):
        return "census rejudge"
    if not state.joined or not state.reported_on:
        return "census report"
    if all(pass_.definition.by == "model" for pass_ in state.passes):
        return "census label --name YOU"
    return "census bundle census.zip"


def status(state: State, transcripts: Sequence[Path]) -> Status:
    frozen, head = snapshots(state.files), ledger.head(state.files.entries)
    expiring = _expiring(frozen, transcripts)
    if not frozen:
        return Status(head, "census run --transcripts claude", expiring=expiring)
    population, statuses = state.population, [_pass_status(state, pass_) for pass_ in state.passes]
    return Status(
        head,
        _next(state, statuses),
        [snapshot.name for snapshot in frozen],
        len(population.counted),
        len(population.firings) - len(population.counted),
        statuses,
        state.joined,
        state.reported_on,
        expiring,
        state.of_catalogue,
    )
