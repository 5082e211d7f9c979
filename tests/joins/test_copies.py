"""A row that was copied counts once, however the client marked the copy."""

from datetime import timedelta

from frozen.events import Call, Prompt, Reply
from tests.support.claude import Chat


def count(timeline, kind):
    return sum(type(event) is kind for event in timeline.events)


def under_new_ids(rows, **fields):
    return [
        row | {"uuid": f"new-{row['uuid']}", "parentUuid": row["parentUuid"] and f"new-{row['parentUuid']}"} | fields
        for row in rows
    ]


def backgrounded(chat):
    later = Chat("later", chat.now + timedelta(seconds=20))
    later.rows = [row | {"sessionId": "later"} for row in chat.rows]
    chat.rows.append({"type": "continued-in", "sessionId": chat.session, "continuedInSessionId": "later"})
    return later


def test_a_resume_that_replays_old_rows_under_new_ids_opens_nothing_again(join, read):
    chat = Chat().prompt("read it").read("/work/a.md").say()
    replay = under_new_ids(chat.rows)
    chat.fire("go", "a.md").say().rows.extend(replay)
    (outcome,) = join(chat.prompt("more").say())
    assert (outcome.opened, outcome.seen) == ((), (0,))
    timeline = read(chat, detail=True)["s"]
    assert [count(timeline, kind) for kind in (Prompt, Call, Reply)] == [3, 1, 4]


def test_a_replay_in_another_session_counts_in_the_original(read):
    chat = Chat().fire("go", "a.md").read("/work/a.md").say()
    resumed = Chat("resumed", chat.now)
    resumed.rows = under_new_ids(chat.rows, sessionId="resumed")
    sessions = read(chat, resumed.prompt("more").say())
    assert [len(sessions[name].events) for name in ("s", "resumed")] == [3, 1]


def test_sessions_whose_server_hands_out_the_same_ids_are_no_copies(join):
    first, second = Chat("a").fire("go", "a.md").read("/work/a.md"), Chat("b").wait(hours=1).fire("go", "a.md")
    second.read("/work/a.md")
    for ours, theirs in zip(second.rows[-2:], first.rows[-2:], strict=True):
        ours["message"] = theirs["message"]
    assert [outcome.opened for outcome in join(first, second)] == [(0,), (0,)]


def test_a_turn_is_followed_into_its_background_continuation(join):
    chat = Chat().fire("go", "a.md").shell("ls")
    later = backgrounded(chat).read("/work/a.md").fire("next", "a.md").say()
    assert [outcome.opened for outcome in join(chat, later, horizon="turn")] == [(0,), ()]


def test_a_continuation_that_is_lost_is_damage(join):
    chat = Chat().fire("go", "a.md").say()
    backgrounded(chat)
    assert join(chat)[0].damaged


def test_the_log_decides_which_of_two_files_that_start_alike_had_the_firing(join):
    chat = Chat().fire("go", "a.md").read("/work/a.md")
    shorter = Chat("shorter")
    shorter.rows = [row | {"sessionId": "shorter"} for row in chat.rows]
    assert join(chat.say().prompt("more").say(), shorter)[0].opened == (0,)


def test_a_subagent_that_survives_only_in_progress_rows_counts_once(join, read):
    chat = Chat().fire("go", "a.md")
    for row in Chat("agent", chat.now).read("/work/a.md").rows * 2:
        inner = {key: row[key] for key in ("type", "uuid", "timestamp", "message")}
        chat.add("progress", data={"type": "agent_progress", "message": inner})
    (outcome,) = join(chat.say())
    assert ([sighting.subagent for sighting in outcome.sightings], count(read(chat)["s"], Call)) == ([True], 1)


def test_a_result_on_an_earlier_line_than_its_call_is_paired_with_it(join):
    chat = Chat().fire("go", "a.md", "b.md").read("/work/a.md").read("/work/b.md", error=True)
    chat.rows[2:] = reversed(chat.rows[2:])
    (outcome,) = join(chat)
    assert (outcome.opened, outcome.damaged) == ((0,), False)


def test_a_consulted_models_tokens_are_a_reply_of_their_own(read):
    chat = Chat().prompt("go").say()
    steps = [{"type": "message", "output_tokens": 5}, {"type": "advisor_message", "model": "big", "output_tokens": 70}]
    chat.rows[-1]["message"]["usage"] = {"output_tokens": 5, "iterations": steps}
    replies = [event for event in read(chat, detail=True)["s"].events if type(event) is Reply]
    assert [(reply.model, reply.tokens.output) for reply in replies] == [("m", 5), ("big", 70)]
