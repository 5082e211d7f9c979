"""The outcomes that version 1.0.0 joined. Its rules are not kept, so today's join can differ from them in good faith.

An outcome that differs is refused if no rule of either version could have given it.
"""

from collections.abc import Iterator

from frozen.events import Call
from frozen.firings import Firing
from frozen.outcomes import Outcome
from joins.outcomes.firings import Rules
from joins.outcomes.opens import shown_in
from joins.paths import Glob, normalise
from joins.sessions.timelines import Timeline


def agree(stored: Outcome, fresh: Outcome) -> bool:
    return (stored.unknown, stored.delivered, stored.opened) == (fresh.unknown, fresh.delivered, fresh.opened)


def is_possible(stored: Outcome, fresh: Outcome, firing: Firing, timeline: Timeline, rules: Rules) -> bool:
    covering = [span for span in timeline.spans if span.last >= firing.time]
    known = bool(covering) and all(span.understood for span in covering)
    if stored.unknown or not known:
        return bool(stored.unknown) and not known and not stored.opened
    calls = [event for event in (*timeline.events, *timeline.inherited) if isinstance(event, Call)]
    added = (firing.notes[at] for at in set(stored.opened) - set(fresh.opened))
    if not all(any(_may_show(call, note) for call in calls) for note in added):
        return False
    # Under other rules a read can be too late, or belong to a later firing.
    dropped = set(fresh.opened) - set(stored.opened) if rules == Rules() and not stored.off_clock else ()
    return not any(_is_file(path, firing.notes[at]) for at in dropped for path in _read_after(firing, timeline))


def _may_show(call: Call, note: str) -> bool:
    """It has the note's name in it, or a pattern."""
    stem, shown = normalise(note).rpartition("/")[2].partition(".")[0].casefold(), shown_in(call)
    texts = [call.path or "", call.command or "", *shown.paths, *shown.perhaps, *shown.cut]
    return shown.anything or any(isinstance(text, Glob) or stem in text.casefold() for text in texts)


def _read_after(firing: Firing, timeline: Timeline) -> Iterator[str]:
    for event in timeline.events:
        if isinstance(event, Call) and event.tool == "Read" and event.ok and event.path and event.time > firing.time:
            yield normalise(event.path, event.cwd)


def _is_file(path: str, note: str) -> bool:
    return path == normalise(note) or path.endswith(f"/{normalise(note)}")
