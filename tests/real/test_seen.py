"""Each way in which Claude Code or Codex gives the model a note. Seen must be just what the model was sent."""

import json
import re

import pytest

from tests.real.test_first_run import with_codex
from tests.support.git import write_files

pytestmark = pytest.mark.real


def skill(name, top="", body=""):
    return {
        f".claude/skills/{name}/SKILL.md": f"---\ndescription: About {name}\n{top}\n---\nTEXT OF skill:{name}\n{body}\n"
    }


FILES = {
    "CLAUDE.md": "Read docs/tone.md before writing, docs/deploy.md before a deploy, and api/CLAUDE.md for the API.\n",
    "api/CLAUDE.md": "TEXT OF api/CLAUDE.md\n",
    "api/a.py": "pass\n",
    "docs/tone.md": "TEXT OF docs/tone.md\n",
    "docs/deploy.md": "TEXT OF docs/deploy.md\n",
    ".claude/commands/plan.md": "---\ndescription: Plans\n---\nTEXT OF skill:plan\n",
    ".claude/commands/git/push.md": "---\ndescription: Pushes\n---\nTEXT OF skill:git:push\n",
    ".claude/agents/expert.md": "---\nname: expert\ndescription: Knows Go\nskills: golang, plan\n---\nWrite Go.\n",
    **skill("golang"),
    **skill("with-mention", body="Keep to @docs/tone.md"),
    **skill("with-command", top="allowed-tools: Bash(cat:*)", body="!`cat docs/deploy.md`"),
    **skill("with-block", top="allowed-tools: Bash(cat:*)", body="```!\ncat docs/deploy.md\n```"),
    **skill("apart", top="context: fork"),
    **skill("apart-expert", top="context: fork\nagent: expert"),
}
WORK = ("Bash", {"command": "touch made", "description": "Make"})


def start(kind):
    return "Agent", {"subagent_type": kind, "description": "Work", "prompt": "Do it.", "run_in_background": False}


def load(name):
    return "Skill", {"skill": name}


RESUME = ("SendMessage", {"to": "AGENT", "message": "Go on.", "summary": "Go on"})
AGAIN = ("again", [WORK])
SESSIONS = {
    "a command's file is mentioned": [("follow @.claude/commands/plan.md", [])],
    "a skill's file is mentioned": [("follow @.claude/skills/golang/SKILL.md", [])],
    "a folder is mentioned": [("follow @docs/", [])],
    "a command's file is printed": [("go", [("Bash", {"command": "cat .claude/commands/git/push.md"})])],
    "a skill mentions a file": [("go", [load("with-mention")]), AGAIN],
    "a skill prints a file": [("go", [load("with-command")]), AGAIN],
    "a skill prints a file from a block": [("go", [load("with-block")]), AGAIN],
    "a skill that prints is only read": [("go", [("Read", {"file_path": ".claude/skills/with-command/SKILL.md"})])],
    "a typed skill mentions a file": [("/with-mention", []), AGAIN],
    "a typed skill prints a file": [("/with-command", []), AGAIN],
    "two skills are typed": [("/plan /golang now", []), AGAIN],
    "a skill runs in a subagent": [("go", [load("apart")]), AGAIN],
    "a typed skill runs in a subagent": [("/apart", []), AGAIN],
    "a subagent starts with skills": [("go", [start("expert"), WORK]), AGAIN],
    "a skill runs in such a subagent": [("go", [load("apart-expert")]), AGAIN],
    "a subagent's skill mentions a file": [("go", [start("general-purpose"), load("with-mention")]), AGAIN],
    "a subagent gets a folder's file": [("go", [start("general-purpose"), ("Read", {"file_path": "api/a.py"})]), AGAIN],
    "a subagent is resumed": [("go", [start("general-purpose"), load("golang")]), ("on", [RESUME, WORK, WORK]), AGAIN],
    "a compaction": [("go", [load("golang"), ("Read", {"file_path": "docs/tone.md"})]), ("/compact", []), AGAIN],
}


def seen_notes(desk, client):
    desk.census("run", "--transcripts", client, "--catalogue")
    return {row["prompt"]: {note.rpartition("office/")[2] for note in row["seen_notes"]} for row in desk.exported()}


def check(office, server, turns, *flags):
    write_files(office.project, FILES)
    office.run("git", "init")
    sent = {}
    for prompt, steps in turns:
        agent = re.search(r"agentId: (\w+)", server.sent())
        server.steps = [(tool, given | {"to": agent[1]} if "to" in given else given) for tool, given in steps]
        server.requests.clear()
        office.claude(prompt, *(["--continue"] if sent else []), *flags, "--allowedTools", "Skill,Agent,SendMessage")
        sent[prompt] = set(re.findall(r"TEXT OF (\S+)", server.sent()))
    seen = seen_notes(office, "claude")
    assert seen == {prompt: notes for prompt, notes in sent.items() if prompt[0] != "/"}
    return seen


@pytest.mark.parametrize("name", SESSIONS)
def test_seen_is_what_the_model_was_sent(office, server, name):
    check(office, server, SESSIONS[name])


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart"])
def test_a_note_that_a_hook_prints_is_seen(office, server, event):
    said = {"hookEventName": event, "additionalContext": FILES["docs/tone.md"] + skill("golang").popitem()[1]}
    hooks = {event: [{"hooks": [{"type": "command", "command": "cat said.json"}]}]}
    files = {"said.json": {"hookSpecificOutput": said}, ".claude/settings.json": {"hooks": hooks}}
    write_files(office.project, {name: json.dumps(value) for name, value in files.items()})
    seen = check(office, server, [("go", [start("general-purpose"), WORK]), ("again", [])])
    assert seen["go"] == {"docs/tone.md", "skill:golang"}


def test_a_subagent_of_codex_has_its_notes_in_the_turns_in_which_it_works(install, server):
    desk, file = with_codex(install, server), ".agents/skills/golang/SKILL.md"
    write_files(desk.project, {file: "---\nname: golang\ndescription: Go\n---\nTEXT OF skill:golang\n"})
    desk.run("git", "init")
    spawn = "collaboration.spawn_agent", {"task_name": "helper", "message": "Do it.", "fork_turns": "none"}
    resume = "collaboration.followup_task", {"target": "helper", "message": "Go on."}
    sent = {}
    for prompt, step, command in (("go", spawn, f"cat {file}"), ("on", resume, "touch made"), ("again", None, "")):
        server.steps = [step, ("collaboration.wait_agent", {"timeout_ms": 15_000})] if step else []
        server.subagent_steps = [("functions.exec", f'text(await tools.exec_command({{cmd: "{command}"}}))')]
        server.requests.clear()
        desk.run("codex", "exec", "-s", "danger-full-access", *(["resume", "--last"] if sent else []), prompt)
        sent[prompt] = set(re.findall(r"TEXT OF ([\w:]+)", server.sent()))
    assert seen_notes(desk, "codex") == sent == {"go": {"skill:golang"}, "on": {"skill:golang"}, "again": set()}


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse", "Stop"])
def test_a_note_that_a_hook_gives_as_its_objection_is_seen(office, server, event):
    command = "test -e once || { touch once; cat docs/tone.md >&2; exit 2; }"
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
    write_files(office.project, {".claude/settings.json": json.dumps({"hooks": hooks})})
    assert check(office, server, [("go", [WORK]), AGAIN]) == {"go": {"docs/tone.md"}, "again": {"docs/tone.md"}}


def test_a_note_in_the_system_prompt_is_seen_also_after_a_compaction(office, server):
    seen = check(office, server, [("go", []), ("/compact", []), AGAIN], "--append-system-prompt-file", "docs/tone.md")
    assert seen == {"go": {"docs/tone.md"}, "again": {"docs/tone.md"}}
