"""The ways in which an agent opens a note, in the census and at the hook's gate."""

import pytest

from joins.outcomes.opens import opens_a_note
from tests.support.claude import Chat

SKILL = ".claude/skills/deploy/SKILL.md"
TREE = "/work/.claude/worktrees/x"

OPENS = [
    (SKILL, "Skill", {"skill": "deploy"}, "skill"),
    ("deploy", "Skill", {"skill": "deploy"}, "skill"),
    ("skill:deploy", "Skill", {"skill": "/deploy staging"}, "skill"),
    ("skill:deploy", "Skill", {"skill": "tools:deploy"}, "skill"),
    ("skill:deploy", "SlashCommand", {"command": "/deploy now"}, "skill"),
    ("skill:deploy", "Read", {"file_path": f"/work/{SKILL}"}, "read"),
    ("deploy", "Bash", {"command": f"sed -n 1,80p {SKILL}"}, "shell"),
    ("notes/a.md", "mcp__filesystem__read_text_file", {"path": "/work/notes/a.md"}, "mcp"),
    ("notes/a.md", "mcp__filesystem__read_multiple_files", {"paths": ["b.md", "notes/a.md"]}, "mcp"),
    ("notes/a.md", "mcp__vault__get_file_contents", {"filepath": "notes/a.md"}, "mcp"),
    ("notes/a.md", "ReadMcpResourceTool", {"uri": "file:///work/notes/a.md"}, "mcp"),
    ("notes/a.md", "Bash", {"command": "git show main:notes/a.md"}, "shell"),
    ("/work/notes/a.md", "Read", {"file_path": f"{TREE}/notes/a.md"}, "read"),
    (f"{TREE}/notes/a.md", "Read", {"file_path": "/work/notes/a.md"}, "read"),
    ("/home/u/shop/notes/a.md", "Read", {"file_path": "/home/u/.codex/worktrees/ab12/shop/notes/a.md"}, "read"),
    ("notes/Deploy.md", "Read", {"file_path": "/Users/u/work/notes/deploy.md"}, "read"),
    ("/tmp/notes/a.md", "Read", {"file_path": "/private/tmp/notes/a.md"}, "read"),
]
OTHERS = [
    (".claude/skills/review/SKILL.md", "Skill", {"skill": "deploy"}),
    ("notes/deploy.md", "Skill", {"skill": "deploy"}),
    ("notes/a.md", "mcp__filesystem__write_file", {"path": "/work/notes/a.md", "content": "x"}),
    ("notes/a.md", "mcp__filesystem__get_file_info", {"path": "/work/notes/a.md"}),
    ("notes/a.md", "mcp__filesystem__read_text_file", {"path": "/work/notes/b.md"}),
    ("/other/notes/a.md", "Read", {"file_path": f"{TREE}/notes/a.md"}),
    ("notes/Deploy.md", "Read", {"file_path": "/home/u/work/notes/deploy.md"}),
]


@pytest.mark.parametrize(("note", "tool", "given", "route"), OPENS)
def test_the_census_counts_the_open_and_the_gate_accepts_it(join, note, tool, given, route):
    (outcome,) = join(Chat().fire("go", note).call(tool, given))
    assert (outcome.opened, [sighting.route for sighting in outcome.sightings]) == ((0,), [route])
    assert opens_a_note(tool, given, {"stdout": "text"}, "/work", [note])


@pytest.mark.parametrize(("note", "tool", "given"), OTHERS)
def test_neither_takes_these_for_an_open(join, note, tool, given):
    (outcome,) = join(Chat().fire("go", note).call(tool, given))
    assert (outcome.unknown, outcome.opened) == (None, ())
    assert not opens_a_note(tool, given, {"stdout": "text"}, "/work", [note])


def test_a_file_that_an_mcp_server_reports_as_an_error_in_its_text_is_not_opened(join):
    several = "a.md:\nError handling\n---\nb.md: Error - ENOENT: no such file"
    chat = Chat().fire("go", "a.md", "b.md", "c.md").call("mcp__fs__read_files", {"paths": ["a.md", "b.md"]}, several)
    (outcome,) = join(chat.call("mcp__fs__read_file", {"path": "c.md"}, "Error: access denied"))
    assert (outcome.unknown, outcome.opened) == (None, (0,))


def test_the_gate_too_lets_the_output_decide():
    assert not opens_a_note("Bash", {"command": "sed -n 600,800p a.md"}, {"stdout": "", "stderr": ""}, "/w", ["a.md"])


@pytest.mark.parametrize(
    ("version", "answer", "opened"),
    [
        ("2.1.358", "Exit code 1\nThe note's text.", (0,)),
        ("2.1.358", "A hook's own reason for refusing.", ()),
        ("1.0.128", "The note's text.", (0,)),
        ("1.0.128", "Bash operation blocked by hook:\n- No.", ()),
    ],
)
def test_a_command_that_failed_after_its_read_is_told_from_one_that_was_refused(join, version, answer, opened):
    chat = Chat(version=version).fire("go", "a.md").shell("cat a.md && rg absent", output=answer, error=True)
    assert join(chat)[0].opened == opened


def test_an_unknown_skill_is_no_open(join):
    assert join(Chat().fire("go", "deploy").call("Skill", {"skill": "deploy"}, error=True))[0].opened == ()


def test_a_worktree_that_the_client_names_can_be_anywhere(join):
    chat = Chat().fire("go", "/work/notes/a.md").read("/scratch/x/notes/a.md")
    assert join(chat)[0].opened == ()
    chat.add("worktree-state", worktreeSession={"worktreePath": "/scratch/x", "originalCwd": "/work"})
    assert join(chat)[0].opened == (0,)


def test_a_read_past_the_end_of_the_file_is_no_open(join):
    warning = "<system-reminder>Warning: the file exists but is shorter than the provided offset.</system-reminder>"
    assert join(Chat().fire("go", "a.md").read("/work/a.md", output=warning))[0].opened == ()


def test_a_note_that_a_preview_cut_off_is_opened_when_the_saved_output_is_read(join):
    head = "<persisted-output>\nOutput too large. Full output saved to: /saved.txt\n\nPreview (first 2KB):\n"
    chat = Chat().fire("go", "a.md", "b.md").shell("cat a.md b.md", output=f"{head}Words\n...\n</persisted-output>")
    assert join(chat)[0].opened == (0,)
    assert join(chat.read("/saved.txt"))[0].opened == (0, 1)


@pytest.mark.parametrize(
    ("act", "unknown"),
    [
        (lambda chat: chat.call("mcp__wiki__frobnicate", {"path": "notes/a.md"}), ["notes/a.md"]),
        (lambda chat: chat.shell("find notes -maxdepth 1 -name '*.md' | head -1 | xargs cat"), ["notes/a.md"]),
        (lambda chat: chat.shell('cat "$NOTE"'), ["notes/a.md", "docs/b.md", "c.md"]),
        (lambda chat: chat.call("Read", {"file": "notes/a.md"}), ["notes/a.md", "docs/b.md", "c.md"]),
        (lambda chat: chat.reply({"type": "new_kind_of_call", "id": "x"}), ["notes/a.md", "docs/b.md", "c.md"]),
        (lambda chat: chat.reply({"type": "tool_use", "id": 7, "name": "Read"}), ["notes/a.md", "docs/b.md", "c.md"]),
    ],
)
def test_a_call_that_cannot_be_interpreted_makes_unknown_only_what_it_could_bear_on(join, act, unknown):
    chat = Chat().fire("opened", "d.md").read("/work/d.md")
    act(chat.fire("one", "notes/a.md").fire("two", "docs/b.md").fire("three", "c.md"))
    chat.fire("later", "notes/a.md").say()
    rows = zip(chat.log, join(chat), strict=True)
    assert [row["notes"][0] for row, outcome in rows if outcome.unknown == "unrecognised"] == unknown
    assert not any(outcome.unknown for outcome in join(chat, horizon="turn")[:3])


@pytest.mark.parametrize(("folder", "opened"), [(".", True), ("notes", True), ("src", None)])
def test_a_search_of_another_folder_may_hold_a_note_with_a_relative_name(join, folder, opened):
    (outcome,) = join(Chat().fire("go", "notes/deep/a.md").shell(f"find {folder} -name '*.md' -exec cat {{}} +"))
    assert (None if outcome.unknown else bool(outcome.opened)) is opened


def test_an_undelivered_firing_takes_no_reads_credit_from_an_earlier_one(join):
    chat = Chat().fire("one", "a.md").say().prompt("two").logged("two", "a.md").attach("hook_cancelled")
    first, second = join(chat.read("/work/a.md"), credit="latest")
    assert (first.opened, second.delivered) == ((0,), False)
