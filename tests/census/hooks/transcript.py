"""Small Claude Code transcripts for tests: one row a minute."""

import json
from datetime import datetime, timedelta


class Session:
    def __init__(self, name, start="2026-05-15T12:00:00+00:00", cwd="/work"):
        self.name, self.cwd, self.rows = name, cwd, []
        self.clock = datetime.fromisoformat(start)

    def add(self, kind, message, **more):
        self.rows.append(
            {
                "type": kind,
                "uuid": f"{self.name}-{self.clock:%H%M}",
                "sessionId": self.name,
                "timestamp": self.clock.isoformat(),
                "cwd": self.cwd,
                "version": "2.1.358",
                "gitBranch": "main",
                "message": message,
                **more,
            }
        )
        self.clock += timedelta(minutes=1)
        return self

    def prompt(self, text):
        return self.add("user", {"role": "user", "content": text})

    def reply(self, block=None, *, name=None, output=10, model="opus", **more):
        usage = {"input_tokens": 100, "output_tokens": output, "cache_read_input_tokens": 3}
        content = [block or {"type": "text", "text": "The agent's own words."}]
        name = name or f"msg-{self.name}-{self.clock:%H%M}"
        message = {"id": name, "model": model, "role": "assistant", "content": content, "usage": usage}
        return self.add("assistant", message, requestSessionId=self.name, **more)

    def call(self, tool, failed=False, sidechain=False, **given):
        name = f"toolu-{self.name}-{self.clock:%H%M}"
        self.reply({"type": "tool_use", "id": name, "name": tool, "input": given}, isSidechain=sidechain)
        result = {"type": "tool_result", "tool_use_id": name, "content": "The tool's output.", "is_error": failed}
        return self.add("user", {"role": "user", "content": [result]}, isSidechain=sidechain)

    def fork(self, name):
        fork = Session(name, self.clock.isoformat(), self.cwd)
        fork.rows = [row | {"sessionId": name} for row in self.rows]
        return fork

    def write(self, folder, name=None):
        path = folder / (name or f"{self.name}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(json.dumps(row) + "\n" for row in self.rows).encode())
        return path
