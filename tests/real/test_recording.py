import json
import shutil
import signal
import subprocess
import time

import pytest

from census.hooks import client_settings

pytestmark = pytest.mark.real


def record(office, session):
    return json.loads((office.data / "sessions" / f"{session}.json").read_text())


def test_the_funnel_is_right_after_the_transcripts_are_deleted(office, server):
    office.install()
    server.steps = [("Read", {"file_path": str(office.notes / "invoices.md")})]
    first = office.claude("Draft the invoice for March")["session_id"]
    assert f"- {office.notes}/invoices.md" in server.sent()
    server.steps = [("Bash", {"command": "cd 'my notes' && cat travel.md"})]
    office.claude("Plan my travel to Lima")
    server.steps = [("Bash", {"command": "ls 'my notes/invoices.md'"})]
    office.claude("Resend the last invoice")
    office.claude("Tell a joke about travel")
    office.claude("What time is it?")

    shutil.rmtree(office.home / ".claude" / "projects")
    office.census("run", "--judge", "anthropic:claude-sonnet-5-6", "--base-url", server.url)

    results = json.loads((office.project / "census-study/reports/results.json").read_text())
    funnel = {e["id"]: (e["k"], e["n"]) for e in results["estimates"] if e["window"] == "all"}
    wanted = {
        "machine": (0, 4),
        "delivered": (4, 4),
        "relevant": (3, 4),
        "opened": (2, 4),
        "relevant_opened_any": (2, 3),
        "relevant_opened_relevant": (2, 3),
        "irrelevant_opened_any": (0, 1),
    }
    assert {name: funnel[name] for name in wanted} == wanted
    kept = record(office, first)
    assert (kept["counts"]["assistant_turns"], kept["tools"], kept["tokens"]["output"]) == (2, {"Read": 1}, 20)
    assert "4 fired, 1 matched no note" in office.census("hook", "status").stdout


def test_a_fork_and_a_resumed_session_count_each_reply_once(office, server):
    office.install()
    first = office.claude("Draft the invoice")["session_id"]
    office.claude("No, that's wrong", "--resume", first)
    fork = office.claude("Now the travel", "--resume", first, "--fork-session")["session_id"]
    assert [record(office, one)["counts"]["assistant_turns"] for one in (first, fork)] == [2, 1]
    assert record(office, first)["friction"] == {"correction_turns": 1, "samples": ["No, that's wrong"]}


def test_a_killed_client_is_reported_to_the_user_and_can_be_recovered(office, server):
    office.install()
    server.steps = [("Bash", {"command": "touch started && sleep 5"})]
    command = [office.programs / "claude", "-p", "Draft the invoice", "--allowedTools", "Bash"]
    with subprocess.Popen(command, cwd=office.project, env=office.env, stdin=subprocess.DEVNULL) as client:
        while not (office.project / "started").exists() and client.poll() is None:
            time.sleep(0.1)
        assert "0 recorded, 1 open" in office.census("hook", "status").stdout
        client.send_signal(signal.SIGKILL)

    session = office.claude("Hello")["session_id"]

    [transcript] = office.home.glob(f".claude/projects/*/{session}.jsonl")
    assert "1 session(s) ended with no record" in transcript.read_text()
    assert "ended with no record" not in server.sent()
    office.census("sessions", "--transcripts", transcript.parent, "--save")
    assert "2 recorded, 0 open" in office.census("hook", "status").stdout


def test_the_form_without_a_shell_that_windows_gets_also_works(office, server):
    office.install()
    hooks = {
        event: [{"hooks": [client_settings.handler(str(office.data), event, windows=True)]}]
        for event in client_settings.EVENTS
    }
    (office.project / ".claude/settings.local.json").write_text(json.dumps({"hooks": hooks}))
    session = office.claude("Draft the invoice")["session_id"]
    assert f"- {office.notes}/invoices.md" in server.sent()
    assert record(office, session)["counts"]["user_prompts"] == 1


def test_a_prompt_goes_through_when_the_package_has_been_removed(office, server):
    office.install()
    path = office.project / ".claude/settings.local.json"
    path.write_text(path.read_text().replace("census.hooks.entry", "removed.hooks.entry"))
    assert office.claude("Draft the invoice")["result"] == "Done."


@pytest.mark.parametrize("timeout_kept", [True, False])
def test_the_installed_timeout_lets_a_slow_ending_finish(office, timeout_kept):
    office.install()
    path = office.project / ".claude/settings.local.json"
    installed = json.loads(path.read_text())
    [entry] = installed["hooks"]["SessionEnd"][0]["hooks"]
    entry["command"] = f"sleep 3; {entry['command']}"
    if not timeout_kept:
        del entry["timeout"]
    path.write_text(json.dumps(installed))
    session = office.claude("Draft the invoice")["session_id"]
    assert (office.data / "sessions" / f"{session}.json").exists() == timeout_kept


def test_the_hooks_go_on_after_the_project_is_moved(office, server):
    office.install()
    office.project = office.project.rename(office.project.with_name("moved"))
    office.claude("Draft the invoice")
    assert f"- {office.project}/my notes/invoices.md" in server.sent()
    assert "1 fired" in office.census("hook", "status").stdout


def test_status_notices_a_session_that_ran_without_the_hooks(office):
    office.install()
    office.claude("Draft the invoice")
    office.census("hook", "status")
    session = office.claude("Draft the invoice", "--setting-sources", "user")["session_id"]
    said = office.census("hook", "status", exits=1).stderr
    assert ("1 session(s) had prompts for which the hooks never ran" in said, session in said) == (True, True)


@pytest.mark.parametrize("layout", ["plain", "subfolder", "worktree", "long name", "setting"])
def test_the_memory_index_that_is_found_is_the_one_that_the_client_loads(office, server, layout):
    git = ("git", "-c", "user.name=x", "-c", "user.email=x@example.org")
    if layout in ("subfolder", "worktree"):
        office.run(*git, "init")
        office.run(*git, "commit", "--allow-empty", "-m", "x")
        office.run(*git, "worktree", "add", "../side")
        office.project = office.notes if layout == "subfolder" else office.project.with_name("side")
    elif layout == "setting":
        (office.home / ".claude/settings.json").write_text('{"autoMemoryDirectory": "~/kept/memory"}')
    else:
        (folder := office.project / ("año 🙂.v2" + "x" * 200 * (layout == "long name"))).mkdir()
        office.project = folder
    office.claude("Hello")
    [memory] = office.home.glob("**/memory")
    (memory / "MEMORY.md").write_text("- [Okapi](okapi.md): shy and striped")
    assert str(memory) in office.census("hook", "install", "--memory").stdout
    office.claude("Hello")
    assert "shy and striped" in server.sent()


def test_a_replay_of_the_clients_own_transcripts_names_what_the_hook_named(office, server):
    for name in ("release", "migrate"):
        (skill := office.project / f".claude/skills/{name}/SKILL.md").parent.mkdir(parents=True)
        skill.write_text(f"---\ndescription: How to {name}\n---\nTake care.\n")
    office.census("hook", "install", "--index", ".claude/skills")
    # The scripted judge finds that each prompt needs the skill that its last word names.
    for prompt in ("Año nuevo:\n\nsee @README.md, then release", "After the release, migrate", "A joke on a release"):
        office.claude(prompt)
    assert [len(row["notes"]) for row in office.rows("firings.jsonl")] == [1, 2, 1]
    office.census("freeze", "--catalogue", "--transcripts", "claude")
    office.census("judge", "--judge", "anthropic:claude-sonnet-5-6", "--base-url", server.url)
    got = json.loads(office.census("hook", "replay", "--json").stdout)
    assert [(got[rate]["k"], got[rate]["n"]) for rate in ("precision", "recall")] == [(2, 4), (2, 2)]
    assert got["tokens_added"] == round(sum(row["added_characters"] for row in office.rows("firings.jsonl")) / 4)
