"""Whether a tool call that has just succeeded opened a note, by the same test as the census uses."""

import os

from census.hooks.live.changes import SHELLS
from census.hooks.live.payload import Payload
from frozen.events import Call
from joins.outcomes.opens import shown_by
from joins.paths import matches
from joins.transcripts.complaints import complaints


def opens_any(payload: Payload, cwd: str, notes: list[str]) -> bool:
    response = payload.response if isinstance(payload.response, dict) else {}
    call = Call(
        "",
        payload.session,
        0,
        0,
        payload.tool,
        path=payload.argument("file_path") or None,
        command=payload.argument("command") if payload.tool in SHELLS else None,
        cwd=cwd or None,
        background=payload.arguments.get("run_in_background") is True,
        complaints=complaints(f"{response.get('stdout', '')}\n{response.get('stderr', '')}"),
    )
    return any(matches(note, path) or _same_file(note, path) for path in shown_by(call) for note in notes)


def _same_file(note: str, path: str) -> bool:
    try:
        return os.path.samefile(note, path)
    except (OSError, ValueError):
        return False
