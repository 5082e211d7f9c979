"""A session's opens as paths and times, so that a census still works after the transcript has expired."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from frozen.events import (
    READER_RULES,
    Attached,
    Call,
    Delivery,
    Event,
    HookRun,
    Instructions,
    Listing,
    Mention,
    Prompt,
    Reply,
    Rewind,
    Transcript,
)
from frozen.records import FORMAT, Record, digest, encode
from joins.clients.registry import client_of
from joins.outcomes.opens import shown_in
from joins.outcomes.rebuild import Naming, listed_skills
from joins.paths import Glob

KEPT_START = b'{"kept":"opens"'


class Kept(Record, frozen=True):
    kept: str
    format: int
    transcript: Transcript


def keep(transcripts: Iterable[Transcript], *, sensitive: bool = False) -> bytes:
    """One file for a session and its subagents, with no prompt, command or output in it."""
    files = sorted(transcripts, key=lambda file: (not any(span.main for span in file.spans), file.source))
    damage: Counter[str] = sum((Counter(file.damage) for file in files), Counter())
    transcript = Transcript(
        f"{files[0].source} (kept)" if files else "",
        "kept",
        digest([sensitive, *(file.content_hash for file in files)]),
        tuple(replace(span, branch=None, sensitive=sensitive) for file in files for span in file.spans),
        tuple(event for file in files for event in _text_free_events(file)),
        dict(damage),
        copied_until=max((file.copied_until for file in files), default=0),
        reader_rules=READER_RULES,
    )
    return encode(Kept("opens", FORMAT, transcript)) + b"\n"


def _text_free_events(file: Transcript) -> Iterator[Event]:
    skills = listed_skills(file.events)
    last: str | None = None
    standing_for: dict[str | None, str | None] = {}
    """For each event, the last one up to it that is kept, which a rewind can go back to."""
    for event in file.events:
        for kept in _text_free(event, skills):
            last = kept.id
            yield replace(kept, to=standing_for.get(kept.to)) if isinstance(kept, Rewind) else kept
        standing_for[event.id] = last


def _text_free(event: Event, skills: Collection[str]) -> Iterator[Event]:
    place = event.session, event.time, event.line
    if isinstance(event, Prompt):
        yield replace(event, text="", last_words="")
        mentioned = client_of(event.version).mentioned_in(event)
        yield from (Mention(f"{event.id}/mention/{at}", *place, path) for at, path in enumerate(mentioned))
    elif isinstance(event, Delivery):
        unseen = "" if event.status == "blocked" else event.unseen
        yield replace(event, text=_listed(event.text, event, skills), unseen=_listed(unseen, event, skills))
    elif isinstance(event, Instructions):
        yield from (Attached(f"{event.id}/file/{at}", *place, file.path) for at, file in enumerate(event.files))
    elif isinstance(event, Call):
        yield from _text_free_call(event)
    elif isinstance(event, Attached):
        yield from [replace(event, lines=())] if event.path or event.skill else ()
    elif not isinstance(event, Reply | HookRun | Listing):
        yield event


def _text_free_call(call: Call) -> Iterator[Call]:
    shown = shown_in(call)
    if not (shown.paths or shown.skill or shown.perhaps or shown.anything or call.path):
        return
    call = replace(call, text=None, lines=(), subject=shown.skill, paths=call.paths if shown.route == "mcp" else ())
    if call.command is None:
        yield call
        return
    paths = tuple(path for path in shown.paths if not isinstance(path, Glob))
    globs = tuple(str(path) for path in shown.paths if isinstance(path, Glob))
    perhaps = tuple(map(str, shown.perhaps))
    yield replace(call, command=None, output=None, shown=paths, globs=globs, perhaps=perhaps, unreadable=shown.anything)


def _listed(text: str, delivery: Delivery, skills: Collection[str]) -> str:
    return "\n".join(f"- {name}" for name in Naming().names(text, skills, at_start=delivery.at_start))
