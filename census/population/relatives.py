"""Which other sessions' transcripts bear on a session's own timeline."""

from collections.abc import Iterable, Mapping

from joins.sessions.timelines import Timeline


def relatives(sessions: Mapping[str, Timeline]) -> dict[str, set[str]]:
    """For each session: itself, those that it was forked from, and those in which it went on."""
    inherited = {event.id for timeline in sessions.values() for event in timeline.inherited}
    owners = {e.id: name for name, timeline in sessions.items() for e in timeline.events if e.id in inherited}
    return {
        name: {
            name,
            *(span.session for span in timeline.spans),
            *(span.continued_in for span in timeline.spans if span.continued_in),
            *(owners[event.id] for event in timeline.inherited if event.id in owners),
        }
        for name, timeline in sessions.items()
    }


def with_relatives(names: Iterable[str], sessions: Mapping[str, Timeline]) -> set[str]:
    """These sessions, their relatives, and theirs in turn."""
    names = set(names)
    return names | reachable(names, relatives(sessions))


def reachable(starts: Iterable[str], links: Mapping[str, set[str]]) -> set[str]:
    """The sessions that one or more links lead to from any of `starts`."""
    reached, waiting = set[str](), list(starts)
    while waiting:
        new = links.get(waiting.pop(), set()) - reached
        reached |= new
        waiting += new
    return reached
