"""Seeded attempts to pass the stated worst case, by a service that bills all that it could and fails in every way."""

import json
import random
from contextlib import suppress

import pytest

from census import Stopped
from frozen.catalogue import Described
from frozen.passes import Definition, read_passes
from frozen.store import Store
from judging import journal
from judging.asking import Asking, Terms
from judging.blind import Item
from judging.costs import Budget, Price
from judging.journal import replay
from judging.judges import http
from judging.judges.anthropic_api import AnthropicJudge
from judging.judges.interface import JudgeSettings, RawReply
from judging.questions import BUILT_IN, NEEDED, WRITTEN_RULES
from judging.scheduler import Feedback

FATES = ("verdicts", "max_tokens", "prose", "hang up", "no count", "too long", 400, 429, 500, 502, 504)
NOT_SERVED = ("too long", 400, 429, 500)


class Greedy(AnthropicJudge):
    """It counts a token for each byte, never finds its cache, and writes replies of full length."""

    def __init__(self, chance, price):
        super().__init__(JudgeSettings("greedy", "http://127.0.0.1:9"))
        self.bills, self.asked, self.batches = [], 0, []
        self._chance, self._price = chance, price
        self._odds = [chance.random() ** 3 for _ in FATES]

    def url(self):
        return None

    def ask(self, request, discount=1):
        self.asked += 1
        (fate,) = self._chance.choices(FATES, self._odds)
        cached = len((request.system + request.catalogue).encode()) if request.catalogue else 0
        tokens = len((request.system + request.catalogue + request.user + json.dumps(request.schema)).encode())
        if fate not in NOT_SERVED:
            tier = self._price.long_prompt_factor if tokens > 100_000 else 1
            dollars = (tokens + cached / 4) * self._price.input + request.max_tokens * self._price.output
            self.bills.append(tier * dollars / 1e6 * discount)
        if fate == "hang up":
            return http.lost("", connected=True)
        if fate == "too long":
            return http.refused(400, "maximum context length is 3000", {}, model="", variable="")
        if isinstance(fate, int):
            return http.refused(fate, "", {}, model="", variable="")
        verdicts = [{"row": row["row"], "relevant": [], "rules": []} for row in json.loads(request.user)]
        text = "Fine." if fate == "prose" else json.dumps({"verdicts": verdicts})
        if fate == "no count":
            return RawReply(text, bill_known=False)
        stop = "max_tokens" if fate == "max_tokens" else "end_turn"
        return RawReply(text, stop, "", tokens, request.max_tokens, cache_write_tokens=cached)

    def submit(self, requests):
        self.batches.append([(name, self.ask(request, 0.5)) for name, request in requests.items()])
        return str(len(self.batches) - 1)

    def ended(self, batch):
        return True

    def results(self, batch):
        """One result in twenty is left out."""
        return (result for result in self.batches[int(batch)] if self._chance.random() > 0.05)


def some_rows(chance):
    entries = tuple(Described(f"n{n}.md", "é" * chance.choice((5, 900))) for n in range(chance.choice((1, 3, 120))))
    names = tuple(entry.name for entry in entries)
    texts = ("go", "字" * 3000, "word " * 200)
    return [
        Item(f"id{n}", "seal", chance.choice(texts), names[:2], work=chance.choice(texts), catalogue=entries)
        for n in range(chance.choice((1, 7, 40)))
    ]


@pytest.mark.parametrize("batch_api", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_no_run_passes_its_worst_case_or_the_users_limit_and_none_records_less_than_its_bill(tmp_path, seed, batch_api):
    chance, store = random.Random(seed), Store(tmp_path)
    price = chance.choice((Price(2, 10), Price(0.1, 0.5, 5), Price(30, 0), Price(0, 30)))
    judge, items = Greedy(chance, price), some_rows(chance)
    question = chance.choice((BUILT_IN["relevance"], NEEDED, WRITTEN_RULES))
    definition = Definition(question, judge.name, seed, 6000, effort=chance.choice((None, "low", "max")))
    sizes = {"batch_size": chance.choice((1, 5, 25)), "attempts": chance.randint(1, 10)}
    terms = Terms(judge.name, None, **sizes, price=price, concurrency=chance.choice((1, 16)), batch_api=batch_api)
    for _ in range(2):
        before = sum(judge.bills)
        with store.writing():
            asking = Asking(replay(store, journal.plan_for(definition, read_passes(store))), items, terms)
            worst = asking.dry_run(judge, {}).worst_cost
            limit = chance.choice((None, None, worst * chance.random()))
            with suppress(Stopped), journal.opened(store, asking.state, items, {}) as recorder:
                asking.run(judge, recorder, Budget(limit), Feedback(lambda rows: None, lambda remark: None))
        bound = worst if limit is None else limit
        assert sum(judge.bills) - before <= min(bound, float(f"{worst:.2f}")) + 1e-9
    usages = asking.state.tally().models.values()
    assert sum(usage.requests for usage in usages) == judge.asked
    assert sum(usage.cost for usage in usages) >= sum(judge.bills) - 1e-6
