"""The fields of a Codex row that the reader needs. One name can hold different types in different rows."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Raw, Struct

from joins.transcripts.fields import ABSENT


class CodexItem(Struct, gc=False):
    type: str = ""
    id: str = ""
    status: Any = None
    content: Raw = ABSENT
    command: list[str] | str | None = None
    cwd: str | None = None
    source: Any = None
    exit_code: int | None = None
    aggregated_output: Raw = ABSENT
    changes: Raw = ABSENT
    server: Any = None
    tool: Any = None
    arguments: Raw = ABSENT


class CodexUsage(Struct, frozen=True, gc=False):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    output_tokens: int = 0


class UsageInfo(Struct, gc=False):
    last_token_usage: CodexUsage | None = None
    total_token_usage: CodexUsage | None = None


class CodexPayload(Struct, gc=False):
    type: str = ""
    id: Any = None
    thread_id: str | None = None
    turn_id: Any = None
    cwd: str | None = None
    model: Any = None
    # The session.
    session_id: str | None = None
    forked_from_id: Any = None
    source: Any = None
    git: Any = None
    cli_version: str = ""
    originator: str | None = None
    # Messages.
    item: CodexItem | None = None
    role: Any = None
    message: Raw = ABSENT
    content: Raw = ABSENT
    replacement_history: Raw = ABSENT
    num_turns: Any = None
    # Calls.
    name: Any = None
    namespace: Any = None
    call_id: Any = None
    input: Raw = ABSENT
    arguments: Raw = ABSENT
    action: Raw = ABSENT
    output: Raw = ABSENT
    result: Raw = ABSENT
    # Tokens.
    response_id: str | None = None
    usage: CodexUsage | None = None
    thread_token_usage: CodexUsage | None = None
    info: UsageInfo | None = None


class CodexRow(Struct, gc=False):
    type: str = ""
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    payload: CodexPayload | None = None
