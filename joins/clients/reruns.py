"""Run a past prompt again, at its place in its conversation, without letting the agent change anything.

A client that can do so has a module `rerun` in its folder, with a subclass of `PastPrompt`. This module holds what
they share. Before each paid run the client is rehearsed against a stand-in for its model on this machine, which shows
that it refuses a command and that it tells the model exactly one wording.
"""

import json
import re
import shutil
import subprocess
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar, Literal

from frozen.errors import InputError, Stopped
from frozen.events import Prompt, Tokens

Json = dict[str, Any]

MOST_STEPS = 4
"""The replies that the agent gets in one run. A note that it loads later than that counts as not loaded."""
MOST_OUTPUT_TOKENS = 8_000
"""Of one reply, where the client can be told so."""
MOST_SECONDS = 600
REFUSAL = "That is not available at the moment."
"""What the agent is told of a call that may not run. It does not say that this is a test."""

Decision = Literal["allow", "refuse", "stop"]
Decide = Callable[[str, Json], Decision]
"""From a tool's name and input. A client allows only tools that read, whatever this says."""


class CannotRerun(Exception):
    """This prompt cannot be run again. The message completes "3 prompts were not run again, as ..."."""


@dataclass(frozen=True)
class Wording:
    """The text by which a session was told of a note, and the text to put in its place."""

    name: str
    """A word in `told` or before it on its line, so that another note with the same description keeps it."""
    told: str
    wanted: str
    other: str
    """The wording that this one is compared with, which the model must not be told as well."""

    def put_in(self, value: Any) -> Any:
        """A JSON value, with the wording replaced in each of its strings."""
        if isinstance(value, dict):
            return {key: self.put_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.put_in(item) for item in value]
        if not isinstance(value, str) or self.name not in value:
            return value
        told = r"\s+".join(map(re.escape, self.told.split()))
        if self.name in self.told:
            return re.sub(told, lambda found: self.wanted, value)
        # A skill's line. The study may hold only the start of its description, and Codex puts a path after that.
        line = rf"^(\W*{re.escape(self.name)}(?: \(.*?\))?: +){told}.*?(?=(?: \(file: .*\))?\r?$)"
        return re.sub(line, lambda found: found[1] + self.wanted, value, flags=re.MULTILINE)

    def is_alone_in(self, request: Json) -> bool:
        sent = " ".join(" ".join(_strings(request)).split())
        wanted, other = (" ".join(text.split()) for text in (self.wanted, self.other))
        # One wording may be part of the other, as when a draft only adds a sentence.
        rest = sent if wanted in other else sent.replace(wanted, "")
        return wanted in sent and other not in rest


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class PastPrompt(ABC):
    """One prompt with the conversation before it. Making one raises `CannotRerun` where that cannot be had."""

    program: ClassVar[str]
    limits_steps: ClassVar[bool] = True
    """Without a limit on the number and length of its replies, no cost can be bounded."""
    provider: ClassVar[str]
    """The start of the model's name in the list of prices."""
    folder: str
    """Where the session worked."""
    model: str
    context_tokens: int
    """The size of the first request, as it was billed then."""

    @abstractmethod
    def __init__(self, rows: Sequence[Json], event: Prompt) -> None:
        """From the rows of the transcript, and the prompt as it was frozen."""

    @classmethod
    def check_ready(cls) -> None:
        if not shutil.which(cls.program):
            raise InputError(f"Running prompts again needs the `{cls.program}` program on the PATH. Install it.")

    @abstractmethod
    def _run(self, wording: Wording, decide: Decide, scratch: Path, stand_in: str | None) -> Tokens | None:
        """With `stand_in`, the client is pointed at that URL, with a dummy key."""

    @staticmethod
    @abstractmethod
    def _stand_in_reply(command: str | None) -> list[Json]:
        """The events of a streamed reply that runs this shell command, or that ends the turn."""

    def run(self, wording: Wording, decide: Decide) -> Tokens | None:
        """With the real model, and only ever after `rehearse`. Returns what was billed, if the client says."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            return self._run(wording, decide, Path(scratch), None)

    def rehearse(self, wording: Wording) -> None:
        """Run against a stand-in for the model on this machine, at no cost."""
        asked: list[Json] = []

        def refuse(tool: str, given: Json) -> Decision:
            asked.append(given)
            return "refuse"

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            mark = Path(scratch, "ran")
            command = f'touch "{mark.as_posix()}"'
            with _StandIn(self._stand_in_reply(command), self._stand_in_reply(None)) as server:
                self._run(wording, refuse, Path(scratch), server.url)
            if mark.exists() or not any(given.get("command") == command for given in asked):
                raise misbehaved(self.program, "did not ask before running a command")
        if not wording.is_alone_in(server.requests[0]):
            raise CannotRerun("the client would not tell the model that wording alone")


def misbehaved(program: str, how: str) -> Stopped:
    return Stopped(f"`{program}` {how}, so it is not safe to run prompts again with it. Update it, and try again.")


def read_rows(transcript: Path) -> list[Json]:
    """A damaged line is passed over, as the clients do."""
    rows = []
    for line in transcript.read_bytes().split(b"\n"):
        try:
            rows.append(json.loads(line))
        except ValueError:
            continue
    return [row for row in rows if isinstance(row, dict)]


def write_rows(path: Path, rows: Iterable[Json]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


@contextmanager
def started(
    command: Sequence[str | Path], folder: str, env: Mapping[str, str], log: Path
) -> Iterator[subprocess.Popen[bytes]]:
    """The client, which is ended when the block is left or after `MOST_SECONDS`. Its errors go to `log`."""
    program, pipe = shutil.which(command[0]) or command[0], subprocess.PIPE
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            [program, *command[1:]], cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=errors
        ) as client,
    ):
        timer = threading.Timer(MOST_SECONDS, client.terminate)
        timer.start()
        try:
            yield client
        finally:
            timer.cancel()
            client.terminate()


class _StandIn(ThreadingHTTPServer):
    """Gives one reply to the first request of a conversation, and another to all later ones."""

    def __init__(self, first: list[Json], later: list[Json]) -> None:
        super().__init__(("127.0.0.1", 0), _StandInHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.first, self.later = first, later
        self.requests: list[Json] = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _StandInHandler(BaseHTTPRequestHandler):
    server: _StandIn

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not request.get("stream"):
            return self.send_error(404)
        self.server.requests.append(request)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in self.server.first if len(self.server.requests) == 1 else self.server.later:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
        return None
