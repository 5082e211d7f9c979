import pytest

from census.hooks.config_file import parse
from census.hooks.status import status
from frozen.errors import InputError


def rule(name="r", event="PreToolUse", pattern="rm -rf", extra=""):
    return f"[rules.{name}]\nevent = '{event}'\npattern = '{pattern}'\nmessage = 'Think.'\n{extra}\n"


def test_a_warning_tells_the_agent_and_approves_nothing(project):
    project.configure(rule())
    assert project.send("PreToolUse", tool_name="Bash", tool_input={"command": "rm -rf x"}) == {
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "Rule r: Think."}
    }
    assert b"rm -rf" not in (project.data / "activity.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("extra", "tool", "given", "denied"),
    [
        ("tool = 'Bash'", "Bash", {"command": "cd x\nrm -rf y"}, True),
        ("tool = 'Bash'", "BashOutput", {"command": "rm -rf y"}, False),
        ("", "Bash", {"command": "ls", "description": "rm -rf is not used"}, False),
        ("", "Edit", {"old_string": "rm -rf", "new_string": "trash"}, False),
        ("", "MultiEdit", {"edits": [{"old_string": "a", "new_string": "rm -rf"}]}, True),
        ("field = 'file_path'", "Write", {"file_path": "a", "content": "rm -rf"}, False),
        ("field = 'file_path'", "Write", {"file_path": "C:\\p\\secret\\a"}, True),
    ],
)
def test_a_denial_applies_to_the_stated_tool_and_field(project, extra, tool, given, denied):
    project.configure(rule(pattern="^rm -rf|/secret/", extra=f"action = 'deny'\n{extra}"))
    assert project.refusal(tool, **given) == ("Rule r: Think." if denied else "")


def test_a_refused_prompt_has_no_firing_and_a_machine_prompt_meets_no_rule(project):
    project.configure(rule(event="UserPromptSubmit", extra="action = 'deny'"))
    assert project.send("UserPromptSubmit", prompt="rm -rf invoices") == {
        "decision": "block",
        "reason": "Rule r: Think.",
    }
    assert project.send("UserPromptSubmit", prompt="<task-notification>rm -rf") == {}
    assert project.rows() == []


def test_status_counts_each_rule_and_names_those_that_never_fire(project):
    project.configure(rule("busy", "PostToolUse", "FAILED", "field = 'output'") + rule("idle"))
    for session in "aab":
        project.send("PostToolUse", session, tool_name="Bash", tool_response={"stdout": "1 FAILED"})
    assert status(project.hook_data).lines[-2:] == [
        "Hook rule busy (warn): fired 3 time(s) in 2 session(s)",
        "Hook rule idle (warn): has not fired yet; `census hook replay` tests it on past sessions",
    ]


def test_a_backtracking_pattern_gets_its_answer(project):
    project.configure(rule(event="UserPromptSubmit", pattern=r"(\w+\s?)+salary"))
    prompt = "please draft the invoice for the north office " * 2
    assert ["Rule r" in project.prompt(prompt + end) for end in ("!", "! her salary")] == [False, True]
    assert (len(project.rows()), project.markers()) == (2, {})


def test_a_runaway_pattern_is_stopped_and_the_pointer_still_fires(project, monkeypatch):
    monkeypatch.setattr("frozen.patterns.SECONDS", 0.05)
    project.configure(rule(event="UserPromptSubmit", pattern="^(a|aa)+$"))
    reply = project.send("UserPromptSubmit", prompt="a" * 60 + "! invoice")
    assert "invoices.md" in reply["hookSpecificOutput"]["additionalContext"]
    assert "Hook rule r: the pattern '^(a|aa)+$' backtracks" in reply["systemMessage"]
    assert (len(project.rows()), list(project.markers())) == (1, ["rules"])


def test_a_private_path_that_cannot_be_checked_keeps_the_firing_and_copies_no_note(project, monkeypatch):
    monkeypatch.setattr("frozen.patterns.SECONDS", 0.05)
    project.configure("[privacy]\npaths = ['^(.|.|..)+(!|;;)']")
    assert "invoices.md" in project.prompt("invoice")
    assert ([row["note_hashes"] for row in project.rows()], list(project.markers())) == ([[""]], ["privacy"])


def test_hook_rules_stop_before_the_clients_timeout_would_take_the_firing(project, monkeypatch):
    monkeypatch.setattr("census.hooks.entry.RULES_SECONDS", -1)
    project.configure(rule(event="UserPromptSubmit", pattern="invoice"))
    assert "Rule r" not in project.prompt("invoice")
    assert (len(project.rows()), "Hook rule r was skipped" in project.markers()["rules"]) == (1, True)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("arm = ['gate']", "Did you mean `arms`"),
        ("arms = ['gate', 'gate']", "each once"),
        ("arms = 'gate'", "must be a list"),
        ("seed = true", "whole number"),
        ("machine_markers = ['']", "none empty"),
        ("format = 2", "Upgrade"),
        ('index = "C:\\notes"', "must be a path"),
        ("\nindex = \n", "line 2"),
        ("[[rules]]\nevent = 'PreToolUse'", r"\[rules.NAME\]"),
        ("[privacy]\npaths = ['(']", "not a regular expression"),
        (rule(extra="arms = ['gate']"), "above the first heading"),
        (rule(extra="action = 'block'"), '"warn", "deny"'),
        (rule(event="PostToolUse", extra="action = 'deny'"), "cannot be denied"),
        (rule(event="UserPromptSubmit", extra="tool = 'Bash'"), "has no tool"),
        (rule(extra='tool = "\\bBash"'), "backspace"),
        ("[rules.r]\nevent = 'PreToolUse'", "add `pattern` and `message`"),
    ],
)
def test_a_mistake_in_the_settings_is_named(text, said):
    with pytest.raises(InputError, match=said):
        parse(text.encode(), "hooks.toml")


@pytest.mark.parametrize(
    ("line", "cause"),
    [("seed =\xa07", "no-break space"), ("arms = [\u201cgate\u201d]", "curly quotes"), ("```", "backticks")],
)
def test_settings_pasted_from_a_web_page_are_refused_with_the_cause(project, line, cause):
    project.configure(line)
    assert cause in project.send("UserPromptSubmit", prompt="Draft the invoice")["systemMessage"]
