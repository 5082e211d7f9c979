"""Notices a server whose context is too small for the requests.

Ollama drops the start of a long prompt, where the instructions are, and answers as if nothing were missing. The only
trace is its count of the prompt's tokens.
"""

import re
from math import log2

from judging.judges.interface import RawReply, Request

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
