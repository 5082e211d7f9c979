"""SessionEnd: keep the session's record and its opens while its transcript exists."""

from pathlib import Path

from census.hooks.data.config import load
from census.hooks.data.folder import HookData
from census.hooks.data.records import build_records, save_opens, save_record
from census.hooks.live import watchdog
from census.hooks.live.payload import Payload
from frozen.events import Prompt, Reply, Transcript
from joins.transcripts.scan import HEAD_BYTES, find_transcripts, holding, read_transcript


def record_ending(hook_data: HookData, payload: Payload) -> None:
    """With no transcript there is no record. If the session had a prompt, the watchdog will say so."""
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
