"""The fields of a Claude Code row that the reader needs. Large ones stay undecoded until they are wanted."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Raw, Struct

ABSENT = Raw(b"null")


class Input(Struct, gc=False):
    # Any tool may use these names for values of any type.
    file_path: Any = None
    notebook_path: Any = None
    path: Any = None
    command: Any = None
    run_in_background: Any = None
    offset: Any = None
    limit: Any = None
    skill: Any = None
    subagent_type: Any = None
    content: Raw = ABSENT
    new_string: Raw = ABSENT
    new_source: Raw = ABSENT
    edits: Raw = ABSENT


class Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Input | str | None = None
    tool_use_id: str = ""
    is_error: bool | None = None
    text: Raw = ABSENT
    content: Raw = ABSENT


class Message(Struct, gc=False):
    content: str | list[Block]
    id: str | None = None
    model: str | None = None
    usage: Raw = ABSENT


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    hook_event: str = ""
    hook_name: str = ""
    filename: Any = None
    content: Raw = ABSENT
    stdout: Raw = ABSENT
    prompt: Raw = ABSENT


class Row(Struct, gc=False, rename="camel"):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    request_session_id: str | None = None
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    cwd: str | None = None
    version: str = ""
    git_branch: Raw = ABSENT
    entrypoint: Raw = ABSENT
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    message: Message | None = None
    attachment: Attachment | None = None
    content: Raw = ABSENT
    tool_use_result: Raw = ABSENT


def texts(raw: Raw) -> list[str]:
    """The text in a field that holds a string, a list of strings or a list of blocks."""
    try:
        value = msgspec.json.decode(raw)
    except msgspec.DecodeError:
        return []
    if isinstance(value, str):
        return [value]
    items = value if isinstance(value, list) else [value]
    found = (item.get("text", item.get("new_string")) if isinstance(item, dict) else item for item in items)
    return [text for text in found if isinstance(text, str)]


def text_of(raw: Raw) -> str:
    return "\n".join(texts(raw))
