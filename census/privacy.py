"""Which firings are sensitive. Those go to no remote judge, and get no evidence frozen."""

from collections.abc import Iterable, Mapping

from census.protocol import PrivacyTable
from frozen.firings import Firing
from joins.paths import normalise
from joins.sensitive import matcher, touches
from joins.timelines import Timeline


def sensitive_ids(firings: Iterable[Firing], privacy: PrivacyTable, sessions: Mapping[str, Timeline]) -> set[str]:
    """By the protocol's patterns; and by the hook's, which marks a session as it keeps its opens."""
    prompt, path, session = map(matcher, (privacy.prompts, privacy.paths, privacy.sessions))
    marked = {
        name
        for name, one in sessions.items()
        if any(span.sensitive for span in one.spans) or (privacy.paths and touches(one.events, one.spans, path))
    }
    if not marked and privacy == PrivacyTable():
        return set()
    return {
        firing.id
        for firing in firings
        if firing.session in marked
        or session(firing.session)
        or prompt(firing.prompt)
        or any(path(f"/{normalise(note)}") or path(normalise(note)) for note in firing.notes)
    }
