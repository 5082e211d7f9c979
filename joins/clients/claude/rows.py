"""The fields of a Claude Code row that the reader needs. Large ones stay undecoded until they are wanted."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Raw, Struct

from frozen.times import to_millis
from joins.clients.lines import ABSENT, EventPlace, string


class Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Raw = ABSENT
    tool_use_id: str = ""
    is_error: bool | None = None
    text: Raw = ABSENT
    content: Raw = ABSENT


class Message(Struct, gc=False):
    content: str | list[Block]
    id: str | None = None
    model: str | None = None
    stop_reason: Any = None
    usage: Raw = ABSENT


class Attachment(Struct, gc=False, rename="camel"):
    # Any type of attachment may use these names for values of any type.
    type: str = ""
    hook_event: str = ""
    hook_name: str = ""
    filename: Any = None
    path: Any = None
    origin: Any = None
    command_mode: Any = None
    is_initial: Any = None
    changed: Any = None
    removed: Raw = ABSENT
    is_meta: Any = None
    names: Raw = ABSENT
    files: Raw = ABSENT
    skills: Raw = ABSENT
    memories: Raw = ABSENT
    content: Raw = ABSENT
    stdout: Raw = ABSENT
    blocking_error: Any = None
    prompt: Raw = ABSENT
    system_prompt: Raw = ABSENT


class Progress(Struct, gc=False, rename="camel"):
    type: Any = None
    agent_id: Any = None
    message: Raw = ABSENT
    """For `agent_progress`, one of the subagent's own rows."""


class ClaudeRow(Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: Any = None
    uuid: str | None = None
    parent_uuid: str | None = ""
    """None where the row starts a conversation, and empty where it does not say."""
    session_id: str | None = None
    request_session_id: str | None = None
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    cwd: str | None = None
    version: str = ""
    git_branch: Raw = ABSENT
    entrypoint: Raw = ABSENT
    is_sidechain: bool | None = None
    agent_id: Any = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    error: Raw = ABSENT
    origin: Any = None
    turn_origin: Any = None
    prompt_source: Any = None
    plan_content: Raw = ABSENT
    """The agent's plan, which the client sends back as a prompt once the person has approved it."""
    source_tool_use_id: Any = msgspec.field(default=None, name="sourceToolUseID")
    message: Message | None = None
    attachment: Attachment | None = None
    data: Progress | str | list[Any] | None = None
    content: Raw = ABSENT
    tool_use_result: Raw = ABSENT
    compact_metadata: Raw = ABSENT
    microcompact_metadata: Raw = ABSENT
    worktree_session: Raw = ABSENT
    continued_in_session_id: Any = None

    @property
    def agent(self) -> str:
        """The subagent whose row this is. Empty in versions that do not say."""
        return string(self.agent_id) or ""


def place_of(row: ClaudeRow, line: int) -> EventPlace:
    assert row.session_id and row.timestamp
    time = to_millis(row.timestamp)
    return row.uuid or f"{row.session_id}:{time}:{line}", row.session_id, time, line
