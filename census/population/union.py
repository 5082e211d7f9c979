"""The population: the union of the snapshots, in which each firing counts once."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from functools import cached_property
from operator import attrgetter
from sys import intern
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from census.inputs.sources import sources_of
from census.population.privacy import BY_OTHER_STUDY, OLD_TRANSCRIPT, PrivacyRules, rules_of
from census.population.relatives import with_relatives
from census.protocol.keys import Protocol
from frozen.catalogue import Described
from frozen.errors import InputError
from frozen.events import Prompt
from frozen.facts import FIRINGS, HOOK_FIRINGS, READS
from frozen.firings import Evidence, Firing, Identity, LoggedRead, beginning
from frozen.passes import seal_of_turn
from frozen.records import digest, encode
from frozen.snapshots import Snapshot, each_once, evidence_of, firings_by_snapshot, spans_by_snapshot, transcripts_of
from frozen.store import Store
from frozen.times import MINUTE, from_millis, parse_iso
from joins.outcomes.rebuild import by_session, machine_rows, reconcile
from joins.sessions.timelines import Timeline, timelines

if TYPE_CHECKING:
    from census.population.catalogue import Catalogues
    from census.population.turns import ShownTurn


def _fullness(tied: Sequence[Firing]) -> tuple[int, int, int, int, bytes]:
    whole, characters = sum(not row.cut for row in tied), sum(len(row.prompt) for row in tied)
    return len(tied), whole, characters, sum(len(row.columns) for row in tied), encode(tied)


def unite(sources: Sequence[Sequence[Firing]]) -> list[Firing]:
    """The fullest prompt wins. Exact ties are numbered within a source, so they come from one source together."""
    if len(sources) == 1:
        return list(sources[0])
    best: dict[Identity, list[Firing]] = {}
    for source in sources:
        ties: dict[Identity, list[Firing]] = {}
        for firing in source:
            ties.setdefault(firing.identity, []).append(firing)
        for identity, tied in ties.items():
            held = best.setdefault(identity, tied)
            if held is not tied and held != tied and _fullness(tied) > _fullness(held):
                best[identity] = tied
    return [firing for tied in best.values() for firing in tied]


def days_of(firings: Sequence[Firing], zone: tzinfo) -> str:
    """From the first firing's day to the last one's."""
    times = [firing.time for firing in firings]
    ends = (from_millis(time).astimezone(zone).date().isoformat() for time in (min(times), max(times))) if times else ()
    return " to ".join(dict.fromkeys(ends))


def _shifted(group: Sequence[Firing]) -> Iterator[tuple[Firing, Firing]]:
    """Pairs with one id, or apart by a whole offset of a time zone, or by the seconds that a spreadsheet drops."""
    first: dict[object, Firing] = {}
    for row in sorted(group, key=attrgetter("time", "id")):
        keys = [("offset", row.time % (15 * MINUTE)), ("minute", row.time // MINUTE), ("id", row.source_id or row.id)]
        if earlier := next((first[key] for key in keys if key in first), None):
            yield earlier, row
        first |= {key: row for key in keys if key not in first}


class _SpanFacts(NamedTuple):
    marked: bool
    """A hook marked some session as sensitive."""
    frozen_at: dict[str, int]
    ends: dict[str, tuple[int, int]]
    """For each session, the time of its last event, and the place of the snapshot that first held that event."""
    folders: set[str]
    """Those that the sessions worked in."""
    unmarked_machine_prompts: bool
    """Some prompt was sent by no person, though its text does not show it."""


class Population:
    """Each part is read from the snapshots when it is first wanted."""

    def __init__(self, snapshots: Sequence[Snapshot], protocol: Protocol) -> None:
        names = [snapshot.name for snapshot in snapshots]
        if strangers := set(protocol.exclude) - set(names):
            raise InputError(f"The protocol excludes '{min(strangers)}', and the snapshots are: {', '.join(names)}.")
        self.snapshots = [snapshot for snapshot in snapshots if snapshot.name not in protocol.exclude]
        self._with_excluded = snapshots
        self._protocol = protocol
        self.of_catalogue = any(snapshot.summary.catalogue for snapshot in snapshots)

    @cached_property
    def firings(self) -> list[Firing]:
        """The rows, in the order of their ids, so that nothing downstream can depend on the order of a file."""
        rows = unite(firings_by_snapshot(self.snapshots))
        self.__dict__["_row_sessions"] = {row.session for row in rows}
        if self.of_catalogue:
            rows = self._catalogues.fill(rows)
        elif any(row.cut or row.rebuilt_from for row in rows):
            rows = reconcile(rows, self.sessions)
        return sorted(rows, key=attrgetter("id"))

    @cached_property
    def _catalogues(self) -> "Catalogues":
        from census.population.catalogue import Catalogues

        return Catalogues(self.snapshots, self.sessions, replace(self._protocol, privacy=self.privacy.table))

    @property
    def catalogues(self) -> "Catalogues":
        """In a catalogue study, what was in force at each row."""
        _ = self.firings
        return self._catalogues

    @cached_property
    def hook_firings(self) -> list[Firing]:
        """In a catalogue study, the firings in a hook's log. They are no rows."""
        return sorted(unite(firings_by_snapshot(self.snapshots, HOOK_FIRINGS)), key=attrgetter("id"))

    @property
    def logged_reads(self) -> set[LoggedRead]:
        return set(each_once(self.snapshots, READS, LoggedRead))

    @cached_property
    def windows(self) -> dict[str, str | None]:
        return {firing.id: self._protocol.design.window_of(firing.time) for firing in self.firings}

    @cached_property
    def counted(self) -> list[Firing]:
        return [firing for firing in self.firings if self.windows[firing.id] is not None]

    @property
    def days(self) -> str:
        return days_of(self.firings, self._protocol.zone)

    def is_machine(self, firing: Firing) -> bool:
        markers = self._protocol.design.machine_markers
        return firing.id in self._machine_by_transcript or firing.prompt.lstrip().startswith(markers)

    @cached_property
    def _machine_by_transcript(self) -> set[str]:
        """Firings whose prompt the client marked as sent by no person."""
        if self.of_catalogue or not self._spans.unmarked_machine_prompts:
            return set()
        return machine_rows(self.firings, self.sessions)

    @cached_property
    def human(self) -> set[str]:
        return {firing.id for firing in self.counted if not self.is_machine(firing)}

    @cached_property
    def seals(self) -> dict[str, str]:
        """For each row, a hash of what the judge of relevance is shown. A verdict lapses when it changes."""
        if not self.of_catalogue:
            return self.prompt_seals
        seals = {}
        for row in self.firings:
            turn = digest((self.whole_seal(row), self.turns[row.id]), 8)
            seals[row.id] = seal_of_turn(self.prompt_seals[row.id], turn, self.catalogues.of(row).left_out_at)
        return seals

    def whole_seal(self, row: Firing) -> str:
        """In a catalogue study, a hash of the prompt and its catalogue that stays when a note is left out."""
        return digest((row.session, row.time, row.prompt, self.catalogues.of(row).whole_seal), 12)

    @cached_property
    def prompt_seals(self) -> dict[str, str]:
        """The part of each seal that covers the prompt and its notes."""
        # The session and the time are never published, so nobody can test a guess at a prompt against a seal.
        if self.of_catalogue:
            in_force = self.catalogues.of
            return {row.id: digest((row.session, row.time, row.prompt, in_force(row).seal), 12) for row in self.firings}
        # Interned, since each verdict holds its row's seal too.
        return {row.id: intern(digest((row.session, row.time, row.prompt), 12)) for row in self.firings}

    @cached_property
    def turns(self) -> dict[str, "ShownTurn"]:
        """In a catalogue study, what came before each row's prompt, and what the agent then did."""
        from census.population.turns import shown_turns

        markers = self._protocol.design.machine_markers
        return shown_turns(self.firings, self.sessions, self.catalogues.places, self.privacy, markers)

    @cached_property
    def _spans(self) -> _SpanFacts:
        marked, unmarked, folders = False, False, set[str]()
        frozen_at, ends = dict[str, int](), dict[str, tuple[int, int]]()
        for place, (snapshot, spans) in enumerate(spans_by_snapshot(self._with_excluded)):
            marked = marked or any(span.sensitive for span in spans)
            unmarked = unmarked or any(span.unmarked_machine_prompts for span in spans)
            folders |= {span.cwd for span in spans if span.cwd}
            time = parse_iso(snapshot.summary.first_frozen or snapshot.entry.time)
            for span in spans:
                if span.session not in ends or span.last > ends[span.session][0]:
                    ends[span.session] = span.last, place
                if snapshot.name not in self._protocol.exclude:
                    frozen_at[span.session] = max(time, frozen_at.get(span.session, time))
        return _SpanFacts(marked, frozen_at, ends, folders, unmarked)

    @property
    def frozen_at(self) -> dict[str, int]:
        """For each session, the time of the last freeze that held a transcript of it."""
        return self._spans.frozen_at

    @cached_property
    def privacy(self) -> PrivacyRules:
        """Every rule in force. A bundle has only its protocol's: nothing in it may lead to the reader's own files."""
        files = self._with_excluded[0].files
        if not isinstance(files, Store):
            return PrivacyRules(self._protocol.privacy)
        sources = list(map(sources_of, self._with_excluded))
        return rules_of(self._protocol.privacy, files.root, sources, self._spans.folders)

    @cached_property
    def withheld(self) -> dict[str, str]:
        """The id of each sensitive row, with the reason. Excluding a snapshot hides nothing from this decision."""
        whole = dict.fromkeys(self._outrun_sessions() if self.privacy.table.paths else (), OLD_TRANSCRIPT)
        whole |= dict.fromkeys(self._sessions_of_replaced_rows(), BY_OTHER_STUDY)
        of_sessions = {row.id: whole[row.session] for row in self.firings if row.session in whole} if whole else {}
        return of_sessions | self._withheld_by_rules()

    def _sessions_of_replaced_rows(self) -> set[str]:
        """Those with a row that another study withheld, and that may be here under another id, as from a log."""
        replaced = self.privacy.withheld.difference(row.id for row in self.firings) if self.privacy.withheld else ()
        frozen = each_once(self._with_excluded, FIRINGS, Firing) if replaced else ()
        return {row.session for row in frozen if row.id in replaced}

    def _outrun_sessions(self) -> set[str]:
        """Those with a firing that came after the end of their transcript.

        Within one freeze that can be the log's clock, so there the transcript must also lack the firing's prompt.
        """
        ends = self._spans.ends
        late = [row for row in self.firings if row.session in ends and row.time > ends[row.session][0]]
        outrun = set[str]()
        for session, rows in by_session(row for row in late if row.time > ends[row.session][0] + MINUTE).items():
            events = self.sessions[session].events if session in self.sessions else ()
            prompts = {beginning(event.text) for event in events if isinstance(event, Prompt)}
            if not all(beginning(row.prompt) in prompts for row in rows):
                outrun.add(session)
        for place, snapshot in enumerate(self._with_excluded):
            held = set(snapshot.ids()) if late else set()
            outrun |= {row.session for row in late if row.id in held and place > ends[row.session][1]}
            late = [row for row in late if row.id not in held]
        return outrun

    def _withheld_by_rules(self) -> dict[str, str]:
        rules, rows, every = self.privacy, self.firings, self._with_excluded
        if len(every) > len(self.snapshots) and (rules.need_events or rules.table.prompts or self._spans.marked):
            sessions = timelines(transcripts_of(every))
            fullest = {row.id: row for row in unite(firings_by_snapshot(every))}
            completed = reconcile((fullest[row.id] for row in rows if row.cut and row.id in fullest), sessions)
            fullest |= {row.id: row for row in completed}
            return rules.sensitive((fullest[row.id] if row.cut else row for row in rows), sessions)
        return rules.sensitive(rows, self.sessions if rules.need_events or self._spans.marked else {})

    @cached_property
    def sensitive(self) -> set[str]:
        return set(self.withheld)

    def is_sensitive_entry(self, entry: Described) -> bool:
        """Whether a note of a catalogue, or a written rule, must not go to a remote judge."""
        return self.privacy.is_private_entry(entry)

    @cached_property
    def lookalikes(self) -> set[str]:
        """Firings that another snapshot seems to hold at another time, as after a change of `timezone`."""
        if len(self.snapshots) < 2 or self.of_catalogue:
            return set()
        alike: dict[object, list[Firing]] = {}
        for row in self.firings:
            alike.setdefault((row.session, row.notes, beginning(row.prompt)), []).append(row)
        pairs = [(a.id, b.id) for group in alike.values() if len(group) > 1 for a, b in _shifted(group)]
        for snapshot in reversed(self.snapshots):
            held = set(snapshot.ids()) if pairs else set()
            pairs = [pair for pair in pairs if not held.issuperset(pair)]
        return {later for _, later in pairs}

    @cached_property
    def _row_sessions(self) -> set[str]:
        return {row.session for row in each_once(self.snapshots, FIRINGS, Firing)}

    @cached_property
    def sessions(self) -> dict[str, Timeline]:
        """Those that bear on the rows. No result depends on another session, so a bundle can leave the others out."""
        every = timelines(transcripts_of(self.snapshots))
        typed = (name for name, timeline in every.items() if self.of_catalogue and _has_typed_skill(timeline))
        needed = with_relatives(self._row_sessions.union(typed), every)
        return {name: timeline for name, timeline in every.items() if name in needed}

    def release_transcripts(self) -> None:
        """Free the memory that the events take. They are read again if they are wanted."""
        self.__dict__.pop("sessions", None)

    @cached_property
    def evidence(self) -> dict[str, Evidence]:
        """For each row, the fullest that any snapshot holds, less what `[privacy] prompts` keeps back."""
        frozen, rules = self._fullest_evidence(), self.privacy
        if not rules.table.prompts:
            return frozen
        rows = (row for row in self.firings if row.id in frozen)
        return {row.id: rules.evidence_to_show(frozen[row.id], row, self.sessions.get(row.session)) for row in rows}

    def _fullest_evidence(self) -> dict[str, Evidence]:
        fullest: dict[str, Evidence] = {}
        for new in evidence_of(self.snapshots):
            old = fullest.setdefault(new.id, new)
            if self.of_catalogue:
                fullest[new.id] = max(old, new, key=lambda e: (len(e.work or ""), len(e.loaded), encode(e)))
            else:
                texts = tuple(map(_fuller, old.note_texts, new.note_texts))
                fullest[new.id] = Evidence(new.id, texts, _fuller(old.work, new.work))
        return fullest


def _has_typed_skill(timeline: Timeline) -> bool:
    """A skill that a person ran by name is no row, but it is counted."""
    return any(isinstance(event, Prompt) and event.skill and event.by_person for event in timeline.events)


def _fuller(a: str | None, b: str | None) -> str | None:
    return max((a, b), key=lambda text: (text is not None, len(text or ""), text or ""))
