import pytest

from frozen.events import Call, Prompt, Rewind
from joins.acts import Act, acts_of
from joins.sessions.timelines import Timeline
from joins.sessions.turns import act_lines, turn_contexts

ROOTS = ("/work",)


def call(tool="Bash", time=0, **fields):
    return Call(f"call-{time}", "s", time, 0, tool, cwd="/work", **fields)


def prompt(text, time=0, **fields):
    return Prompt(text, "s", time, 0, text, **fields)


def lines(*calls):
    return list(act_lines(act for one in calls for act in acts_of(one, ROOTS)))


def contexts(*events, inherited=(), **options):
    return turn_contexts(Timeline(list(events), [event.time for event in events], list(inherited)), ROOTS, **options)


@pytest.mark.parametrize(
    "command",
    [
        "cat docs/a.md",
        "sed -n 1,80p docs/a.md",
        "cd docs && cat a.md | head -50 | tr a b",
        "grep -rn word . ; rg word; ls -la; find . -name '*.md' -exec cat {} +",
        "ls docs/*.md | xargs cat",
        "git show HEAD:docs/a.md",
        "git -C /work --no-pager log -p docs/a.md; git diff; git status; git branch -a; git stash show -p",
        "for f in docs/*.md; do echo $f; sudo nl -ba $f; done",
        "bash -lc 'awk 1 docs/a.md'",
        "python3 -c \"print(open('docs/a.md').read())\"",
        "python - <<'END'\nimport pathlib\nprint(pathlib.Path('a.md').read_text())\nEND",
        "perl -ne print docs/a.md; node -e 'x'; uv run python -c 'x'; npx -y bat a.md",
        "python -m json.tool a.json; jq . a.json",
        "cat docs/a.md > /tmp/a && tail /tmp/a 2>/dev/null",
        "gh api repos/o/r/contents/a.md; gh pr view 3; curl -fsSL https://example.invalid/a.md",
        "ssh host cat docs/a.md; docker exec box cat docs/a.md",
        "git fetch origin; tmux list-windows; tmux capture-pane -p",
        "notes show deploy; deploy --help",
        "powershell -Command 'Get-Content docs/a.md'; cmd /c type docs\\\\a.md",
        "",
        "echo 'unclosed",
    ],
)
def test_a_command_that_only_looks_is_no_act(command):
    assert lines(call(command=command)) == []


def test_no_tool_that_looks_is_an_act():
    powershell = "Get-ChildItem docs | Where-Object { $_.Length } | Select-String a; gc a.md; Test-Path a.md"
    tools = ("Read", "Skill", "Grep", "Glob", "ToolSearch", "WebFetch", "TodoWrite", "write_stdin")
    servers = ("mcp__fs__read_text_file", "mcp__wiki__ask_question", "mcp__github__get_commit", "mcp__db__run_query")
    calls = [call(tool, path="/work/a.md", paths=("/work/a.md",)) for tool in (*tools, *servers)]
    assert lines(call("PowerShell", command=powershell), *calls) == []


@pytest.mark.parametrize(
    ("command", "acts"),
    [
        ("cat a.md && git add -A && git commit -m 'words'", ["ran git add", "ran git commit"]),
        ('git commit -m "mend `parser` and $(date)"', ["ran git commit"]),
        ("TOKEN=abc timeout 60 go test ./secret/... 2>&1 | tail -5", ["ran go test"]),
        ("git -C private -c user.name=ann push origin topic", ["ran git push"]),
        ("kubectl --token abc apply", ["ran kubectl"]),
        ("gh pr create --title words; npm run lint -- src", ["ran gh pr create", "ran npm run lint"]),
        ("rm private; ssh host reboot; mytool hunter", ["ran rm", "ran ssh", "ran mytool"]),
        ("tracker create words; tracker send-hunter", ["ran tracker create", "ran tracker"]),
        ("rm build; mkdir docs; ./deploy.sh docs-site", ["ran rm", "ran mkdir", "ran deploy.sh"]),
        ("uv run pytest tests/a.py; python3 -m ruff check .", ["ran pytest", "ran ruff check"]),
        ("python3 tools/private.py; /home/ann/bin/release.sh now", ["ran python", "ran release.sh"]),
        (".claude/skills/pdf/fill.sh form", ["ran a script"]),
        ("bash -lc 'make test'", ["ran make test"]),
        ("cd src && cat > a.go <<'END'\nrm -rf words\nEND", ["edited src/a.go"]),
        ("sed -i '' 's/a/b/' a.md; echo words | tee -a b.md", ["edited a.md", "edited b.md"]),
        ("git branch topic; git tag -a v1 -m words; git tag -l 'v*'", ["ran git branch", "ran git tag"]),
        ("curl -X POST -d words https://example.invalid", ["ran curl"]),
    ],
)
def test_an_act_has_a_program_and_its_subcommand_and_no_other_argument(command, acts):
    assert lines(call(command=command)) == acts


def test_the_acts_of_tools():
    assert lines(
        call("Edit", path="/work/src/a.go", text="content"),
        call("Write", path="/work/.claude/worktrees/topic/src/a.go"),
        call("apply_patch", paths=("b.md", "/work/c.md"), ok=False),
        call("Write", path="/home/ann/.claude/projects/-work/memory/port.md"),
        call("Agent", subject="reviewer"),
        call("mcp__github__create_issue"),
        call("mcp__fs__write_file", paths=("/work/d.py",)),
        call("PowerShell", command="Get-Content a.md; dotnet build; Remove-Item b"),
    ) == [
        "edited src/a.go",
        "edited b.md",
        "edited c.md",
        "edited a .md file outside the project",
        "started a subagent",
        "used github__create_issue",
        "edited d.py",
        "ran dotnet build",
        "ran remove-item",
    ]


def test_at_the_cap_loads_change_nothing_and_many_edits_hide_no_commit():
    work = [*(call("Edit", path=f"/work/{n}.go") for n in range(40)), call(command="git commit")]
    loading = [one for n, step in enumerate(work) for one in (call(command=f"cat {n}.md"), call("Skill"), step)]
    assert lines(*loading) == lines(*work) == [*(f"edited {n}.go" for n in range(24)), "ran git commit"]


def test_a_subagents_acts_belong_to_the_turn_that_gave_it_its_task():
    late = call(time=5, command="make", subagent=True, briefed=2)
    found = contexts(prompt("a", 1), prompt("b", 4), late, call(time=6, command="rm x"))
    assert (found["a"].acts, found["b"].acts) == ((Act("ran", "make"),), (Act("ran", "rm"),))


def test_a_prompt_in_the_middle_of_a_turn_takes_the_later_acts():
    found = contexts(prompt("a"), call(command="make"), prompt("b", queued=True), call(command="rm x"))
    assert [act_lines(found[name].acts) for name in "ab"] == [("ran make",), ("ran rm",)]


@pytest.mark.parametrize(
    ("text", "sender", "acts"),
    [
        ("<task-notification>", "client", ("ran make",)),
        ("<scheduled-task>", "schedule", ()),
        ("<task-notification>", "person", ()),
    ],
)
def test_work_that_a_notification_resumes_is_still_the_prompts(text, sender, acts):
    found = contexts(prompt("a"), prompt(text, sender=sender), call(command="make"))
    assert act_lines(found["a"].acts) == acts


def test_before_is_the_last_three_things_that_the_person_typed():
    machines = prompt("<task>", sender=None), prompt("from a timer", sender="schedule")
    events = prompt("b"), prompt("/deploy", skill="deploy"), *machines, prompt("c"), prompt("d", last_words="Shall I?")
    found = contexts(*events, inherited=[prompt("a")], machine_markers=("<task",))
    assert found["b"].typed == ("a",)
    assert found["d"][:2] == (("b", "/deploy", "c"), "Shall I?")


def test_what_a_rewind_took_back_did_not_come_before():
    found = contexts(prompt("a"), prompt("b"), Rewind("r", "s", 0, 0, "a"), prompt("c"))
    assert found["c"].typed == ("a",)


def test_a_sensitive_turn_is_nobodys_context_however_late_the_agent_repeats_it():
    found = contexts(
        prompt("a"),
        prompt("salary", queued=True),
        call("Write", path="/work/91000.md"),
        prompt("b", last_words="Noted: 91000."),
        prompt("c", last_words="As you said, 91000."),
        is_sensitive=lambda one: one.text == "salary",
    )
    assert [found[name][:3] for name in "abc"] == [((), "", ()), (("a",), "", ()), (("a", "b"), "", ())]
