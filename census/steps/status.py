"""What is done, and what is next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from census.inputs.sources import sources_of
from census.population.items import in_sample, left_unfinished, wanted_by
from census.population.state import State
from frozen import ledger, times
from frozen.passes import RELEVANCE, Pass, Tally
from frozen.snapshots import Snapshot, snapshots
from joins.transcripts.scan import find_transcripts
from judging.engine.exchanges import replay

EXPIRY_DAYS, WARNING_DAYS = 30, 23


@dataclass(frozen=True)
class PassStatus:
    name: str
    judge: str
    verdicts: int
    wanted: int
    reported: bool
    screening: bool
    tally: Tally


@dataclass(frozen=True)
class Status:
    head: str
    next: str
    snapshots: list[str] = field(default_factory=list)
    firings: int = 0
    outside: int = 0
    passes: list[PassStatus] = field(default_factory=list)
    joined: bool = False
    reported: bool = False
    expiring: int = 0
    """Transcripts that are new or have grown since they were frozen, and that the client will soon delete."""


def _pass_status(state: State, one: Pass) -> PassStatus:
    definition, question = one.definition, one.definition.question
    items = wanted_by(state, definition)
    if definition.imported and one.finished_at is None:
        items = in_sample(state, question.name, items)
    # A sitting that is running, or was killed, has replies that the ledger does not record yet.
    live = replay(state.files, one.plan) if any(f"/{one.name}/" in name for name in state.files.growing) else None
    done = sum(live.has(item.id, item.seal) if live else bool(one.verdict(item.id, item.seal)) for item in items)
    reported = state.reported(question.name) is one
    tally = live.tally() if live else one.tally
    return PassStatus(one.name, definition.judge, done, len(items), reported, definition.screening, tally)


def _expiring(frozen: Sequence[Snapshot], named: Sequence[Path]) -> int:
    """Looks at sizes and dates only, and only in places that the user has named."""
    sources = [sources_of(one) for one in frozen]
    sizes = {path: size for source in sources for path, size in source.sizes.items()}
    earlier = {path for source in sources for place in source.places if (path := Path(place)).exists()}
    stats = ((path, path.stat()) for path in find_transcripts([*named, *earlier]))
    old = times.now() - WARNING_DAYS * times.DAY
    return sum(
        bool(stat.st_size) and stat.st_size != sizes.get(str(path)) and stat.st_mtime * 1000 < old
        for path, stat in stats
    )


def _next(state: State, passes: Sequence[PassStatus]) -> str:
    if not state.population.counted:
        return "set [windows] in study.toml to hold some firing, then run census status"
    judged = state.reported()
    asked = [(one, told) for one, told in zip(state.passes, passes, strict=True) if not one.definition.imported]
    begun = left_unfinished(state, [one for one, _ in asked])
    for one, told in asked:
        if told.verdicts < told.wanted and (told.reported or one is begun):
            question = one.definition.question.name
            step = "rejudge" if one.definition.repeats else "judge"
            return f"census {step}{f' --question {question}' * (question != RELEVANCE)}"
    if judged is None:
        return "census judge"
    if not judged.definition.imported and not any(one.definition.repeats == judged.name for one in state.passes):
        return "census rejudge"
    if not state.joined:
        return "census join"
    if not state.reported_on:
        return "census report"
    if all(one.definition.by == "model" for one in state.passes):
        return "census label --name YOU"
    return "census bundle census.zip"


def status(state: State, transcripts: Sequence[Path]) -> Status:
    frozen, head = snapshots(state.files), ledger.head(state.files.entries)
    expiring = _expiring(frozen, transcripts)
    if not frozen:
        return Status(head, "census freeze LOG --transcripts PATH", expiring=expiring)
    population, passes = state.population, [_pass_status(state, one) for one in state.passes]
    return Status(
        head,
        _next(state, passes),
        [one.name for one in frozen],
        len(population.counted),
        len(population.firings) - len(population.counted),
        passes,
        state.joined,
        state.reported_on,
        expiring,
    )
