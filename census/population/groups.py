"""Each row's project, model, client version, snapshot and log columns, as numbers with private names."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from census.population.union import Population
from frozen.design import CLIENT, CLIENT_VERSION, COLUMN_NAMES, MODEL, PROJECT, SNAPSHOT, column_grouping
from frozen.events import Prompt
from frozen.firings import Firing
from joins.clients.registry import client_of
from joins.outcomes.rebuild import by_session
from joins.reminders.projects import UNKNOWN_PROJECT, places
from joins.sessions.timelines import Timeline


class Groups:
    """A grouping in which every row has the same value says nothing, and is left out."""

    def __init__(self, population: Population, columns: Sequence[str]) -> None:
        self._groupings = [PROJECT, MODEL, CLIENT, CLIENT_VERSION, SNAPSHOT, *map(column_grouping, range(len(columns)))]
        shared: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._values = {row: shared.setdefault(values, values) for row, values in _values(population, columns)}
        # Groups are numbered in the order of the rows' ids, so a number says nothing of a name or a rate.
        in_order = dict.fromkeys(self._values[firing.id] for firing in population.firings)
        names = {
            grouping: list(dict.fromkeys(values[at] for values in in_order if values[at]))
            for at, grouping in enumerate(self._groupings)
        }
        self.names = {grouping: listed for grouping, listed in names.items() if len(listed) > 1}
        """For each grouping, the groups' names by their numbers."""
        numbers = {grouping: {name: at for at, name in enumerate(listed)} for grouping, listed in self.names.items()}
        self._numbered = {
            values: {
                grouping: numbers[grouping][value]
                for grouping, value in zip(self._groupings, values, strict=True)
                if value and grouping in numbers
            }
            for values in in_order
        }
        self.names[COLUMN_NAMES] = list(columns)

    def of(self, firing: Firing) -> dict[str, int]:
        """The number of each group that the row is known to be in. Rows that are alike share one dictionary."""
        return self._numbered[self._values[firing.id]]


def _values(population: Population, columns: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each row's id and its value in each grouping, which is empty where it is not known."""
    first_snapshot: dict[str, str] = {}
    for snapshot in reversed(population.snapshots) if len(population.snapshots) > 1 else ():
        first_snapshot.update(dict.fromkeys(snapshot.ids(), snapshot.name))
    sessions = population.sessions
    placed = places(sessions)
    for session, firings in by_session(population.firings).items():
        project = placed[session].project if session in placed else UNKNOWN_PROJECT
        events = sessions.get(session, Timeline()).events
        prompts = sorted((event for event in events if isinstance(event, Prompt)), key=lambda prompt: prompt.time)
        for firing in firings:
            prompt = _nearest(prompts, firing.time)
            known = (
                "" if project == UNKNOWN_PROJECT else project,
                prompt.model if prompt else "",
                client_of(prompt.version).title if prompt else "",
                prompt.version if prompt else "",
                first_snapshot.get(firing.id, ""),
            )
            yield firing.id, (*known, *(firing.columns.get(column, "") for column in columns))


def _nearest(prompts: Sequence[Prompt], time: int) -> Prompt | None:
    """A hook logs its firing just before or just after the client stores the prompt."""
    at = bisect_left(prompts, time, key=lambda prompt: prompt.time)
    return min(prompts[max(0, at - 1) : at + 1], key=lambda prompt: abs(prompt.time - time), default=None)
