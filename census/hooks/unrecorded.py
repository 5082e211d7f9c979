"""Sessions in which the hooks never ran, or stopped running. A hook cannot report that, but the transcripts show it."""

import os
from collections.abc import Iterable
from pathlib import Path

from census.hooks.client_folders import project_folders
from census.hooks.data.activity import LogRow
from census.hooks.data.folder import HookData, file_name
from census.hooks.install import RECEIPT, project_at
from census.hooks.live.watchdog import CLEARED
from frozen.events import Prompt
from joins.transcripts.scan import read_transcript

SLACK_SECONDS = 60
"""A prompt's time in the transcript and the hook's own differ a little."""


def unrecorded_sessions(hook_data: HookData, rows: Iterable[LogRow]) -> list[Path]:
    """The project's transcripts with a person's prompt later than the install and the hooks' last sign of them."""
    since = max(_changed(hook_data.path(name)) for name in (RECEIPT, CLEARED))
    if not since:
        return []
    logged: dict[str, float] = {}
    for row in rows:
        logged[row.session] = max(logged.get(row.session, 0), row.time.timestamp())
    unrecorded = []
    for folder in project_folders(Path(hook_data.project), with_subfolders=True):
        for path in sorted(folder.glob("*.jsonl")):
            name = file_name(path.stem)
            files = (hook_data.path(f"running/{name}"), hook_data.path(f"sessions/{name}.json"))
            last_sign = max(logged.get(path.stem, 0), *map(_changed, files))
            after = max(since, last_sign + SLACK_SECONDS)
            if _changed(str(path)) > after and _has_prompt_after(path, after, hook_data.project):
                unrecorded.append(path)
    return unrecorded


def _has_prompt_after(path: Path, after: float, project: str) -> bool:
    transcript = read_transcript(path)
    starts = [span.cwd for span in transcript.spans if span.main and span.cwd and span.session == path.stem]
    if not starts or project_at(Path(starts[0]).resolve()) != Path(project):
        return False
    start = max(after * 1000, transcript.copied_until)
    return any(isinstance(event, Prompt) and event.by_person and event.time > start for event in transcript.events)


def _changed(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0
