"""The watchdog: failures leave a marker, and each new session is told of markers and of missing records."""

from __future__ import annotations

import os
import sys
import time

from census.hooks.fastjson import dumps, loads
from census.hooks.folder import HookData, file_name, timestamp
from census.hooks.payload import END, HookOutput, Payload
from frozen.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

CLEARED = "cleared"
"""An empty file whose time says when the warnings were last dismissed."""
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


class Task:
    """A part of a hook whose failure is recorded and then goes no further, so that the other parts still run."""

    def __init__(self, hook_data: HookData, output: HookOutput, name: str, *, tell: bool = False) -> None:
        self._hook_data, self._output, self._name, self._tell = hook_data, output, name, tell

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if not isinstance(error, Exception):
            return False
        try:
            mark_failure(self._hook_data, self._name, error)
        except OSError as second:
            self._output.for_user.append(
                f"census: a hook failed, and nothing can be recorded in {self._hook_data.root} ({second.strerror}). "
                "Run `census hook status` in the project."
            )
        else:
            if self._tell and isinstance(error, InputError):
                self._output.for_user.append(f"census: {error}")
        return True


def mark_failure(hook_data: HookData, task: str, error: BaseException) -> None:
    """One marker for each task holds its latest failure. Its second line is the summary."""
    import traceback

    summary = " ".join(f"{type(error).__name__}: {error}".split())
    text = f"{timestamp()}\n{summary}\n\n{''.join(traceback.format_exception(error))}"
    hook_data.write(f"failures/{task}.txt", text.encode("utf-8", "backslashreplace"))
    hook_data.count("failure", "", task=task)


def failures(hook_data: HookData) -> list[str]:
    """A line for each marker."""
    lines = []
    for name in hook_data.names("failures"):
        when, summary, *_ = [*(hook_data.read(name) or b"").decode("utf-8", "replace").split("\n"), ""]
        lines.append(f"A hook failed at {when}. {summary[:400]} (The trace is in {hook_data.path(name)})")
    return lines


def watch(hook_data: HookData, payload: Payload) -> None:
    state = [payload.session, payload.transcript, os.environ.get("CLAUDE_PID", ""), payload.event == END]
    hook_data.write(_name(payload.session), dumps(state).encode())


def is_watched(hook_data: HookData, session: str) -> bool:
    return hook_data.exists(_name(session))


def release(hook_data: HookData, session: str) -> None:
    hook_data.remove(_name(session))


def watched(hook_data: HookData) -> list[Watched]:
    sessions = []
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
                sessions.append(Watched(session, transcript, _is_over(process, ending, silence)))
            case _:
                sessions.append(Watched(name.partition("/")[2], "", True))
    return sessions


def missing_records(sessions: list[Watched]) -> list[str]:
    """A line for each folder of transcripts that holds sessions which are over."""
    folders = [os.path.dirname(session.transcript) or "claude" for session in sessions if session.over]
    return [
        f"{folders.count(folder)} session(s) ended with no record. Before their transcripts expire, run "
        f'`census sessions --transcripts "{folder}" --save`.'
        for folder in sorted(set(folders))
    ]


def warn(hook_data: HookData, payload: Payload, output: HookOutput) -> None:
    """Only the user is told, so that the watchdog cannot change what the agent does."""
    others = [session for session in watched(hook_data) if session.session != payload.session]
    if problems := failures(hook_data) + missing_records(others):
        output.for_user += [f"census: {line}" for line in [*problems, "`census hook status --clear` dismisses this."]]


def clear(hook_data: HookData) -> None:
    if os.path.isdir(hook_data.root):
        hook_data.write(CLEARED, b"")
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
