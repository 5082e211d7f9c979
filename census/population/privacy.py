"""Which firings are sensitive. Those go to no remote judge, and get no evidence frozen."""

from collections.abc import Iterable, Mapping

from census.protocol.keys import PrivacyTable
from frozen.events import Prompt
from frozen.firings import Firing
from frozen.snapshots import Snapshot
from joins.paths import normalise
from joins.sessions.sensitive import matcher, touches
from joins.sessions.timelines import Timeline, timelines


def sensitive_sessions(privacy: PrivacyTable, sessions: Mapping[str, Timeline]) -> set[str]:
    """By the protocol's paths; and by the hook's, which marks a session as it keeps its opens."""
    path = matcher(privacy.paths)
    return {
        name
        for name, one in sessions.items()
        if any(span.sensitive for span in one.spans) or (privacy.paths and touches(one, path))
    }


def sensitive_ids(firings: Iterable[Firing], privacy: PrivacyTable, sessions: Mapping[str, Timeline]) -> set[str]:
    if not (marked := sensitive_sessions(privacy, sessions)) and privacy == PrivacyTable():
        return set()
    prompt, path, session = map(matcher, (privacy.prompts, privacy.paths, privacy.sessions))
    return {
        firing.id
        for firing in firings
        if firing.session in marked
        or session(firing.session)
        or prompt(firing.prompt)
        or any(path(f"/{normalise(note)}") or path(normalise(note)) for note in firing.notes)
    }


def holds_anything_sensitive(snapshot: Snapshot, privacy: PrivacyTable) -> bool:
    """Also in a session that has no firing, or a prompt on which the hook did not fire."""
    sessions, prompt = timelines(snapshot.transcripts()), matcher(privacy.prompts)
    return bool(
        sensitive_sessions(privacy, sessions)
        or sensitive_ids(snapshot.firings(), privacy, {})
        or any(map(matcher(privacy.sessions), sessions))
        or any(isinstance(event, Prompt) and prompt(event.text) for one in sessions.values() for event in one.events)
    )
