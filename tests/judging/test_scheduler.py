"""What is sent next after each kind of reply, and what the journal makes of it. No server, and no disk."""

import json
import time
from types import SimpleNamespace

import pytest

from census import InputError, Stopped
from frozen.passes import Definition, Plan, Tally, Usage, Verdict
from frozen.records import encode_lines
from judging import sending
from judging.batches import Batch, ContextWatch
from judging.blind import BlindRow
from judging.costs import Budget, Price
from judging.journal import (
    Asked,
    Began,
    GaveUp,
    GivenLabel,
    PassState,
    Recorder,
    Replied,
    Submitted,
    Submitting,
    last_began,
)
from judging.judges.interface import Failure, RawReply
from judging.questions import BUILT_IN
from judging.scheduler import Feedback, RunLimits, Scheduler

PLAN = Plan(1, "relevance-1", Definition(BUILT_IN["relevance"], "openai:small", 7, 6000))
PROSE = RawReply("All fine.", input_tokens=10, output_tokens=10)
FOR_REPLIES_ONLY = Price(0, 1000)
"""A reply to one row may then cost $4.296."""


def failing(remedy, code="http_500"):
    return RawReply(failure=Failure(code, remedy, "said"))


def verdicts(tickets):
    text = json.dumps({"verdicts": [{"row": ticket, "relevant": ["a.md"]} for ticket in tickets]})
    return RawReply(text, input_tokens=10, output_tokens=100)


def batch_of(tickets):
    """Each letter is a row."""
    rows = tuple(BlindRow(ticket, "Go", ("b.md", "a.md")) for ticket in tickets)
    return Batch(3, tuple((ticket, "seal") for ticket in tickets), rows)


class Run:
    """One run, in which `answer` gives the reply to each request's rows, or None for their verdicts."""

    def __init__(self, batches, answer=lambda rows: None, state=None, *, limit=None, worst=None, attempts=2):
        self.state, self.sent, self.told, self.settled, self._answer = state or PassState(PLAN), [], [], [], answer
        recorder = Recorder(SimpleNamespace(append=lambda *records, sync: None), self.state)
        limits, feedback = RunLimits(attempts, Budget(limit), Budget(worst or 1e9)), (self.settled, self.told)
        watch = ContextWatch(None, may_cut=False)
        self.scheduler = Scheduler(recorder, watch, FOR_REPLIES_ONLY, limits, Feedback(*(f.append for f in feedback)))
        self.scheduler.add(map(batch_of, batches.split()))

    def ask(self, request):
        self.sent.append(rows := "".join(row["row"] for row in json.loads(request.user)))
        return self._answer(rows) or verdicts(rows)

    def go(self):
        sending.ask_live(self.scheduler, self, 1)
        return " ".join(self.sent)

    def stops(self, said, error=Stopped):
        with pytest.raises(error, match=said):
            self.go()
        return " ".join(self.sent)


@pytest.mark.parametrize("bad", [PROSE, failing("split")])
def test_unusable_replies_are_halved_at_once_and_a_lone_row_is_tried_again_last(bad):
    run = Run("abcde fg", lambda rows: bad if "c" in rows else None, attempts=3)
    assert run.go() == "abcde ab cde c de fg c c"
    assert (run.state.tally().exhausted, run.settled) == (("c",), [2, 2, 2, 1])


def test_a_server_error_sends_the_same_rows_last_four_times_before_they_are_halved():
    run = Run("ab c", lambda rows: failing("retry") if "a" in rows else None)
    assert run.go() == "ab c ab ab ab b a a"
    assert run.state.tally().exhausted == ("a",)


def test_a_rate_limit_sends_the_same_rows_first_and_blames_none():
    limits = [failing("wait")] * 6
    assert Run("ab c", lambda rows: limits and limits.pop()).go() == "ab " * 7 + "c"


@pytest.mark.parametrize(("code", "requests"), [("http_429", 12), ("connection", 4)])
def test_a_service_that_never_answers_is_given_up_sooner_if_it_was_never_reached(code, requests):
    assert Run("a", lambda rows: failing("wait", code)).stops(f"not answering .{code}: said").count("a") == requests


@pytest.mark.parametrize(("remedy", "error"), [("stop", Stopped), ("mend", InputError)])
def test_a_refusal_that_no_retry_mends_ends_the_run(remedy, error):
    assert Run("a b", lambda rows: failing(remedy)).stops("^said$", error) == "a"


def test_a_judge_that_raises_ends_the_run_and_is_charged_in_full():
    run = Run("a b", lambda rows: 1 / 0)
    assert run.stops("The judge failed: ZeroDivisionError") == "a"
    usage = run.state.tally().models["small"]
    assert (usage.cost, usage.rejections) == (4.296, {"judge_error": 1})


def test_nothing_is_sent_before_the_time_that_the_service_asked_for():
    times, busy = [], [RawReply(failure=Failure("http_429", "wait", retry_after=0.05))]
    Run("a", lambda rows: times.append(time.monotonic()) or (busy and busy.pop())).go()
    assert times[1] - times[0] >= 0.05


def test_ctrl_c_stores_the_reply_in_flight_and_sends_no_more(monkeypatch):
    arrivals, interruptions = sending._Workers.arrivals, [KeyboardInterrupt()]

    def interrupted(workers, timeout):
        if interruptions:
            raise interruptions.pop()
        return arrivals(workers, timeout)

    monkeypatch.setattr(sending._Workers, "arrivals", interrupted)
    run = Run("a b")
    assert (run.stops(None, KeyboardInterrupt), list(run.state.verdicts)) == ("a", ["a"])
    assert "replies in flight" in run.told[0]


def test_rows_that_earlier_runs_gave_up_on_come_last_and_get_one_try():
    state = PassState(PLAN)
    for row in "aabd":
        state.feed(GaveUp("", row))
    assert Run("a b cd", lambda rows: PROSE if rows in "ab" else None, state).go() == "cd b a"


def test_twenty_unusable_replies_stop_a_run_and_a_verdict_begins_the_count_again():
    rows = " ".join("abcdefghijklmnopqrstuvwxyz0123456789")
    run = Run(rows, lambda rows: None if rows == "c" else RawReply(stop="refusal"))
    assert run.stops(r"20 unusable replies in a row.*the last: refusal\).*declined").endswith("w")
    assert Run(rows[6:], lambda rows: PROSE, run.state).stops("8 unusable.*JSON schema").endswith("k")
    assert len(Run(rows[6:], lambda rows: None if rows == "e" else PROSE, run.state).stops("20 unusable").split()) == 22


def test_the_users_limit_must_cover_what_is_spent_and_the_next_request_at_its_worst():
    assert Run("a b c", limit=4.4).stops(r"at \$0\.2000: the next request could cost \$4\.2960.* 4\.4\.") == "a b"


def test_at_the_worst_case_a_run_raises_unless_every_row_that_is_left_has_failed_alone():
    def answer(rows):
        return RawReply(stop="max_tokens", input_tokens=1, output_tokens=4000) if rows in "bc" else None

    assert Run("a b c d", answer, worst=9).stops(r"repeated.*worst case of \$9\.00.*judge\.effort") == "a b c"
    run = Run("a b c", answer, worst=9)
    assert (run.go(), run.state.tally().exhausted, run.settled) == ("a b c", ("b", "c"), [1, 2])
    assert "worst case of $9.00" in run.told[0]


def test_requests_in_flight_are_held_against_the_limit_and_the_room_of_a_provider_batch():
    assert [flight.number for flight in Run("a b c d", limit=13).scheduler.launch(9)] == [1, 2, 3]
    scheduler = Run("a b c d e").scheduler
    size = scheduler.builder.request(batch_of("a")).wire_size()
    assert [len(scheduler.launch(9, room)) for room in (2 * size, 1, 2 * size - 1)] == [2, 1, 1]


def test_the_pace_halves_once_for_requests_that_fail_together_and_regains_one_with_each_reply(monkeypatch):
    monkeypatch.setattr(sending, "FIRST_PAUSE", 10)
    monkeypatch.setattr(sending, "time", SimpleNamespace(monotonic=lambda: 1000))
    pace, busy = sending._Pace(8), Failure("http_429", "wait")
    for number, allowed, pause in ((1, 4, 10), (8, 4, 10), (9, 2, 20), (17, 1, 40), (25, 1, 80)):
        pace.failed(number, (number + 7) // 8 * 8, busy)
        assert (pace.allowed, pace.resume_at - 1000) == (allowed, pytest.approx(pause, rel=0.2))
    pace.failed(26, 32, Failure("http_429", "wait", retry_after=9999))
    assert pace.resume_at == 1300
    assert [pace.answered() or pace.allowed for _ in range(8)] == [2, 3, 4, 5, 6, 7, 8, 8]


def asked(number, tickets):
    batch = batch_of(tickets)
    return Asked("", number, batch.round, batch.keys, batch.rows)


def replayed(*records):
    state = PassState(PLAN)
    for record in records:
        state.feed(record)
    return state


@pytest.mark.parametrize(("reading", "unknown_bills"), [(1, 0), (2, 1)])
def test_a_journal_gives_each_row_its_first_verdict_and_adds_up_every_reply(reading, unknown_bills):
    lost, day = RawReply(failure=Failure("no_reply", "retry", "said"), bill_known=False), "2026-05-04"
    state = replayed(
        Began("", "openai:small", None, "", "", reading),
        *(asked(1, "ab"), asked(2, "bc"), asked(3, "d"), asked(4, "d"), asked(5, "d")),
        Replied(f"{day}T10:00:00Z", 1, verdicts("ba"), 0.5),
        *[Replied(f"{day}T10:00:00Z", 2, verdicts("bc"), 0.25)] * 2,
        *(Replied("", 3, PROSE, 0.125), Replied("", 4, lost, 1), GaveUp("", "d"), GaveUp("", "a")),
    )
    places = {"a": (1, 1), "b": (1, 2), "c": (2, 2)}
    assert state.verdicts == {
        row: Verdict(row, "seal", "yes", (1,), day, "small", 3, *at) for row, at in places.items()
    }
    usage = Usage(4, 30, 210, 1.875, {"not_json": 1, "no_reply": 1}, unknown_bills)
    assert state.tally() == Tally({"small": usage}, ("d",), 1)
    assert (state.unusable_in_a_row, state.last_rejection) == (1, "no_reply said")


def test_a_later_label_replaces_an_earlier_one():
    labels = (
        GivenLabel("", "a", "seal", "followed", (0,)),
        GivenLabel("2026-05-04T10:00:00Z", "a", "seal", "broken", (1,), (1,)),
    )
    assert replayed(*labels).verdicts == {"a": Verdict("a", "seal", "broken", (1,), "2026-05-04", broken=(1,))}


def test_a_provider_batch_is_outstanding_until_it_is_collected_or_known_never_to_have_been_made():
    submissions = [Submitting("", token, (number,)) for number, token in enumerate("wxyz", 1)]
    ends = Submitted("", "x", "batch"), Submitted("", "y", None), Submitted("", "z", "batch"), Replied("", 4, PROSE)
    state = replayed(*(asked(number, "a") for number in range(1, 5)), *submissions, *ends)
    assert (state.outstanding(), list(state.unanswered)) == (submissions[:2], [1, 2])


def test_the_last_run_of_a_journal_is_found_wherever_it_stands():
    def last(*records):
        return last_began(SimpleNamespace(read=lambda path: encode_lines(records)), "relevance-1")

    first, second = (Began("", judge, None, '\n{"record":"began"', "") for judge in "ab")
    other = GaveUp("", "a")
    assert [last(other), last(first, other), last(other, first, second, other)] == [None, first, second]
