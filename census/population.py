"""The population: the union of the snapshots, in which each firing counts once."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from census.privacy import sensitive_ids
from census.protocol import Protocol
from frozen.errors import InputError
from frozen.events import Transcript
from frozen.firings import Evidence, Firing, Identity
from frozen.records import digest, encode
from frozen.snapshots import Snapshot
from frozen.times import parse_iso
from joins.rebuild import reconcile
from joins.timelines import Timeline, timelines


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

    def is_machine(self, firing: Firing) -> bool:
        return firing.prompt.lstrip().startswith(self._protocol.design.machine_markers)

    @cached_property
    def seals(self) -> dict[str, str]:
        # The session and the time are never published, so nobody can test a guess at a prompt against a seal.
        return {one.id: digest((one.session, one.time, one.prompt), 12) for one in self.firings}

    @cached_property
    def sensitive(self) -> set[str]:
        return sensitive_ids(self.firings, self._protocol.privacy, lambda: self.sessions)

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
