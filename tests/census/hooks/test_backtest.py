import pytest

from tests.support.claude import Chat
from tests.support.studies import frozen_from

RULES = """
[privacy]
paths = ['/payroll/']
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
    private = Chat("b").prompt("Pay Ana quickly").read("/work/payroll/ana.csv").shell("git push --force pay")
    return first, fork, private


def counts(got):
    return {rule["rule"]: (rule["fired"], rule["checked"], rule["unknown"]) for rule in got["hook_rules"]}


def test_draft_hook_rules_are_counted_once_on_the_transcripts_and_sensitive_sessions_give_no_example(
    project, chats, tmp_path
):
    (draft := tmp_path / "draft.toml").write_text(RULES)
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
    assert ("add --transcripts claude" in said, "Only the hook rules were replayed" in said) == (True, True)


def test_a_runaway_pattern_is_named_and_the_other_hook_rules_are_still_counted(project, tmp_path, monkeypatch):
    monkeypatch.setattr("frozen.patterns.SECONDS", 0.05)
    project.configure(RULES.replace("push.*--force", "^(a+)+$"))
    Chat().prompt("quickly").shell("a" * 60 + "!").save(tmp_path / "t")
    got = project.command("replay", "--transcripts", tmp_path / "t", "--json")
    assert (counts(got)["force"], counts(got)["hurry"]) == ((0, 0, 1), (1, 1, 0))
    assert "backtracks" in got["hook_rules"][0]["stopped"]
