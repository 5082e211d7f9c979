"""What every reader must say of a prompt: its own words, what the agent had just said, and whether it got an answer."""

import re
from collections.abc import Iterable

from msgspec import Raw

from frozen.events import Call, Event, Prompt, Unanswered
from frozen.hook_data import MACHINE_MARKERS
from joins.clients.authors import own_words
from joins.clients.lines import amend, text_of

LAST_WORDS = 700
_USAGE_LIMIT = re.compile(
    r"(?:usage|rate|session|weekly|spend\w*|hour)[ _]limit|(?:hit|reached) your [\w ]{0,20}limit|limit reached|quota"
    r"|out of (?:extra )?usage|credit balance|billing|RESOURCE_EXHAUSTED|\b429\b",
    re.IGNORECASE,
)


def is_unmarked_machine(prompt: Prompt) -> bool:
    """No person sent it, and it is not one of the common kinds that a protocol's `machine_markers` decide on."""
    return not prompt.by_person and not prompt.text.lstrip().startswith(MACHINE_MARKERS)


def unmarked_machine_prompts(prompts: Iterable[Prompt]) -> int:
    return sum(is_unmarked_machine(prompt) for prompt in prompts if prompt.sender or prompt.command)


def kind_of_error(message: str) -> Unanswered:
    return "usage_limit" if _USAGE_LIMIT.search(message) else "api_error"


def _changed_something(event: Event) -> bool:
    from joins.acts import acts_of  # It loads the shell's parsers, which a freeze seldom needs.

    acts = acts_of(event, ["/"]) if type(event) is Call and event.ok else ()
    return any(not act.subject.startswith("tmp/") for act in acts)  # Output is often sent there to be read.


class Conversation:
    """Follows a session's main thread, and fills in each prompt's `last_words` and `unanswered`.

    A prompt is answered once the agent has finished a message, or has changed something. By then it should have
    loaded what it needed, so a later interruption or error changes nothing. While it only looks around, it still could.
    """

    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self.said: list[Raw | str] = []
        """The agent's texts, which a reader appends. Only the last one before each prompt is ever decoded."""
        self._open: list[tuple[Prompt, int]] = []
        """The prompts of this turn that no finished message has followed, each with its place among the events."""
        self.is_stopped = False

    def add(self, prompt: Prompt) -> None:
        """Append a prompt to the events."""
        if not prompt.queued:
            self.finished()
        if not prompt.command:
            self._open.append((prompt, len(self._events)))
            amend(prompt, last_words=self._last_words())
        if prompt.by_person:
            amend(prompt, text=own_words(prompt.text))
        self._events.append(prompt)

    def _last_words(self) -> str:
        texts = (said if isinstance(said, str) else text_of(said) for said in reversed(self.said))
        words = next(filter(None, map(str.strip, texts)), "")[-LAST_WORDS:]
        self.said[:] = [words]
        return words

    def finished(self) -> None:
        self._open.clear()
        self.is_stopped = False

    def stopped(self, reason: Unanswered) -> None:
        self.is_stopped = True
        for prompt, start in self._open:
            amend(prompt, interrupted=reason == "interrupted")
            if not any(map(_changed_something, self._events[start:])):
                amend(prompt, unanswered=prompt.unanswered or reason)

    def passed_over(self, prompts: Iterable[Prompt]) -> None:
        """A new turn begins before the model has replied to these. Whatever the agent then does counts for that."""
        for prompt in prompts:
            if not prompt.command:
                amend(prompt, unanswered=prompt.unanswered or "interrupted")

    def went_on(self) -> None:
        """The agent replied after all, as when the client tried again after an error."""
        self.is_stopped = False
        for prompt, _ in self._open:
            amend(prompt, unanswered=None, interrupted=False)

    def rewound(self, held: int) -> None:
        """The conversation went back to where it had this many events."""
        dropped = (event for event in self._events[held:] if type(event) is Prompt and not event.command)
        if first := next(dropped, None):
            self.said[:] = [first.last_words]
