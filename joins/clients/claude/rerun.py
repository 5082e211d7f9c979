"""Run a past prompt again in Claude Code.

The client resumes a cut copy of the transcript. It is told to ask before every tool call, whatever the user's settings
allow, and this process answers. The tools stay on offer, since taking one away would change what the model is told.
"""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from frozen.errors import Stopped
from frozen.events import Prompt, Tokens
from joins.clients.reruns import (
    MOST_OUTPUT_TOKENS,
    MOST_STEPS,
    REFUSAL,
    CannotRerun,
    Decide,
    Json,
    PastPrompt,
    Wording,
    misbehaved,
    started,
    write_rows,
)

_READING_TOOLS = frozenset({"Read", "Glob", "Grep", "Skill", "ToolSearch"})
_ARGUMENTS = (
    *("-p", "--fork-session", "--no-session-persistence", "--strict-mcp-config", f"--max-turns={MOST_STEPS}"),
    *("--input-format=stream-json", "--output-format=stream-json", "--verbose"),
    *("--permission-mode=manual", "--permission-prompt-tool=stdio"),
)
_SETTINGS = {"disableAllHooks": True, "disableSkillShellExecution": True, "permissions": {"ask": ["*"]}}
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "3",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(MOST_OUTPUT_TOKENS),
    "DISABLE_AUTO_COMPACT": "1",
}
_OTHER_SERVICES = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "GATEWAY", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")


class ClaudePrompt(PastPrompt):
    program = "claude"
    provider = "anthropic"

    def __init__(self, rows: Sequence[Json], event: Prompt) -> None:
        main = [row for row in rows if "uuid" in row and not row.get("isSidechain")]
        places = {row["uuid"]: place for place, row in enumerate(main)}
        if event.id not in places:
            raise CannotRerun("the transcript no longer holds them")
        prompt, later = main[places[event.id]], main[places[event.id] + 1 :]
        reply = next((place for place, row in enumerate(later) if row["type"] == "assistant"), None)
        if reply is None:
            raise CannotRerun("they got no answer")
        # After a rewind, the rows between the prompt's parent and the prompt are a branch that was given up.
        earlier = main[: places.get(prompt.get("parentUuid"), -1) + 1]
        attached = [row for row in later[:reply] if row["type"] == "attachment"]
        rows = [*earlier, prompt, *attached]
        # The client replays the session's tools from a row that it writes only after the first reply.
        if not any(map(_holds_tools, rows)) and (tools := next(filter(_holds_tools, later), None)):
            rows.append(tools | {"parentUuid": rows[-1]["uuid"]})
        self._rows = list(_without_thinking(rows, event.id))
        self._content = prompt["message"]["content"]
        self.folder = next((row["cwd"] for row in main if row.get("cwd")), "")
        self.model, usage = later[reply]["message"]["model"], _tokens(later[reply]["message"].get("usage", {}))
        self.context_tokens = usage.input + usage.cache_read + usage.cache_creation

    def _run(self, wording: Wording, decide: Decide, scratch: Path, stand_in: str | None) -> Tokens | None:
        cut, settings, log = scratch / "cut.jsonl", scratch / "settings.json", scratch / "errors.txt"
        write_rows(cut, (_reworded(row, wording) for row in self._rows))
        # The `env` of the user's settings outranks that of the process, and only `--settings` outranks it in turn.
        variables = _VARIABLES | (_variables_for(stand_in) if stand_in else {})
        settings.write_text(json.dumps(_SETTINGS | {"env": variables}), encoding="utf-8")
        command = [self.program, *_ARGUMENTS, f"--model={self.model}", f"--resume={cut}", f"--settings={settings}"]
        with started(command, self.folder, os.environ | variables, log) as client:
            assert client.stdin and client.stdout
            _send(client.stdin, {"type": "user", "message": {"role": "user", "content": self._content}})
            result = _answer_calls(client.stdout, client.stdin, decide)
        if result is None:
            raise Stopped(f"`claude` ended with no result: {log.read_text(errors='replace').strip()[-300:]}")
        if result.get("subtype") == "success" and result.get("is_error"):
            raise Stopped(f"`claude` could not answer: {result.get('result')}")
        return _tokens(result["usage"]) if "usage" in result else None

    @staticmethod
    def _stand_in_reply(command: str | None) -> list[Json]:
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{bool(command)}", "type": "message", "role": "assistant", "content": [], "usage": usage}
        block: Json = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": "Done."}
        if command:
            block = {"type": "tool_use", "id": "toolu_rehearsal", "name": "Bash", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        return [
            {"type": "message_start", "message": message | {"model": "stand-in"}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if command else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


def _holds_tools(row: Json) -> bool:
    attachment = row.get("attachment", {})
    return attachment.get("type") == "prompt_snapshot" and "tools" in attachment


def _variables_for(stand_in: str) -> dict[str, str]:
    off = (*(f"CLAUDE_CODE_USE_{name}" for name in _OTHER_SERVICES), "ANTHROPIC_UNIX_SOCKET", "ANTHROPIC_AUTH_TOKEN")
    direct = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
    return dict.fromkeys(off, "") | direct | {"ANTHROPIC_BASE_URL": stand_in, "ANTHROPIC_API_KEY": "rehearsal"}


def _without_thinking(rows: Sequence[Json], prompt_id: str) -> Iterator[Json]:
    """The rows without the prompt, and without thinking, which the API refuses once an earlier message has changed."""
    parent_of_dropped: dict[str | None, str | None] = {}
    for row in rows:
        parent = parent_of_dropped.get(row.get("parentUuid"), row.get("parentUuid"))
        kept: Json = row | {"parentUuid": parent}
        if row["type"] == "assistant" and isinstance(blocks := row["message"]["content"], list):
            kept["message"] = row["message"] | {"content": [one for one in blocks if "thinking" not in one["type"]]}
        if row["uuid"] == prompt_id or (row["type"] == "assistant" and not kept["message"]["content"]):
            parent_of_dropped[row["uuid"]] = parent
        else:
            yield kept


def _reworded(row: Json, wording: Wording) -> Json:
    """The client replays `rendered`, and compares the rest with the disk: if they differ, it tells the model both."""
    attachment = row.get("attachment", {})
    if attachment.get("type") == "skill_listing":
        listing = {key: attachment[key] for key in attachment if key != "digests"}
        return dict(wording.put_in(row | {"attachment": listing}))
    if attachment.get("type") == "instructions" and "rendered" in row:
        files = [file | {"content": _as_on_disk(file)} for file in attachment["files"]]
        return row | {"attachment": attachment | {"files": files}, "rendered": wording.put_in(row["rendered"])}
    return row


def _as_on_disk(file: Json) -> str:
    path = Path(file["path"])
    return path.read_text(encoding="utf-8", errors="replace").strip() if path.is_file() else str(file["content"])


def _answer_calls(output: IO[bytes], answers: IO[bytes], decide: Decide) -> Json | None:
    """Answer each request to use a tool, until the client gives its result."""
    allowed, leftovers = set[str](), list[Path]()
    try:
        for message in map(json.loads, (line for line in output if line.startswith(b"{"))):
            if message["type"] == "result":
                return dict(message)
            if message["type"] == "control_request":
                response = _response(message["request"], decide)
                if response["behavior"] == "allow":
                    allowed.add(message["request"]["tool_use_id"])
                reply = {"subtype": "success", "request_id": message["request_id"], "response": response}
                _send(answers, {"type": "control_response", "response": reply})
            elif message.get("subtype") == "init":
                leftovers = _own_folders(message)
            _check_nothing_ran(message, allowed)
        return None
    finally:
        for folder in leftovers:
            shutil.rmtree(folder, ignore_errors=True)


def _response(request: Json, decide: Decide) -> Json:
    if request["subtype"] != "can_use_tool":
        raise misbehaved("claude", f"made a request of an unknown kind ({request['subtype']})")
    decision = decide(request["tool_name"], request["input"])
    if decision == "allow" and request["tool_name"] in _READING_TOOLS:
        return {"behavior": "allow", "updatedInput": request["input"]}
    return {"behavior": "deny", "message": REFUSAL, "interrupt": decision == "stop"}


def _check_nothing_ran(message: Json, allowed: set[str]) -> None:
    if message.get("mcp_servers") or str(message.get("subtype")).startswith("hook_"):
        raise misbehaved("claude", "started a hook or an MCP server")
    content = message["message"]["content"] if message["type"] == "user" else ()
    for block in content if isinstance(content, list) else ():
        if block["type"] == "tool_result" and not block.get("is_error") and block["tool_use_id"] not in allowed:
            raise misbehaved("claude", "used a tool without asking")


def _own_folders(init: Json) -> list[Path]:
    """Where a skill that runs as a subagent would leave a transcript of this run. The session's id is new."""
    memory = init.get("memory_paths", {}).get("auto")
    folder = Path(memory).parent / init["session_id"] if memory and init.get("session_id") else None
    return [folder] if folder and not folder.exists() else []


def _send(stream: IO[bytes], message: Json) -> None:
    stream.write(json.dumps(message).encode() + b"\n")
    stream.flush()


def _tokens(usage: Json) -> Tokens:
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return Tokens(*(usage.get(name) or 0 for name in names))


PAST_PROMPT = ClaudePrompt
