"""Firings that no person's prompt caused, although the hook's log shows ordinary text."""

from collections.abc import Iterable, Mapping

from frozen.firings import Firing
from joins.outcomes.anchors import Anchors
from joins.outcomes.rebuild import by_session
from joins.sessions.timelines import Timeline
from joins.transcripts.senders import is_unmarked_machine


def machine_rows(firings: Iterable[Firing], sessions: Mapping[str, Timeline]) -> set[str]:
    """The ids of those whose prompt's own row says that a schedule, another agent or the client sent it."""
    mixed = {name for name, session in sessions.items() if any(span.unmarked_machine_prompts for span in session.spans)}
    rows = set()
    for session, group in by_session(firing for firing in firings if firing.session in mixed).items():
        anchors = Anchors(sessions[session])
        for firing in (firing for firing in group if firing.prompt_event is None):
            if (anchor := anchors.find(firing)) and anchor.prompt and is_unmarked_machine(anchor.prompt):
                rows.add(firing.id)
    return rows
