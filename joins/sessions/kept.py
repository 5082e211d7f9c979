"""A session's opens as paths and times, so that a census still works after the transcript has expired."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from frozen.events import Call, Delivery, Event, Prompt, Transcript
from frozen.records import FORMAT, Record, digest, encode
from joins.outcomes.names import named_notes
from joins.outcomes.opens import shown_by
from joins.paths import Glob

KEPT_START = b'{"kept":"opens"'


class Kept(Record, frozen=True):
    kept: str
    format: int
    transcript: Transcript


def keep(transcripts: Iterable[Transcript], *, sensitive: bool = False) -> bytes:
    """One file for a session and its subagents, with no prompt, command or output in it."""
    files = sorted(transcripts, key=lambda file: (not any(span.main for span in file.spans), file.source))
    events = [bare for file in files for event in file.events if (bare := _bare(event))]
    damage: Counter[str] = sum((Counter(file.damage) for file in files), Counter())
    transcript = Transcript(
        f"{files[0].source} (kept)" if files else "",
        "kept",
        digest([sensitive, *(file.sha256 for file in files)]),
        tuple(replace(span, branch=None, sensitive=sensitive) for file in files for span in file.spans),
        tuple(events),
        dict(damage),
        copied_until=max((file.copied_until for file in files), default=0),
    )
    return encode(Kept("opens", FORMAT, transcript)) + b"\n"


def _bare(event: Event) -> Event | None:
    if isinstance(event, Prompt):
        return replace(event, text="")
    if isinstance(event, Delivery):
        unseen = "" if event.status == "blocked" else event.unseen
        return replace(event, text=_listed(event.text), unseen=_listed(unseen))
    if not isinstance(event, Call):
        return None
    shown = shown_by(event) if event.command is not None else []
    if not shown and event.path is None:
        return None
    paths = tuple(path for path in shown if not isinstance(path, Glob))
    globs = tuple(str(path) for path in shown if isinstance(path, Glob))
    return replace(event, command=None, complaints=(), text=None, subject=None, shown=paths, globs=globs)


def _listed(text: str) -> str:
    return "\n".join(f"- {name}" for name in named_notes(text))
