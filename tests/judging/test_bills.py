"""What a run may spend, and when it stops. The bills are added up from what the server saw."""

import json
import random
import typing

import pytest
from anthropic.types import OutputConfigParam

from census import InputError, Stopped
from census.commands.summaries import judge as summary
from census.protocol.keys import JudgeTable
from judging import sending
from judging.costs import PRICES, charge
from judging.judges.interface import RawReply, Request
from tests.support.claude import Chat
from tests.support.judge_server import rows_in
from tests.support.studies import WINDOWS, amend, frozen_from, remote

EITHER_WAY = pytest.mark.parametrize("batch_api", [False, True])


@pytest.fixture
def large(tmp_path):
    chat = Chat()
    for number in range(500):
        chat.fire(f"job {number}", "a.md")
    return frozen_from(tmp_path, chat)


def run_to_the_limit(server, usable):
    """Bill every reply in full, and cut it off unless `usable` says otherwise. Returns the list of dollars billed."""
    bills = []

    def tamper(rows, verdicts):
        tokens_in, tokens_out = len(json.dumps(rows)), 4096 + 200 * len(rows)
        bills.append((2 * tokens_in + 10 * tokens_out) / 1e6)
        return {"usage": (tokens_in, tokens_out), "stop": "end_turn" if usable(len(bills)) else "max_tokens"}

    server.tamper = tamper
    return bills


def heard(study):
    notes = []
    study.listener.note = notes.append
    return notes


@EITHER_WAY
def test_a_run_whose_verdicts_have_stopped_coming_stops_and_its_rerun_risks_less(large, server, batch_api):
    bills, options = run_to_the_limit(server, lambda number: number == 1), remote(server, batch_api=batch_api)
    worst = large.dry_run(options).worst_cost
    with pytest.raises(Stopped, match=r"unusable replies in a row.*max_tokens.*judge\.effort"):
        large.judge(options)
    assert len(bills) <= 60 and sum(bills) / (1 + batch_api) <= worst
    server.requests.clear()
    with pytest.raises(Stopped, match="unusable replies in a row"):
        large.judge(options)
    assert len(server.requests) == 8
    server.tamper = lambda *reply: None
    assert (large.judge(options).unjudged, large.verify().ok) == (0, True)


@EITHER_WAY
@pytest.mark.parametrize("seed", range(3))
def test_the_stated_worst_case_holds_while_verdicts_only_trickle(frozen, server, batch_api, seed):
    chance = random.Random(seed)
    bills = run_to_the_limit(server, lambda number: number > 4 and chance.random() < 0.3)
    options = remote(server, batch_api=batch_api, concurrency=8)
    plan = frozen.dry_run(options)
    with pytest.raises(Stopped, match=rf"worst case of \${plan.worst_cost:.2f}"):
        frozen.judge(options)
    assert 0.7 * plan.worst_cost < sum(bills) / (1 + batch_api) <= plan.worst_cost


def test_retries_are_limited_where_the_price_is_not_known(frozen, server):
    bills = run_to_the_limit(server, lambda number: number % 9 == 0)
    with pytest.raises(Stopped, match=r"worst case \(the last"):
        frozen.judge(remote(server, "openai:x"))
    assert len(bills) < 16


@EITHER_WAY
def test_many_rows_that_are_always_refused_do_not_keep_the_pass_from_finishing(large, server, batch_api):
    amend(large, "[judge]\nbatch_size = 5")
    refused = {f"job {number}" for number in range(0, 500, 20)}
    server.tamper = lambda rows, verdicts: {"stop": "refusal"} if refused & {row["prompt"] for row in rows} else None
    assert large.judge(remote(server, batch_api=batch_api)).unjudged == 25
    assert set(large.status().passes[0].tally.exhausted) == {row.id for row in large.export() if row.prompt in refused}
    # Each rerun tries a few, and never the same few, so that one which can now be judged is reached.
    server.requests.clear()
    for _ in range(4):
        large.judge(remote(server, batch_api=batch_api))
    assert len(server.requests) <= 4 * 20 + 3
    assert {row["prompt"] for row in server.rows} == refused


@pytest.mark.parametrize("lost", [{"usage": None}, {"usage": (0, 0)}, {"usage": (900, -1)}, "hang up", 504])
@pytest.mark.parametrize("spec", ["anthropic:x", "openai:x"])
def test_an_unknown_bill_is_never_taken_as_free(frozen, server, lost, spec):
    amend(frozen, f"[judge.prices]\n'{spec}' = [2, 10]")
    server.tamper = lambda *reply: lost
    with pytest.raises(Stopped, match="--max-cost"):
        frozen.judge(remote(server, spec, max_cost=0.25, concurrency=1))
    # A reply to 25 rows may have 9,096 tokens, at $10 a million, so a third request could pass the limit.
    (usage,) = frozen.status().passes[0].tally.models.values()
    assert (len(server.requests), usage.unknown_bills) == (2, 2)
    assert 2 * 0.09096 < usage.cost <= 0.25


def test_an_unknown_bill_in_a_provider_batch_of_an_earlier_run_is_not_free_either(frozen, server, monkeypatch, capsys):
    monkeypatch.setattr(sending, "SETTLING", 0)
    server.lose_creation, server.tamper = "after", lambda *reply: {"usage": None}
    with pytest.raises(Stopped, match="may or may not"):
        frozen.judge(remote(server, batch_api=True))
    notes = heard(frozen)
    summary.judged(collected := frozen.judge())
    assert collected.spent > (4 * 4096 + 80 * 200) * 5 / 1e6
    assert f"${collected.spent:.4f} for the provider batch" in capsys.readouterr().out
    assert any("submitted 80 rows of these" in note for note in notes)


def test_reasoning_that_is_counted_only_in_the_total_is_charged(frozen, server):
    amend(frozen, "[judge.prices]\n'openai:x' = [0, 1]")
    server.tamper = lambda *reply: {"usage": (1000, 100, 3100)}
    assert frozen.judge(remote(server, "openai:x")).spent == pytest.approx(4 * 2100 / 1e6)


def test_a_service_that_ignores_max_tokens_is_named_and_expected_to_do_so_again(frozen, server):
    notes, server.tamper = heard(frozen), lambda *reply: {"usage": (1000, 39_800)}
    with pytest.raises(Stopped, match="replies have cost so much"):
        frozen.judge(remote(server, concurrency=1))
    # Each costs $0.40, so a second would pass the worst case of $0.76.
    assert len(server.requests) == 1
    assert sum("more than its max_tokens allowed" in note for note in notes) == 1


SPEND_LIMITS = [
    (429, {"type": "rate_limit_error", "message": "No.", "details": {"error_code": "enforced_spend_limit_reached"}}),
    (400, {"type": "invalid_request_error", "message": "You have reached your specified workspace API usage limits."}),
]


@pytest.mark.parametrize("limit", SPEND_LIMITS)
@pytest.mark.parametrize("way", ["live", "batch", "openai"])
def test_a_spend_limit_is_neither_waited_for_nor_halved(frozen, server, limit, way):
    server.tamper = lambda *reply: limit
    server.batch_result = lambda rows: {"type": "errored", "error": {"type": "error", "error": limit[1]}}
    spec = "openai:x" if way == "openai" else "anthropic:x"
    with pytest.raises(Stopped, match="spend limit"):
        frozen.judge(remote(server, spec, concurrency=1, batch_api=way == "batch"))
    assert len(server.requests) + len(server.batches) == 1


def test_the_estimate_counts_thinking_and_effort_lowers_it(frozen, server):
    costs = []
    for effort in ("effort = 'low'", "", "effort = 'max'"):
        amend(frozen, f"[judge]\n{effort}\n[judge.prices]\n'anthropic:x' = [0, 1]")
        costs.append(frozen.dry_run(remote(server, "anthropic:x")).likely_cost * 1e6 / 80)
    assert costs == pytest.approx([60 + 25, 60 + 120, 60 + 400])


def test_the_protocol_takes_exactly_the_efforts_that_the_sdk_knows():
    assert typing.get_type_hints(JudgeTable)["effort"] == typing.get_type_hints(OutputConfigParam)["effort"]


def test_effort_is_sent_and_the_rejudge_repeats_it(frozen, server):
    amend(frozen, "[judge]\neffort = 'low'")
    frozen.judge(remote(server))
    amend(frozen, "[judge]\neffort = 'max'")
    frozen.rejudge()
    assert {request["output_config"]["effort"] for request in server.requests} == {"low"}
    frozen.rejudge(remote(server, "openai:x"))
    assert server.requests[-1]["reasoning_effort"] == "max"


def test_a_model_that_takes_no_effort_stops_the_run_at_once(frozen, server):
    amend(frozen, "[judge]\neffort = 'low'")
    server.tamper = lambda *reply: (400, {"message": "This model does not support the effort parameter."})
    with pytest.raises(InputError, match=r"judge\.effort"):
        frozen.judge(remote(server, concurrency=1))
    assert len(server.requests) == 1


def test_the_size_and_the_cost_are_told_before_anything_is_sent(frozen, server):
    notes, plan, told = heard(frozen), frozen.dry_run(remote(server)), []
    server.tamper = lambda *reply: told.append(notes[-1])
    frozen.judge(remote(server))
    assert "80 rows in 4 requests" in told[0] and f"at most ${plan.worst_cost:.2f}" in told[0]


@pytest.mark.parametrize(
    ("change", "said"), [("[judge]\neffort = 'low'", "judge.effort"), ("[judge]\nquestion = 'Use?'", "wording")]
)
def test_a_changed_setting_is_said_to_pay_for_a_new_pass(judged, server, change, said):
    notes = heard(judged)
    judged.dry_run()
    assert notes == []
    amend(judged, f"{change}\n{WINDOWS}")
    judged.dry_run()
    (warning,) = notes
    assert said in warning and "80 rows will be paid for" in warning and 'judge.pass = "relevance-2"' in warning


def test_an_edit_is_said_to_pay_again_while_the_report_rests_on_labels(judged, server, tmp_path):
    labels = "".join(f"{row.id},yes\n" for row in judged.export())
    (tmp_path / "labels.csv").write_text(f"id,relevant\n{labels}")
    judged.import_labels(tmp_path / "labels.csv", name="someone", by="model")
    amend(judged, f"[judge]\nquestion = 'Use?'\npass = 'someone'\n{WINDOWS}")
    notes = heard(judged)
    judged.dry_run(remote(server))
    assert "from relevance-1 in the question's wording" in notes[0] and "stays on someone" in notes[0]


def test_an_edited_further_question_is_said_to_pay_for_a_new_pass_before_it_is_sent(judged, server):
    server.decide = lambda row: {"answer": "a"}
    amend(judged, "[questions.tone]\ntext = 'Polite?'\nanswers = ['a', 'b']")
    judged.judge(question="tone")
    amend(judged, "[questions.tone]\ntext = 'Rude?'\nanswers = ['a', 'b']")
    notes, told = heard(judged), []
    server.tamper = lambda *reply: told.extend(notes)
    judged.judge(question="tone")
    assert any('stays on tone-1 until you set questions.tone.pass = "tone-2"' in note for note in told)


def test_a_rerun_with_every_reply_unusable_pays_for_no_whole_plan(large, server):
    server.tamper = lambda rows, verdicts: {"text": "no"}
    for _ in range(3):
        with pytest.raises(Stopped, match="not one verdict"):
            large.judge(remote(server, concurrency=1))
    assert len(server.requests) == 20 + 8 + 8
    assert min(len(rows_in(request)) for request in server.requests[-8:]) == 1


@pytest.mark.parametrize(("model", "dollars"), [("opus-5-6", 0.2), ("sonnet-5-6", 0.1), ("haiku-5-5", 0.01)])
def test_a_million_tokens_from_the_cache_cost_their_list_price(model, dollars):
    reply = RawReply(input_tokens=10_000, cache_read_tokens=10_000)
    cost = charge(Request("", "", {}, 1), reply, PRICES[f"anthropic:claude-{model}"])
    assert 100 * cost == pytest.approx(dollars)


def unsupported(field, instead):
    said = f"Unsupported parameter: '{field}' is not supported with this model. Use '{instead}' instead."
    return 400, {"message": said, "code": "unsupported_parameter"}


def test_a_server_that_refuses_max_tokens_gets_its_newer_name_from_then_on(frozen, server):
    refusal = unsupported("max_tokens", "max_completion_tokens")
    server.tamper = lambda *reply: refusal if "max_tokens" in server.requests[-1] else None
    assert frozen.judge(remote(server, "openai:m", concurrency=1)).verdicts == 80
    assert ["max_completion_tokens" in request for request in server.requests] == [False, True, True, True, True]


def test_any_other_unsupported_field_stops_the_run_at_once(frozen, server):
    server.tamper = lambda *reply: unsupported("response_format", "text")
    with pytest.raises(InputError, match="response_format"):
        frozen.judge(remote(server, "openai:m", concurrency=1))
    assert len(server.requests) == 1
