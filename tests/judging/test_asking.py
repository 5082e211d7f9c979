import errno
import json
import os
import stat
import sys
import threading

import pytest

from census import InputError, JudgeOptions, Stopped
from frozen.files import Journal
from judging import sending
from judging.journal import Replied
from tests.support.judge_server import SPEC, rows_in
from tests.support.studies import WINDOWS, amend, caveats, contents, counts, remote


def wrong(study):
    """Rows whose verdict is not the true one."""
    return [row.prompt for row in study.export() if row.relevant is not row.prompt.startswith("About topic")]


def once(server, fault):
    left = [fault]
    server.tamper = lambda rows, verdicts: left.pop()(verdicts) if left else None


def rejections(study):
    return {code: n for usage in study.status().passes[0].tally.models.values() for code, n in usage.rejections.items()}


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("row_missing", lambda v: v.pop() and None),
        ("row_twice", lambda v: v.append(v[0] | {"relevant": []})),
        ("unknown_row", lambda v: v[0].update(row="nobody")),
        ("invented_note", lambda v: v[0].update(relevant=["invented.md"])),
        ("wrong_shape", lambda v: v[0].update(relevant=None)),
        ("wrong_shape", lambda v: {"text": json.dumps(v)}),
        ("key_twice", lambda v: {"text": json.dumps({"verdicts": v}).replace('"reason"', '"relevant": [], "reason"')}),
        ("not_json", lambda v: {"text": "They all look fine."}),
        ("max_tokens", lambda v: {"stop": "max_tokens"}),
        ("refusal", lambda v: {"stop": "refusal"}),
        ("http_400", lambda v: 400),
        ("http_429", lambda v: 429),
        ("http_500", lambda v: 500),
        ("no_reply", lambda v: "hang up"),
    ],
)
def test_a_bad_reply_is_rejected_with_its_code_and_asked_again(frozen, server, code, fault):
    once(server, fault)
    assert frozen.judge(remote(server)).unjudged == 0
    assert (wrong(frozen), rejections(frozen)) == ([], {code: 1})


@pytest.mark.parametrize("failure", [{"stop": "refusal"}, 500])
def test_a_row_that_keeps_failing_costs_no_neighbour_and_a_rerun_asks_it_alone(frozen, server, failure):
    server.tamper = lambda rows, verdicts: failure if any("(job 30)" in row["prompt"] for row in rows) else None
    assert frozen.judge(remote(server)).unjudged == 1
    assert wrong(frozen) == ["About topic30 (job 30)"]
    assert len(server.requests) < 40
    assert frozen.report().find("relevant", "all").missing == 1
    server.tamper, server.requests = lambda *reply: None, []
    frozen.judge()
    assert (len(server.rows), wrong(frozen), frozen.verify().ok) == (1, [], True)


@pytest.mark.parametrize(("status", "said"), [(401, "refused the key"), (404, "does not know the model")])
def test_a_wrong_key_or_model_stops_at_once_and_the_key_is_never_kept(frozen, server, status, said):
    server.tamper = lambda *reply: status
    with pytest.raises(InputError, match=said) as error:
        frozen.judge(remote(server, concurrency=1))
    assert len(server.requests) == 1
    assert b"dummy-key" not in str(error.value).encode() + b"".join(contents(frozen.path).values())


def test_no_key_is_refused_before_a_pass_exists(frozen, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(InputError, match="Set ANTHROPIC_API_KEY"):
        frozen.judge(remote(server))
    assert frozen.status().passes == []


def test_a_server_that_is_down_or_useless_stops_the_run(frozen, server):
    with pytest.raises(Stopped, match="not answering"):
        frozen.judge(JudgeOptions(SPEC, base_url="http://127.0.0.1:9"))
    server.tamper = lambda *reply: {"text": "no"}
    with pytest.raises(Stopped, match="not one verdict"):
        frozen.judge(remote(server))
    assert len(server.requests) < 50


def test_no_more_requests_are_in_flight_than_asked(frozen, server):
    amend(frozen, "[judge]\nbatch_size = 4")
    flying, most, meeting = [], [], threading.Barrier(2)

    def tamper(rows, verdicts):
        flying.append(1)
        meeting.wait(30)
        most.append(len(flying))
        meeting.wait(30)
        flying.pop()

    server.tamper = tamper
    frozen.judge(remote(server, concurrency=2))
    assert max(most) == 2


def test_a_slow_reply_lets_no_more_requests_start_than_the_concurrency(frozen, server, monkeypatch):
    amend(frozen, "[judge]\nbatch_size = 4")
    flying, arrivals = [], sending._Workers.arrivals

    def nothing_every_other_time(workers, timeout):
        flying.append(workers.flying)
        return [] if len(flying) % 2 else arrivals(workers, timeout)

    monkeypatch.setattr(sending._Workers, "arrivals", nothing_every_other_time)
    assert frozen.judge(remote(server, concurrency=2)).unjudged == 0
    assert max(flying) == 2


@pytest.mark.parametrize("key", ["dummy\u00a0key", "dummy\x1bkey", "dümmy"])
def test_a_key_that_was_spoilt_in_copying_is_refused_before_anything_is_sent(frozen, server, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY holds a character"):
        frozen.judge(remote(server))
    assert server.requests == []


def test_a_dry_run_writes_nothing_and_shows_the_very_request(frozen, server, monkeypatch):
    before = contents(frozen.path)
    with monkeypatch.context() as patch:
        patch.delenv("ANTHROPIC_API_KEY")
        plan = frozen.dry_run(remote(server))
    assert (plan.name, plan.rows, plan.requests, contents(frozen.path)) == ("relevance-1", 80, 4, before)
    assert 0 < plan.likely_cost < plan.worst_cost
    with pytest.raises(InputError, match="nothing was sent"):
        frozen.judge(remote(server, "anthropic:claude-opus-5-6", plan=plan.hash))
    frozen.judge(remote(server, plan=plan.hash, concurrency=1))
    assert (len(server.requests), server.requests[0]) == (4, plan.request)


@pytest.mark.parametrize("batch_api", [False, True])
@pytest.mark.parametrize("limit", [0, 0.06, 0.15])
def test_the_most_cost_holds_though_every_reply_is_as_dear_as_it_can_be(frozen, server, limit, batch_api):
    server.tamper = lambda rows, verdicts: {"usage": (len(json.dumps(rows)), 4096 + 200 * len(rows))}
    with pytest.raises(Stopped, match="--max-cost"):
        frozen.judge(remote(server, max_cost=limit, concurrency=8, batch_api=batch_api))
    bill = sum(2 * len(json.dumps(rows_in(one))) + 10 * one["max_tokens"] for one in server.requests) / 1e6
    assert bill / (1 + batch_api) <= limit
    assert bool(server.requests) == (limit > 0.1 / (1 + batch_api))


def test_a_most_cost_needs_a_price(frozen, server):
    with pytest.raises(InputError, match=r"judge\.prices"):
        frozen.judge(remote(server, "openai:x", max_cost=1))
    amend(frozen, "[judge.prices]\n'openai:x' = [1, 10]")
    assert frozen.dry_run(remote(server)).worst_cost > 0.3  # At its own price, and not at the other judge's.
    assert frozen.judge(remote(server, "openai:x", max_cost=1)).spent == pytest.approx(4 * (1000 + 10 * 100) / 1e6)


@pytest.mark.parametrize("accident", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_accident_loses_no_stored_reply(frozen, server, monkeypatch, accident):
    append, stored = Journal.append, []

    def failing(journal, *records, **options):
        if len(stored) == 2:
            raise accident
        append(journal, *records, **options)
        stored.extend(record for record in records if isinstance(record, Replied))

    with monkeypatch.context() as patch, pytest.raises(type(accident)):
        patch.setattr(Journal, "append", failing)
        frozen.judge(remote(server, concurrency=1))
    assert frozen.verify().ok
    frozen.judge()
    assert (len(server.requests), wrong(frozen)) == (4, [])


def test_a_finished_pass_costs_nothing_and_changes_nothing(judged, server):
    before = contents(judged.path)
    judged.judge(remote(server))
    assert (server.requests, contents(judged.path)) == ([], before)


@pytest.mark.parametrize("change", ["seed = 8", "[judge]\nquestion = 'Any use?'", "[judge]\nmax_prompt = 60"])
def test_another_question_or_seed_is_a_new_pass_and_the_report_keeps_the_first(judged, server, change):
    amend(judged, change)
    server.decide = lambda row: {"relevant": []}
    assert (judged.judge().name, len(server.rows)) == ("relevance-2", 80)
    results = judged.report()
    assert counts(results, "relevant") == (50, 74)
    assert "relevance-2" in caveats(results)["other_passes"]


def test_the_protocol_may_name_a_pass_and_the_change_is_listed(judged, server):
    server.decide = lambda row: {"relevant": []}
    judged.judge(remote(server, "anthropic:other"))
    amend(judged, f"[judge]\npass = 'relevance-2'\n{WINDOWS}")
    results = judged.report()
    assert counts(results, "relevant") == (0, 74)
    assert [(one.key, one.now, one.after_verdicts) for one in results.changes] == [
        ("reported_passes.relevance", "relevance-2", True)
    ]


def test_rows_that_come_later_are_a_further_round_and_the_report_says_so(frozen, server):
    amend(frozen, "[windows]\nearly = { to = 2026-03-31 }")
    frozen.judge(remote(server))
    amend(frozen, WINDOWS)
    server.tamper, server.requests = lambda *reply: {"model": "a-newer-model"}, []
    assert (frozen.judge().name, len(server.rows)) == ("relevance-1", 60)
    said = caveats(frozen.report())
    assert "late in round 2" in said["judged_apart"]
    assert "late by a-newer-model" in said["model_versions"]


def test_a_second_judge_of_the_sample_is_compared_with_both_reasons_and_never_merged(judged, server):
    server.decide = lambda row: {"relevant": [], "reason": "never"}
    second = judged.rejudge(remote(server, "openai:/models/private/small.gguf"))
    compared = judged.agree("relevance-1", second.name)
    assert (second.judge, compared.agreement.kind) == ("openai:small.gguf", "other")
    assert len(compared.disagreements) == compared.agreement.n - compared.agreement.agree > 0
    assert {(one.a.reason, one.b.reason) for one in compared.disagreements} == {("because-of-the-stem", "never")}
    assert wrong(judged) == []
    assert server.requests[0]["response_format"]["json_schema"]["schema"]["required"] == ["verdicts"]
    assert "dummy-key" not in str(server.headers[-1])


def test_provider_batches_are_split_at_the_limit_and_failed_requests_asked_again(frozen, server, monkeypatch):
    monkeypatch.setattr(sending, "MAX_REQUESTS", 3)
    error = {"type": "errored", "error": {"type": "error", "error": {"type": "api_error", "message": ""}}}
    failures = [{"type": "expired"}, error]
    server.batch_result = lambda rows: failures.pop() if failures else None
    done = frozen.judge(remote(server, batch_api=True))
    assert [len(lines) for lines in server.batches.values()] == [3, 1, 2]
    assert (wrong(frozen), len(server.rows), rejections(frozen)) == ([], 80, {"errored": 1, "expired": 1})
    assert done.spent == pytest.approx(4 * (1000 * 2 + 100 * 10) / 1e6 / 2)


@pytest.mark.parametrize("batch_api", [True, False])
@pytest.mark.parametrize("lost", ["before", "after"])
def test_a_submission_whose_answer_was_lost_is_never_paid_for_twice(frozen, server, monkeypatch, lost, batch_api):
    monkeypatch.setattr(sending, "SETTLING", 0)
    server.lose_creation = lost
    with pytest.raises(Stopped, match="may or may not"):
        frozen.judge(remote(server, batch_api=True))
    server.lose_creation = False
    server.batches["someone_elses"] = [{"custom_id": f"theirs-{n}", "result": {"type": "expired"}} for n in range(4)]
    frozen.judge(remote(server, batch_api=batch_api))
    assert (wrong(frozen), len(server.rows), frozen.verify().ok) == ([], 80, True)


def test_a_provider_batch_that_was_refused_is_not_looked_for_by_the_next_run(frozen, server):
    server.batch_refusal = 429, {"message": "Busy."}
    with pytest.raises(Stopped, match="refused"):
        frozen.judge(remote(server, batch_api=True))
    server.batch_refusal, notes = None, []
    frozen.listener.note = notes.append
    assert (frozen.judge(remote(server, batch_api=True)).unjudged, len(server.batches)) == (0, 1)
    assert not [note for note in notes if "earlier run" in note or "Looking" in note]


STAND_IN = """
import json, os, sys
rows = json.load(sys.stdin)
seen = os.environ["SEEN"]
with open(seen, "a") as file:
    print(json.dumps([sys.argv[1:], os.listdir(), os.environ["CLAUDE_CODE_DISABLE_ATTACHMENTS"]]), file=file)
if len(open(seen).readlines()) == 3:
    print(json.dumps({"subtype": "success", "is_error": True, "result": "Usage limit", "api_error_status": 429}))
    sys.exit(1)
verdicts = [{"row": r["row"], "relevant": [n for n in r["notes"] if n[:-3] in r["prompt"].split()]} for r in rows]
print(json.dumps({"subtype": "success", "structured_output": {"verdicts": verdicts}}))
"""


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for the program is a script")
def test_the_claude_program_gets_rows_on_standard_input_and_a_usage_limit_stops_cleanly(frozen, tmp_path, monkeypatch):
    program, notes = tmp_path / "bin" / "claude", []
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\n{STAND_IN}")
    program.chmod(stat.S_IRWXU)
    monkeypatch.setenv("PATH", str(program.parent))
    monkeypatch.setenv("SEEN", str(tmp_path / "seen"))
    frozen.listener.note = notes.append
    with pytest.raises(Stopped, match="usage limit"):
        frozen.judge(JudgeOptions("claude-cli:sonnet", concurrency=1))
    assert (frozen.judge().requests, wrong(frozen)) == (2, [])
    arguments, folder, attachments_off = json.loads((tmp_path / "seen").read_text().splitlines()[0])
    assert ("--safe-mode" in arguments, "job" in str(arguments), folder, attachments_off) == (True, False, [], "1")
    assert any("will be billed" in note for note in notes)


def test_two_models_with_one_file_name_are_two_judges_and_no_folder_is_published(frozen, server):
    names = [frozen.judge(remote(server, f"openai:/private/{folder}/m.gguf")).judge for folder in "aba"]
    assert (names, len(server.rows)) == (["openai:m.gguf", "openai:m.gguf#2", "openai:m.gguf"], 160)
    frozen.report()
    assert b"/private" not in (frozen.path / "reports/results.json").read_bytes()


def test_a_billing_error_in_a_provider_batch_stops_the_run(frozen, server):
    server.batch_result = lambda rows: {"type": "errored", "error": {"error": {"type": "billing_error", "message": ""}}}
    with pytest.raises(Stopped, match="wants payment"):
        frozen.judge(remote(server, batch_api=True))
    assert len(server.batches) == 1


def test_a_service_that_starts_to_refuse_everything_stops_the_run_and_finishes_no_pass(frozen, server):
    server.tamper = lambda *reply: 400 if len(server.requests) > 1 else None
    with pytest.raises(Stopped, match="in a row"):
        frozen.judge(remote(server, concurrency=1))
    assert (len(server.requests), frozen.report().passes[0].finished) == (21, False)


def test_a_stopped_second_opinion_goes_on_only_if_it_is_named_and_the_methods_tell_what_was_sent(judged, server):
    with pytest.raises(Stopped):
        judged.judge(remote(server, "anthropic:claude-opus-5-6", max_cost=0))
    amend(judged, f"[judge]\nbatch_size = 40\n{WINDOWS}")
    assert (judged.judge().name, len(server.requests)) == ("relevance-1", 0)
    assert (judged.judge(remote(server, "anthropic:claude-opus-5-6")).name, len(server.requests)) == ("relevance-2", 2)
    second = judged.report().passes[1]
    assert (second.batch_sizes, second.rounds) == ([40], 1)
