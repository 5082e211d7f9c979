"""The readers of Copilot CLI, Gemini CLI and OpenCode, against a plain reading of real recordings.

    python -m benchmarks.recordings GIT_FOLDER    # of ingo-eichhorst/Irrlicht

The plain reading shares no code with the readers. It lists each session's typed prompts, tool calls and compactions.
OpenCode's recordings hold its parts without their database, so one is built from them.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from frozen.events import Call, Compaction, Prompt
from joins.clients.scan import find_transcripts, read_transcript

Rows = list[dict[str, Any]]
Fact = tuple[str, str]


def _call(given: Any) -> Fact:
    keys = ("command", "file_path", "filePath", "path")
    return "call", next((given[key] for key in keys if key in given), "")


def _of_copilot(rows: Rows) -> Iterator[Fact]:
    for row in rows:
        data = row["data"]
        if row["type"] == "user.message" and data["content"] and "agentId" not in row:
            yield "prompt", data["content"]
        elif row["type"] == "assistant.message":  # The reader takes calls from other rows.
            yield from (_call(request["arguments"]) for request in data.get("toolRequests", ()))
        elif row["type"] == "session.compaction_start":
            yield "compaction", ""


def _of_gemini(rows: Rows) -> Iterator[Fact]:
    for row in {row.get("id", at): row for at, row in enumerate(rows)}.values():
        text = row["content"][0].get("text", "") if row.get("type") == "user" else ""
        if text and not text.startswith(("<session_context>", "I ran the following")):
            yield "prompt", text
        yield from (_call(call["args"]) for call in row.get("toolCalls", ()))
        if "</state_snapshot>" in json.dumps(row):
            yield "compaction", ""


def _of_opencode(rows: Rows) -> Iterator[Fact]:
    for row in rows:
        if (row["type"], row["_role"]) == ("text", "user") and not row.get("synthetic"):
            yield "prompt", row["text"]
        elif row["type"] in ("tool", "compaction"):
            yield _call(row["state"]["input"]) if row["type"] == "tool" else ("compaction", "")


def _as_database(rows: Rows, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE session (id, parent_id, directory, version); INSERT INTO session VALUES ('s', NULL, '/w', 1);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, session_id, data)"
        )
        for at, row in enumerate(rows):
            message = {"role": row["_role"], "summary": at > 0 and rows[at - 1]["type"] == "compaction"}
            database.execute("INSERT INTO message VALUES (?, 's', ?, ?)", (at, at + 1, json.dumps(message)))
            database.execute("INSERT INTO part VALUES (?, ?, 's', ?)", (at, at, json.dumps(row)))


def _by_the_reader(client: str, rows: Rows) -> Iterator[Fact]:
    with tempfile.TemporaryDirectory() as folder:
        if client == "opencode":
            _as_database(rows, Path(folder, "opencode.db"))
        else:
            # A recording may join several files, each of which has its own first row.
            starts = [at for at, row in enumerate(rows) if "projectHash" in row or row.get("type") == "session.start"]
            for start, end in zip(starts, [*starts[1:], None], strict=True):
                Path(folder, f"{start}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[start:end]))
        for event in (event for path in find_transcripts([Path(folder)]) for event in read_transcript(path).events):
            if isinstance(event, Prompt) and event.by_person:
                yield "prompt", event.text
            elif isinstance(event, Call):
                yield "call", event.command or event.path or ""
            elif isinstance(event, Compaction):
                yield "compaction", ""


def main(repository: str) -> None:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", f"--git-dir={repository}", *arguments], encoding="utf-8")

    print("| Client | Recordings | Prompts | Calls | Compactions |\n|---|---|---|---|---|")
    for client, plainly in {"copilot": _of_copilot, "gemini-cli": _of_gemini, "opencode": _of_opencode}.items():
        paths = git("ls-tree", "-r", "--name-only", "HEAD", f"replaydata/agents/{client}").splitlines()
        paths, both, either = [path for path in paths if path.endswith("/transcript.jsonl")], Counter(), Counter()
        for path in paths:
            rows = [json.loads(line) for line in git("show", f"HEAD:{path}").split("\n") if line]
            ours, theirs = Counter(_by_the_reader(client, rows)), Counter(plainly(rows))
            both.update(kind for kind, _ in (ours & theirs).elements())
            either.update(kind for kind, _ in (ours | theirs).elements())
        cells = (f"{both[kind]} of {either[kind]}" for kind in ("prompt", "call", "compaction"))
        print(f"| {client} | {len(paths)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(sys.argv[1])
