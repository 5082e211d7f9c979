import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.real.scripted import Scripted


class Desk:
    """A scratch home and project, from which `census` and the client run with nothing inherited."""

    def __init__(self, folder, url):
        self.home, self.project, self.programs = folder / "home", folder / "the office", folder / "bin"
        self.notes, self.data = self.project / "my notes", self.project / ".census"
        for made in (self.home / ".claude", self.notes, self.programs):
            made.mkdir(parents=True)
        (self.notes / "invoices.md").write_text("Round every total up to the nearest guarani.\n")
        (self.notes / "travel.md").write_text("Book trains, never planes.\n")
        (self.notes / "MEMORY.md").write_text("- [Invoices](invoices.md): rounding\n- [Travel](travel.md): tickets\n")
        self.env = {
            "PATH": f"{self.programs}{os.pathsep}{os.defpath}",
            "HOME": str(self.home),
            "PWD": str(self.project),
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ANTHROPIC_API_KEY": "dummy-key",
            "ANTHROPIC_BASE_URL": url,
        }

    def run(self, *command, exits=0):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == exits, done.stdout + done.stderr
        return done

    def census(self, *arguments, exits=0):
        return self.run(Path(sys.executable).with_name("census"), *arguments, exits=exits)

    def claude(self, prompt, *arguments, exits=0):
        allowed = ("--permission-mode", "default", "--allowedTools", "Read,Write,Bash")
        done = self.run(
            self.programs / "claude", "-p", prompt, "--output-format=json", *arguments, *allowed, exits=exits
        )
        return json.loads(done.stdout)

    def install(self, settings=""):
        self.census("hook", "install", "--index", self.notes / "MEMORY.md")
        with (self.data / "hooks.toml").open("a") as file:
            file.write(settings)

    def rows(self, name):
        return [json.loads(line) for line in (self.data / name).read_text().splitlines()]

    def freeze(self, *prompts):
        rows = [
            {"time": f"2026-05-04T10:0{n}:00Z", "session": f"s{n}", "prompt": prompt, "notes": ["invoices.md"]}
            for n, prompt in enumerate(prompts)
        ]
        (self.project / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        self.census("freeze", "log.jsonl")

    def exported(self):
        return [json.loads(line) for line in self.census("export").stdout.splitlines()]


@pytest.fixture
def program():
    def named_by(variable):
        if not os.environ.get(variable):
            pytest.skip(f"{variable} is not set; see tests/real/README.md")
        return Path(os.environ[variable]).resolve(strict=True)

    return named_by


@pytest.fixture
def server():
    with Scripted() as running:
        yield running
        running.shutdown()


@pytest.fixture
def desk(tmp_path, server):
    return Desk(tmp_path.resolve(), server.url)


@pytest.fixture
def install(desk, program):
    """Puts a real client on the desk's PATH. It runs only where it can reach nothing but loopback."""

    def install(name):
        client = program(f"CENSUS_TEST_{name.upper()}")
        routes = Path("/proc/net/route").read_text().splitlines()[1:]
        addresses = Path("/proc/net/if_inet6").read_text().splitlines() if Path("/proc/net/if_inet6").exists() else []
        if any("lo" not in line.split() for line in routes + addresses):
            pytest.fail("Run this in a network namespace that has only loopback; see tests/real/README.md")
        (desk.programs / name).symlink_to(client)
        if not (desk.programs / "node").exists():
            (desk.programs / "node").symlink_to(shutil.which("node"))
        return desk

    return install


@pytest.fixture
def office(install):
    """A desk with the real Claude Code."""
    return install("claude")
