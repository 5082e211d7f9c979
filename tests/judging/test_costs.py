"""Prices, estimates, the size of a request and the meaning of a refusal, against figures worked out by hand."""

import pytest

from frozen.catalogue import Described
from frozen.passes import Definition
from judging.batches import Batch, RequestBuilder
from judging.blind import BlindCatalogue, BlindRow, EntriesInForce
from judging.costs import PRICES, Budget, Price, charge, likely_cost, with_retries, worst_cost
from judging.judges import http
from judging.judges.interface import Failure, RawReply, Request
from judging.questions import BUILT_IN, NEEDED, WRITTEN_RULES

A_DOLLAR_A_TOKEN = Price(1e6, 1e6)


def test_a_long_prompt_is_charged_at_its_models_higher_tier_cached_or_not():
    haiku, request = PRICES["anthropic:claude-haiku-5-5"], Request("", "", {}, 1)
    answers = (
        RawReply(input_tokens=100_000),
        RawReply(input_tokens=200_000, cache_read_tokens=200_000, output_tokens=1000),
    )
    assert [charge(request, answer, haiku) for answer in answers] == pytest.approx([0.01, 0.01 + 0.0025])
    assert charge(request, answers[1], haiku.halved()) == pytest.approx(0.00625)


def test_the_worst_case_allows_for_a_token_a_byte_and_a_cache_that_always_misses():
    cached, plain = Request("ab", "é", {}, 500, catalogue="x" * 994), Request("ab", "é" * 498, {}, 500)
    assert worst_cost(cached, Price(2, 10)) == pytest.approx((2000 * 2.5 + 500 * 10) / 1e6)
    assert worst_cost(plain, Price(2, 10)) == pytest.approx((2000 * 2 + 500 * 10) / 1e6)


@pytest.mark.parametrize(
    ("catalogue_tokens", "cached", "tokens"), [(4095, True, 4095), (4096, False, 5120), (4096, True, 409.6)]
)
def test_the_estimate_counts_on_the_cache_only_for_a_catalogue_that_is_long_enough(catalogue_tokens, cached, tokens):
    request = Request("a" * 148, "b" * 150, {}, 9000, catalogue="x" * 3 * catalogue_tokens)
    assert likely_cost(request, 2, NEEDED, A_DOLLAR_A_TOKEN, cached=cached) == pytest.approx(100 + tokens + 2 * 180)


@pytest.mark.parametrize(("max_tokens", "reply"), [(9000, 2 * 5 * 180), (700, 700)])
def test_the_estimate_for_rules_has_five_times_the_reply_as_far_as_it_fits(max_tokens, reply):
    request = Request("a", "", {}, max_tokens)
    assert likely_cost(request, 2, WRITTEN_RULES, A_DOLLAR_A_TOKEN, cached=False) == pytest.approx(1 + reply)


@pytest.mark.parametrize(("planned", "bound"), [([], 0), ([1] * 10, 20), ([1, 3], 16), ([0.0021], 0.02)])
def test_retries_may_cost_as_much_again_or_four_of_the_dearest_and_cents_are_rounded_up(planned, bound):
    assert with_retries(planned) == bound


def test_a_budget_counts_what_is_in_flight_until_its_bill_comes():
    budget = Budget(1)
    budget.hold(0.25)
    budget.hold(0.5)
    assert (budget.allows(0.25), budget.allows(0.26)) == (True, False)
    budget.settle(0.5, 0.125)
    assert (budget.spent, budget.allows(0.625), budget.allows(0.63)) == (0.125, True, False)


def builder(question=BUILT_IN["relevance"], context=None, effort=None):
    return RequestBuilder(Definition(question, "", 7, 6000, effort=effort), context)


def batch_of(*sizes, catalogue=None):
    """Rows that take so many bytes each in the request, with the comma."""
    rows = tuple(BlindRow("bcd", "x" * (size - len('{"row":"bcd","prompt":""},'))) for size in sizes)
    keys = tuple((f"id{number}", "seal") for number in range(len(rows)))
    return Batch(1, keys, rows, catalogue, tuple(EntriesInForce(row, ()) for row, _ in keys))


@pytest.mark.parametrize(
    ("question", "effort", "max_tokens"), [(NEEDED, None, 4496), (NEEDED, "high", 8592), (WRITTEN_RULES, "max", 18_000)]
)
def test_a_reply_has_room_to_think_and_for_each_verdict(question, effort, max_tokens):
    assert builder(question, effort=effort).request(batch_of(50, 50)).max_tokens == max_tokens


def filling(shared_bytes):
    """A catalogue that brings what every request shares, with 200 bytes for the chat template, to this size."""
    rest = len(builder(NEEDED).empty.system.encode()) + 200 + len('[{"name":"a","about":""}]')
    return BlindCatalogue((Described("a", "x" * (shared_bytes - rest)),))


@pytest.mark.parametrize(
    ("context", "row_bytes", "max_tokens"), [(4096, 999, 4096 - 2750), (4096, 4999, 100 + 512), (100_000, 999, 4296)]
)
def test_in_a_small_context_a_reply_gets_what_is_left_and_no_less_than_it_needs(context, row_bytes, max_tokens):
    assert builder(NEEDED, context).request(batch_of(row_bytes, catalogue=filling(4500))).max_tokens == max_tokens


@pytest.mark.parametrize(
    ("sizes", "parts"),
    [((2826, 2826, 2826, 2826), [2, 2]), ((2826, 2829, 2826, 50), [1, 1, 2]), ((9000, 50, 50, 9000), [1, 2, 1])],
)
def test_a_batch_is_split_where_its_rows_and_their_verdicts_would_pass_the_context(sizes, parts):
    # Of 4,096 tokens, 1,500 are shared, 512 are to think in and 200 are for two verdicts: 1,884 are 5,652 bytes.
    fitting, batch = builder(NEEDED, 4096), batch_of(*sizes, catalogue=filling(4500))
    fitted = list(fitting.fitted(batch))
    assert [len(part.rows) for part in fitted] == parts
    rows = (row for part in fitted for row in zip(part.keys, part.rows, part.in_force, strict=True))
    assert list(rows) == list(zip(batch.keys, batch.rows, batch.in_force, strict=True))
    assert fitting.least_context(batch.catalogue) == 1500 + 512 + 100


@pytest.mark.parametrize(
    ("statuses", "said", "remedy", "advice"),
    [
        ((401, 403), "No", "mend", "Check THE_KEY"),
        ((404,), "No", "mend", "the model the-model"),
        ((402,), "No", "stop", "Add credit"),
        ((400, 429), "insufficient_quota", "stop", "Add credit"),
        ((429, 529), "No", "wait", ""),
        ((408, 409, 500, 502, 503, 504), "No", "retry", ""),
        ((301, 399), "No", "mend", "redirection"),
        ((400, 422), "Unknown: reasoning_effort", "mend", "judge.effort"),
        ((400, 413, 499), "Effortless", "split", "Effortless"),
    ],
)
def test_each_refusal_has_its_remedy(statuses, said, remedy, advice):
    for status in statuses:
        answer = http.refused(status, said, {"retry-after": "2.5"}, model="the-model", variable="THE_KEY")
        assert (answer.failure.code, answer.failure.remedy) == (f"http_{status}", remedy)
        assert advice in answer.failure.detail and answer.bill_known == (status not in (502, 504))
        assert answer.failure.retry_after == (2.5 if remedy in ("wait", "retry") else None)


@pytest.mark.parametrize("header", ["", "-1", "1.2.3", "²", "Fri, 25 Dec 2026 10:00:00 GMT"])
def test_a_wait_that_is_no_number_of_seconds_is_passed_over(header):
    assert http.refused(429, "", {"retry-after": header}, model="", variable="").failure.retry_after is None


def test_only_a_request_that_never_connected_is_free():
    assert http.lost("said", connected=False) == RawReply(failure=Failure("connection", "wait", "said"))
    assert http.lost("said", connected=True) == RawReply(failure=Failure("no_reply", "retry", "said"), bill_known=False)


@pytest.mark.parametrize(
    ("text", "counts", "known"),
    [("{}", (1, 1, 0), True), ("", (1, 0, 0), True), ("{}", (1, 0, 0), False), ("{}", (9, 9, -1), False)],
)
def test_counts_that_cannot_be_true_leave_the_bill_unknown(text, counts, known):
    answer = RawReply(text, "refusal", "m", counts[0], counts[1], cache_read_tokens=counts[2]).with_checked_bill()
    assert (answer.text, answer.stop, answer.model, answer.bill_known) == (text, "refusal", "m", known)
    assert answer.input_tokens == counts[0]
