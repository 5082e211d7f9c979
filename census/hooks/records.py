"""What the hooks record: their logs read back, and each session's record, built from its transcript and saved."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec.structs import replace

from census.hooks import watchdog
from census.hooks.config import Config, load
from census.hooks.folder import ACTIVITY, HookData, file_name
from census.hooks.payload import Payload
from census.hooks.pointer import names_only
from census.inputs.places import transcript_places
from frozen.errors import InputError
from frozen.events import Call, Delivery, Event, Prompt, Reply, Transcript
from frozen.hook_data import CONFIG
from frozen.private_paths import check_path_pattern
from frozen.records import Record, decode, encode_document
from joins.clients.scan import HEAD_BYTES, find_transcripts, holding, read_transcript, read_transcripts
from joins.sessions.kept import keep
from joins.sessions.records import CORRECTIONS, RecordSettings, SessionRecord, session_records


class LogRow(Record, frozen=True):
    """A row of either log, without its text."""

    time: Annotated[datetime, msgspec.Meta(tz=True)]
    session: str
    kind: str = "firing"
    rule: str = ""
    outcome: str = ""
    arm: str = ""


class HookLogRows(NamedTuple):
    rows: list[LogRow]
    unreadable: int


def read_log(hook_data: HookData, name: str) -> HookLogRows:
    decoder = msgspec.json.Decoder(LogRow)
    rows, unreadable = [], 0
    for line in filter(bytes.strip, (hook_data.read(name) or b"").split(b"\n")):
        try:
            rows.append(decoder.decode(line))
        except (msgspec.DecodeError, UnicodeDecodeError):
            unreadable += 1
    return HookLogRows(rows, unreadable)


def rules_by_session(rows: Iterable[LogRow]) -> dict[str, Counter[str]]:
    fired: dict[str, Counter[str]] = {}
    for row in rows:
        if row.kind == "rule":
            fired.setdefault(row.session, Counter())[row.rule] += 1
    return fired


class Backfill(NamedTuple):
    records: list[SessionRecord]
    warnings: list[str]
    saved: int


def build_records(
    transcripts: Iterable[Transcript], hook_data: HookData, config: Config, sensitive: Sequence[str] = ()
) -> list[SessionRecord]:
    corrections = CORRECTIONS if config.corrections is None else config.corrections
    reading = RecordSettings(config.machine_markers, corrections, [*config.private_paths, *sensitive])
    return session_records(transcripts, reading, rules_by_session(read_log(hook_data, ACTIVITY).rows))


def find_records(
    hook_data: HookData, places: Sequence[str | Path], *, sensitive: Sequence[str], save: bool
) -> Backfill:
    """From the transcripts at `places`, or with none, as the hooks kept them."""
    if places:
        return backfill(hook_data, places, sensitive=sensitive, save=save)
    if save or sensitive:
        raise InputError("--save and --sensitive apply to transcripts. Add --transcripts PATH.")
    if not (records := stored_records(hook_data)):
        raise no_records(hook_data)
    return Backfill(records, [], 0)


def no_records(hook_data: HookData) -> InputError:
    return InputError(
        f"There are no session records in {hook_data.root}. The hooks write one as each session ends; or add "
        "--transcripts claude."
    )


def backfill(
    hook_data: HookData, places: Sequence[str | Path], *, sensitive: Sequence[str] = (), save: bool = False
) -> Backfill:
    """Records from transcripts, under the project's settings if it has any."""
    for pattern in sensitive:
        check_path_pattern(pattern, "--sensitive")
    if save and not hook_data.exists(CONFIG):
        raise InputError(
            f"There is no {hook_data.root} to save in. Run `census hook install` first, or name --project."
        )
    config = load(hook_data) if hook_data.exists(CONFIG) else Config({})
    paths = find_transcripts(transcript_places(places))
    files = [_without_text(file) for file in read_transcripts(paths, detail=True)]
    records = build_records(files, hook_data, config, sensitive)
    if not records:
        raise InputError(
            f"Found no session in the {len(files)} transcript file(s) at {', '.join(map(str, places))}. "
            "Name the folder that holds the client's .jsonl files, or use `--transcripts claude`."
        )
    warnings = []
    if unusable := sum(file.client in ("unrecognised", "kept") for file in files):
        warnings.append(f"{unusable} file(s) are not transcripts of a known client, and were left out.")
    if damaged := sum(record.damaged for record in records):
        warnings.append(f"{damaged} session(s) have damaged or unknown rows, so their counts may be too low.")
    return Backfill(records, warnings, _save_all(hook_data, records, files) if save else 0)


def stored_records(hook_data: HookData) -> list[SessionRecord]:
    names = [name for name in hook_data.names("sessions") if name.endswith(".json")]
    records = [decode(hook_data.read(name) or b"", SessionRecord, hook_data.path(name)) for name in names]
    # A file that a sync tool has copied under another name is still one session.
    latest = {record.session_id: record for record in sorted(records, key=lambda record: record.ended_at)}
    return sorted(latest.values(), key=lambda record: (record.started_at, record.session_id))


def save_record(hook_data: HookData, record: SessionRecord, reason: str = "") -> None:
    hook_data.write(_name(record.session_id), encode_document(replace(record, end_reason=reason or record.end_reason)))


def save_opens(hook_data: HookData, session: str, files: Iterable[Transcript], *, sensitive: bool = False) -> None:
    hook_data.write(f"opens/{file_name(session)}.jsonl", keep(map(_without_text, files), sensitive=sensitive))


def _save_all(hook_data: HookData, records: list[SessionRecord], files: list[Transcript]) -> int:
    """A record that is as recent is left alone: it was made when more of the transcripts may have existed."""
    held = {record.session_id: record for record in stored_records(hook_data)}
    running = {session.session for session in watchdog.watched(hook_data) if not session.over}
    by_session: dict[str, list[Transcript]] = {}
    for file in files:
        for span in file.spans if file.client != "kept" else ():
            by_session.setdefault(span.session, []).append(file)
    saved = 0
    for record in records:
        session = record.session_id
        if session in running:
            continue
        earlier = held.get(session)
        if earlier is None or earlier.ended_at < record.ended_at:
            save_opens(hook_data, session, by_session[session], sensitive=record.sensitive)
            save_record(hook_data, record)
            saved += 1
        elif record.sensitive and not earlier.sensitive:
            save_opens(hook_data, session, by_session[session], sensitive=True)
            save_record(hook_data, replace(earlier, sensitive=True, friction=replace(earlier.friction, samples=())))
        watchdog.release(hook_data, session)
    return saved


def _name(session: str) -> str:
    return f"sessions/{file_name(session)}.json"


def _without_text(file: Transcript) -> Transcript:
    """What the agent said and wrote is most of a transcript, and no record needs it."""
    return replace(file, events=tuple(map(_bare, file.events)))


def _bare(event: Event) -> Event:
    if isinstance(event, Delivery):
        # A line of a delivered note can look like a path, and would be kept as one.
        return replace(event, text=names_only(event.text))
    return replace(event, text="") if isinstance(event, Call | Reply) else event


def record_ending(hook_data: HookData, payload: Payload) -> None:
    """At SessionEnd, keep the session's record and its opens.

    With no transcript there is no record. If the session had a prompt, the watchdog will say so.
    """
    main = Path(payload.transcript)
    if not main.is_file():
        return
    own = [read_transcript(path, detail=True) for path in find_transcripts([main])]
    own = [file for file in own if any(span.session == payload.session for span in file.spans)]
    if not own:
        return
    # The opens come first, because they need no settings and a census cannot do without them.
    save_opens(hook_data, payload.session, own)
    relatives = [read_transcript(path, detail=True) for path in _relatives(main, own)]
    for record in build_records([*own, *relatives], hook_data, load(hook_data)):
        if record.session_id == payload.session:
            if record.sensitive:
                save_opens(hook_data, payload.session, own, sensitive=True)
            save_record(hook_data, record, payload.reason)
    watchdog.release(hook_data, payload.session)


def _relatives(main: Path, own: list[Transcript]) -> list[Path]:
    """The files that share this session's first prompt or reply. A fork's copied rows count only in the original."""
    relatives: list[Path] = []
    others = [path for path in main.parent.glob("*.jsonl") if path != main and not path.name.startswith("agent-")]
    for file in own:
        first = next((event for event in file.events if isinstance(event, Prompt | Reply)), None)
        if first and file.source == main.name:
            # A fork of a compacted session starts in the middle of its original.
            relatives += holding(others, first.id, -1 if file.copied_until else HEAD_BYTES)
    return relatives
