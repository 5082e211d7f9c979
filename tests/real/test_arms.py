import json
import sys

import pytest

pytestmark = pytest.mark.real

TEXT = "nearest guarani"
MCP_READER = """
import json, sys
for request in map(json.loads, sys.stdin):
    given = request.get("params", {})
    result = {"tools": [{"name": "read_text_file", "inputSchema": {"type": "object"}}]}
    if request["method"] == "initialize":
        about = {"name": "files", "version": "1"}
        result = {"protocolVersion": given["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    elif request["method"] == "tools/call":
        result = {"content": [{"type": "text", "text": open(given["arguments"]["path"]).read()}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def write(office, name):
    return "Write", {"file_path": str(office.project / name), "content": "x"}


def test_names_delivers_the_name_and_not_the_text(office, server):
    office.install()
    office.claude("Draft the invoice")
    assert "invoices.md" in server.sent()
    assert TEXT not in server.sent()


def test_content_delivers_the_text_and_a_long_note_stays_within_the_clients_limit(office, server):
    office.install('arms = ["content"]')
    (office.notes / "travel.md").write_text("Tren 🚆 ñ\n" * 5000)
    office.claude("Draft the invoice for my travel")
    assert TEXT in server.sent()
    assert server.sent().count("Tren 🚆") > 700
    assert "Cut for length" in server.sent()
    assert "persisted-output" not in server.sent()


def test_holdout_logs_and_delivers_nothing(office, server):
    office.install('arms = ["holdout"]')
    office.claude("Draft the invoice")
    assert "invoices.md" not in server.sent()
    assert [(row["arm"], row["added_characters"]) for row in office.rows("firings.jsonl")] == [("holdout", 0)]


@pytest.mark.parametrize("command", [None, "cat 'my notes/invoices.md'", "cd 'my notes' && head -n 5 invoices.md"])
def test_the_gate_refuses_writes_but_not_reads_until_the_note_is_opened(office, server, command):
    office.install('arms = ["gate"]')
    server.steps = [
        write(office, "early.txt"),
        ("Read", {"file_path": str(office.notes / "travel.md")}),
        ("Bash", {"command": "ls 'my notes' | grep invoices.md"}),
        ("Bash", {"command": "echo x > early.txt"}),
        ("Bash", {"command": command}) if command else ("Read", {"file_path": str(office.notes / "invoices.md")}),
        write(office, "late.txt"),
    ]
    office.claude("Draft the invoice")
    assert [failed for failed, _ in server.results()] == [True, False, False, True, False, False]
    assert f"- {office.notes}/invoices.md\nThis is refusal 1 of at most 3." in server.results()[0][1]
    assert [path.name for path in office.project.glob("*.txt")] == ["late.txt"]
    assert [row["outcome"] for row in office.rows("activity.jsonl")] == ["refused", "refused", "opened"]


@pytest.mark.parametrize("route", ["skill", "mcp"])
def test_the_gate_and_the_census_both_accept_a_skill_loaded_and_an_mcp_read(office, server, route):
    (skill := office.project / ".claude/skills/release/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("---\ndescription: How to ship\n---\nTag it first.\n")
    office.install('arms = ["gate"]')
    office.census("hook", "install", "--index", ".claude/skills")
    tool = "mcp__files__read_text_file"
    servers = {"mcpServers": {"files": {"command": sys.executable, "args": ["-c", MCP_READER]}}}
    opening = ("Skill", {"skill": "release"}) if route == "skill" else (tool, {"path": str(skill)})
    server.steps = [write(office, "early.txt"), opening, write(office, "late.txt")]
    office.claude("Cut a release", "--mcp-config", json.dumps(servers), "--allowedTools", f"Skill,{tool}")
    assert "Tag it first." in server.sent()
    assert [path.name for path in office.project.glob("*.txt")] == ["late.txt"]
    office.census("freeze")
    office.census("join")
    assert [row["opened_notes"] for row in office.exported()] == [[str(skill)]]


@pytest.mark.parametrize("route", ["typed", "mention", "earlier turn", "failed command"])
def test_the_gate_accepts_text_that_came_by_no_successful_call(office, server, route):
    (skill := office.project / ".claude/skills/release/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("---\ndescription: How to ship\n---\nTag it first.\n")
    office.install('arms = ["gate"]')
    office.census("hook", "install", "--index", ".claude/skills")
    prompt = {"typed": "/release now", "mention": "Follow @.claude/skills/release/SKILL.md"}.get(route, "Cut a release")
    resume = ()
    if route == "earlier turn":
        server.steps = [("Read", {"file_path": str(skill)})]
        resume = ("--resume", office.claude("Look around")["session_id"])
    server.steps = [("Bash", {"command": f"cat '{skill}'; false"})] * (route == "failed command")
    server.steps.append(write(office, "late.txt"))
    office.claude(prompt, *resume)
    assert ("Tag it first." in server.sent(), (office.project / "late.txt").exists()) == (True, True)
    decisions = [row["outcome"] for row in office.rows("activity.jsonl") if row["kind"] == "gate"]
    assert decisions == ["opened" if route == "failed command" else "seen"]


def test_the_gate_gives_way_after_the_stated_refusals(office, server):
    office.install('arms = ["gate"]\ngate_refusals = 2')
    server.steps = [write(office, f"{n}.txt") for n in range(4)]
    office.claude("Draft the invoice")
    assert sorted(path.name for path in office.project.glob("*.txt")) == ["2.txt", "3.txt"]


def test_a_warning_reaches_the_agent_and_a_denial_stops_the_tool(office, server):
    office.install(
        """
        [rules.careful]
        event = "PreToolUse"
        tool = "Bash"
        pattern = 'touch warned'
        message = "Mind the gap."
        [rules.afterwards]
        event = "PostToolUse"
        field = "output"
        pattern = '^42$'
        message = "Check that sum."
        [rules.never]
        event = "PreToolUse"
        pattern = 'denied[.]txt'
        message = "Not that file."
        action = "deny"
        [rules.secret]
        event = "UserPromptSubmit"
        pattern = 'hunter2'
        message = "That is a password."
        action = "deny"
        """
    )
    server.steps = [("Bash", {"command": "touch warned.txt; expr 6 \\* 7"}), write(office, "denied.txt")]
    office.claude("Hello")
    assert [path.name for path in office.project.glob("*.txt")] == ["warned.txt"]
    assert "Rule careful: Mind the gap." in server.sent()
    assert "Rule afterwards: Check that sum." in server.sent()
    assert "Rule never: Not that file." in server.results()[1][1]
    office.claude("The invoice password is hunter2")
    assert "hunter2" not in server.sent()
    assert not (office.data / "firings.jsonl").exists()
    assert "Hook rule never (deny): fired 1 time(s) in 1 session(s)" in office.census("hook", "status").stdout
    backtest = json.loads(office.census("hook", "replay", "--transcripts", "claude", "--json").stdout)["hook_rules"]
    assert [(rule["rule"], rule["fired"]) for rule in backtest] == [
        ("careful", 1),
        ("afterwards", 1),
        ("never", 1),
        ("secret", 1),
    ]
