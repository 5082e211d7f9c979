"""Reading the hooks' own logs back."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, NamedTuple

import msgspec

from census.hooks.data.folder import HookData
from frozen.records import Record


class LogRow(Record, frozen=True):
    """A row of either log, without its text."""

    time: Annotated[datetime, msgspec.Meta(tz=True)]
    session: str
    kind: str = "firing"
    rule: str = ""
    outcome: str = ""
    arm: str = ""


class HookLogRows(NamedTuple):
    rows: list[LogRow]
    unreadable: int


def read_log(hook_data: HookData, name: str) -> HookLogRows:
    decoder = msgspec.json.Decoder(LogRow)
    rows, unreadable = [], 0
    for line in filter(bytes.strip, (hook_data.read(name) or b"").split(b"\n")):
        try:
            rows.append(decoder.decode(line))
        except (msgspec.DecodeError, UnicodeDecodeError):
            unreadable += 1
    return HookLogRows(rows, unreadable)


def rules_by_session(rows: Iterable[LogRow]) -> dict[str, Counter[str]]:
    fired: dict[str, Counter[str]] = {}
    for row in rows:
        if row.kind == "rule":
            fired.setdefault(row.session, Counter())[row.rule] += 1
    return fired
