"""Writes small transcripts in the shapes that Claude Code uses."""

import json
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
    return path


class Chat:
    """One session, a second to each row. `log` gathers what a hook would have logged."""

    def __init__(self, session="s", start=START, version="2.1.358", cwd="/work"):
        self.session, self.now, self.version, self.cwd = session, start, version, cwd
        self.rows, self.log = [], []

    def add(self, kind, **fields):
        self.now += timedelta(seconds=1)
        row = {
            "parentUuid": self.rows[-1]["uuid"] if self.rows else None,
            "type": kind,
            "uuid": f"{self.session}-{len(self.rows)}",
            "sessionId": self.session,
            "timestamp": self.now.isoformat(),
            "cwd": self.cwd,
            "version": self.version,
        }
        self.rows.append(row | fields)
        return self

    def wait(self, **span):
        self.now += timedelta(**span)
        return self

    def prompt(self, text, **fields):
        return self.add("user", message={"role": "user", "content": text}, **fields)

    def attach(self, kind, **fields):
        return self.add("attachment", attachment={"type": kind, "hookEvent": "UserPromptSubmit", **fields})

    def logged(self, text, *notes, **fields):
        time = (self.now + timedelta(milliseconds=200)).isoformat()
        row = {"id": f"{self.session}{len(self.log) + 1}", "time": time, "session": self.session}
        self.log.append(row | {"prompt": text, "notes": list(notes)} | fields)
        return self

    def fire(self, text, *notes, **fields):
        said = "Notes:\n" + "\n".join(f"- {note}" for note in notes)
        return self.prompt(text).logged(text, *notes, **fields).attach("hook_success", content=said, stdout=said)

    def reply(self, *blocks, **fields):
        message = {"id": f"msg-{self.session}-{len(self.rows)}", "model": "m", "content": list(blocks)}
        return self.add("assistant", message=message, **fields)

    def say(self, text="Done."):
        return self.reply({"type": "text", "text": text})

    def call(self, tool, given, output="ok", error=False, **fields):
        name = f"toolu-{self.session}-{len(self.rows)}"
        self.reply({"type": "tool_use", "id": name, "name": tool, "input": given}, **fields)
        result = {"type": "tool_result", "tool_use_id": name, "content": output, "is_error": error}
        return self.prompt([result], **fields)

    def read(self, path, **options):
        return self.call("Read", {"file_path": path}, **options)

    def shell(self, command, **options):
        return self.call("Bash", {"command": command}, **options)

    def save(self, folder, name=None):
        return write_lines(folder / f"{name or self.session}.jsonl", self.rows)
