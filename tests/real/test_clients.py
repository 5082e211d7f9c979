"""Copilot CLI, Gemini CLI and OpenCode write their own sessions, and the census must agree with what the model got."""

import json
import re
from html import unescape

import pytest

from tests.real.scripted import texts
from tests.support.git import write_files

pytestmark = pytest.mark.real

FOLDERS = (".agents", ".claude", ".github", ".gemini", ".opencode")
SKILLS = {
    **{f"{folder}/skills/in-{folder[1:]}": f"name: in-{folder[1:]}\ndescription: From {folder}" for folder in FOLDERS},
    ".agents/skills/folder": "name: renamed\ndescription: A <b> & c",
    ".agents/skills/group/deep": "name: deep\ndescription: In a group",
    ".agents/skills/by-hand": "name: by-hand\ndescription: Typed\ndisable-model-invocation: true",
    ".agents/skills/no-description": "name: no-description",
    ".agents/skills/no-name": "description: Nameless",
}
BUILT_IN = {"skill-creator", "antigravity-support", "customize-opencode"}
"""Neither the transcripts nor the project's files hold these."""
LINKS = "Read docs/deploy.md, docs/tone.md and docs/unread.md."


def copilot(desk, url):
    desk.env |= {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_OFFLINE": "true"}
    desk.env |= {"COPILOT_PROVIDER_API_KEY": "dummy-key", "COPILOT_MODEL": "claude-sonnet-4.5"}
    steps = [("skill", {"skill": "renamed"}), ("view", {"path": f"{desk.project}/docs/deploy.md"})]
    return steps, "bash", ["--allow-all", "-p"], ["--continue"]


def gemini(desk, url):
    write_files(
        desk.home, {".gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}})}
    )
    desk.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy-key", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    steps = [("activate_skill", {"name": "renamed"}), ("read_file", {"file_path": "docs/deploy.md"})]
    return steps, "run_shell_command", ["-m", "gemini-2.5-pro", "--yolo", "-p"], ["--resume", "latest"]


def opencode(desk, url):
    settings = {"provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}, "permission": "allow"}
    desk.env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "OPENCODE_DISABLE_MODELS_FETCH": "1"}
    steps = [("skill", {"name": "renamed"}), ("read", {"filePath": f"{desk.project}/docs/deploy.md"})]
    return steps, "bash", ["run", "--model", "anthropic/claude-sonnet-4-5"], ["--continue"]


@pytest.mark.parametrize("client", [copilot, gemini, opencode])
def test_what_is_offered_and_seen_is_what_the_model_was_sent(install, server, client):
    desk, name = install(client.__name__), client.__name__
    files = {f"{path}/SKILL.md": f"---\n{top}\n---\nTEXT OF {path}\n" for path, top in SKILLS.items()}
    notes = {f"docs/{note}.md": f"TEXT OF {note}\n" for note in ("deploy", "tone", "unread")}
    write_files(desk.project, files | notes | {"AGENTS.md": LINKS, "GEMINI.md": LINKS})
    desk.run("git", "init")
    loads, shell, flags, resume = client(desk, server.url)
    sent = []
    for prompt, steps in {
        "first": loads,
        "second": [(shell, {"command": "cat docs/tone.md docs/gone.md", "description": "Show"})],
    }.items():
        server.steps = list(steps)
        desk.run(name, *flags, prompt, *(resume if sent else ()))
        sent.append("\n".join(texts([request for request in server.requests if request.get("tools")][-1])))
    desk.census("run", "--transcripts", name)
    rows = desk.exported()
    assert [row["prompt"] for row in rows] == ["first", "second"]
    listed = {
        f"skill:{unescape(skill)}" for skill in re.findall(r"<name>(.*?)</name>", sent[0]) if skill not in BUILT_IN
    }
    assert {note for note in rows[0]["notes"] if note.startswith("skill:")} == listed
    marks = {"skill:renamed": ".agents/skills/folder", **{f"{note}.md": note for note in ("deploy", "tone", "unread")}}
    in_view = [{note for note, mark in marks.items() if f"TEXT OF {mark}" in request} for request in sent]
    assert in_view == [{"skill:renamed", "deploy.md"}, {"skill:renamed", "deploy.md", "tone.md"}]
    assert [{note.rpartition("/")[2] for note in row["seen_notes"]} for row in rows] == in_view
