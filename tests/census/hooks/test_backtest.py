from datetime import UTC, datetime, timedelta

import pytest

from census import Study
from tests.support.claude import Chat
from tests.support.studies import frozen_from

PRIVACY = "[privacy]\npaths = ['/payroll/']"
RULES = f"""{PRIVACY}
[rules.force]
event = "PreToolUse"
tool = "Bash"
pattern = 'push.*--force'
message = "Ask."
action = "deny"
[rules.hurry]
event = "UserPromptSubmit"
pattern = 'quickly'
message = "Test it."
[rules.todo]
event = "PreToolUse"
pattern = 'TODO'
message = "Finish it."
[rules.failed]
event = "PostToolUse"
field = "output"
pattern = 'FAILED'
message = "Look."
"""


@pytest.fixture
def chats():
    first = Chat("a").fire("Ship it quickly", "a.md").shell("cd x\ngit push --force").shell("git push")
    first.call("Write", {"file_path": "/work/a.py", "content": "# TODO"}).shell("pytest", output="1 FAILED")
    first.shell("pytest -x", output="2 FAILED", error=True).prompt("<task-notification> quickly").say()
    fork = Chat("fork")
    fork.rows = [row | {"sessionId": "fork"} for row in first.rows]
    private = Chat("b").fire("Pay Ana quickly", "a.md").read("/work/payroll/ana.csv").shell("git push --force pay")
    return first, fork, private


def counts(got):
    return {rule["rule"]: (rule["fired"], rule["checked"], rule["unknown"]) for rule in got["hook_rules"]}


def test_draft_hook_rules_are_counted_once_on_the_transcripts_and_sensitive_sessions_give_no_example(
    project, chats, tmp_path
):
    (draft := tmp_path / "draft.toml").write_text(RULES.removeprefix(PRIVACY))
    project.configure(PRIVACY)
    for chat in chats:
        chat.save(tmp_path / "t")
    command = ("replay", "--settings", draft, "--transcripts", tmp_path / "t")
    got = project.command(*command, "--json")
    assert counts(got) == {"force": (2, 5, 0), "hurry": (2, 2, 0), "todo": (1, 7, 0), "failed": (1, 6, 0)}
    examples = [[example["text"] for example in rule["examples"]] for rule in got["hook_rules"]]
    assert examples == [["git push --force"], ["Ship it quickly"], ["# TODO"], ["1 FAILED"]]
    assert "Hook rule force would have refused 2 of 5 tool call(s), in 2 session(s)." in project.command(*command)


def test_what_a_study_did_not_keep_is_unknown_and_never_a_rule_that_did_not_fire(project, chats, tmp_path):
    project.configure(RULES)
    study = frozen_from(tmp_path, *chats)
    got = project.command("replay", "--study", study.path, "--json")
    assert counts(got) == {"force": (2, 5, 0), "hurry": (2, 2, 0), "todo": (0, 6, 1), "failed": (0, 0, 6)}
    said = project.command("replay", "--study", study.path)
    assert "lacks the sessions in which no note was named, and some of the text" in said
    assert "Only the hook rules were replayed" in said


def test_the_hooks_own_record_gives_its_logged_prompts_from_before_the_project_moved(project, tmp_path):
    project.configure(RULES)
    for session, cwd in (("before", "/old/place"), ("after", str(project.folder))):
        chat = Chat(session, datetime.now(UTC) - timedelta(minutes=1), cwd=cwd).prompt("Hello quickly").say()
        chat.now = datetime.now(UTC) - timedelta(seconds=1)
        project.prompt("The invoice, quickly", session)
        path = chat.prompt("The invoice, quickly").shell("git push --force").save(tmp_path / "t")
        project.send("SessionEnd", session, transcript_path=str(path))
        path.unlink()
    study = Study(tmp_path / "study")
    study.freeze(project.data / "firings.jsonl")
    got = counts(project.command("replay", "--study", study.path, "--json"))
    assert (got["hurry"], got["force"]) == ((2, 2, 2), (0, 0, 0))
    assert "the transcripts of 2 session(s)" in project.command("replay", "--study", study.path)


def test_a_subagents_calls_that_survive_only_as_progress_rows_are_checked_whole(project, tmp_path):
    project.configure(RULES)
    subagent = Chat(cwd=str(project.folder)).call("Write", {"file_path": "a.py", "content": "# TODO"}, "1 FAILED")
    chat = Chat(cwd=str(project.folder)).prompt("Go on")
    for row in subagent.rows:
        chat.add("progress", data={"type": "agent_progress", "message": row | {"uuid": f"sub-{row['uuid']}"}})
    chat.save(tmp_path / "t")
    Chat("other").prompt("quickly").save(tmp_path / "t")
    got = counts(project.command("replay", "--transcripts", tmp_path / "t", "--json"))
    assert (got["todo"], got["failed"], got["hurry"]) == ((1, 1, 0), (1, 1, 0), (0, 1, 0))
    assert f"on 1 session(s) of {project.folder}." in project.command("replay", "--transcripts", tmp_path / "t")


def test_a_runaway_pattern_is_named_and_the_other_hook_rules_are_still_counted(project, tmp_path, monkeypatch):
    monkeypatch.setattr("frozen.patterns.SECONDS", 0.05)
    project.configure(RULES.replace("push.*--force", "^(a|aa)+$"))
    Chat().prompt("quickly").shell("a" * 60 + "!").save(tmp_path / "t")
    got = project.command("replay", "--transcripts", tmp_path / "t", "--json")
    assert (counts(got)["force"], counts(got)["hurry"]) == ((0, 0, 1), (1, 1, 0))
    assert "backtracks" in got["hook_rules"][0]["stopped"]
