"""Seal logs and the events of their transcripts in a snapshot."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

import msgspec
from msgspec.structs import astuple, replace

from census.inputs.logs.reader import read_log
from census.inputs.sources import LogSource, Sources, kept_note_text
from census.population.privacy import sensitive_ids
from census.population.state import State
from census.population.union import days_of, unite
from frozen import snapshots
from frozen.errors import InputError
from frozen.events import Span, Transcript
from frozen.firings import Evidence, Firing, LoggedRead, LogTally
from frozen.ledger import Stored
from frozen.names import checked_name
from frozen.outcomes import Unknown
from frozen.records import FORMAT, decode_lines, digest, encode, encode_document, encode_lines
from frozen.snapshots import Summary
from frozen.store import Store
from joins.outcomes.evidence import gather
from joins.outcomes.join import why_unknown
from joins.outcomes.rebuild import by_session, rebuild, reconcile
from joins.sessions.timelines import Timeline, timelines
from joins.transcripts.scan import find_transcripts, read_transcript, read_transcripts, scanning


@dataclass(frozen=True)
class Frozen:
    """What a freeze found, in this snapshot alone."""

    name: str
    new: bool
    """False where the same input was frozen before, under this name."""
    head: str
    summary: Summary
    days: str
    firings: dict[str | None, int]
    """By window; None is outside all of them."""
    sessions: int
    sessions_matched: int
    unknown: dict[Unknown, int]
    cut: int
    repeats: int


@dataclass
class _Found:
    firings: list[Firing] = field(default_factory=list)
    reads: list[LoggedRead] = field(default_factory=list)
    tallies: list[LogTally] = field(default_factory=list)
    outlines: list[Transcript] = field(default_factory=list)
    """The transcripts without their events, which go straight to the disk."""
    rebuilt: int = 0
    promptless: int = 0
    unrebuildable: dict[str, int] = field(default_factory=dict)


def _scan(path: Path) -> tuple[bytes, bytes]:
    transcript = read_transcript(path)
    return encode(transcript) + b"\n", encode(replace(transcript, events=()))


def _lines(scanned: Iterable[tuple[bytes, bytes]], found: _Found, advance: Callable[[int], None]) -> Iterator[bytes]:
    for line, outline in scanned:
        found.outlines.append(msgspec.json.decode(outline, type=Transcript))
        advance(1)
        yield line


def _name(given: str | None, taken: Sequence[str]) -> str:
    if given is not None:
        return checked_name(given, "a snapshot")
    folded = {name.casefold() for name in taken}
    return next(f"snapshot-{n}" for n in range(len(taken) + 1, 2 * len(taken) + 2) if f"snapshot-{n}" not in folded)


def freeze(
    state: State,
    store: Store,
    logs: Sequence[LogSource],
    places: Sequence[Path],
    *,
    name: str | None,
    skip_bad: bool,
    evidence: bool,
) -> Frozen:
    earlier = snapshots.snapshots(store)
    name = _name(name, [one.name for one in earlier])
    folder, paths, found = f"frozen/{name}/", find_transcripts(places), _Found()
    files: dict[str, Stored] = {}

    def stage(part: str, data: bytes) -> None:
        if data or part == snapshots.IDS:
            files[part] = store.stage(folder + part, [data])

    def stage_firings() -> None:
        stage(snapshots.FIRINGS, encode_lines(found.firings))
        stage(snapshots.IDS, "".join(f"{firing.id}\n" for firing in found.firings).encode())

    # The workers read the transcripts while this process deals with the logs.
    with scanning(paths, _scan) as scanned, state.listener.task("Reading transcripts", len(paths)) as advance:
        _read_logs(state, logs, found, skip_bad=skip_bad)
        stage_firings()
        stage(snapshots.READS, encode_lines(found.reads))
        for number, log in enumerate(logs, 1):
            stage(f"log-{number}{log.suffix}", log.data)
        events = store.stage(folder + snapshots.TRANSCRIPTS, _lines(scanned, found, advance))
    _check_transcripts(state, found, places, has_log=bool(logs))

    sessions: dict[str, Timeline] = {}
    if not logs or any(firing.cut for firing in found.firings):
        sessions = timelines(decode_lines(store.staged(folder + snapshots.TRANSCRIPTS), Transcript, name))
    if not logs:
        _rebuild(state, sessions, found, first=not earlier)
        stage_firings()
    gathered = list(_evidence(state, found.firings, paths, logs)) if evidence else []
    stage(snapshots.EVIDENCE, encode_lines(gathered))

    summary = _summary(found, len(gathered))
    content = digest((sorted(one.sha256 for one in files.values()), sorted(one.sha256 for one in found.outlines)))
    same = next((one for one in earlier if one.entry.inputs["content"] == content), None)
    if same is None:
        if (store.root / folder).exists() or any(one.name.casefold() == name.casefold() for one in earlier):
            raise InputError(f"A snapshot called '{name}' exists, and is never rewritten. Choose another --name.")
        sources = Sources(
            FORMAT,
            secrets.token_hex(16),
            tuple(str(log.path.resolve()) if log.path else log.name for log in logs),
            tuple(str(place.resolve()) for place in places),
            {str(path): path.stat().st_size for path in paths},
            state.protocol.timezone,
            state.protocol.log,
        )
        stage(snapshots.SOURCES, encode_document(sources))
        _seal(store, name, files | {snapshots.TRANSCRIPTS: events}, content, summary)
    return _tell(state, same.name if same else name, same is None, summary, found, sessions)


def _read_logs(state: State, logs: Sequence[LogSource], found: _Found, *, skip_bad: bool) -> None:
    protocol = state.protocol
    read = [read_log(log.data, log.name, protocol.log, protocol.timezone, skip_bad=skip_bad) for log in logs]
    for log in read:
        found.reads += log.reads
        if not log.reads:
            found.tallies.append(log.tally)
        for remark in log.remarks:
            state.listener.note(remark)
    firings = read[0].firings if len(read) == 1 else unite(log.firings for log in read)
    found.firings = sorted(firings, key=attrgetter("id"))


def _check_transcripts(state: State, found: _Found, places: Sequence[Path], *, has_log: bool) -> None:
    if not places or any(one.spans for one in found.outlines):
        return
    where = ", ".join(map(str, places))
    problem = f"No Claude Code or Codex transcript was recognised in {where} ({len(found.outlines)} .jsonl files)."
    if not has_log:
        raise InputError(f"{problem} Check the path.")
    state.listener.note(f"Warning: {problem} The outcomes of these firings are unknown.")


def _rebuild(state: State, sessions: dict[str, Timeline], found: _Found, *, first: bool) -> None:
    firings, found.unrebuildable, found.promptless = rebuild(sessions, state.protocol.log.note_pattern)
    found.firings, found.rebuilt = sorted(firings, key=lambda firing: firing.id), len(firings)
    if firings or not first:
        return
    if found.unrebuildable:
        raise InputError(
            f"Cannot rebuild the firings: these client versions stored none of the hook's text: "
            f"{', '.join(sorted(found.unrebuildable))}. Name the hook's own log: census freeze LOG --transcripts PATH"
        )
    raise InputError(
        "No prompt hook in these transcripts named a note. If your notes are not .md files, set log.note_pattern; "
        "if you have no hook yet, run: census hook install"
    )


def _evidence(
    state: State, firings: Sequence[Firing], paths: Sequence[Path], logs: Sequence[LogSource]
) -> Iterator[Evidence]:
    # A file of kept opens has no text, and would stand in for the transcript's fuller events.
    every = list(read_transcripts(paths, detail=True))
    whole = timelines(file for file in every if file.client != "kept")
    sensitive = sensitive_ids(firings, state.protocol.privacy, timelines(every))
    for session, group in by_session(one for one in firings if one.id not in sensitive).items():
        yield from gather(group, whole.get(session, Timeline()), lambda note: kept_note_text(logs, note))


def _summary(found: _Found, evidence: int) -> Summary:
    damage: Counter[str] = Counter()
    for outline in found.outlines:
        if outline.spans:
            damage.update(outline.damage)
    return Summary(
        log=LogTally(*map(sum, zip(*map(astuple, found.tallies), strict=True))),
        rebuilt=found.rebuilt,
        promptless=found.promptless,
        unrebuildable=found.unrebuildable,
        transcripts=len(found.outlines),
        unrecognised=sum(one.client == "unrecognised" for one in found.outlines),
        damage=dict(damage),
        unknown_rows=sum(sum(one.unknown_rows.values()) for one in found.outlines if one.spans),
        logged_reads=len(found.reads),
        evidence=evidence,
        sensitive_sessions=len({span.session for one in found.outlines for span in one.spans if span.sensitive}),
    )


def _seal(store: Store, name: str, files: dict[str, Stored], content: str, summary: Summary) -> None:
    outputs: dict[str, bytes | Stored] = {f"frozen/{name}/{part}": stored for part, stored in files.items()}
    outputs[f"frozen/{name}/{snapshots.SUMS}"] = snapshots.checksums(files)
    store.commit("freeze", name, files=outputs, inputs={"content": content}, facts=summary)


def _tell(state: State, name: str, new: bool, summary: Summary, found: _Found, sessions: dict[str, Timeline]) -> Frozen:
    spans: dict[str, list[Span]] = {}
    for span in (span for outline in found.outlines for span in outline.spans):
        spans.setdefault(span.session, []).append(span)
    firings, design = found.firings, state.protocol.design
    fired = {firing.session for firing in firings}
    windows = Counter(design.window_of(firing.time) for firing in firings)
    reasons = Counter(why_unknown(firing, spans.get(firing.session, ())) for firing in firings)
    return Frozen(
        name,
        new,
        state.files.entries[-1].hash,
        summary,
        days_of(firings, state.protocol.zone),
        {window: windows[window] for window in (*(design.window_names[:-1] or design.window_names), None)},
        len(fired),
        len(fired & spans.keys()),
        {reason: count for reason, count in reasons.items() if reason},
        sum(firing.cut for firing in reconcile((one for one in firings if one.cut), sessions)),
        sum(count - 1 for count in Counter(one.identity for one in firings if one.source_id is None).values()),
    )
