"""The watchdog: failures leave a marker, and each new session is told of markers and of missing records."""

import os
import sys
import time

from census.hooks.fastjson import dumps, loads
from census.hooks.payload import END, Output, Payload
from census.hooks.store import Store, file_name, timestamp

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


def mark_failure(store: Store, task: str, error: BaseException) -> None:
    """One marker for each task holds its latest failure. Its second line is the summary."""
    import traceback

    summary = " ".join(f"{type(error).__name__}: {error}".split())
    text = f"{timestamp()}\n{summary}\n\n{''.join(traceback.format_exception(error))}"
    store.write(f"failures/{task}.txt", text.encode("utf-8", "backslashreplace"))
    store.count("failure", "", task=task)


def failures(store: Store) -> list[str]:
    """A line for each marker."""
    found = []
    for name in store.names("failures"):
        when, summary, *_ = [*(store.read(name) or b"").decode("utf-8", "replace").split("\n"), ""]
        found.append(f"A hook failed at {when}. {summary[:400]} (The trace is in {store.path(name)})")
    return found


def watch(store: Store, payload: Payload) -> None:
    state = [payload.session, payload.transcript, os.environ.get("CLAUDE_PID", ""), payload.event == END]
    store.write(_name(payload.session), dumps(state).encode())


def is_watched(store: Store, session: str) -> bool:
    return store.exists(_name(session))


def release(store: Store, session: str) -> None:
    store.remove(_name(session))


def watched(store: Store) -> list[Watched]:
    found = []
    for name in store.names("running"):
        try:
            silence = time.time() - os.path.getmtime(store.path(name))
            state = loads((store.read(name) or b"").decode())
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


def warn(store: Store, payload: Payload, output: Output) -> None:
    """Only the user is told, so that the watchdog cannot change what the agent does."""
    others = [session for session in watched(store) if session.session != payload.session]
    if problems := failures(store) + missing_records(others):
        output.for_user += [f"census: {line}" for line in [*problems, "`census hook status --clear` dismisses this."]]


def clear(store: Store) -> None:
    for name in store.names("failures"):
        store.remove(name)
    for session in watched(store):
        if session.over:
            release(store, session.session)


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
