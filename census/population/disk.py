"""Which freeze's reading of the disk stands for each row. A row keeps its first, so later edits lapse no verdict."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from census.population.privacy import PrivacyRules
from frozen.catalogue import Supplied
from frozen.firings import Firing
from frozen.snapshots import Snapshot, supplied_by_snapshot
from joins.clients.interface import Client
from joins.paths import normalise
from joins.reminders.supplied import OnDisk, Source, source_for


class FrozenDisk:
    def __init__(self, snapshots: Sequence[Snapshot], privacy: PrivacyRules) -> None:
        self._snapshots, self._privacy = snapshots, privacy
        self._first_snapshot: dict[str, int] = {}
        self._sources: list[list[Source]] = [[] for _ in snapshots]
        self._at: dict[tuple[int, str, Client], OnDisk] = {}
        self._distinct: dict[tuple[str, Client, tuple[Source, ...], tuple[Source, ...]], OnDisk] = {}

    def place(self, sessions: Iterable[tuple[str, Sequence[Firing]]]) -> None:
        """From each session's project and rows. A path is for the projects that the study held when it was frozen."""
        supplied = supplied_by_snapshot(self._snapshots)
        if not any(supplied):
            return
        for number, snapshot in reversed(list(enumerate(self._snapshots))):
            self._first_snapshot.update(dict.fromkeys(snapshot.ids(), number))
        first_held: dict[str, int] = {}
        for project, rows in sessions:
            first = min(self._first_snapshot.get(row.id, 0) for row in rows)
            first_held[project] = min(first, first_held.get(project, first))
        made: dict[tuple[int, int], Source] = {}
        for number, held in enumerate(supplied):
            projects = [project for project, first in first_held.items() if first <= number]
            for one in held:
                if (key := (id(one), len(projects))) not in made:
                    made[key] = source_for(self._without_private_files(one), first_held if one.found_for else projects)
                self._sources[number].append(made[key])

    def at(self, row: Firing, project: str, client: Client) -> OnDisk:
        """The paths of the row's first freeze, or else of the last before it, and any that `--notes` named later.

        What a later freeze found by itself adds no note to an old row, which would then be judged again unasked.
        """
        number = self._first_snapshot.get(row.id, 0)
        if (number, project, client) not in self._at:
            named = [[source for source in held if not source.supplied.found_for] for held in self._sources]
            own = next((held for held in reversed(named[: number + 1]) if held), [])
            found = [source for source in self._sources[number] if source.supplied.found_for]
            filling = _first_of_each([own, *named[number + 1 :], found])
            known = _first_of_each([filling, *self._sources[number:]])
            self._at[number, project, client] = self._on_disk(project, client, filling, known)
        return self._at[number, project, client]

    def today(self, project: str, client: Client) -> OnDisk:
        return self._on_disk(project, client, (), tuple(next(filter(None, reversed(self._sources)), ())))

    def with_texts(self, row: Firing, project: str, client: Client) -> Iterator[OnDisk]:
        """Each freeze that kept whole texts: the row's first and those after it, and then those before."""
        number = self._first_snapshot.get(row.id, 0)
        for held in (*self._sources[number:], *reversed(self._sources[:number])):
            if whole := tuple(source for source in held if source.supplied.whole or source.supplied.texts):
                yield self._on_disk(project, client, (), whole)

    def _on_disk(self, project: str, client: Client, filling: tuple[Source, ...], known: tuple[Source, ...]) -> OnDisk:
        if (key := (project, client, filling, known)) not in self._distinct:
            self._distinct[key] = OnDisk(*key)
        return self._distinct[key]

    def _without_private_files(self, supplied: Supplied) -> Supplied:
        """A copy of a file is moved into each session's project, where its own path would be lost."""
        is_private = self._privacy.is_private_path
        return replace(
            supplied, files=tuple(f for f in supplied.files if not is_private(normalise(f.path, supplied.root)))
        )


def _first_of_each(groups: Iterable[Iterable[Source]]) -> tuple[Source, ...]:
    by_path: dict[tuple[str, bool], Source] = {}
    for source in (source for group in groups for source in group):
        by_path.setdefault((source.supplied.source, bool(source.supplied.found_for)), source)
    return tuple(by_path.values())
