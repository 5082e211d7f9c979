"""What the readers say of each prompt: the agent's words before it, and whether it got an answer."""

import pytest

from frozen.events import Prompt
from joins.clients.scan import read_transcript
from joins.sessions.kept import keep
from tests.support.claude import Chat
from tests.support.codex import Rollout

ESCAPE = [{"type": "text", "text": "[Request interrupted by user]"}]


@pytest.fixture
def prompts(tmp_path):
    return lambda session: [e for e in read_transcript(session.save(tmp_path)).events if isinstance(e, Prompt)]


def failed(chat, text):
    message = {"model": "<synthetic>", "content": [{"type": "text", "text": text}]}
    return chat.add("assistant", message=message, isApiErrorMessage=True)


@pytest.mark.parametrize("session", [Chat, Rollout])
def test_a_prompt_has_the_end_of_the_agents_last_message(prompts, session):
    chat = session().prompt("One").say("Looking.").say("a" * 100 + "b" * 700).say(" \n").prompt("Two").prompt("Three")
    assert [prompt.last_words for prompt in prompts(chat)] == ["", "b" * 700, "b" * 700]


def test_neither_a_subagent_nor_an_error_has_the_last_words(prompts):
    chat = Chat().prompt("One").say("Mine.").reply({"type": "text", "text": "A helper's."}, isSidechain=True)
    assert prompts(failed(chat, "API Error: 500").prompt("Two"))[1].last_words == "Mine."


def test_words_that_were_rewound_are_not_the_last(prompts):
    chat = Chat().prompt("One").say("Kept.").prompt("Two").say("Dropped.").prompt("Again", parentUuid="s-1")
    rollout = Rollout().prompt("One").say("Kept.").prompt("Two").say("Dropped.")
    rollout.add("event_msg", type="thread_rolled_back", num_turns=1).prompt("Again")
    assert [prompts(session)[2].last_words for session in (chat, rollout)] == ["Kept.", "Kept."]


def test_a_kept_file_holds_none_of_the_agents_words(tmp_path):
    chat = Chat().prompt("One").say("The code is 4711.").prompt("Two")
    assert b"4711" not in keep([read_transcript(chat.save(tmp_path))])


@pytest.mark.parametrize(
    ("turn", "unanswered"),
    [
        (lambda chat: chat.prompt(ESCAPE), "interrupted"),
        (lambda chat: chat.say("Let me look.").shell("ls", error=True).prompt(ESCAPE), "interrupted"),
        (lambda chat: chat.shell("ls").shell("git fetch").prompt(ESCAPE), "interrupted"),
        (lambda chat: chat.shell("git commit").prompt(ESCAPE), None),
        (lambda chat: chat.shell("sed -i s/a/b/ ../a.txt").prompt(ESCAPE), None),
        (lambda chat: chat.shell("cat a.md > /tmp/a").prompt(ESCAPE), "interrupted"),
        (lambda chat: chat.shell("git commit", error=True).prompt(ESCAPE), "interrupted"),
        (
            lambda chat: chat.add("assistant", message={"content": "Yes.", "stop_reason": "end_turn"}).prompt(ESCAPE),
            None,
        ),
        (lambda chat: failed(chat, "You've hit your limit · resets 3pm"), "usage_limit"),
        (lambda chat: failed(chat, "API Error: 529 Overloaded"), "api_error"),
        (lambda chat: failed(chat, "API Error: 529 Overloaded").say(), None),
    ],
)
def test_a_turn_that_claude_code_stopped_before_any_work_is_unanswered(prompts, turn, unanswered):
    chat = turn(Chat().prompt("Zero").say().prompt("One")).prompt("Two").say()
    assert [prompt.unanswered for prompt in prompts(chat)] == [None, unanswered, None]


def test_a_prompt_that_was_taken_back_before_any_reply_is_interrupted(prompts):
    chat = Chat().prompt("Zero").say().prompt("Oen").prompt("One", parentUuid="s-1").say()
    assert [prompt.unanswered for prompt in prompts(chat)] == [None, "interrupted", None]


@pytest.mark.parametrize(
    ("worked", "ending", "unanswered"),
    [
        (False, {"type": "turn_aborted", "reason": "interrupted"}, "interrupted"),
        (True, {"type": "turn_aborted", "reason": "interrupted"}, None),
        (False, {"type": "task_complete", "error": {"message": "You've hit your usage limit."}}, "usage_limit"),
        (False, {"type": "error", "message": "stream disconnected"}, "api_error"),
    ],
)
def test_a_turn_that_codex_stopped_before_any_work_is_unanswered(prompts, worked, ending, unanswered):
    rollout = Rollout().add("event_msg", type="task_started").prompt("One")
    (rollout.shell("git commit") if worked else rollout).add("event_msg", **ending)
    rollout.add("event_msg", type="task_started").prompt("Two").say().add("event_msg", type="task_complete")
    assert [prompt.unanswered for prompt in prompts(rollout)] == [unanswered, None]
