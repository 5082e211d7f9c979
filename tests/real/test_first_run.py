"""A first run in a terminal with the user's own client as the judge, and the plugin inside the client."""

import json
import sys
from pathlib import Path

import pytest

from tests.real.scripted import rows_in
from tests.support.git import write_files
from tests.support.terminal import in_a_terminal

pytestmark = pytest.mark.real

ROOT = Path(__file__).parent.parent.parent
SKILL = "---\nname: totals\ndescription: Add up an invoice\n---\nRound once.\n"
ANSWERS = {"Read them?": "y", "Which judge?": "1", "work go too?": "n", "Open the report?": "n"}


def with_codex(install, server):
    desk = install("codex")
    provider = (
        f'model_provider = "p"\n[model_providers.p]\nname = "p"\nbase_url = "{server.url}"\nenv_key = "CODEX_API_KEY"'
    )
    write_files(desk.home, {".codex/config.toml": provider, ".codex/AGENTS.md": "PRIVATE WORDS"})
    desk.env["CODEX_API_KEY"] = "dummy-key"
    return desk


def judged_prompts(server):
    return {row["prompt"] for request in server.requests for row in rows_in(request) or ()}


def test_claude_code_judges_the_sessions_that_it_ran(office, server):
    write_files(office.project, {".claude/skills/totals/SKILL.md": SKILL})
    office.claude("add the totals")
    server.requests.clear()
    listed = in_a_terminal(
        ["run", "--study", "../look"],
        {"Read them?": "y", "Which judge?": "0", "report?": "n"},
        office.project,
        office.env,
    )[1]
    assert server.requests == []
    number = listed.partition(". claude-cli")[0][-1]
    code, screen = in_a_terminal(["run"], ANSWERS | {"Which judge?": number}, office.project, office.env)
    assert (code, judged_prompts(server), "skill:totals: missed in 1 of the 1" in screen) == (
        0,
        {"add the totals"},
        True,
    )


def test_codex_judges_only_its_own_sessions_with_no_tools_and_none_of_the_users_instructions(install, office, server):
    desk = with_codex(install, server)
    write_files(desk.project, {".agents/skills/totals/SKILL.md": SKILL, ".claude/skills/totals/SKILL.md": SKILL})
    desk.claude("claude's own totals")
    for prompt in ("add the totals", "check the totals"):
        desk.run("codex", "exec", "--skip-git-repo-check", prompt)
    server.requests.clear()
    code, screen = in_a_terminal(["run", "--base-url", server.url], ANSWERS, desk.project, desk.env)
    assert (code, "1. codex-cli" in screen) == (0, True), screen
    assert judged_prompts(server) == {"add the totals", "check the totals"}
    assert "PRIVATE WORDS" not in server.sent()
    assert {tool.get("name") for request in server.requests for tool in request.get("tools", ())} <= {
        "request_user_input"
    }


def test_the_plugin_installs_and_its_own_prompts_are_no_rows(office, server):
    (office.programs / "census").symlink_to(Path(sys.executable).with_name("census"))
    office.run("claude", "plugin", "marketplace", "add", ROOT)
    office.run("claude", "plugin", "install", "blind-census@blind-census")
    write_files(office.project, {".claude/skills/totals/SKILL.md": SKILL})
    office.claude("add the totals")
    command = "census run --transcripts claude --project . --json 2>/dev/null"
    server.steps = [("Skill", {"skill": "blind-census:census"}), ("Bash", {"command": command})]
    office.claude("are my skills being used?")
    (_, (failed, said)) = server.results()
    assert (failed, "skill:totals" in {use["note"] for use in json.loads(said)["uses"]}) == (False, True)
    office.census("run")
    assert [(row["prompt"], "skill:blind-census:census" in row["notes"]) for row in office.exported()] == [
        ("add the totals", False)
    ]


def test_codex_lists_the_plugins_skill(install, server):
    desk = with_codex(install, server)
    write_files(desk.home, {".agents/skills/census/SKILL.md": (ROOT / "plugin/skills/census/SKILL.md").read_bytes()})
    desk.run("codex", "exec", "--skip-git-repo-check", "$census")
    assert "census run --transcripts" in server.sent()
