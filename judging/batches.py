"""The rows of one request, and how many of them fit in the judge's context."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import log2

from frozen.passes import Definition
from frozen.records import encode
from judging import questions
from judging.blind import BlindCatalogue, BlindRow, EntriesInForce
from judging.judges.interface import RawReply, Request

_ROOM_TO_THINK = {"high": 8192, "xhigh": 16_000, "max": 16_000}
_USUAL_ROOM_TO_THINK = 4096
_ROOM_FOR_A_VERDICT = 200
_ROOM_FOR_A_VERDICT_ON_RULES = 1000
_BYTES_IN_A_TOKEN = 3
"""Fewer than in prose or code, so that a batch which is fitted by this figure has room to spare."""
_BYTES_IN_A_SHORT_TOKEN = 2
_CHAT_TEMPLATE_BYTES = 200


@dataclass(frozen=True, slots=True)
class Batch:
    """Rows that are asked together. They all have one catalogue, or none."""

    round: int
    keys: tuple[tuple[str, str], ...]
    """Each row's id and seal, which are not sent."""
    rows: tuple[BlindRow, ...]
    catalogue: BlindCatalogue | None = None
    in_force: tuple[EntriesInForce, ...] = ()
    """For each row, where there is a catalogue. It is not sent."""

    def part(self, rows: slice) -> "Batch":
        return replace(self, keys=self.keys[rows], rows=self.rows[rows], in_force=self.in_force[rows])


@dataclass(frozen=True)
class RequestBuilder:
    """Turns the batches of one pass into requests."""

    definition: Definition
    context: int | None = None
    """The tokens that the judge can hold, prompt and reply together, where that is few enough to matter."""

    @cached_property
    def empty(self) -> Request:
        """What every request of the pass shares."""
        definition = self.definition
        room = _ROOM_TO_THINK.get(definition.effort or "", _USUAL_ROOM_TO_THINK)
        schema = questions.schema(definition.question)
        return Request(questions.instructions(definition), "[]", schema, room, effort=definition.effort)

    @property
    def _room_for_a_verdict(self) -> int:
        return _ROOM_FOR_A_VERDICT_ON_RULES if self.definition.question.per_rule else _ROOM_FOR_A_VERDICT

    def _least_reply(self, rows: int) -> int:
        """In a small context, half the usual room for each verdict, and an eighth of the context to think in."""
        return rows * self._room_for_a_verdict // 2 + min((self.context or 0) // 8, self.empty.max_tokens)

    def _shared_bytes(self, catalogue: BlindCatalogue | None) -> int:
        return len((self.empty.system + (catalogue.json if catalogue else "")).encode()) + _CHAT_TEMPLATE_BYTES

    def least_context(self, catalogue: BlindCatalogue | None) -> int:
        """The tokens that one short row would need."""
        return self._shared_bytes(catalogue) // _BYTES_IN_A_TOKEN + self._least_reply(1)

    def request(self, batch: Batch) -> Request:
        shared, rows = self.empty, encode(batch.rows)
        max_tokens = shared.max_tokens + self._room_for_a_verdict * len(batch.rows)
        if self.context:
            # vLLM refuses a request whose prompt and `max_tokens` together pass its context.
            left = self.context - (self._shared_bytes(batch.catalogue) + len(rows)) // _BYTES_IN_A_SHORT_TOKEN
            max_tokens = min(max_tokens, max(left, self._least_reply(len(batch.rows))))
        catalogue = batch.catalogue.json if batch.catalogue else ""
        return Request(shared.system, rows.decode(), shared.schema, max_tokens, catalogue, shared.effort)

    def fitted(self, batch: Batch) -> Iterator[Batch]:
        """Consecutive parts of the batch that each fit the context. A row that may not fit even alone goes alone."""
        start = 0
        if self.context:
            size = shared = self._shared_bytes(batch.catalogue)
            for end, row in enumerate(batch.rows):
                size += (row_size := len(encode(row)) + 1)
                if end > start and size // _BYTES_IN_A_TOKEN + self._least_reply(end + 1 - start) > self.context:
                    yield batch.part(slice(start, end))
                    start, size = end, shared + row_size
        yield batch.part(slice(start, None))


PROMPT_CUT = "prompt_cut"
"""The stop reason that is stored with a reply to a prompt that was cut."""

_SMALLEST_CONTEXT = 1024
_SLACK = 4
"""Servers cut to their context, give or take the few tokens that they always keep."""
_CHARACTERS_IN_A_LONG_TOKEN = 4.2
_WORD = re.compile(r"[A-Za-z]+|\d+")


class ContextWatch:
    def __init__(self, context: int | None, *, may_cut: bool) -> None:
        self.context = context
        """The protocol's figure, until the server shows a smaller one."""
        self._watching = may_cut or context is not None
        self._suspects: dict[int, int] = {}
        """Each count that was at a limit, with the length of the first prompt that had it."""
        self._most_tokens = 0

    def was_cut(self, request: Request, answer: RawReply) -> bool:
        """Whether the reply may be to a part of the prompt. Sets `context` once the evidence leaves no doubt."""
        if answer.failure and answer.failure.context:
            self._learn(answer.failure.context)
        tokens = answer.input_tokens
        if answer.failure or not self._watching or tokens < _SMALLEST_CONTEXT - _SLACK:
            return False
        text = request.whole_system() + request.user
        # Tokenizers split text at least as finely as into words. The margin is for contractions and the like.
        too_few = tokens < 0.8 * len(_WORD.findall(text))
        at_a_limit = self._is_a_limit(tokens, len(text))
        # One count at a limit can be chance. The same count for two prompts of very different lengths is not, unless
        # the server has taken longer ones: among thousands of requests, some do meet.
        recurs = at_a_limit and abs(self._suspects.setdefault(tokens, len(text)) - len(text)) > 200
        self._most_tokens = max(self._most_tokens, tokens)
        if too_few or (recurs and self._most_tokens <= tokens + 2 * _SLACK):
            self._learn(tokens)
        return too_few or at_a_limit

    def _is_a_limit(self, tokens: int, characters: int) -> bool:
        """A power of two, or the known context; or another round number, if it is also low for so long a text."""
        limits = [2 ** round(log2(tokens)), self.context or 0]
        if characters > tokens * _CHARACTERS_IN_A_LONG_TOKEN:
            limits += [round(tokens / step) * step for step in (1000, 1024)]
        return any(abs(tokens - limit) <= _SLACK for limit in limits)

    def _learn(self, context: int) -> None:
        self.context = min(context, self.context or context)
