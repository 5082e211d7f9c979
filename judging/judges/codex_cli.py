"""`codex-cli:MODEL`: the user's own, unmodified `codex` program, with the login that it already has."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

from frozen.errors import InputError
from frozen.records import encode
from judging.judges import http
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

_KEY = "CODEX_API_KEY"
_LIMIT = re.compile(r"usage limit|rate.?limit|quota|\b429\b", re.IGNORECASE)
_LOGIN = re.compile(r"log ?in|unauthorized|api key|\b401\b", re.IGNORECASE)
_FEATURES = """hooks plugins apps shell_tool unified_exec shell_snapshot multi_agent goals image_generation view_image
memories"""
_SETTINGS = ("skills.include_instructions=false", "project_doc_max_bytes=0", 'web_search="disabled"')
_TOOL_FIELDS = ("apply_patch_tool_type", "experimental_supported_tools")


class CodexCliJudge(Judge):
    """It runs with a home folder of its own that holds only a link to the login.

    Codex has no switch that keeps the user's own AGENTS.md from the model.
    """

    concurrency = 2
    obeys_max_tokens = False

    def __init__(self, settings: JudgeSettings) -> None:
        self.name = f"codex-cli:{without_folders(settings.model) or 'default'}"
        self._model, self._url = settings.model, settings.base_url

    @staticmethod
    def readiness() -> Readiness:
        ready = shutil.which("codex") is not None
        return Readiness(ready, "`codex` is on the PATH" if ready else "needs `codex`, not found")

    @cached_property
    def _program(self) -> str:
        if not (program := shutil.which("codex")):
            raise InputError(f"{self.name} needs the `codex` program on the PATH. Install it and log in.")
        return program

    def _ask_the_program(self, *arguments: str) -> str:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            done = self._run(list(arguments), Path(home))
        if done.returncode:
            raise InputError(f"`codex {' '.join(arguments)}` failed, so its tools cannot be turned off. Update codex.")
        return done.stdout

    @cached_property
    def _models_without_tools(self) -> bytes:
        """No setting takes away the tools for commands and patches. Only the model's own entry does."""
        models = json.loads(self._ask_the_program("debug", "models", "--bundled"))["models"]
        if self._model and all(model["slug"] != self._model for model in models):
            known = ", ".join(model["slug"] for model in models)
            raise InputError(f"Codex has no model '{self._model}', so its tools cannot be turned off. It has: {known}.")
        plain = ({key: model[key] for key in model if key not in _TOOL_FIELDS} for model in models)
        return encode({"models": [model | {"tool_mode": "direct", _TOOL_FIELDS[1]: []} for model in plain]})

    @cached_property
    def _features_off(self) -> list[str]:
        known = {line.partition(" ")[0] for line in self._ask_the_program("features", "list").splitlines()}
        return [f"--disable={name}" for name in _FEATURES.split() if name in known]

    def prepare(self) -> list[str]:
        _ = self._models_without_tools, self._features_off
        return [
            f"The rows go to {http.without_credentials(self._url) if self._url else 'OpenAI'}, through {self._program}."
        ]

    def url(self) -> str | None:
        return self._url

    def _arguments(self, request: Request) -> list[str]:
        settings = [*_SETTINGS, *([f"model_reasoning_effort={json.dumps(request.effort)}"] if request.effort else [])]
        if self._url:
            provider = f'{{name="judge", base_url={json.dumps(self._url)}, env_key="{_KEY}"}}'
            settings += ['model_provider="judge"', f"model_providers.judge={provider}"]
        return [
            *("exec", "--json", "--ephemeral", "--sandbox=read-only", "--skip-git-repo-check"),
            *([f"--model={self._model}"] if self._model else []),
            *(word for setting in settings for word in ("-c", setting)),
        ]

    def body(self, request: Request) -> dict[str, Any]:
        arguments = [
            http.without_credentials(word) if self._url and self._url in word else word
            for word in self._arguments(request)
        ]
        return {
            "program": "codex",
            "arguments": arguments,
            "system_prompt": request.whole_system(),
            "input": request.user,
        }

    def _run(self, arguments: list[str], home: Path, given: str = "") -> subprocess.CompletedProcess[str]:
        (empty := home / "empty").mkdir()
        return subprocess.run(
            [self._program, *arguments],
            input=given,
            capture_output=True,
            cwd=empty,
            env=os.environ | {"CODEX_HOME": str(home)},
            timeout=TIMEOUT,
            check=False,
            encoding="utf-8",
            errors="replace",
        )

    def ask(self, request: Request) -> RawReply:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            home, login = Path(scratch), Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "auth.json")
            if login.exists() and not self._url:
                (home / login.name).symlink_to(login)  # A copy would keep a renewed token from the user's own Codex.
            files = {
                "model_instructions_file": request.whole_system().encode(),
                "model_catalog_json": self._models_without_tools,
            }
            for name, content in (files | {"schema": encode(request.schema)}).items():
                (home / name).write_bytes(content)
            paths = (word for name in files for word in ("-c", f"{name}={json.dumps(str(home / name))}"))
            arguments = [
                *self._arguments(request),
                *self._features_off,
                *paths,
                "--output-schema",
                str(home / "schema"),
                "-",
            ]
            try:
                done = self._run(arguments, home, request.user)
            except subprocess.TimeoutExpired:
                return http.lost(f"codex gave no answer in {TIMEOUT:.0f} seconds", connected=True)
        return self._reply(done)

    def _reply(self, done: subprocess.CompletedProcess[str]) -> RawReply:
        text, said = "", done.stderr[-300:]
        for line in (line for line in done.stdout.split("\n") if line.startswith("{")):
            match json.loads(line):
                case {"type": "item.completed", "item": {"type": "agent_message", "text": str(message)}}:
                    text = message
                case {"type": "turn.completed", "usage": {"input_tokens": int(given), "output_tokens": int(written)}}:
                    return RawReply(text, "end_turn", self._model, given, written).with_checked_bill()
                case {"type": "turn.failed", "error": {"message": str(message)}}:
                    said = message
        said = http.scrubbed(said.strip(), os.environ.get(_KEY, ""))
        if _LIMIT.search(said):
            detail = f"Codex's usage limit was reached ({said}). Every reply is stored; run this again once it resets."
            return RawReply(failure=Failure("usage_limit", "stop", detail))
        if _LOGIN.search(said):
            detail = f"codex is not logged in ({said}). Run `codex login`, or set {_KEY}."
            return RawReply(failure=Failure("login", "mend", detail))
        if not done.stdout.strip():
            return RawReply(failure=Failure("program", "mend", f"codex failed ({said}). Update it."))
        return RawReply(failure=Failure("program_error", "retry", said), bill_known=False)
