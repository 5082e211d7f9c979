"""`anthropic:MODEL`: the Messages and Message Batches APIs, through the SDK.

The SDK takes a second to import, so it is loaded only when there is something to send.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import msgspec

from frozen.errors import InputError, Stopped
from frozen.records import Record
from frozen.times import to_millis
from judging.judges import http
from judging.judges.interface import (
    TIMEOUT,
    BatchService,
    Failure,
    Judge,
    JudgeSettings,
    NotCreated,
    RawReply,
    Readiness,
    Request,
    without_folders,
)

if TYPE_CHECKING:
    import anthropic
    from anthropic.types.messages import MessageBatchResult

_VARIABLE = "ANTHROPIC_API_KEY"
_READ_RETRIES = 10
_STATUS_OF = {
    "invalid_request_error": 400,
    "request_too_large": 413,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


class _Block(Record, frozen=True):
    type: str
    text: str = ""


class _Usage(Record, frozen=True):
    input_tokens: int
    output_tokens: int
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _Message(Record, frozen=True):
    content: list[_Block]
    model: str = ""
    stop_reason: str | None = None
    usage: _Usage | None = None


def _answer(data: bytes | str) -> RawReply:
    try:
        message = msgspec.json.decode(data, type=_Message)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return http.lost("the reply is not a message of the Anthropic API", connected=True)
    text = "".join(block.text for block in message.content if block.type == "text")
    usage = message.usage or _Usage(0, 0)
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    return RawReply(
        text,
        message.stop_reason or "not_finished",
        message.model,
        input_tokens=usage.input_tokens + read + written,
        output_tokens=usage.output_tokens,
        cache_read_tokens=read,
        cache_write_tokens=written,
    ).with_checked_bill()


def _system(request: Request) -> str | list[dict[str, Any]]:
    """The catalogue is the last block, and the mark on it has the service cache all up to its end."""
    if not request.catalogue:
        return request.system
    catalogue = {"type": "text", "text": request.catalogue, "cache_control": {"type": "ephemeral"}}
    return [{"type": "text", "text": request.system}, catalogue]


class AnthropicJudge(Judge, BatchService):
    def __init__(self, settings: JudgeSettings) -> None:
        self.name = f"anthropic:{without_folders(settings.model)}"
        self._model, self._base_url = settings.model, settings.base_url
        self._key = os.environ.get(_VARIABLE, "").strip()

    @staticmethod
    def readiness() -> Readiness:
        ready = bool(os.environ.get(_VARIABLE, "").strip())
        return Readiness(ready, f"{_VARIABLE} is set" if ready else f"needs {_VARIABLE}, not set")

    @cached_property
    def _client(self) -> anthropic.Anthropic:
        if not self._key:
            raise InputError(
                f"{self.name} needs an API key. Set {_VARIABLE}; or use --judge claude-cli:MODEL with a Claude Code "
                "login, or --judge local, which needs neither."
            )
        import anthropic

        # The SDK's own retries would be requests that the budget and the journal never see.
        return anthropic.Anthropic(
            api_key=http.checked_key(self._key, _VARIABLE),
            base_url=self._base_url,
            max_retries=0,
            timeout=anthropic.Timeout(TIMEOUT, connect=10),
            open_telemetry=False,
        )

    def prepare(self) -> list[str]:
        return [f"The rows go to {self._client.base_url.host}."]

    def url(self) -> str:
        return http.without_credentials(str(self._client.base_url))

    def body(self, request: Request) -> dict[str, Any]:
        effort = {"effort": request.effort} if request.effort else {}
        return {
            "model": self._model,
            "max_tokens": request.max_tokens,
            "system": _system(request),
            "messages": [{"role": "user", "content": request.user}],
            "output_config": {"format": {"type": "json_schema", "schema": request.schema}, **effort},
        }

    def ask(self, request: Request) -> RawReply:
        import anthropic
        import httpx2

        try:
            return _answer(self._client.messages.with_raw_response.create(**self.body(request)).read())
        except (anthropic.APIError, httpx2.HTTPError) as error:
            return self._failed(error)

    def _failed(self, error: Exception) -> RawReply:
        import anthropic
        import httpx2

        if isinstance(error, anthropic.APIStatusError):
            return self._refused(
                error.status_code, error.error_code, error.api_message or error.message, error.response.headers
            )
        unreached = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
        return http.lost(http.scrubbed(str(error.__cause__ or error), self._key), connected=not unreached)

    def _refused(self, status: int, code: str | None, message: str, headers: Mapping[str, str]) -> RawReply:
        said = http.scrubbed(f"{code}: {message}" if code else message, self._key)
        return http.refused(status, said, headers, model=self._model, variable=_VARIABLE)

    def submit(self, requests: Mapping[str, Request]) -> str:
        import anthropic

        batch: Any = [{"custom_id": name, "params": self.body(request)} for name, request in requests.items()]
        try:
            return self._client.messages.batches.create(requests=batch).id
        except anthropic.APIError as error:
            failure = self._failed(error).failure
            assert failure is not None
            if failure.remedy == "retry":
                raise Stopped(
                    f"The provider may or may not have created the batch ({failure.detail}). "
                    "Run the command again: it looks for the batch before it submits anything."
                ) from None
            if failure.remedy in ("wait", "split"):
                failure = Failure(failure.code, "stop", f"The batch was refused ({failure.detail}). Try again later.")
            raise NotCreated(failure) from None

    @contextmanager
    def _reading(self) -> Iterator[Any]:
        """Reading costs nothing, so here the SDK may retry."""
        import anthropic
        import httpx2

        try:
            yield self._client.with_options(max_retries=_READ_RETRIES).messages.batches
        except (anthropic.AnthropicError, httpx2.HTTPError, ValueError) as error:
            raise Stopped(
                f"Cannot read the provider's batches ({http.scrubbed(str(error), self._key)}). Nothing was "
                "submitted again. Run the command again, with the same account and --base-url."
            ) from None

    def batches_like(self, size: int, since: int) -> list[str]:
        with self._reading() as batches:
            newest_first = takewhile(lambda batch: to_millis(batch.created_at) >= since, batches.list(limit=100))
            counted = ((batch.id, batch.request_counts) for batch in newest_first)
            return [
                name for name, c in counted if c.processing + c.succeeded + c.errored + c.canceled + c.expired == size
            ]

    def ended(self, batch: str) -> bool:
        with self._reading() as batches:
            return bool(batches.retrieve(batch).processing_status == "ended")

    def results(self, batch: str) -> Iterator[tuple[str, RawReply]]:
        with self._reading() as batches:
            if batches.retrieve(batch).archived_at:  # Results are deleted after 29 days; their rows are asked again.
                return
            for line in batches.results(batch):
                yield line.custom_id, self._result(line.result)

    def _result(self, result: MessageBatchResult) -> RawReply:
        if result.type == "succeeded":
            return _answer(result.message.to_json(warnings=False))
        if result.type == "errored":
            error = result.error.error
            code = (error.to_dict(warnings=False).get("details") or {}).get("error_code")  # type: ignore[attr-defined]
            answer = self._refused(_STATUS_OF.get(error.type, 500), code, error.message, {})
            if answer.failure and answer.failure.remedy != "retry":
                return answer
        return RawReply(failure=Failure(result.type, "retry"))
