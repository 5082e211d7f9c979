"""Prices, estimates, and a budget that counts requests in flight at their worst."""

from typing import NamedTuple

from frozen.records import encode
from judging.judges.interface import Answer, Request

_FRAMING_TOKENS = 1000
"""Room for what the provider adds around a request, such as its rendering of the schema."""
_BYTES_PER_TOKEN = 3.5
_REPLY_TOKENS_PER_ROW = 60


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6

    def halved(self) -> "Price":
        return Price(self.input / 2, self.output / 2)


PRICES = {
    "anthropic:claude-opus-5-6": Price(4, 20),
    "anthropic:claude-sonnet-5-6": Price(2, 10),
    "anthropic:claude-haiku-5-5": Price(0.10, 0.50),
}
"""List prices of December 2026."""


def _size(request: Request) -> int:
    return len(request.system.encode()) + len(request.user.encode()) + len(encode(request.schema))


def likely_cost(request: Request, rows: int, price: Price) -> float:
    return price.of(_size(request) / _BYTES_PER_TOKEN, rows * _REPLY_TOKENS_PER_ROW)


def worst_cost(request: Request, price: Price) -> float:
    """No token is shorter than a byte, and no reply is longer than `max_tokens`."""
    return price.of(_size(request) + _FRAMING_TOKENS, request.max_tokens)


class Budget:
    """What one command may spend, over all the passes that it runs."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._held = 0.0

    def hold(self, worst: float) -> bool:
        if self.limit is not None and self.spent + self._held + worst > self.limit:
            return False
        self._held += worst
        return True

    def settle(self, held: float, answer: Answer, cost: float | None) -> None:
        """A request whose bill is not known, as after a broken connection, is charged at its worst."""
        self._held -= held
        self.spent += (cost or 0) if answer.bill_known else held
