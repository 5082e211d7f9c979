import json
from datetime import timedelta

import pytest
from blake3 import blake3
from msgspec.structs import replace

from frozen.errors import InputError
from frozen.events import Call, Prompt, Reply
from joins.clients.scan import find_transcripts, read_transcript, still_holds, zstd
from joins.sessions.timelines import in_order
from tests.support.claude import Chat, write_lines
from tests.support.codex import Rollout
from tests.support.other_clients import CopilotSession, GeminiSession

RUNNING = "Process running with session ID 7\nOutput:\n"
EXITED = "Process exited with code 0\nOutput:\ntext"


def of_kind(timeline, kind):
    return [event for event in timeline.events if type(event) is kind]


def older_shell(rollout, command, code):
    output = json.dumps({"output": "text", "metadata": {"exit_code": code}})
    return rollout.call("shell", {"command": ["bash", "-lc", command]}, output)


@pytest.mark.parametrize(
    ("act", "opened"),
    [
        (lambda r: r.shell("sed -n '1,200p' notes/a.md"), True),
        (lambda r: r.shell("cat a.md", workdir="/work/notes"), True),
        (lambda r: r.shell("cat a.md", workdir="notes"), True),
        (lambda r: r.shell("cat a.md"), False),
        (lambda r: r.shell("cat notes/a.md", "cat: notes/a.md: No such file or directory", code=1), False),
        (lambda r: r.shell("cat notes/a.md && rg absent", code=1), True),
        (lambda r: r.shell("cat notes/a.md", ""), False),
        (lambda r: r.shell(r"Get-Content notes\a.md", workdir=r"C:\work"), True),
        (lambda r: older_shell(r, "cat notes/a.md", 0), True),
        (lambda r: older_shell(r, "cat notes/a.md", 1), False),
        (lambda r: r.call("shell_command", {"command": "cat notes/a.md"}, "Exit code: 0\nOutput:\ntext"), True),
        (lambda r: r.call("exec_command", {"cmd": "cat notes/a.md"}, "exec command rejected by user"), False),
        (lambda r: r.call("exec_command", {"cmd": "sleep 9; cat notes/a.md"}, RUNNING), False),
        (
            lambda r: r.call("exec_command", {"cmd": "sleep 9; cat notes/a.md"}, RUNNING).call(
                "write_stdin", {"session_id": 7}, EXITED
            ),
            True,
        ),
        (lambda r: r.call("read_file", {"path": "notes/a.md"}, "text", namespace="mcp__files__"), True),
        (lambda r: r.call("exec_command", {"cmd": "cat notes/a.md"}, "a new form of answer"), None),
        (lambda r: r.call("exec_command", {"line": "cat notes/a.md"}, EXITED), None),
        (lambda r: r.add("response_item", type="function_call_output", call_id="lost", output=EXITED), None),
        (lambda r: r.add("response_item", type="novel_call", call_id="x"), None),
    ],
)
def test_an_older_rollouts_calls_are_read_and_a_strange_one_is_unknown(join, act, opened):
    (outcome,) = join(act(Rollout().fire("go", "notes/a.md").shell("ls")))
    assert (None if outcome.unknown else bool(outcome.opened)) is opened


def test_a_rollout_that_mixes_both_forms_has_each_prompt_and_call_once(join, read):
    rollout = Rollout().fire("one", "a.md").shell("cat a.md").add("event_msg", type="user_message", message="two")
    rollout.items = True
    rollout.fire("two", "b.md").shell("cat b.md")
    assert [outcome.opened for outcome in join(rollout, horizon="turn")] == [(0,), (0,)]
    assert [len(of_kind(read(rollout)["c"], kind)) for kind in (Prompt, Call)] == [2, 2]


def test_a_result_on_an_earlier_line_than_its_call_is_paired_with_it(join):
    rollout = Rollout().fire("go", "a.md").shell("cat a.md")
    rollout.rows[2:] = reversed(rollout.rows[2:])
    assert [(outcome.opened, outcome.damaged) for outcome in join(rollout)] == [((0,), False)]


def test_a_repeated_count_of_tokens_is_not_spent_twice(read):
    rollout = Rollout().prompt("go").spend(70).spend(30)
    rollout.add("event_msg", **rollout.rows[-1]["payload"])
    assert [reply.tokens.output for reply in of_kind(read(rollout, detail=True)["c"], Reply)] == [70, 30]


@pytest.mark.parametrize("with_original", [True, False])
def test_a_forks_replayed_calls_and_tokens_are_not_its_own(read, with_original):
    original = Rollout().prompt("one").shell("cat a.md").spend(70)
    fork = Rollout("fork", original.now + timedelta(hours=1), forked_from_id="c")
    fork.rows += [row | {"timestamp": fork.rows[0]["timestamp"]} for row in original.rows]
    fork.prompt("two").spend(70).rows[-1]["payload"]["info"] = {"total_token_usage": {"output_tokens": 100}}
    timeline = read(fork, *[original] * with_original, detail=True)["fork"]
    assert [reply.tokens.output for reply in of_kind(timeline, Reply)] == [30]
    assert ([prompt.text for prompt in of_kind(timeline, Prompt)], of_kind(timeline, Call)) == (["two"], [])


def test_a_subagents_rollout_counts_in_its_parent(join):
    parent = Rollout().fire("go", "a.md").say()
    agent = Rollout("agent", parent.now, source={"subagent": {"thread_spawn": {"parent_thread_id": "c"}}})
    (outcome,) = join(parent, agent.prompt("look").shell("cat a.md"))
    assert [(sighting.route, sighting.subagent) for sighting in outcome.sightings] == [("shell", True)]


def test_a_subagents_rollout_that_is_read_again_replaces_the_session_that_older_rules_made_of_it(tmp_path):
    agent = Rollout("agent", source={"subagent": {"thread_spawn": {"parent_thread_id": "c"}}})
    today = read_transcript(agent.prompt("look").shell("cat a.md").save(tmp_path))
    own_session = replace(today.spans[0], session="agent", main=True, subagents=False)
    earlier = replace(today, spans=(own_session,), reader_rules=1, sha256="0" * 64, blake3="")
    assert in_order([earlier, today]) == [today]
    another = replace(earlier, spans=(replace(own_session, first=own_session.first + 1),))
    assert len(in_order([another, today])) == 2


def test_a_transcript_is_known_by_the_blake3_hash_of_its_unpacked_bytes(tmp_path):
    for plain in (Rollout().prompt("go").save(tmp_path), Chat().prompt("go").save(tmp_path)):
        packed = tmp_path / "packed.jsonl.zst"
        packed.write_bytes(zstd.compress(plain.read_bytes()))
        read = read_transcript(plain)
        assert read.content_hash == read_transcript(packed).content_hash == blake3(plain.read_bytes()).hexdigest()
        assert still_holds(str(packed), read)
        packed.write_bytes(b"not Zstandard")
        assert not still_holds(str(packed), read)


def test_a_compressed_rollout_reads_as_the_plain_one_and_a_broken_one_is_named(tmp_path):
    plain = Rollout().prompt("go").shell("cat a.md").save(tmp_path / "plain")
    packed = tmp_path / "archived_sessions" / "rollout-c.jsonl.zst"
    packed.parent.mkdir()
    packed.write_bytes(zstd.compress(plain.read_bytes()))
    assert find_transcripts([packed.parent]) == [str(packed)]
    assert read_transcript(packed).events == read_transcript(plain).events != ()
    packed.write_bytes(b"not Zstandard")
    with pytest.raises(InputError, match=r"rollout-c\.jsonl\.zst"):
        read_transcript(packed)


@pytest.mark.parametrize(
    ("rows", "client"),
    [
        (Rollout().prompt("go").rows, "codex"),
        (Chat().prompt('a quote of {"type": "session_meta", "cli_version": "0.1"}').rows, "claude-code"),
        ([{"type": "summary", "summary": "x" * 5000}, *Chat().prompt("go").rows], "claude-code"),
        (GeminiSession().prompt("go").rows, "gemini-cli"),
        (CopilotSession().prompt("go").rows, "copilot-cli"),
        ([{"type": "user", "message": {"role": "user", "content": "go"}}], "unrecognised"),
        (Chat().fire("go", "a.md").log, "unrecognised"),
        ([], "empty"),
    ],
)
def test_a_file_is_a_clients_only_if_that_client_knows_it(tmp_path, rows, client):
    transcript = read_transcript(write_lines(tmp_path / "file.jsonl", rows))
    assert (transcript.client, transcript.damage) == (client, {})


def test_a_header_that_repeats_a_long_command_still_gives_its_exit_code(join):
    command = f"cat docs/a.md # {'x' * 300}\n# Process exited with code 1"
    output = f"Command: /bin/zsh -lc '{command}'\nChunk ID: 1\nProcess exited with code 0\nOutput:\nThe note's text."
    (outcome,) = join(Rollout().fire("go", "a.md").call("exec_command", {"cmd": command}, output).say())
    assert (outcome.unknown, outcome.opened) == (None, (0,))
