"""One record of counts for each session, in the `session-eval/v1` shape. No model is involved."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from typing import Literal, NamedTuple

from frozen.events import Attached, Call, HookRun, Prompt, Reply, Transcript
from frozen.patterns import matcher
from frozen.private_paths import PrivatePaths
from frozen.records import Record
from frozen.times import MINUTE, from_millis, iso
from joins.outcomes.rebuild import listed_skills
from joins.paths import normalise
from joins.sessions.sensitive import touches
from joins.sessions.timelines import Timeline, timelines
from joins.tools import EDITORS, SUBAGENTS

SAMPLES = 2
SAMPLE_CHARACTERS = 120
CORRECTIONS = (
    r"^\W*(no|nope|wrong|stop|wait|mal|incorrecto)\s*([,.!:;]|$)",
    r"\b(that['’]?s|that is|this is|it['’]?s|still) (wrong|incorrect|not (right|correct|what))\b",
    r"\b(i (already |just )?told you|i (already|just) said|i did(n['’]?t| not) (ask|say)|you (forgot|ignored|broke))\b",
    r"\b(te dije|no es (eso|as[ií]|lo que)|as[ií] no|(est[aá]|sigue) mal|te (equivocaste|olvidaste)|no te ped[ií])\b",
)
"""What a correction looks like in English and Spanish. It is searched for near the start of a prompt."""

_CORRECTION_SPAN = 300
_DELIVERABLES = (".csv", ".docx", ".dxf", ".pdf", ".pptx", ".xlsx")
_ROOTED = re.compile(r"[/~]|[A-Za-z]:/")


class SessionCounts(Record, frozen=True):
    user_prompts: int
    assistant_turns: int
    """Replies of a model, the subagents' included."""
    tool_calls: int
    errors: int
    subagents: int
    skills_invoked: int


class SessionUsage(Record, frozen=True):
    """A floor: the client's own calls, such as compaction, leave no reply in a transcript."""

    input: int
    output: int
    cache_read: int
    cache_creation: int


class Friction(Record, frozen=True):
    correction_turns: int
    samples: tuple[str, ...]


class SessionRecord(Record, frozen=True):
    """No field has a default, so that every one is written."""

    schema: Literal["session-eval/v1"]
    session_id: str
    date: str
    started_at: str
    ended_at: str
    duration_min: float
    end_reason: str
    cc_version: str | None
    entrypoint: str | None
    git_branch: str | None
    cwd: str | None
    counts: SessionCounts
    models: dict[str, int]
    tokens: SessionUsage
    tools: dict[str, int]
    skills: tuple[str, ...]
    subagent_types: tuple[str, ...]
    deliverables: tuple[str, ...]
    files_touched: tuple[str, ...]
    dirs_touched: tuple[str, ...]
    scars_fired: dict[str, int]
    hooks_fired: dict[str, int]
    friction: Friction
    sensitive: bool
    damaged: bool
    """Rows were lost or not understood, so the counts may be too low."""


class RecordSettings(NamedTuple):
    """How transcripts are read. The patterns are regular expressions, and case is ignored."""

    machine_markers: tuple[str, ...]
    corrections: Sequence[str] = CORRECTIONS
    sensitive: Sequence[str] = ()
    zone: tzinfo | None = None
    """The time zone of `date`; by default the machine's."""


def session_records(
    transcripts: Iterable[Transcript], reading: RecordSettings, rules_fired: Mapping[str, Mapping[str, int]]
) -> list[SessionRecord]:
    """`rules_fired` has each session's counts by rule. A fork's copied rows count only in the original."""
    files = [file for file in transcripts if file.client != "kept"]
    marked = PrivatePaths(reading.sensitive)
    records = [
        _record(
            session,
            timeline,
            reading,
            dict(rules_fired.get(session, {})),
            bool(reading.sensitive) and touches(timeline, marked),
        )
        for session, timeline in timelines(files).items()
        if timeline.events
    ]
    return sorted(records, key=lambda record: (record.started_at, record.session_id))


def _record(
    session: str, timeline: Timeline, reading: RecordSettings, rules: dict[str, int], sensitive: bool
) -> SessionRecord:
    events = timeline.events
    calls = [event for event in events if isinstance(event, Call) and event.tool]
    billed = [event for event in events if isinstance(event, Reply)]
    replies = [reply for reply in billed if not reply.consulted]
    prompts = [
        event.text
        for event in events
        if isinstance(event, Prompt) and event.by_person and not event.text.lstrip().startswith(reading.machine_markers)
    ]
    # The first prompt has nothing to correct.
    corrects = matcher(reading.corrections)
    corrections = [text for text in prompts[1:] if corrects(text[:_CORRECTION_SPAN])]
    samples = () if sensitive else tuple(" ".join(text.split())[:SAMPLE_CHARACTERS] for text in corrections[:SAMPLES])
    skills = [call.subject for call in calls if call.tool == "Skill" and call.ok is not False] + _typed_skills(timeline)
    subagents = [call for call in calls if call.tool in SUBAGENTS and call.ok is not False]
    main = min(timeline.spans, key=lambda span: (not span.main, span.first, -span.last))
    # A fork's span begins with its copies, and its events do not.
    start, end = min(event.time for event in events), max(span.last for span in timeline.spans)
    edits = (call for call in calls if call.tool in EDITORS and call.ok)
    edited = [normalise(path, call.cwd) for call in edits for path in (call.path, *call.paths) if path]
    files = sorted({_within(path, main.cwd) for path in edited})
    return SessionRecord(
        schema="session-eval/v1",
        session_id=session,
        date=from_millis(end).astimezone(reading.zone).date().isoformat(),
        started_at=iso(start),
        ended_at=iso(end),
        duration_min=round((end - start) / MINUTE, 2),
        end_reason="unknown",
        cc_version=max(main.versions, key=lambda name: [int(n) for n in re.findall(r"\d+", name)], default=None),
        entrypoint=main.entrypoint,
        git_branch=main.branch,
        cwd=main.cwd,
        counts=SessionCounts(
            len(prompts), len(replies), len(calls), sum(call.ok is False for call in calls), len(subagents), len(skills)
        ),
        models=dict(Counter(reply.model or "unknown" for reply in replies)),
        tokens=SessionUsage(
            *(sum(getattr(reply.tokens, kind) for reply in billed) for kind in SessionUsage.__struct_fields__)
        ),
        tools=dict(Counter(call.tool for call in calls)),
        skills=tuple(sorted(set(filter(None, skills)))),
        subagent_types=tuple(sorted({call.subject for call in subagents if call.subject})),
        deliverables=tuple(path for path in files if path.lower().endswith(_DELIVERABLES)),
        files_touched=tuple(files),
        dirs_touched=tuple(sorted({_area(path) for path in files if not _ROOTED.match(path)})),
        scars_fired=rules,
        hooks_fired=dict(Counter(event.name for event in events if isinstance(event, HookRun))),
        friction=Friction(len(corrections), samples),
        sensitive=sensitive,
        damaged=timeline.damaged
        or bool(timeline.untraced_subagents)
        or not all(span.understood for span in timeline.spans),
    )


def _typed_skills(timeline: Timeline) -> list[str | None]:
    """A custom command has no folder, and is a skill only in the clients that list it as one."""
    typed = [event for event in timeline.events if isinstance(event, Attached) and event.typed]
    listed = listed_skills([*timeline.inherited, *timeline.events]) if typed else set()
    return [event.skill for event in typed if event.path or event.skill in listed]


def _within(path: str, project: str | None) -> str:
    """Relative to the project, where it lies inside. Windows spells one folder in either case."""
    prefix = (project or "").replace("\\", "/").rstrip("/") + "/"
    start = path[: len(prefix)]
    inside = start == prefix or (prefix[1:2] == ":" and start.lower() == prefix.lower())
    return path[len(prefix) :] if project and inside else path


def _area(path: str) -> str:
    return path.partition("/")[0] if "/" in path else "."
