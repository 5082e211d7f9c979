"""The population: the union of the snapshots, in which each firing counts once."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from functools import cached_property

from census.population.privacy import sensitive_ids
from census.protocol.keys import Protocol
from frozen.errors import InputError
from frozen.events import Transcript
from frozen.firings import Evidence, Firing, Identity, beginning
from frozen.records import digest, encode
from frozen.snapshots import Snapshot
from frozen.times import MINUTE, from_millis, parse_iso
from joins.outcomes.rebuild import reconcile
from joins.sessions.timelines import Timeline, timelines


def _fullness(tied: Sequence[Firing]) -> tuple[int, int, int, bytes]:
    return len(tied), sum(not one.cut for one in tied), sum(len(one.prompt) for one in tied), encode(tied)


def unite(sources: Iterable[Iterable[Firing]]) -> list[Firing]:
    """The fullest prompt wins. Exact ties are numbered within a source, so they come from one source together."""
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
    for one in sorted(group, key=lambda firing: (firing.time, firing.id)):
        keys = [("offset", one.time % (15 * MINUTE)), ("minute", one.time // MINUTE), ("id", one.source_id or one.id)]
        if earlier := next((first[key] for key in keys if key in first), None):
            yield earlier, one
        first |= {key: one for key in keys if key not in first}


class Population:
    """Each part is read from the snapshots when it is first wanted."""

    def __init__(self, snapshots: Sequence[Snapshot], protocol: Protocol) -> None:
        names = [snapshot.name for snapshot in snapshots]
        if strangers := set(protocol.exclude) - set(names):
            raise InputError(f"The protocol excludes '{min(strangers)}', and the snapshots are: {', '.join(names)}.")
        self.snapshots = [snapshot for snapshot in snapshots if snapshot.name not in protocol.exclude]
        self._protocol = protocol

    @cached_property
    def firings(self) -> list[Firing]:
        """In the order of their ids, so that nothing downstream can depend on the order of a file."""
        firings = unite(snapshot.firings() for snapshot in self.snapshots)
        if any(firing.cut or firing.rebuilt_from for firing in firings):
            firings = reconcile(firings, self.sessions)
        return sorted(firings, key=lambda firing: firing.id)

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
        return firing.prompt.lstrip().startswith(self._protocol.design.machine_markers)

    @cached_property
    def human(self) -> set[str]:
        return {firing.id for firing in self.counted if not self.is_machine(firing)}

    @cached_property
    def seals(self) -> dict[str, str]:
        # The session and the time are never published, so nobody can test a guess at a prompt against a seal.
        return {one.id: digest((one.session, one.time, one.prompt), 12) for one in self.firings}

    @cached_property
    def sensitive(self) -> set[str]:
        privacy = self._protocol.privacy
        by_path = privacy.paths or any(one.summary.sensitive_sessions for one in self.snapshots)
        return sensitive_ids(self.firings, privacy, self.sessions if by_path else {})

    @cached_property
    def lookalikes(self) -> set[str]:
        """Firings that another snapshot seems to hold at another time, as after a change of `timezone`."""
        if len(self.snapshots) < 2:
            return set()
        alike: dict[object, list[Firing]] = {}
        for one in self.firings:
            alike.setdefault((one.session, one.notes, beginning(one.prompt)), []).append(one)
        pairs = [(a, b) for group in alike.values() if len(group) > 1 for a, b in _shifted(group)]
        held = [set(snapshot.ids()) for snapshot in self.snapshots] if pairs else []
        return {b.id for a, b in pairs if not any(a.id in ids and b.id in ids for ids in held)}

    @cached_property
    def _transcripts(self) -> tuple[dict[str, Timeline], dict[str, int]]:
        files: dict[tuple[str, str], Transcript] = {}
        frozen_at: dict[str, int] = {}
        for snapshot in self.snapshots:
            time = parse_iso(snapshot.entry.time)
            for file in snapshot.transcripts():
                files[file.sha256, file.source] = file
                frozen_at.update((span.session, time) for span in file.spans)
        return timelines(files.values()), frozen_at

    @property
    def sessions(self) -> dict[str, Timeline]:
        return self._transcripts[0]

    @property
    def frozen_at(self) -> dict[str, int]:
        return self._transcripts[1]

    def release_transcripts(self) -> None:
        self.__dict__.pop("_transcripts", None)

    @cached_property
    def evidence(self) -> dict[str, Evidence]:
        found: dict[str, Evidence] = {}
        for new in (one for snapshot in self.snapshots for one in snapshot.evidence()):
            old = found.get(new.id, new)
            texts = tuple(map(_fuller, old.note_texts, new.note_texts))
            found[new.id] = Evidence(new.id, texts, _fuller(old.work, new.work))
        return found


def _fuller(a: str | None, b: str | None) -> str | None:
    return max((a, b), key=lambda text: (text is not None, len(text or ""), text or ""))
