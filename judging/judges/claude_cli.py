"""`claude-cli:MODEL`: the user's own, unmodified `claude` program, with the login that it already has."""

import os
import re
import shutil
import subprocess
import tempfile
from functools import cached_property
from typing import Any

import msgspec

from frozen.errors import InputError
from frozen.records import Record
from judging.judges import http
from judging.judges.interface import TIMEOUT, Answer, Failure, Judge, JudgeSettings, Readiness, Request, without_folders

_KEY = "ANTHROPIC_API_KEY"
_LIMIT = re.compile(
    r"usage limit|limit reached|hit your .{0,20}limit|rate.?limit|out of extra usage|credit balance", re.I
)
# Left to itself, the program retries a wrong key or a limit for minutes, in silence.
_PATIENCE = {"CLAUDE_CODE_MAX_RETRIES": "3"}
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
        model, base_url = settings.model, settings.base_url
        self.name = f"claude-cli:{without_folders(model)}"
        self._model = model
        # Without this, an @file inside a prompt would pull that file into the request.
        self._variables = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"} | (
            {"ANTHROPIC_BASE_URL": base_url} if base_url else {}
        )

    @staticmethod
    def readiness() -> Readiness:
        ready = shutil.which("claude") is not None
        return Readiness(ready, "`claude` is on the PATH" if ready else "needs `claude`, not found")

    @cached_property
    def _program(self) -> str:
        if not (found := shutil.which("claude")):
            raise InputError(f"{self.name} needs Claude Code's `claude` program on the PATH. Install it and log in.")
        return found

    def prepare(self) -> list[str]:
        remarks = [f"The rows go to Claude through {self._program}."]
        if os.environ.get(_KEY):
            remarks.append(f"Warning: {_KEY} is set, so that key will be billed. Unset it to use your subscription.")
        return remarks

    def body(self, request: Request) -> dict[str, Any]:
        # Safe mode keeps the user's hooks, memory and CLAUDE.md from the judge.
        arguments = [
            *("-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"),
            *(f"--model={self._model}", "--output-format", "json"),
            # On Windows, a line break would end the command line of npm's wrapper script.
            *("--system-prompt", " ".join(request.whole_system().split())),
            *("--json-schema", msgspec.json.encode(request.schema).decode()),
        ]
        return {"program": "claude", "arguments": arguments, "environment": self._variables, "input": request.user}

    def ask(self, request: Request) -> Answer:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            try:
                done = subprocess.run(
                    [self._program, *self.body(request)["arguments"]],
                    input=request.user.encode(),
                    capture_output=True,
                    cwd=empty,
                    env={**_PATIENCE, **os.environ, **self._variables},
                    timeout=TIMEOUT,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                return http.lost(f"claude gave no answer in {TIMEOUT:.0f} seconds", connected=True)
        try:
            result = msgspec.json.decode(done.stdout, type=_Result)
        except (msgspec.DecodeError, UnicodeError):
            return self._failed((done.stderr or done.stdout).decode(errors="replace"), None, ran=False)
        if result.is_error or result.subtype != "success":
            return self._failed(result.result or result.subtype, result.api_error_status, ran=True)
        usage = result.usage
        return Answer(
            bytes(result.structured_output).decode() or result.result,
            "refusal" if result.stop_reason == "refusal" else "end_turn",
            "+".join(sorted(result.models)),
            usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
            usage.output_tokens,
        )

    def _failed(self, said: str, status: int | None, *, ran: bool) -> Answer:
        said = http.scrubbed(said.strip(), os.environ.get(_KEY, ""))
        if status == 429 or _LIMIT.search(said):
            detail = f"Claude's usage limit was reached ({said}). Every reply is stored; run this again once it resets."
            return Answer(failure=Failure("usage_limit", "stop", detail))
        if status in (401, 403) and os.environ.get(_KEY):
            detail = f"The service refused the key ({said}). Check {_KEY}, or unset it to use claude's own login."
            return Answer(failure=Failure("login", "mend", detail))
        if status in (401, 403) or _LOGIN.search(said):
            return Answer(
                failure=Failure("login", "mend", f"claude is not logged in ({said}). Run `claude` and log in.")
            )
        if status:
            return http.refused(status, said, {}, model=self._model, variable=_KEY)
        if not ran:
            return Answer(failure=Failure("program", "mend", f"claude failed ({said}). Update it: `claude update`."))
        return Answer(failure=Failure("program_error", "retry", said))
