"""`openai:MODEL`: any server with the chat completions route, such as llama.cpp, Ollama or vLLM."""

import os
import re
import shutil
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec

from frozen.errors import InputError
from frozen.records import Record
from judging.judges import http
from judging.judges.interface import TIMEOUT, WHOLE, Judge, JudgeSettings, RawReply, Readiness, Request, without_folders

if TYPE_CHECKING:
    import httpx2

_VARIABLE = "OPENAI_API_KEY"
_RENAMED_LIMIT = "max_completion_tokens"
_USE_RENAMED_LIMIT = re.compile(rf"use \W*{_RENAMED_LIMIT}|max_tokens\W* is not supported", re.I)
_STOPS = {"stop": WHOLE, "length": "max_tokens", "content_filter": "refusal"}


class _Message(Record, frozen=True):
    content: str | None = None
    refusal: str | None = None


class _Choice(Record, frozen=True):
    message: _Message
    finish_reason: str | None = None


class _Usage(Record, frozen=True):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int | None = None


class _Completion(Record, frozen=True):
    choices: list[_Choice]
    model: str = ""
    usage: _Usage | None = None


class OpenAIJudge(Judge):
    concurrency = 2
    may_cut_prompts = True

    def __init__(self, settings: JudgeSettings) -> None:
        model, base_url = settings.model, settings.base_url
        if not base_url:
            raise InputError(f"openai:{model} needs --base-url, such as http://127.0.0.1:8080/v1 for llama.cpp.")
        self.name = f"openai:{without_folders(model)}"
        self._model = model
        root = base_url.rstrip("/").removesuffix("/chat/completions")
        self._url = f"{root if urlsplit(root).path else root + '/v1'}/chat/completions"
        self._key = os.environ.get(_VARIABLE, "").strip()
        # OpenAI has renamed this field. Other servers have not all followed, and on Azure it depends on the model.
        self._limit = _RENAMED_LIMIT if urlsplit(root).hostname == "api.openai.com" else "max_tokens"

    @staticmethod
    def readiness() -> Readiness:
        servers = [name for name in ("llama-server", "ollama", "vllm") if shutil.which(name)]
        return Readiness(
            False, f"{' and '.join(servers)} found" if servers else "needs a llama.cpp, Ollama or vLLM server"
        )

    @cached_property
    def _client(self) -> "httpx2.Client":
        import httpx2

        headers = {"Authorization": f"Bearer {http.checked_key(self._key, _VARIABLE)}"} if self._key else {}
        return httpx2.Client(headers=headers, timeout=httpx2.Timeout(3 * TIMEOUT, connect=10))

    def prepare(self) -> list[str]:
        key = f", with {_VARIABLE}" if "Authorization" in self._client.headers else ""
        return [f"The rows go to {urlsplit(self._url).hostname}{key}."]

    def url(self) -> str:
        return self._url

    def body(self, request: Request) -> dict[str, Any]:
        shape = {"name": "reply", "strict": True, "schema": request.schema}
        return {
            "model": self._model,
            self._limit: request.max_tokens,
            "messages": [
                {"role": "system", "content": request.whole_system()},
                {"role": "user", "content": request.user},
            ],
            "response_format": {"type": "json_schema", "json_schema": shape},
            **({"reasoning_effort": request.effort} if request.effort else {}),
        }

    def ask(self, request: Request) -> RawReply:
        import httpx2

        body = self.body(request)
        try:
            response = self._client.post(self._url, json=body)
        except httpx2.HTTPError as error:
            unreached = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            return http.lost(http.scrubbed(str(error), self._key), connected=not unreached)
        if response.status_code == 400 and "max_tokens" in body and _USE_RENAMED_LIMIT.search(response.text):
            self._limit = _RENAMED_LIMIT
            return self.ask(request)
        if not response.is_success:
            said = http.scrubbed(response.text, self._key)
            return http.refused(response.status_code, said, response.headers, model=self._model, variable=_VARIABLE)
        try:
            completion = msgspec.json.decode(response.content, type=_Completion)
            choice = completion.choices[0]
        except (msgspec.DecodeError, UnicodeError, RecursionError, IndexError):
            return http.lost("the reply is not a chat completion", connected=True)
        usage = completion.usage or _Usage(0, 0)
        return RawReply(
            choice.message.content or "",
            "refusal" if choice.message.refusal else _STOPS.get(choice.finish_reason or "", "not_finished"),
            completion.model,
            usage.prompt_tokens,
            # Some services bill reasoning that they count in the total alone.
            max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens),
        ).with_checked_bill()
