import copy
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.claude import Chat, write_lines
from tests.support.studies import amend, caveats, counts, frozen_from, new_study, remote


def joined(folder, *chats, **options):
    study = frozen_from(folder, *chats, **options)
    study.join()
    return study


def opened(study):
    return {row.source_id: row.opened_notes for row in study.export()}


def asked():
    return Chat().fire("go", "notes/a.md")


@pytest.mark.parametrize(
    "act",
    [
        lambda chat: chat.read("/work/notes/a.md"),
        lambda chat: chat.read("notes/../notes/a.md"),
        lambda chat: chat.read("C:\\Work\\NOTES\\A.md"),
        lambda chat: chat.shell("cd notes && sed -n 1,5p a.md"),
        lambda chat: chat.shell("cat notes/*.md"),
        lambda chat: chat.call("PowerShell", {"command": r"Get-Content -Path .\notes\a.md"}),
        lambda chat: chat.read("/work/notes/a.md", isSidechain=True),
        lambda chat: chat.add("system", subtype="compact_boundary", parentUuid=None).read("/work/notes/a.md"),
        lambda chat: chat.wait(seconds=-30).read("/work/notes/a.md"),
    ],
)
def test_these_open_the_note(tmp_path, act):
    assert opened(joined(tmp_path, act(asked()))) == {"s1": ["notes/a.md"]}


@pytest.mark.parametrize(
    "act",
    [
        lambda chat: chat.read("/work/notes/a.md", error=True),
        lambda chat: chat.read("/work/notes/old_a.md"),
        lambda chat: chat.read("/work/footnotes/a.md"),
        lambda chat: chat.shell("ls notes/a.md"),
        lambda chat: chat.shell("cat notes/a.md | head", output="cat: notes/a.md: No such file or directory"),
        lambda chat: chat.call("Bash", {"command": "cat notes/a.md", "run_in_background": True}),
        lambda chat: chat.call("Grep", {"path": "/work/notes/a.md"}),
        lambda chat: chat.call("Write", {"file_path": "/work/notes/a.md", "content": "x"}),
        lambda chat: chat.attach("file", filename="/work/notes/a.md"),
        lambda chat: chat.say("I will read /work/notes/a.md"),
        lambda chat: chat.reply({"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": "notes/a.md"}}),
    ],
)
def test_these_do_not(tmp_path, act):
    assert opened(joined(tmp_path, act(asked()))) == {"s1": []}


def test_a_read_before_the_firing_is_recorded_and_gets_no_credit(tmp_path):
    (row,) = joined(tmp_path, Chat().read("/work/a.md").fire("go", "a.md").say()).export()
    assert (row.opened_notes, row.read_before) == ([], ["a.md"])


def test_a_glob_fits_a_bare_name_only_in_the_folder_that_the_hook_printed(tmp_path):
    def chat(name, printed, pattern):
        return Chat(name).prompt("go").logged("go", "a.md").attach("hook_success", content=printed).shell(pattern)

    chats = chat("x", "- m/a.md", "cat m/*.md"), chat("y", "- m/a.md", "cat docs/*.md"), chat("z", "a.md", "cat d/*")
    study = joined(tmp_path, *chats)
    assert opened(study) == {"x1": ["a.md"], "y1": [], "z1": []}
    assert "1 firing" in caveats(study.report())["vague_glob"]


@pytest.mark.parametrize("folder", ["", "m/"])
def test_a_glob_with_no_room_for_all_that_it_fits_leaves_them_unknown_however_they_were_logged(tmp_path, folder):
    names = [f"n{number}.md" for number in range(40)]
    chat = Chat().prompt("go").logged("go", *(folder + name for name in names))
    chat.attach("hook_success", content="\n".join(f"- m/{name}" for name in names)).shell("cat m/*.md")
    assert [row.opened_notes for row in joined(tmp_path, chat).export()] == [None]


@pytest.mark.parametrize(
    ("rules", "wanted"),
    [
        ("", ["s1", "s2", "s3"]),
        ('horizon = "turn"', ["s3"]),
        ("horizon = 20", ["s2", "s3"]),
        ('credit = "latest"', ["s3"]),
    ],
)
def test_the_horizon_and_the_rule_of_credit(tmp_path, rules, wanted):
    chat = Chat().fire("one", "a.md").wait(minutes=30).fire("two", "a.md").fire("three", "a.md").read("/work/a.md")
    study = joined(tmp_path, chat, protocol=f"[join]\n{rules}")
    assert [key for key, notes in opened(study).items() if notes] == wanted


def test_the_sensitivity_estimates_change_one_rule_each(tmp_path):
    chat = Chat().read("/work/c.md").fire("one", "a.md").wait(minutes=30).fire("two", "a.md").read("/work/a.md")
    results = joined(tmp_path, chat.fire("three", "b.md").shell("cat b.md").fire("four", "c.md").say()).report()
    wanted = {"session": 3, "turn": 2, "10_minutes": 2, "60_minutes": 3, "one_credit": 2, "read_tool": 2}
    assert {name: counts(results, f"opened.{name}") for name in wanted} == {name: (k, 4) for name, k in wanted.items()}
    assert counts(results, "opened.not_read_before") == (3, 3)
    assert results.reads == {"firings_credited": 3, "reads": 2}


def test_a_prompt_typed_mid_turn_fires_when_the_hook_runs_and_starts_no_turn(tmp_path):
    chat = Chat().fire("first", "a.md").read("/work/b.md")
    chat.attach("queued_command", prompt="second", timestamp="x").logged("second", "b.md")
    chat.rows[-1]["timestamp"] = chat.rows[0]["timestamp"]
    chat.attach("hook_success", content="- b.md").read("/work/a.md")
    assert opened(joined(tmp_path, chat, protocol='[join]\nhorizon = "turn"')) == {"s1": ["a.md"], "s2": []}


def test_a_subagents_own_file_counts_in_its_parent(tmp_path):
    chat = asked().wait(seconds=20).say()
    agent = Chat(start=chat.now - timedelta(seconds=10)).read("/work/notes/a.md", isSidechain=True)
    write_lines(tmp_path / "transcripts/s/subagents/agent-1.jsonl", [r | {"uuid": "a" + r["uuid"]} for r in agent.rows])
    assert opened(joined(tmp_path, chat)) == {"s1": ["notes/a.md"]}


@pytest.mark.parametrize("layout", ["new timestamps", "old id on prompts", "old id on replies"])
@pytest.mark.parametrize("name", ["a-fork", "z-fork"])
def test_a_forks_copies_count_in_the_original_and_its_own_reads_do_not(tmp_path, layout, name):
    chat = Chat().fire("one", "a.md", "b.md").read("/work/a.md")
    fork = Chat(name, chat.now + timedelta(minutes=5))
    for row in copy.deepcopy(chat.rows):
        typed = isinstance(row.get("message", {}).get("content"), str)
        row["sessionId"] = "s" if layout == "old id on prompts" and typed else name
        if layout == "new timestamps":
            row["timestamp"] = fork.now.isoformat()
        if layout == "old id on replies" and row["type"] == "assistant":
            row["requestSessionId"] = "s"
        fork.rows.append(row)
    fork.fire("two", "c.md").read("/work/b.md")
    assert opened(joined(tmp_path, chat, fork)) == {"s1": ["a.md"], f"{name}1": []}
    assert [row.prompt for row in frozen_from(tmp_path / "bare", chat, fork, log=False).export()] == ["one", "two"]


def test_copied_prompts_do_not_stand_in_for_an_expired_original(tmp_path):
    chat = Chat().fire("one", "a.md").read("/work/a.md").wait(minutes=1).prompt("two")
    fork = Chat("fork", chat.now).say()
    fork.rows += [row if row in (chat.rows[0], chat.rows[-1]) else row | {"sessionId": "fork"} for row in chat.rows]
    fork.log = chat.log
    assert opened(joined(tmp_path, fork)) == {"s1": None}


def test_two_sessions_in_one_file_keep_their_own_reads(tmp_path):
    first, second = Chat("x").fire("one", "a.md").say(), Chat("y").fire("two", "a.md").read("/work/a.md")
    first.rows, first.log = first.rows + second.rows, first.log + second.log
    assert opened(joined(tmp_path, first)) == {"x1": [], "y1": ["a.md"]}


def test_no_transcript_or_one_that_ends_first_is_unknown_and_not_unopened(tmp_path):
    chat = Chat().prompt("old").say().wait(hours=1).logged("later", "a.md")
    chat.log.append(chat.log[0] | {"id": "gone", "session": "gone"})
    study = joined(tmp_path, chat)
    assert study.join().unknown == {"ends_before": 1, "no_transcript": 1}
    found = study.report().find("opened", "all")
    assert (found.n, found.missing, found.value, found.bounds) == (0, 2, None, (0, 1))


CUT = "<persisted-output>\nOutput too large. Saved to: /x.txt\n\nPreview (first 2KB):\n{}\n</persisted-output>"


@pytest.mark.parametrize(
    ("attachments", "wanted"),
    [
        ([("hook_additional_context", {"content": ["See notes/a.md."]})], True),
        ([("hook_success", {"content": CUT.format("- a.md")})], True),
        ([("hook_cancelled", {}), ("hook_success", {"content": "a.md"})], True),
        ([("hook_non_blocking_error", {"stdout": "- a.md"})], False),
        ([("hook_cancelled", {})], False),
        ([("hook_success", {"content": CUT.format("..."), "stdout": "...\n- a.md"})], False),
        ([("hook_non_blocking_error", {"stdout": "another hook's words"})], None),
        ([("hook_success", {"content": "- data.md and a.md.bak"})], None),
        ([("hook_system_message", {"content": "a.md"})], False),
        ([], None),
    ],
)
def test_delivery_and_only_a_failure_leaves_the_read_rates(tmp_path, attachments, wanted):
    chat = Chat().prompt("go").logged("go", "a.md")
    for kind, fields in attachments:
        chat.attach(kind, **fields)
    study = joined(tmp_path, chat.say())
    assert study.export()[0].delivered is wanted
    assert counts(study.report(), "opened") == (0, 0 if wanted is False else 1)


def test_a_blocked_prompt_was_not_delivered(tmp_path):
    said = "UserPromptSubmit operation blocked by hook:\nno\n\nOriginal prompt: go"
    assert joined(tmp_path, Chat().logged("go", "a.md").add("system", content=said)).export()[0].delivered is False


def test_a_firing_in_the_wrong_time_zone_is_placed_at_its_prompt_if_that_is_unique_and_else_called_out(tmp_path):
    chat = Chat().prompt("first").read("/work/b.md").say().fire("go", "a.md", "b.md").read("/work/a.md").say()
    chat.log[0]["time"] = "2026-03-02T06:00:01"
    study = joined(tmp_path / "unique", chat)
    assert (study.export()[0].opened_notes, "off_clock" in caveats(study.report())) == (["a.md"], False)
    assert "1 firing" in caveats(joined(tmp_path / "twice", chat.prompt("go").say()).report())["off_clock"]


def test_a_session_still_running_at_the_freeze_is_noted_and_a_later_freeze_completes_it(tmp_path):
    chat = Chat(start=datetime.now(UTC) - timedelta(minutes=2)).fire("go", "a.md").read("/work/a.md")
    result = chat.rows.pop()
    study = joined(tmp_path, chat)
    assert opened(study) == {"s1": []}
    assert "running" in caveats(study.report())
    chat.rows.append(result)
    assert opened(joined(tmp_path, chat)) == {"s1": ["a.md"]}


def test_changed_rules_make_the_outcomes_stale_and_the_sources_are_not_needed_again(tmp_path):
    study = joined(tmp_path, asked().prompt("next").read("/work/notes/a.md"))
    (tmp_path / "transcripts/s.jsonl").unlink()
    amend(study, '[join]\nhorizon = "turn"')
    assert opened(study) == {"s1": None}
    study.join()
    assert opened(study) == {"s1": []}


def codex(*items, asks="exec_command"):
    payloads = [("session_meta", {"id": "c", "cwd": "/work", "cli_version": "0.177.3"})]
    payloads.append(
        ("event_msg", {"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": "go"}]}})
    )
    payloads.append(("response_item", {"type": "custom_tool_call", "name": "exec", "input": asks}))
    payloads += [("event_msg", {"type": "item_completed", "item": item}) for item in items]
    return [{"timestamp": f"2026-03-02T09:00:0{n}Z", "type": k, "payload": p} for n, (k, p) in enumerate(payloads)]


def executed(command, code):
    return {
        "type": "CommandExecution",
        "command": ["/bin/bash", "-c", command],
        "cwd": "file:///work/notes",
        "exit_code": code,
    }


@pytest.mark.parametrize(
    ("rows", "wanted"),
    [
        (codex(executed("cat a.md", 0), executed("cat b.md", 1)), ["notes/a.md"]),
        (codex(asks="1 + 1"), []),
        (codex(), None),
    ],
)
def test_codex_commands_count_by_their_exit_code_and_without_one_are_unknown(tmp_path, rows, wanted):
    firing = {"time": "2026-03-02T09:00:01Z", "session": "c", "prompt": "go", "notes": ["notes/a.md", "notes/b.md"]}
    study = new_study(tmp_path / "study")
    study.freeze(write_lines(tmp_path / "log.jsonl", [firing]), write_lines(tmp_path / "rollout-c.jsonl", rows))
    study.join()
    assert study.export()[0].opened_notes == wanted


def forked(parent, name):
    fork = Chat(name, parent.now)
    marked = (
        row | {"requestSessionId": row.get("requestSessionId", parent.session)} if row["type"] == "assistant" else row
        for row in parent.rows
    )
    fork.rows = [row | {"sessionId": name} for row in marked]
    return fork


def test_a_fork_of_a_fork_does_not_take_its_parents_reads(tmp_path):
    first = Chat("a").fire("one", "a.md").say()
    second = forked(first, "b").fire("two", "b.md").read("/work/b.md").say()
    third = forked(second, "c").fire("three", "c.md").say()
    assert opened(joined(tmp_path, first, second, third)) == {"a1": [], "b1": ["b.md"], "c1": []}


def test_a_fork_of_a_sensitive_session_is_sensitive(tmp_path, server):
    first = Chat("a").fire("one", "a.md").read("/work/pay/x").say()
    study = frozen_from(
        tmp_path, first, forked(first, "b").fire("two", "b.md"), protocol="[privacy]\npaths = ['/pay/']"
    )
    assert (study.judge(remote(server)).withheld, server.requests) == (2, [])


def test_a_prompt_that_is_typed_again_does_not_deliver_the_one_that_timed_out(tmp_path):
    chat = Chat().prompt("go").logged("go", "a.md").attach("hook_cancelled").say().wait(seconds=20).fire("go", "a.md")
    assert [row.delivered for row in joined(tmp_path, chat).export()] == [False, True]


def test_a_repeated_firing_whose_prompt_is_not_in_the_transcript_is_placed_by_its_time(tmp_path):
    chat = Chat().fire("go", "a.md").read("/work/a.md").wait(seconds=20).logged("go", "a.md").say()
    assert opened(joined(tmp_path, chat)) == {"s1": ["a.md"], "s2": []}


def test_a_firings_own_prompt_does_not_end_its_turn_where_the_log_rounds_times_and_rewords_prompts(tmp_path):
    chat = Chat().wait(milliseconds=500).prompt("go on").logged("redacted", "a.md").read("/work/a.md")
    chat.log[0]["time"] = "2026-03-02T09:00:01Z"
    assert opened(joined(tmp_path, chat, protocol='[join]\nhorizon = "turn"')) == {"s1": ["a.md"]}


def test_a_note_that_is_logged_with_no_extension_is_its_markdown_file(tmp_path):
    chat = (
        Chat().prompt("go").logged("go", "deploy").attach("hook_success", content="- n/deploy.md").read("/n/deploy.md")
    )
    assert [(row.delivered, row.opened_notes) for row in joined(tmp_path, chat).export()] == [(True, ["deploy"])]


def test_a_sessions_file_brings_the_subagents_beside_it_and_their_absence_is_noted(tmp_path):
    chat = asked().call("Task", {"prompt": "look"}).wait(seconds=9).say()
    study = joined(tmp_path, chat)
    assert "damaged" in caveats(study.report())
    agent = Chat(start=chat.now - timedelta(seconds=5)).read("/work/notes/a.md", isSidechain=True)
    write_lines(tmp_path / "transcripts/agent-1.jsonl", [row | {"uuid": "a" + row["uuid"]} for row in agent.rows])
    study.freeze(tmp_path / "log.jsonl", tmp_path / "transcripts/s.jsonl")
    assert counts(study.report(), "opened") == (1, 1)
