"""Writes small sessions in the shapes that Copilot CLI, Gemini CLI and OpenCode use. All three take the same steps."""

import json
import sqlite3
from contextlib import closing
from datetime import timedelta

from tests.support.claude import START, write_lines


class _Session:
    def __init__(self, session="s", cwd="/work", day=0):
        self.session, self.cwd, self.now, self.rows = session, cwd, START + timedelta(days=day), []
        self.start()

    def tick(self):
        self.now += timedelta(seconds=1)
        return self.now.isoformat()


class CopilotSession(_Session):
    def add(self, kind, agent=None, **data):
        row = {"type": kind, "data": data, "id": f"e{len(self.rows)}", "timestamp": self.tick()}
        self.rows.append(row | ({"agentId": agent} if agent else {}))
        return self

    def start(self):
        self.add("session.start", sessionId=self.session, copilotVersion="1.0.102", context={"cwd": self.cwd})

    def prompt(self, text, **data):
        return self.add("user.message", content=text, **data)

    def say(self, text="Done."):
        return self.add("assistant.message", content=text, model="m", outputTokens=10)

    def call(self, tool, given, output="ok", error=None, agent=None):
        name = f"call{len(self.rows)}"
        self.add("assistant.message", agent, content="", model="m", toolRequests=[{"toolCallId": name}])
        self.add("tool.execution_start", agent, toolCallId=name, toolName=tool, arguments=given)
        result = {"error": {"message": error}} if error else {"result": {"content": output}}
        return self.add("tool.execution_complete", agent, toolCallId=name, success=not error, **result)

    def read(self, path, **options):
        return self.call("view", {"path": path}, **options)

    def shell(self, command, output="", code=0):
        return self.call("bash", {"command": command}, f"{output}\n<shellId: 0 completed with exit code {code}>")

    def write(self, path):
        return self.call("create", {"path": path, "file_text": "new text"})

    def loads(self, name):
        return self.call("skill", {"skill": name}).add("skill.invoked", name=name, content="Its text.")

    def compact(self):
        return self.add("session.compaction_complete", success=True)

    def interrupt(self):
        return self.add("abort", reason="user_initiated")

    def limit(self):
        return self.add("session.error", errorType="rate_limit", message="Slow down")

    def save(self, folder):
        return write_lines(folder / self.session / "events.jsonl", self.rows)


class GeminiSession(_Session):
    def add(self, kind, content, confirmed=True, **fields):
        self.rows.append(
            {"id": f"m{len(self.rows)}", "timestamp": self.tick(), "type": kind, "content": content, **fields}
        )
        self.rows += [{"$set": {"lastUpdated": self.now.isoformat()}}] * confirmed
        return self

    def start(self):
        self.rows.append({"sessionId": self.session, "projectHash": "0", "startTime": self.tick(), "kind": "main"})
        self.prompt(f"<session_context>\n- **Workspace Directories:**\n  - {self.cwd}\n</session_context>")

    def prompt(self, text):
        return self.add("user", [{"text": text}])

    def say(self, text="Done."):
        return self.add("gemini", text, model="m", tokens={"output": 10})

    def call(self, tool, given, output="ok", error=None):
        """The client writes the message again once the call has its result."""
        call = {"id": f"call{len(self.rows)}", "name": tool, "args": given, "status": "scheduled"}
        self.add("gemini", "", model="m", toolCalls=[call])
        result = [
            {"functionResponse": {"id": call["id"], "response": {"error": error} if error else {"output": output}}}
        ]
        self.rows.append(
            self.rows[-2] | {"toolCalls": [call | {"status": "error" if error else "success", "result": result}]}
        )
        return self.add("user", result)

    def read(self, path, **options):
        return self.call("read_file", {"file_path": path}, **options)

    def shell(self, command, output="", code=0):
        return self.call("run_shell_command", {"command": command}, f"Output: {output}\nExit Code: {code}")

    def write(self, path):
        return self.call("write_file", {"file_path": path, "content": "new text"})

    def loads(self, name):
        return self.call("activate_skill", {"name": name}, "<instructions>Its text.</instructions>")

    def compact(self, kept=()):
        removed = [row["id"] for row in self.rows[3:] if "id" in row]
        for content in ([{"text": "<state_snapshot>So far</state_snapshot>"}], *kept):
            self.add("user", content, confirmed=False)
        self.rows.append({"$patch": {"removeIds": removed}})
        return self

    def interrupt(self):
        return self.add("info", "Request cancelled.")

    def limit(self):
        return self.add("error", "[API Error: RESOURCE_EXHAUSTED]")

    def save(self, folder):
        return write_lines(folder / f"session-2026-03-02-{self.session}.jsonl", self.rows)


_TABLES = """
PRAGMA journal_mode = wal;
CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, version);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_updated, data);
"""


class OpenCodeSession(_Session):
    parent = None

    def start(self):
        pass

    def add(self, role, *parts, **data):
        self.tick()
        self.rows.append((round(self.now.timestamp() * 1000), {"role": role, "modelID": "m", **data}, parts))
        return self

    def prompt(self, text):
        return self.add("user", {"type": "text", "text": text})

    def say(self, text="Done."):
        return self.add("assistant", {"type": "text", "text": text}, finish="stop", tokens={"output": 10})

    def call(self, tool, given, output="ok", error=None, **state):
        state |= {"status": "error", "error": error} if error else {"status": "completed", "output": output}
        return self.add("assistant", {"type": "tool", "tool": tool, "state": state | {"input": given}})

    def read(self, path, **options):
        return self.call("read", {"filePath": path}, **options)

    def shell(self, command, output="", code=0):
        return self.call("bash", {"command": command}, output, metadata={"exit": code})

    def write(self, path):
        return self.call("write", {"filePath": path, "content": "new text"})

    def loads(self, name):
        return self.call("skill", {"name": name}, "<skill_content>Its text.\nBase directory for this skill: /x")

    def compact(self):
        return self.add("user", {"type": "compaction"}).add(
            "assistant", {"type": "text", "text": "So far"}, summary=True
        )

    def interrupt(self):
        return self.add("assistant", error={"name": "MessageAbortedError"})

    def limit(self):
        return self.add("assistant", error={"name": "APIError", "data": {"statusCode": 429}})

    def write_to(self, database):
        database.executescript(_TABLES)
        database.execute("REPLACE INTO session VALUES (?, ?, ?, '1.19.5')", (self.session, self.parent, self.cwd))
        for number, (time, data, parts) in enumerate(self.rows):
            name = f"{self.session}-{number:04}"
            database.execute(
                "REPLACE INTO message VALUES (?, ?, ?, ?, ?)", (name, self.session, time, time, json.dumps(data))
            )
            for at, part in enumerate(parts):
                values = f"{name}-{at:03}", name, self.session, time, json.dumps(part)
                database.execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?)", values)
        database.commit()

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / "opencode.db")) as database:
            self.write_to(database)
        return folder / "opencode.db" / self.session
