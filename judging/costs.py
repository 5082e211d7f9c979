"""Prices, estimates, and a budget that counts requests in flight at their worst."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from frozen.passes import Question
from frozen.records import encode
from judging.judges.interface import RawReply, Request

CACHE_WRITE = 1.25
"""The cost of writing a token to a five-minute cache, as a multiple of the input price."""

_FRAMING_TOKENS = 1000
"""Room for what the provider adds around a request, such as its rendering of the schema."""
_BYTES_IN_A_TOKEN = 3
_SHORTEST_CACHED_PREFIX = 4096
"""Tokens. Some models cache less, so this errs towards the dearer estimate."""
_LONG_PROMPT = 100_000
_LEAST_RETRIES = 4

# These are assumptions, not measurements. They shape the estimate, and never the bound.
_VERDICT_TOKENS = 60
_THINKING_TOKENS = {"low": 25, "medium": 60, None: 120, "high": 120, "xhigh": 240, "max": 400}
"""For each row, by effort. Current models think unless told otherwise, and that is billed as output."""
_RULES_FACTOR = 5
"""A verdict on written rules has a quote for each rule that applied."""


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    output: float
    long_prompt_factor: float = 1
    """What both are multiplied by, for a prompt of more than 100,000 tokens."""
    cache_read: float = 0.1
    """The cost of reading a token from the cache, as a multiple of the input price."""

    def halved(self) -> "Price":
        return self._replace(input=self.input / 2, output=self.output / 2)

    def of(self, input_tokens: float, output_tokens: float, *, cache_adjustment: float) -> float:
        """`cache_adjustment` is what caching adds to the input's cost, or takes from it, counted in tokens."""
        factor = self.long_prompt_factor if input_tokens > _LONG_PROMPT else 1
        return factor * ((input_tokens + cache_adjustment) * self.input + output_tokens * self.output) / 1e6


PRICES = {
    "anthropic:claude-opus-5-6": Price(4, 20, cache_read=0.05),
    "anthropic:claude-sonnet-5-6": Price(2, 10, cache_read=0.05),
    "anthropic:claude-haiku-5-5": Price(0.10, 0.50, long_prompt_factor=5),
}
"""List prices of December 2026."""

NOMINAL_PRICE = Price(1, 5)
"""Weighs input against output where the price is not known, so that retries are limited there too. Never shown."""


def _bytes_without_catalogue(request: Request) -> int:
    return len(request.system.encode()) + len(request.user.encode()) + len(encode(request.schema))


def likely_cost(request: Request, rows: int, question: Question, price: Price, *, cached: bool) -> float:
    """`cached` says that an earlier request will have put this one's catalogue in the provider's cache."""
    catalogue = len(request.catalogue.encode()) / _BYTES_IN_A_TOKEN
    rate = 1 if catalogue < _SHORTEST_CACHED_PREFIX else price.cache_read if cached else CACHE_WRITE
    prompt = _bytes_without_catalogue(request) / _BYTES_IN_A_TOKEN + catalogue
    reply = rows * (_VERDICT_TOKENS + _THINKING_TOKENS[request.effort]) * (_RULES_FACTOR if question.per_rule else 1)
    return price.of(prompt, min(reply, request.max_tokens), cache_adjustment=catalogue * (rate - 1))


def worst_cost(request: Request, price: Price) -> float:
    """No token is shorter than a byte, no reply is longer than `max_tokens`, and the cache may miss every time."""
    size = _bytes_without_catalogue(request) + len(request.catalogue.encode()) + _FRAMING_TOKENS
    return price.of(size, request.max_tokens, cache_adjustment=size * (CACHE_WRITE - 1) if request.catalogue else 0)


def with_retries(worst_costs: Sequence[float]) -> float:
    """The most that a run may spend: its planned requests at their worst, and as much again for retries.

    A pass of very few requests gets enough to retry the dearest of them a few times. The sum is rounded up to a whole
    cent, so that it is still a bound when it is printed.
    """
    planned = sum(worst_costs)
    return ceil(100 * (planned + max(planned, _LEAST_RETRIES * max(worst_costs, default=0)))) / 100


def charge(request: Request, answer: RawReply, price: Price) -> float:
    """What a request cost. One whose bill is not known, as after a broken connection, is charged at its worst."""
    if not answer.bill_known:
        return worst_cost(request, price)
    adjustment = answer.cache_read_tokens * (price.cache_read - 1) + answer.cache_write_tokens * (CACHE_WRITE - 1)
    return price.of(answer.input_tokens, answer.output_tokens, cache_adjustment=adjustment)


class Budget:
    """A sum that spending may not pass. A request holds its worst cost until its bill is known."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._held = 0.0

    def allows(self, worst: float) -> bool:
        return self.limit is None or self.spent + self._held + worst <= self.limit

    def hold(self, worst: float) -> None:
        self._held += worst

    def settle(self, held: float, cost: float) -> None:
        self._held -= held
        self.spent += cost
