"""Servers with a small context, and models that think aloud or mind no letter case."""

import json

import pytest

from frozen.passes import Definition, Plan
from judging.batches import ContextWatch
from judging.blind import BlindRow
from judging.journal import READING, Asked, Began, PassState, Replied
from judging.judges.interface import RawReply, Request
from judging.questions import BUILT_IN
from judging.replies import Rejected, choices
from tests.support.claude import Chat
from tests.support.studies import amend, frozen_from, remote

ROW = BlindRow("bcd", "Size the drain", ("Flow.md", "a.md", "A.md"), work="I sized it")
REPLY = json.dumps({"verdicts": [{"row": "bcd", "relevant": ["Flow.md"]}]})


@pytest.fixture
def wordy(tmp_path):
    """A default batch of these is about twice a context of 4,096 tokens."""
    chat = Chat()
    for number in range(50):
        chat.fire(f"topic{number} " + "and so on with the work " * 50, f"topic{number}.md")
    return frozen_from(tmp_path, chat)


def tokens_in(request):
    return sum(len(message["content"]) for message in request["messages"]) // 4


def like_ollama(server, context):
    """A prompt that is too long loses its start, and the model then finds nothing relevant."""

    def tamper(rows, verdicts):
        tokens = tokens_in(server.requests[-1])
        if tokens > context:
            for verdict in verdicts:
                verdict["relevant"] = []
        return {"usage": (min(tokens, context), 100)}

    server.tamper = tamper


@pytest.mark.parametrize("context", [4096, 2050, 5000])
def test_a_reply_to_a_cut_prompt_gives_no_verdict_and_the_batches_shrink(wordy, server, context):
    like_ollama(server, context)
    notes = []
    wordy.listener.note = notes.append
    wordy.judge(remote(server, "openai:small", concurrency=1))
    assert {row.relevant for row in wordy.export()} == {True}
    (usage,) = wordy.status().passes[0].tally.models.values()
    assert (usage.rejections, wordy.verify().ok) == ({"prompt_cut": 1}, True)
    assert f"judge.context = {context}" in notes[-1]


def test_a_stated_context_fits_every_prompt_with_its_reply(wordy, server):
    amend(wordy, "[judge]\ncontext = 4096")
    like_ollama(server, 4096)
    plan = wordy.dry_run(remote(server, "openai:small"))
    assert wordy.judge(remote(server, "openai:small", concurrency=1)).requests == plan.requests
    assert max(tokens_in(request) + request["max_tokens"] for request in server.requests) <= 4096
    assert {row.relevant for row in wordy.export()} == {True}


def test_a_server_that_refuses_what_passes_its_context_is_taken_at_its_word(wordy, server):
    def like_vllm(rows, verdicts):
        if tokens_in(server.requests[-1]) + server.requests[-1]["max_tokens"] > 4096:
            return 400, {"message": "This model's maximum context length is 4096 tokens."}
        return None

    server.tamper = like_vllm
    assert wordy.judge(remote(server, "openai:small", concurrency=1)).unjudged == 0
    assert [usage.rejections for usage in wordy.status().passes[0].tally.models.values()] == [{"http_400": 1}]


def test_a_count_at_a_usual_limit_is_doubted_and_is_believed_only_when_it_recurs():
    watch = ContextWatch(None, may_cut=True)

    def was_cut(characters, tokens):
        return watch.was_cut(Request("", "字" * characters, {}, 1), RawReply(input_tokens=tokens))

    assert [was_cut(4000, 4000), was_cut(4100, 4096), was_cut(4100, 4096), watch.context] == [False, True, True, None]
    assert [was_cut(9000, 4096), watch.context] == [True, 4096]

    watch = ContextWatch(None, may_cut=True)
    assert [was_cut(30_000, 6000), was_cut(30_000, 6100), watch.context] == [True, False, None]
    # A server that has taken 6,100 tokens has no limit of 4,096, however often that count comes by chance.
    assert [was_cut(4100, 4096), was_cut(9000, 4096), watch.context] == [True, True, None]


@pytest.mark.parametrize(
    ("text", "context", "tokens", "cut", "learned"),
    [
        ("字" * 3000, None, 2044, True, None),
        ("字" * 3000, None, 2053, False, None),
        ("字" * 3000, None, 1020, True, None),
        ("字" * 3000, 2500, 2500, True, 2500),
        ("字" * 30_000, None, 3072, True, None),
        ("字" * 30_000, 2500, 2500, True, 2500),
        ("字" * 12_600, None, 3000, False, None),
        ("a " * 2000, 8000, 1599, True, 1599),
        ("a " * 2000, None, 1600, False, None),
        ("a " * 2000, None, 1019, False, None),
    ],
    ids=range(10),
)
def test_what_one_count_of_tokens_shows(text, context, tokens, cut, learned):
    watch, request = ContextWatch(context, may_cut=context is None), Request("", text, {}, 1)
    assert (watch.was_cut(request, RawReply(input_tokens=tokens)), watch.context) == (cut, learned)
    assert not ContextWatch(None, may_cut=False).was_cut(request, RawReply(input_tokens=tokens))


@pytest.mark.parametrize(
    "text",
    [
        f'<think>Not {{"verdicts": []}}, then.</think>\n\n{REPLY}',
        f"The template opened the block.</think>{REPLY}",
        f"<think>The prompt says </think> and more.</think>\n```json\n{REPLY}\n```",
        REPLY.replace("Flow.md", "flow.MD").replace("bcd", "BCD"),
        REPLY.replace('"row"', '"reason": "it says </think> {", "row"'),
    ],
)
def test_thoughts_and_letter_case_do_not_change_a_verdict(text):
    assert choices(RawReply(text), [ROW], BUILT_IN["relevance"])[0][:2] == ("yes", (0,))


@pytest.mark.parametrize(
    ("text", "code"), [(f"<think>Perhaps {REPLY}", "not_json"), (REPLY.replace("Flow.md", "a.MD"), "invented_note")]
)
def test_an_unfinished_thought_and_a_name_that_could_mean_two_are_rejected(text, code):
    with pytest.raises(Rejected, match=code):
        choices(RawReply(text), [ROW], BUILT_IN["relevance"])


def test_an_answer_in_another_case_is_stored_as_the_question_spells_it_and_still_needs_its_quote():
    def applied(quote):
        reply = json.dumps({"verdicts": [{"row": "bcd", "answer": "Followed", "quote": quote}]})
        return choices(RawReply(reply), [ROW], BUILT_IN["applied"])[0].answer

    assert applied("sized") == "followed"
    with pytest.raises(Rejected, match="quote_not_found"):
        applied("SIZED")


@pytest.mark.parametrize(
    ("quote", "passage"),
    [("if x: run()", "if x:\n\t  run()"), (" x:  ru\n", "x:\n\t  ru"), ("if x:run()", None), ("if run()", None)],
)
def test_a_quote_may_differ_in_spacing_and_is_kept_as_the_work_has_it(quote, passage):
    reply = RawReply(json.dumps({"verdicts": [{"row": "bcd", "answer": "followed", "quote": quote}]}))
    rows = [BlindRow("bcd", work=" \n[wrote  a.py]\nif x:\n\t  run()\n")]
    with pytest.raises(Rejected, match="quote_not_found"):
        choices(reply, rows, BUILT_IN["applied"], lenient=passage is None)
    assert passage is None or choices(reply, rows, BUILT_IN["applied"])[0].quote == passage


@pytest.mark.parametrize(("reading", "rejection"), [(1, "not_json"), (READING, None)])
def test_a_journal_is_replayed_by_the_rules_under_which_it_was_written(reading, rejection):
    state = PassState(Plan(1, "relevance-1", Definition(BUILT_IN["relevance"], "openai:x", 7, 6000)))
    state.feed(Began("", "openai:x", None, "", "", reading))
    state.feed(Asked("", 1, 1, (("id", "seal"),), (ROW,)))
    assert state.feed(Replied("", 1, RawReply(f"<think>Hm.</think>{REPLY}"))) == rejection
