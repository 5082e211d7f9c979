"""Store logs, the events of their transcripts, and notes in a snapshot."""

import dataclasses
import os
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from census.inputs.choices import NO_NOTES, Choices
from census.inputs.requests import FreezeRequest, transcript_files
from census.inputs.sources import (
    LastFreeze,
    SessionEvidence,
    Sources,
    hook_log,
    known_suffix,
    last_freeze,
    remember,
    sources_of,
    watched_files,
)
from census.population.privacy import rules_of
from census.population.state import State
from census.population.union import days_of
from census.steps.freeze_sources import Logged, Scanned, read_logs, scan, spans_by_session
from frozen.catalogue import Supplied
from frozen.errors import InputError
from frozen.events import READER_RULES, Instructions, Listing, Transcript
from frozen.facts import FIRINGS, HOOK_FIRINGS
from frozen.files import checked_name
from frozen.firings import Firing, LogTally
from frozen.outcomes import Unknown
from frozen.records import FORMAT, encode_document
from frozen.snapshot_writer import SnapshotWriter
from frozen.snapshots import Snapshot, Summary, snapshots
from frozen.store import Store
from joins.clients.interface import Client
from joins.clients.registry import TITLES, client_of, with_title
from joins.outcomes.placing import why_unknown
from joins.outcomes.rebuild import rebuild, reconcile
from joins.sessions.timelines import Timeline, timelines

_FEWEST_FIRINGS_A_PROMPT = 0.2


@dataclass(frozen=True)
class Frozen:
    """What a freeze found, in this snapshot alone. In a catalogue study, read "prompt" for "firing"."""

    name: str
    """The snapshot's. After taking in other studies, the names of all their snapshots, with commas between them."""
    new: bool
    """False where the same input was frozen before, under this name."""
    head: str
    """The hash of the ledger's last entry, which can be posted as proof of this moment."""
    summary: Summary
    """What was read, and what could not be."""
    days: str
    """From the first firing's day to the last one's."""
    firings: dict[str | None, int]
    """By window; None is outside all of them."""
    sessions: int
    """Sessions with a firing."""
    sessions_matched: int
    """Those of them that have a transcript."""
    unknown: dict[Unknown, int]
    """Firings whose outcome the transcripts cannot show, by the reason."""
    cut: int
    """Prompts that the log cut short, and that no transcript completes."""
    repeats: int
    """Rows that repeat another row of their log exactly. Each counts as a firing."""
    copies: int = 0
    """Rows that are another log's firings without their ids or exact times. Each firing counts once."""
    unrecognised_file: str = ""
    """The name of one of the files that are in no known format, and were passed over."""
    skipped: tuple[str, ...] = ()
    """What is wrong with each file that could not be read. Everything else was frozen."""


def take_sources(state: State, store: Store, request: FreezeRequest, skipped: Sequence[str] = ()) -> Frozen:
    """A snapshot of the logs, transcripts and notes. `skipped` says what could not be read before this."""
    return _Freeze(state, store, request, skipped).run()


def free_name(given: str | None, earlier: Sequence[Snapshot]) -> str:
    if given is not None:
        return checked_name(given, "a snapshot")
    taken = {snapshot.name.casefold() for snapshot in earlier}
    return next(f"snapshot-{n}" for n in range(len(taken) + 1, 2 * len(taken) + 2) if f"snapshot-{n}" not in taken)


def refuse_mixing(earlier: Sequence[Snapshot], *, catalogue: bool) -> None:
    if earlier and earlier[0].summary.catalogue != catalogue:
        kinds = ("a hook's firings", "human prompts with their catalogue")
        raise InputError(
            f"The rows of this study are {kinds[not catalogue]}, and these would be {kinds[catalogue]}. "
            "A study is of one kind: add --study with the name of a new folder."
        )


def commit_unless_frozen(store: Store, writer: SnapshotWriter, summary: Summary, sources: Sources) -> tuple[str, bool]:
    """Returns the name of the snapshot that holds these facts, and whether it is new."""
    content = writer.content(summary.catalogue)
    for snapshot in writer.earlier:
        if snapshot.entry.inputs["content"] == content:
            before = sources_of(snapshot)
            rules = [[log.private_paths for log in given.hook_logs] for given in (before, sources)]
            if (before.withheld, before.privacy, rules[0]) == (sources.withheld, sources.privacy, rules[1]):
                return snapshot.name, False
    name = writer.name
    if (store.root / "frozen" / name).exists() or any(s.name.casefold() == name.casefold() for s in writer.earlier):
        raise InputError(f"A snapshot called '{name}' exists, and is never rewritten. Choose another --name.")
    writer.commit(summary, encode_document(replace(sources, salt=secrets.token_hex(16))), content)
    return name, True


def _load_what_a_report_needs() -> None:
    """Polars and numpy take about as long to load as the workers take to read a month of transcripts."""
    for module in ("reports.estimates.compute", "reports.files"):
        import_module(module)


class _Freeze:
    """One freeze of logs, transcripts and notes."""

    def __init__(self, state: State, store: Store, request: FreezeRequest, skipped: Sequence[str] = ()) -> None:
        self._skipped = list(skipped)
        self._state, self._store, self._request = state, store, request
        self._writer = SnapshotWriter(store, free_name(request.name, snapshots(store)))
        self._earlier = self._writer.earlier
        self._last = last_freeze(store.root, self._earlier)
        self._catalogue = request.catalogue or state.of_catalogue
        self._scanned = Scanned()

    @cached_property
    def _sessions(self) -> dict[str, Timeline]:
        return timelines(self._writer.transcripts(sorted(set(self._scanned.numbers.values()))))

    def run(self) -> Frozen:
        state, request, writer = self._state, self._request, self._writer
        refuse_mixing(self._earlier, catalogue=self._catalogue)
        paths, stored = transcript_files(request.places, self._store.root), len(writer.outlines)
        # The workers read the transcripts while this process deals with the logs.
        with scan(paths, request, self._last.files, writer, state.listener) as finish_scan:
            logged, request = self._read_logs(), self._request
            writer.add_logs([(known_suffix(log.name), log.data) for log in request.logs])
            rows_are_logged = bool(request.logs) and not self._catalogue and not request.choices.projects
            if rows_are_logged:
                writer.add_rows(logged.firings)
            if request.for_run and not self._earlier:
                _load_what_a_report_needs()
            self._scanned = scanned = finish_scan()
        self._check_transcripts()
        summary = _summary(scanned.outlines)
        rows, summary = self._rows(logged, self._keep_to_projects(logged, summary))
        if not rows_are_logged:
            writer.add_rows(rows)
        writer.add_reads(logged.reads)
        watched = watched_files(self._add_notes() if summary.catalogue else ())

        cut = [row for row in rows if row.cut]
        still_cut = sum(row.cut for row in reconcile(cut, self._sessions)) if cut else 0
        sizes = {path: scanned.read[path].stamp.size for path, number in scanned.numbers.items() if number >= stored}
        sources = self._sources()
        evidence = self._add_evidence(rows, sources) if request.choices.evidence else {}
        summary = replace(summary, evidence=sum(len(session.lines) for session in evidence.values()))
        name, new = commit_unless_frozen(self._store, writer, summary, replace(sources, sizes=sizes))
        newest = snapshots(self._store)[-1].hash
        last = LastFreeze(newest, READER_RULES, name, sources, scanned.read, evidence or self._last.evidence, watched)
        remember(self._store.root, last)
        request.choices.save(self._store.root)

        frozen = tell(state, name, summary, rows, scanned.outlines, new=new, cut=still_cut, copies=logged.copies)
        return dataclasses.replace(frozen, skipped=tuple(dict.fromkeys((*self._skipped, *scanned.unread.values()))))

    def _read_logs(self) -> Logged:
        """A daily freeze goes on without a faulty log, which keeps, since the transcripts will expire."""
        try:
            return read_logs(self._state, self._request, HOOK_FIRINGS if self._catalogue else FIRINGS)
        except InputError as fault:
            if not (self._request.repeated and self._request.places):
                raise
            self._skipped.append(str(fault))
            self._request = dataclasses.replace(self._request, logs=(), may_rebuild=False)
            return Logged()

    def _check_transcripts(self) -> None:
        request, outlines = self._request, self._scanned.outlines
        if self._catalogue and not request.places and not self._earlier:
            raise InputError("A catalogue study's rows are the prompts in transcripts. Add --transcripts claude.")
        if not request.places or request.repeated or any(outline.spans for outline in outlines):
            return
        if self._scanned.unread:
            raise InputError(min(self._scanned.unread.values()))
        where = ", ".join(map(str, request.places))
        problem = (
            f"No transcript was recognised in {where} ({len(outlines)} .jsonl files). These can be read: {TITLES}."
        )
        if not request.logs or self._catalogue:
            raise InputError(f"{problem} Check the path.")
        self._state.listener.note(f"Warning: {problem} The outcomes of these firings are unknown.")

    def _keep_to_projects(self, logged: Logged, summary: Summary) -> Summary:
        tally, left_out = logged.tally, 0
        if (sessions := self._scanned.sessions) is not None:
            left_out = sum(firing.session not in sessions for firing in logged.firings)
            logged.firings = [firing for firing in logged.firings if firing.session in sessions]
            logged.reads = [read for read in logged.reads if read.session in sessions]
        tally = replace(tally, rows=tally.rows - left_out, firings=tally.firings - left_out)
        return replace(summary, log=tally, other_projects=left_out, logged_reads=len(logged.reads))

    def _rows(self, logged: Logged, summary: Summary) -> tuple[list[Firing], Summary]:
        """A log's firings; or those rebuilt from the transcripts; or, where no hook named a note, the prompts."""
        request, pattern = self._request, self._state.protocol.log.note_pattern
        if not self._catalogue and (request.logs or not request.may_rebuild):
            return logged.firings, summary
        if not self._catalogue:
            rows, unrebuildable, promptless = rebuild(self._sessions, pattern)
            if self._earlier or (rows and (request.hook or pattern or not self._names_notes_rarely(rows))):
                summary = replace(summary, rebuilt=len(rows), unrebuildable=unrebuildable, promptless=promptless)
                return rows, summary
            if not rows:
                self._no_hook(sorted(unrebuildable))
        return self._prompts(logged, summary)

    def _names_notes_rarely(self, firings: Sequence[Firing]) -> bool:
        """As when a plugin's hook mentions a file now and then. If so, the user is told how to study it."""
        from joins.outcomes.prompts import prompt_rows

        prompts = len(prompt_rows(self._sessions, self._state.protocol.design.machine_markers))
        if is_rare := len(firings) < _FEWEST_FIRINGS_A_PROMPT * prompts:
            self._state.listener.note(
                f"A hook named a file or a skill at only {len(firings):,} of {prompts:,} prompts, so each prompt is a "
                "row. To study that hook instead, start another study with: --hook --study hook-study"
            )
        return is_rare

    def _no_hook(self, versions: Sequence[str]) -> None:
        name_the_log = "census freeze LOG --transcripts PATH"
        if self._request.hook:
            raise InputError(f"No hook named a note in these transcripts. Name the hook's own log: {name_the_log}")
        if self._state.protocol.log.note_pattern:
            raise InputError(
                "log.note_pattern finds no note in any hook's text in these transcripts. Correct it, or name the "
                f"hook's own log: {name_the_log}. For a census of skills and memory, add --catalogue."
            )
        clients = list(map(with_title, versions))
        shown = ", ".join(clients) if len(clients) < 4 else f"{clients[0]} and {len(clients) - 1} other versions"
        events = (event for timeline in self._sessions.values() for event in timeline.events)
        if versions and not self._request.for_run and not any(isinstance(e, Listing | Instructions) for e in events):
            # A study's kind cannot be changed later, and here it would be a guess.
            raise InputError(
                f"{shown} stored neither a hook's text nor the skills and memory in force. If you had a "
                f"hook, name its log: {name_the_log}. For a census of skills and memory, add --notes PATH, "
                "or use `census run`."
            )
        self._state.listener.note("No hook named a note in these transcripts, so each human prompt is a row.")
        if versions and not self._request.for_run:
            self._state.listener.note(
                f"{shown} stored none of a hook's text. If you had a hook, name its log in a new study: {name_the_log}"
            )

    def _prompts(self, logged: Logged, summary: Summary) -> tuple[list[Firing], Summary]:
        from joins.outcomes.prompts import prompt_rows

        rows = list(prompt_rows(self._sessions, self._state.protocol.design.machine_markers))
        if not rows and not self._earlier:
            raise InputError("These transcripts hold no prompt that a person typed. Check --transcripts.")
        self._writer.add_hook_firings(logged.firings)
        skipped, torn = summary.log.skipped, summary.log.torn
        tally = LogTally(rows=skipped + torn, skipped=skipped, torn=torn)
        return rows, replace(summary, log=tally, rebuilt=len(rows), catalogue=True, hook_firings=len(logged.firings))

    def _add_notes(self) -> list[Supplied]:
        """What `--notes` names, and the files of each project that is on this machine."""
        request, supplied = self._request, list[Supplied]()
        from census.inputs.notes import Reading, found_notes, read_notes
        from joins.reminders.projects import places

        spans = [span for outline in self._scanned.outlines for span in outline.spans]
        reading = Reading(request.choices.evidence, min((span.first for span in spans), default=0), self._skip)
        for path in sorted(request.choices.notes, key=Path):
            if path not in request.new_notes and not os.path.exists(path):
                self._state.listener.note(f"Warning: {path} is gone. To forget it: --notes {NO_NOTES}")
                continue
            try:
                supplied += read_notes(path, reading)
            except InputError as fault:
                if path in request.new_notes:
                    raise
                self._skip(fault)
        clients: dict[str, set[Client]] = {}
        for session, place in places(self._sessions).items():
            versions = (version for span in self._sessions[session].spans for version in span.versions)
            clients.setdefault(place.project, set()).update(map(client_of, versions))
        try:
            supplied += found_notes(clients, request.places, reading)
        except InputError as fault:
            self._skip(fault)
        self._writer.add_supplied(supplied)
        return supplied

    def _skip(self, fault: InputError) -> None:
        self._skipped.append(str(fault))

    def _sources(self) -> Sources:
        request, protocol = self._request, self._state.protocol
        return Sources(
            FORMAT,
            salt="",
            logs=tuple(str(log.path.resolve()) if log.path else log.name for log in request.logs),
            places=tuple(str(place.resolve()) for place in request.places),
            sizes={},
            timezone=protocol.timezone,
            settings=protocol.log,
            study=str(self._store.root.resolve()),
            notes=request.choices.notes,
            projects=request.choices.projects,
            skip_bad=request.skip_bad,
            evidence=request.choices.evidence,
            hook_logs=tuple(filter(None, map(hook_log, request.logs))),
            unread=tuple(self._scanned.unread),
        )

    def _add_evidence(self, rows: Sequence[Firing], sources: Sources) -> dict[str, SessionEvidence]:
        from census.steps.freeze_evidence import add_evidence

        folders = {span.cwd for outline in self._scanned.outlines for span in outline.spans if span.cwd}
        every = [*map(sources_of, self._earlier), sources]
        rules = rules_of(self._state.protocol.privacy, self._store.root, every, folders)
        whole = reconcile(rows, self._sessions) if any(row.cut for row in rows) else rows
        sensitive = dataclasses.replace(rules, choices=Choices()).sensitive(whole, self._sessions)
        allowed = sorted((row for row in rows if row.id not in sensitive), key=attrgetter("id"))
        return add_evidence(
            self._writer, allowed, self._scanned, self._sessions, self._request.logs, self._last.evidence
        )


def _summary(outlines: Sequence[Transcript]) -> Summary:
    read = [outline for outline in outlines if outline.spans]
    return Summary(
        transcripts=len(outlines),
        unrecognised=sum(outline.client == "unrecognised" for outline in outlines),
        damage=dict(sum((Counter(outline.damage) for outline in read if outline.damage), Counter[str]())),
        unknown_rows=sum(sum(outline.unknown_rows.values()) for outline in read),
        unmarked_machine_prompts=sum(span.unmarked_machine_prompts for outline in read for span in outline.spans),
        sensitive_sessions=len({span.session for outline in read for span in outline.spans if span.sensitive}),
    )


def tell(
    state: State,
    name: str,
    summary: Summary,
    rows: Sequence[Firing],
    outlines: Sequence[Transcript],
    *,
    new: bool,
    cut: int,
    copies: int = 0,
) -> Frozen:
    spans, design = spans_by_session(outlines), state.protocol.design
    sessions = {row.session for row in rows}
    windows = Counter(design.window_of(row.time) for row in rows)
    reasons = Counter(why_unknown(row, spans.get(row.session, ())) for row in rows)
    return Frozen(
        name,
        new,
        state.files.entries[-1].hash,
        summary,
        days_of(rows, state.protocol.zone),
        {window: windows[window] for window in (*(design.window_names[:-1] or design.window_names), None)},
        len(sessions),
        len(sessions & spans.keys()),
        {reason: count for reason, count in reasons.items() if reason},
        cut,
        sum(count - 1 for count in Counter(row.identity for row in rows if row.source_id is None).values()),
        copies,
        min((outline.source for outline in outlines if outline.client == "unrecognised"), default=""),
    )
