"""The one interface that every judge stands behind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal, NamedTuple

from frozen.errors import CensusError, InputError, Stopped
from frozen.records import Record, encode

WHOLE = "end_turn"
"""The only stop reason of a whole reply."""
TIMEOUT = 600.0


def without_folders(model: str) -> str:
    """llama.cpp and vLLM may name a model by its path, and a model's name is published."""
    is_path = model.startswith(("/", ".", "~")) or "\\" in model or model[1:3] == ":/" or model.endswith(".gguf")
    return model.replace("\\", "/").rstrip("/").rpartition("/")[2] if is_path else model


class Request(Record, frozen=True):
    system: str
    """The instructions."""
    user: str
    """The rows, as one JSON array."""
    schema: dict[str, Any]
    max_tokens: int
    catalogue: str = ""
    """One JSON array that ends the system prompt, where the question has a catalogue."""
    effort: str | None = None

    def whole_system(self) -> str:
        """For a judge whose system prompt is one string."""
        return f"{self.system}\n\n{self.catalogue}" if self.catalogue else self.system

    def wire_size(self) -> int:
        """Bytes, with room for the fields that a provider wants around the request."""
        return len(encode(self)) + 500


class Failure(Record, frozen=True):
    code: str
    remedy: Literal["retry", "wait", "split", "stop", "mend"]
    """`retry`: send it again. `wait`: send it again later, for its rows are not at fault. `split`: send fewer rows.
    `stop`: end the run, which can be resumed. `mend`: end the run, for the user must change something."""
    detail: str = ""
    retry_after: float | None = None
    context: int | None = None
    """The size of the server's context in tokens, where it refused the request as too long and said so."""

    def error(self) -> CensusError:
        return InputError(self.detail) if self.remedy == "mend" else Stopped(self.detail or self.code)


class RawReply(Record, frozen=True):
    """A raw reply, or the failure to get one."""

    text: str = ""
    stop: str = WHOLE
    model: str = ""
    input_tokens: int = 0
    """The whole prompt, with the tokens that were read from a cache or written to one."""
    output_tokens: int = 0
    """With thinking."""
    failure: Failure | None = None
    bill_known: bool = True
    """False where the request may have been billed and no count of its tokens came back."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def with_checked_bill(self) -> "RawReply":
        """For a reply that was served. No prompt is empty, so zeros stand for a server that does not count."""
        counts = self.output_tokens, self.cache_read_tokens, self.cache_write_tokens
        if self.input_tokens > 0 and min(counts) >= 0 and (self.output_tokens or not self.text):
            return self
        return RawReply(self.text, self.stop, self.model, max(self.input_tokens, 0), bill_known=False)


class NotCreated(Exception):
    """The provider refused a batch outright, so none exists."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.code)
        self.failure = failure


class NotInstalled(InputError):
    """A judge's library or model is not on this machine. The steps that need no judge can still go on."""


class JudgeSettings(NamedTuple):
    model: str
    base_url: str | None = None
    threshold: float | None = None
    """For a screening judge: the similarity from which a note is chosen."""


class Readiness(NamedTuple):
    ready: bool
    """Whether the registry's example of this judge would work here with nothing more to set."""
    detail: str


class BatchService(ABC):
    """A provider's service for many requests at once, at half the price."""

    @abstractmethod
    def submit(self, requests: Mapping[str, Request]) -> str:
        """Create one batch, with no retry, and return its id."""

    @abstractmethod
    def batches_like(self, size: int, since: int) -> list[str]:
        """The ids of the batches with this many requests that were created since that time."""

    @abstractmethod
    def ended(self, batch: str) -> bool: ...

    @abstractmethod
    def results(self, batch: str) -> Iterator[tuple[str, RawReply]]:
        """Each request's name and answer, in any order."""


class Judge(ABC):
    name: str
    """As it may be published: it holds no path."""
    concurrency: ClassVar[int] = 4
    screening: ClassVar[bool] = False
    """It runs on this machine at no cost, and can only choose notes by their likeness to the prompt."""
    obeys_max_tokens: ClassVar[bool] = True
    """Without this, no cost can be bounded."""
    may_cut_prompts: ClassVar[bool] = False
    """Its server may drop the part of a request that does not fit, and answer as if nothing were missing."""

    @abstractmethod
    def __init__(self, settings: JudgeSettings) -> None: ...

    @staticmethod
    @abstractmethod
    def readiness() -> Readiness:
        """Found without running or contacting anything."""

    @abstractmethod
    def prepare(self) -> list[str]:
        """Check that the judge can be used, without sending it anything. Returns what the user should know."""

    def url(self) -> str | None:
        """Where the requests go, if that is known. It is called after `prepare`, and recorded in the journal."""
        return None

    @abstractmethod
    def body(self, request: Request) -> dict[str, Any]:
        """The request exactly as it would be sent."""

    @abstractmethod
    def ask(self, request: Request) -> RawReply:
        """One attempt. Safe to call from several threads."""
