"""`claude-cli:MODEL`: the user's own, unmodified `claude` program, with the login that it already has."""

import os
import re
import shutil
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from frozen.errors import InputError
from frozen.records import Record
from judging.judges import http
from judging.judges.claude_settings import KEYS, Destination
from judging.judges.interface import (
    TIMEOUT,
    Failure,
    Judge,
    JudgeSettings,
    RawReply,
    Readiness,
    Request,
    without_folders,
)

_KEY = KEYS[0]
_LIMIT = re.compile(
    r"usage limit|limit reached|hit your .{0,20}limit|rate.?limit|out of extra usage|credit balance", re.I
)
# Left to itself, the program retries a wrong key or a limit for minutes, in silence.
_FEW_RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "3"}
_LOGIN = re.compile(r"/login|not logged in|invalid api key|authenticat", re.I)


class _Usage(Record, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0


class _Result(Record, frozen=True):
    subtype: str = ""
    is_error: bool = False
    result: str = ""
    stop_reason: str | None = None
    api_error_status: int | None = None
    structured_output: msgspec.Raw = msgspec.Raw(b"")
    usage: _Usage = _Usage()
    models: dict[str, Any] = msgspec.field(default_factory=dict, name="modelUsage")


class ClaudeCliJudge(Judge):
    concurrency = 2
    obeys_max_tokens = False

    def __init__(self, settings: JudgeSettings) -> None:
        self.name = f"claude-cli:{without_folders(settings.model)}"
        self._model, self._route = settings.model, Destination(settings.base_url)

    @staticmethod
    def readiness() -> Readiness:
        ready = shutil.which("claude") is not None
        return Readiness(ready, "`claude` is on the PATH" if ready else "needs `claude`, not found")

    @cached_property
    def _program(self) -> str:
        if not (program := shutil.which("claude")):
            raise InputError(f"{self.name} needs Claude Code's `claude` program on the PATH. Install it and log in.")
        return program

    def prepare(self) -> list[str]:
        return [f"The rows go to {self._route}, through {self._program}.", *self._route.remarks()]

    def url(self) -> str | None:
        return self._route.url

    def _arguments(self, request: Request) -> list[str]:
        # Safe mode keeps the user's hooks, memory and CLAUDE.md from the judge.
        return [
            *("-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"),
            *("--setting-sources=", f"--model={self._model}", "--output-format", "json"),
            *([f"--effort={request.effort}"] if request.effort else []),
            *("--json-schema", msgspec.json.encode(request.schema).decode()),
        ]

    def body(self, request: Request) -> dict[str, Any]:
        return {
            "program": "claude",
            "arguments": self._arguments(request),
            "settings": {"env": {name: http.without_credentials(to) for name, to in self._route.variables().items()}},
            "system_prompt": request.whole_system(),
            "input": request.user,
        }

    def _run(self, request: Request, scratch: Path) -> subprocess.CompletedProcess[bytes]:
        """The system prompt goes in a file: a catalogue is too long for a command line, which any user can read."""
        variables = self._route.variables()
        system, settings, empty = scratch / "system.txt", scratch / "settings.json", scratch / "empty"
        system.write_bytes(request.whole_system().encode())
        settings.write_bytes(msgspec.json.encode({"env": variables}))
        empty.mkdir()
        return subprocess.run(
            [self._program, *self._arguments(request), "--system-prompt-file", system, "--settings", settings],
            input=request.user.encode(),
            capture_output=True,
            cwd=empty,
            env={name: value for name, value in {**_FEW_RETRIES, **os.environ, **variables}.items() if value},
            timeout=TIMEOUT,
            check=False,
        )

    def ask(self, request: Request) -> RawReply:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            try:
                done = self._run(request, Path(scratch))
            except subprocess.TimeoutExpired:
                return http.lost(f"claude gave no answer in {TIMEOUT:.0f} seconds", connected=True)
        try:
            result = msgspec.json.decode(done.stdout, type=_Result)
        except (msgspec.DecodeError, UnicodeError):
            return self._failed((done.stderr or done.stdout).decode(errors="replace"), None, ran=False)
        if result.is_error or result.subtype != "success":
            return self._failed(result.result or result.subtype, result.api_error_status, ran=True)
        usage = result.usage
        return RawReply(
            bytes(result.structured_output).decode() or result.result,
            "refusal" if result.stop_reason == "refusal" else "end_turn",
            "+".join(sorted(result.models)),
            usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
            usage.output_tokens,
        ).with_checked_bill()

    def _failed(self, said: str, status: int | None, *, ran: bool) -> RawReply:
        said = http.scrubbed(said.strip(), os.environ.get(_KEY, ""))
        if http.is_spend_limit(said):
            return http.refused(status or 400, said, {}, model=self._model, variable=_KEY)
        if status == 429 or _LIMIT.search(said):
            detail = f"Claude's usage limit was reached ({said}). Every reply is stored; run this again once it resets."
            return RawReply(failure=Failure("usage_limit", "stop", detail))
        if status in (401, 403) and os.environ.get(_KEY):
            detail = f"The service refused the key ({said}). Check {_KEY}, or unset it to use claude's own login."
            return RawReply(failure=Failure("login", "mend", detail))
        if status in (401, 403) or _LOGIN.search(said):
            return RawReply(
                failure=Failure("login", "mend", f"claude is not logged in ({said}). Run `claude` and log in.")
            )
        if status:
            return http.refused(status, said, {}, model=self._model, variable=_KEY)
        if not ran:
            return RawReply(failure=Failure("program", "mend", f"claude failed ({said}). Update it: `claude update`."))
        # The model may have answered, and been billed, before the program gave up.
        return RawReply(failure=Failure("program_error", "retry", said), bill_known=False)
