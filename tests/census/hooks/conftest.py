import json
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from census.commands.hook import app
from census.hooks.client_settings import command_line
from census.hooks.entry import respond
from census.hooks.install import project_data

INDEX = """# Memory
- [Invoices](invoices.md): round totals up
- [Travel](travel.md): trains before planes
- [Payroll](private/payroll.md): salaries go out on Fridays
- [Deployment](gone.md): never on a Friday
"""


class Project:
    """A project with the hooks' folder in place, driven as the client would drive it."""

    def __init__(self, folder):
        self.folder, self.notes, self.data = folder, folder / "notes", folder / ".census"
        (self.notes / "private").mkdir(parents=True)
        self.data.mkdir()
        (self.notes / "MEMORY.md").write_bytes(INDEX.encode())
        (self.notes / "invoices.md").write_bytes(b"abc")
        (self.notes / "travel.md").write_bytes(b"Book trains.")
        (self.notes / "private/payroll.md").write_bytes(b"Ana earns 900.")
        self.hook_data = project_data(folder)
        self.configure("")

    def configure(self, text):
        (self.data / "hooks.toml").write_bytes(f'index = "notes/MEMORY.md"\n{text}'.encode())

    def note(self, name):
        return (self.notes / name).as_posix()

    def payload(self, event, session="s1", **fields):
        return json.dumps({"hook_event_name": event, "session_id": session, "cwd": str(self.folder), **fields}).encode()

    def send(self, event, session="s1", **fields):
        return json.loads(respond(self.hook_data, self.payload(event, session, **fields)) or "{}")

    def spawn(self, data):
        return subprocess.run(
            command_line(self.hook_data.root), input=data, capture_output=True, cwd=self.folder, check=False
        )

    def prompt(self, text, session="s1", **fields):
        """What the agent is told."""
        reply = self.send("UserPromptSubmit", session, prompt=text, **fields)
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def refusal(self, tool, session="s1", **given):
        reply = self.send("PreToolUse", session, tool_name=tool, tool_input=given).get("hookSpecificOutput", {})
        assert reply.get("permissionDecision") in (None, "deny")
        return reply.get("permissionDecisionReason", "")

    def command(self, *arguments):
        """What `census hook ARGUMENTS` prints."""
        done = CliRunner().invoke(app, [*map(str, arguments), "--project", str(self.folder)], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.output

    def rows(self, name="firings.jsonl"):
        path = self.data / name
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []

    def markers(self):
        return {path.stem: path.read_text(encoding="utf-8") for path in self.data.glob("failures/*.txt")}


@pytest.fixture
def project(tmp_path: Path):
    return Project(tmp_path.resolve() / "la oficina ñ")
