import json
from datetime import UTC, datetime, timedelta

import pytest

from census.hooks.changing_tools import changes_things
from tests.support.claude import Chat


@pytest.fixture
def gated(project):
    project.configure('arms = ["gate"]\ngate_refusals = 2')
    project.prompt("Draft the invoice")
    return project


def ran(project, tool, output="", ended_in=None, **given):
    assert project.refusal(tool, **given) == ""
    cwd = str(ended_in or project.folder)
    project.send("PostToolUse", tool_name=tool, tool_input=given, tool_response={"stdout": output}, cwd=cwd)


def outcomes(project):
    return [row["outcome"] for row in project.rows("activity.jsonl")]


def test_the_gate_gives_its_reason_and_gives_way_after_the_stated_refusals(gated):
    refusals = [gated.refusal("Write") for _ in range(4)]
    assert [bool(refusal) for refusal in refusals] == [True, True, False, False]
    assert refusals[1].endswith(f"- {gated.note('invoices.md')}\nThis is refusal 2 of at most 2.")
    assert outcomes(gated) == ["refused", "refused", "gave_way"]


def test_reading_the_note_opens_the_gate_until_the_next_firing(gated):
    ran(gated, "Read", file_path=gated.note("invoices.md"))
    assert gated.refusal("Edit") == ""
    gated.prompt("Now the travel")
    assert "travel.md" in gated.refusal("Edit")


def test_a_shell_read_counts_from_the_folder_where_it_began(gated):
    ran(gated, "Bash", "abc", command="cd notes && cat invoices.md", ended_in=gated.notes)
    assert outcomes(gated) == ["opened"]


@pytest.mark.parametrize("command", ["ls notes/invoices.md", "grep -l a notes/invoices.md", "cat notes/travel.md"])
def test_what_the_census_would_not_call_an_open_leaves_the_gate_shut(gated, command):
    ran(gated, "Bash", "some output", command=command)
    assert gated.refusal("Write")


@pytest.mark.parametrize(
    ("tool", "given", "opens"),
    [
        ("Skill", {"skill": "release"}, True),
        ("Skill", {"skill": "other"}, False),
        ("mcp__files__read_text_file", {"path": "skills/release/SKILL.md"}, True),
        ("mcp__files__list_directory", {"path": "skills/release/SKILL.md"}, False),
        ("Bash", {"command": "git show HEAD:./skills/release/SKILL.md"}, True),
    ],
)
def test_every_route_by_which_the_census_counts_an_open_opens_the_gate(project, tool, given, opens):
    (skill := project.folder / "skills/release/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("Tag it first.")
    (project.data / "hooks.toml").write_text("index = 'skills'\narms = ['gate']")
    project.prompt("Cut a release")
    ran(project, tool, "Tag it first.", **given)
    assert bool(project.refusal("Write")) != opens


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ((), (), "refused"),
        (("read",), (), "seen"),
        (("read", "compaction"), (), "refused"),
        ((), ("mention",), "seen"),
        ((), ("read, then a failure",), "opened"),
        ((), ("failure",), "refused"),
    ],
)
def test_the_gate_asks_the_transcript_before_it_refuses(gated, tmp_path, before, after, outcome):
    note, chat = gated.note("invoices.md"), Chat("s1", datetime.now(UTC) - timedelta(hours=1))
    steps = {
        "read": lambda: chat.read(note),
        "compaction": lambda: chat.add("system", subtype="compact_boundary", parentUuid=None),
        "mention": lambda: chat.attach("file", filename=note, content={"type": "text", "file": {"content": "abc"}}),
        "read, then a failure": lambda: chat.shell(f"cat '{note}'; false", output="Exit code 1\nabc", error=True),
        "failure": lambda: chat.shell(f"cat '{note}'", output=f"cat: {note}: Permission denied", error=True),
    }
    for start, names in ((chat.now, before), (datetime.now(UTC) - timedelta(seconds=1), after)):
        chat.now = start
        chat.prompt("Draft the invoice")
        for name in names:
            steps[name]()
        chat.say()
    gated.send("PreToolUse", tool_name="Write", tool_input={}, transcript_path=str(chat.save(tmp_path / "t")))
    assert (outcomes(gated), gated.markers()) == ([outcome], {})


def test_a_gate_that_version_1_0_0_shut_goes_on_from_its_count(gated):
    (gated.data / "gates/s1").write_text(json.dumps(["f1", [gated.note("travel.md")], 1, ""]))
    assert gated.refusal("Write").endswith("refusal 2 of at most 2.")
    ran(gated, "Read", file_path=gated.note("travel.md"))
    assert outcomes(gated) == ["refused", "opened"]


def test_a_read_that_failed_inside_a_command_leaves_the_gate_shut(gated):
    ran(gated, "Bash", "cat: notes/invoices.md: Permission denied", command="cat notes/invoices.md; true")
    assert gated.refusal("Write")


def test_a_missing_note_never_traps_the_agent(gated):
    (gated.notes / "invoices.md").unlink()
    assert gated.refusal("Write") == ""
    assert "refused" not in gated.prompt("deploy")
    assert gated.refusal("Write") == ""
    assert outcomes(gated) == ["note_missing"]


def test_other_sessions_and_other_arms_have_no_gate(gated):
    gated.configure("")
    gated.prompt("Draft the invoice", "s2")
    assert gated.refusal("Write", "s2") == ""
    assert gated.refusal("Write", "s1")


@pytest.mark.parametrize(
    "command",
    [
        "cat 'a > b.md' 2>/dev/null | head -n 3",
        "sed -n '1,5p' a.md 2>&1",
        'grep -rn "rm; x" . # then rm it',
        "git -C sub --no-pager log -3 && git branch -a",
        'for f in *.md; do echo "$f"; cat "$f"; done',
        "find . -name '*.md' -exec cat {} \\;",
        "LC_ALL=C wc -l < $(ls | head -1)",
        "ls | xargs -0 /bin/cat",
        "cat <<'END'\nrm a > b\nEND",
        "[[ -f a.md ]] && cat a.md",
    ],
)
def test_a_command_that_only_reads_is_never_refused(command):
    assert not changes_things("Bash", command)


@pytest.mark.parametrize(
    "command",
    [
        "cat a.md > b.md",
        "echo x>>b",
        "ls\nrm a",
        "cat a.md && make",
        "sed -ni s/a/b/ a",
        "git commit -m x",
        "git branch -D x",
        "find . -exec rm {} +",
        'echo "$(touch x)"',
        "ls | xargs rm",
        "./deploy.sh",
        "case x in x) rm a;; esac",
        "$EDITOR a.md",
        "cat 'unclosed",
    ],
)
def test_a_command_that_writes_or_runs_a_program_waits(command):
    assert changes_things("Bash", command)


def test_other_tools_wait_only_if_they_change_things():
    tools = ("Read", "Grep", "Agent", "WebFetch", "mcp__git__get_settings", "mcp__git__create_issue", "NotebookEdit")
    assert [changes_things(tool, "") for tool in tools] == [False] * 5 + [True] * 2
    assert not changes_things("PowerShell", "Get-Content C:\\notes\\a.md | Select-Object -First 5")
    assert not changes_things("PowerShell", "$text = gc a.md 2>$null; if ($text) { $text }")
    for command in ("Get-Content a.md | Set-Content b.md", "gc a.md > b.md", "gci | % { rm $_ }", "& $program"):
        assert changes_things("PowerShell", command)
