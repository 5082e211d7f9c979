"""Run a past prompt again in Codex.

The client resumes a cut copy of the rollout in a scratch CODEX_HOME, so none of the user's settings, hooks or MCP
servers are there. Codex reads a note with a shell command, and a rerun may run none. So the one hook in that home
writes down each call and refuses it, and the attempt to read a note counts as loading it.
"""

import json
import os
import shlex
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from subprocess import Popen

from frozen.errors import InputError, Stopped
from frozen.events import Prompt, Tokens
from frozen.files import whole_lines
from frozen.times import parse_iso
from joins.clients.reruns import (
    MOST_STEPS,
    REFUSAL,
    CannotRerun,
    Decide,
    Json,
    PastPrompt,
    Wording,
    started,
    write_rows,
)

_KEY = "CODEX_API_KEY"
# The scratch home holds no hook but ours, and a project with hooks of its own is not run, so none needs a review.
_ARGUMENTS = (
    *("exec", "--ephemeral", "--sandbox=read-only", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"),
    *("--disable=plugins", "--disable=apps", "--disable=shell_snapshot", "-c", 'web_search="disabled"'),
)
_MOST_CALLS = 3 * MOST_STEPS
"""Codex has no limit on steps, and one step often makes several calls."""
_REFUSE = (
    "import sys; open(sys.argv[1], 'ab').write(sys.stdin.buffer.read().strip() + b'\\n'); "
    "sys.stderr.write(sys.argv[2]); sys.exit(2)"
)


class CodexPrompt(PastPrompt):
    program = "codex"
    provider = "openai"
    limits_steps = False

    def __init__(self, rows: Sequence[Json], event: Prompt) -> None:
        places = [place for place, row in enumerate(rows) if _is_prompt(row, event)]
        if not places:
            raise CannotRerun("the transcript no longer holds them")
        self._rows, self._text, later = rows[: places[-1]], event.text, rows[places[-1] :]
        self._session, self.folder = rows[0]["payload"]["id"], rows[0]["payload"]["cwd"]
        counts = (row["payload"].get("info") or {} for row in later if row["payload"].get("type") == "token_count")
        self.context_tokens = next((info["last_token_usage"]["input_tokens"] for info in counts if info), 0)
        self.model = event.model
        own = (folder / ".codex" for folder in (Path(self.folder), *Path(self.folder).parents) if folder != Path.home())
        if any((folder / name).exists() for folder in own for name in ("hooks.json", "config.toml")):
            raise CannotRerun("their project has Codex settings of its own, whose hooks a rerun could not keep out")

    @classmethod
    def check_ready(cls) -> None:
        super().check_ready()
        if not os.environ.get(_KEY):
            raise InputError(
                f"Running Codex's prompts again needs an OpenAI key in {_KEY}. A rerun has a home folder of its own, "
                "so it cannot use your Codex login."
            )

    def _run(self, wording: Wording, decide: Decide, scratch: Path, stand_in: str | None) -> Tokens | None:
        calls, log = scratch / "calls.jsonl", scratch / "errors.txt"
        calls.touch()
        reworded = (wording.put_in(row) if row["type"] == "response_item" else row for row in self._rows)
        write_rows(scratch / f"sessions/2026/01/01/rollout-2026-01-01T00-00-00-{self._session}.jsonl", reworded)
        refuse = {"type": "command", "command": shlex.join([sys.executable, "-I", "-c", _REFUSE, str(calls), REFUSAL])}
        (scratch / "hooks.json").write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [refuse]}]}}))
        env = os.environ | {"CODEX_HOME": str(scratch)} | ({_KEY: "rehearsal"} if stand_in else {})
        service = _service(stand_in or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1")
        command = [self.program, *_ARGUMENTS, *service, f"--model={self.model}", "resume", self._session, "-"]
        with started(command, self.folder, env, log) as client:
            assert client.stdin
            client.stdin.write(self._text.encode())
            client.stdin.close()
            if not _watch_calls(client, calls, decide) and client.returncode:
                raise Stopped(f"`codex` could not answer: {log.read_text(errors='replace').strip()[-300:]}")
        return None

    @staticmethod
    def _stand_in_reply(command: str | None) -> list[Json]:
        item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if command:
            arguments = json.dumps({"cmd": command})
            item = {"type": "function_call", "name": "exec_command", "call_id": "rehearsal", "arguments": arguments}
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{bool(command)}"}},
        ]


def _is_prompt(row: Json, event: Prompt) -> bool:
    """Whether this is the message that the model was sent. Codex writes it just before the row that is frozen."""
    payload = row.get("payload", {})
    if row.get("type") != "response_item" or payload.get("role") != "user":
        return False
    has_text = any(event.text.strip() in block.get("text", "") for block in payload["content"])
    return has_text and parse_iso(row["timestamp"]) <= event.time + 1000


def _service(url: str) -> tuple[str, ...]:
    provider = f'{{name="OpenAI API", base_url={json.dumps(url)}, env_key="{_KEY}"}}'
    return "-c", 'model_provider="rerun"', "-c", f"model_providers.rerun={provider}"


def _watch_calls(client: Popen[bytes], calls: Path, decide: Decide) -> bool:
    """Show `decide` each refused call until the client ends. True where there is no need to wait for that."""
    shown = 0
    while True:
        ended = client.poll() is not None
        for call in map(json.loads, whole_lines(calls.read_bytes()).splitlines()[shown:]):
            shown += 1
            if decide(call["tool_name"], call["tool_input"]) == "stop" or shown == _MOST_CALLS:
                return True
        if ended:
            return False
        time.sleep(0.05)


PAST_PROMPT = CodexPrompt
