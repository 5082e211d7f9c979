"""The one interface that every judge stands behind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, Literal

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
    user: str
    schema: dict[str, Any]
    max_tokens: int

    def wire_size(self) -> int:
        """With room for the fields that a provider wants around it."""
        return len(encode(self)) + 500


class Failure(Record, frozen=True):
    code: str
    remedy: Literal["retry", "wait", "split", "stop", "mend"]
    """Send it again; send it again, for it is no fault of these rows; send fewer rows; come back later; or have the
    user change something."""
    detail: str = ""
    retry_after: float | None = None

    def error(self) -> CensusError:
        return InputError(self.detail) if self.remedy == "mend" else Stopped(self.detail or self.code)


class Answer(Record, frozen=True):
    """A raw reply, or the failure to get one."""

    text: str = ""
    stop: str = WHOLE
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    failure: Failure | None = None
    bill_known: bool = True


class NotCreated(Exception):
    """The provider refused a batch outright, so none exists."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.code)
        self.failure = failure


class BatchService(ABC):
    @abstractmethod
    def submit(self, requests: Mapping[str, Request]) -> str:
        """Create one batch, with no retry, and return its id."""

    @abstractmethod
    def batches_like(self, size: int, since: int) -> list[str]: ...

    @abstractmethod
    def ended(self, batch: str) -> bool: ...

    @abstractmethod
    def results(self, batch: str) -> Iterator[tuple[str, Answer]]: ...


class Judge(ABC):
    name: str
    """As it may be published: it holds no path."""
    concurrency = 4

    @abstractmethod
    def prepare(self) -> list[str]:
        """Check that the judge can be used, without sending it anything. Returns what the user should know."""

    @abstractmethod
    def body(self, request: Request) -> dict[str, Any]:
        """The request exactly as it would be sent."""

    @abstractmethod
    def ask(self, request: Request) -> Answer:
        """One attempt. Safe to call from several threads."""
