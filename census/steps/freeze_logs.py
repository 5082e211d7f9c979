"""Read the logs of a freeze. A firing that two logs hold is one firing, also where one of them lost its ids."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from msgspec.structs import astuple, replace

from census.inputs.logs.reader import read_log
from census.inputs.requests import Request
from census.population.state import State
from census.population.union import unite
from frozen.firings import Firing, LoggedRead, LogTally, beginning
from frozen.times import MINUTE

_SECOND = 1000


@dataclass
class Logged:
    firings: list[Firing] = field(default_factory=list)
    """In the order of their ids."""
    reads: list[LoggedRead] = field(default_factory=list)
    tally: LogTally = field(default_factory=LogTally)
    copies: int = 0
    """Rows that were taken for firings of another log, from which they differ in the id or the time's precision."""


def read_logs(state: State, request: Request, frozen: Callable[[], Sequence[Firing]]) -> Logged:
    """`frozen` gives the firings that the study has already. They keep their ids, and so their verdicts."""
    protocol, logged = state.protocol, Logged()
    logs = [
        read_log(log.data, log.name, protocol.log, protocol.timezone, skip_bad=request.skip_bad) for log in request.logs
    ]
    for log in logs:
        logged.reads += log.reads
        for remark in log.remarks:
            state.listener.note(remark)
    tallies = [astuple(log.tally) for log in logs if not log.reads]
    logged.tally = LogTally(*map(sum, zip(*tallies, strict=True)))

    known = list(frozen()) if tallies else []
    sources: list[Sequence[Firing]] = []
    by_log = [log.firings for log in logs]
    # The log that says most of each firing comes first, whatever the order in which they were named.
    for firings in sorted(by_log, key=_vagueness) if len(by_log) > 1 else by_log:
        originals = find_originals(firings, known)
        logged.copies += len(originals)
        sources.append([_as_original(firing, originals.get(firing.id)) for firing in firings] if originals else firings)
        known += sources[-1]
    logged.firings = sorted(unite(sources), key=attrgetter("id"))
    return logged


def _vagueness(firings: Sequence[Firing]) -> tuple[bool, bool, bool, str]:
    return (
        not any(firing.time % MINUTE for firing in firings),
        not any(firing.time % _SECOND for firing in firings),
        all(firing.source_id is None for firing in firings),
        min((firing.id for firing in firings), default=""),
    )


def find_originals(firings: Sequence[Firing], known: Iterable[Firing]) -> dict[str, Firing]:
    """For the id of each firing that is a copy of a known one, that one. Each has at most one copy in a log."""
    unmatched = {firing.id: firing for firing in known}
    if not unmatched:
        return {}
    new = [firing for firing in firings if unmatched.pop(firing.id, None) is None]
    nearby: dict[object, list[Firing]] = {}
    for original in sorted(unmatched.values(), key=attrgetter("time", "id")) if new else ():
        nearby.setdefault(_key(original, original.time), []).append(original)
    originals: dict[str, Firing] = {}
    for firing in sorted(new, key=attrgetter("time", "id")) if nearby else ():
        # A time that was rounded up may be in the next minute.
        for candidates in (nearby.get(_key(firing, firing.time + shift), []) for shift in (0, -_SECOND, _SECOND)):
            if match := next((original for original in candidates if _is_copy(firing, original)), None):
                candidates.remove(match)
                originals[firing.id] = match
                break
    return originals


def _key(firing: Firing, time: int) -> object:
    return firing.session, firing.notes, beginning(firing.prompt), time // MINUTE


def _is_copy(firing: Firing, original: Firing) -> bool:
    """It has the same prompt, no other id, and the same time, of which either may have lost its precision."""
    if None not in (firing.source_id, original.source_id) and firing.source_id != original.source_id:
        return False
    if firing.prompt != original.prompt and not (firing.cut or original.cut):
        return False
    return firing.time in _coarser(original.time) or original.time in _coarser(firing.time)


def _coarser(time: int) -> tuple[int, ...]:
    return time, time - time % _SECOND, round(time, -3), time - time % MINUTE


def _as_original(firing: Firing, original: Firing | None) -> Firing:
    if original is None:
        return firing
    fuller = firing if original.cut and not firing.cut else original
    return replace(original, prompt=fuller.prompt, cut=fuller.cut, columns=firing.columns | original.columns)
