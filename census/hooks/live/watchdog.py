"""The watchdog: failures leave a marker, and each new session is told of markers and of missing records."""

import os
import sys
import time

from census.hooks.data.fastjson import dumps, loads
from census.hooks.data.folder import HookData, file_name, timestamp
from census.hooks.live.payload import END, Output, Payload

END_SECONDS = 60
"""The time that the client is asked to allow at SessionEnd, and the most that it will."""
_DAY = 24 * 60 * 60
SILENT_SECONDS = _DAY
"""After this long, a session whose process cannot be seen is taken to have ended."""
OPEN_SECONDS = 21 * _DAY
"""Process ids are used again, and the warning must come before the transcript expires at 30 days."""


class Watched:
    """A session that has had a prompt since its last record."""

    def __init__(self, session: str, transcript: str, over: bool) -> None:
        self.session, self.transcript, self.over = session, transcript, over


def mark_failure(hook_data: HookData, task: str, error: BaseException) -> None:
    """One marker for each task holds its latest failure. Its second line is the summary."""
    import traceback

    summary = " ".join(f"{type(error).__name__}: {error}".split())
    text = f"{timestamp()}\n{summary}\n\n{''.join(traceback.format_exception(error))}"
    hook_data.write(f"failures/{task}.txt", text.encode("utf-8", "backslashreplace"))
    hook_data.count("failure", "", task=task)


def failures(hook_data: HookData) -> list[str]:
    """A line for each marker."""
    found = []
    for name in hook_data.names("failures"):
        when, summary, *_ = [*(hook_data.read(name) or b"").decode("utf-8", "replace").split("\n"), ""]
        found.append(f"A hook failed at {when}. {summary[:400]} (The trace is in {hook_data.path(name)})")
    return found


def watch(hook_data: HookData, payload: Payload) -> None:
    state = [payload.session, payload.transcript, os.environ.get("CLAUDE_PID", ""), payload.event == END]
    hook_data.write(_name(payload.session), dumps(state).encode())


def is_watched(hook_data: HookData, session: str) -> bool:
    return hook_data.exists(_name(session))


def release(hook_data: HookData, session: str) -> None:
    hook_data.remove(_name(session))


def watched(hook_data: HookData) -> list[Watched]:
    found = []
    for name in hook_data.names("running"):
        try:
            silence = time.time() - os.path.getmtime(hook_data.path(name))
            state = loads((hook_data.read(name) or b"").decode())
        except FileNotFoundError:
            continue
        except ValueError:
            state = None
        match state:
            case [str(session), str(transcript), str(process), bool(ending)]:
                found.append(Watched(session, transcript, _is_over(process, ending, silence)))
            case _:
                found.append(Watched(name.partition("/")[2], "", True))
    return found


def missing_records(sessions: list[Watched]) -> list[str]:
    """A line for each folder of transcripts that holds sessions which are over."""
    folders = [os.path.dirname(session.transcript) or "claude" for session in sessions if session.over]
    return [
        f"{folders.count(folder)} session(s) ended with no record. Before their transcripts expire, run "
        f'`census sessions --transcripts "{folder}" --save`.'
        for folder in sorted(set(folders))
    ]


def warn(hook_data: HookData, payload: Payload, output: Output) -> None:
    """Only the user is told, so that the watchdog cannot change what the agent does."""
    others = [session for session in watched(hook_data) if session.session != payload.session]
    if problems := failures(hook_data) + missing_records(others):
        output.for_user += [f"census: {line}" for line in [*problems, "`census hook status --clear` dismisses this."]]


def clear(hook_data: HookData) -> None:
    for name in hook_data.names("failures"):
        hook_data.remove(name)
    for session in watched(hook_data):
        if session.over:
            release(hook_data, session.session)


def _name(session: str) -> str:
    return f"running/{file_name(session)}"


def _is_over(process: str, ending: bool, silence: float) -> bool:
    alive = _is_alive(process)
    if alive is False or (ending and silence > END_SECONDS):
        return True
    return silence > (OPEN_SECONDS if alive else SILENT_SECONDS)


def _is_alive(process: str) -> bool | None:
    # On Windows, signal 0 is no question: it is Ctrl+C.
    if sys.platform == "win32" or not process.isdecimal():
        return None
    try:
        os.kill(int(process), 0)
    except ProcessLookupError:
        return False
    except (OSError, OverflowError):
        return None
    return True
