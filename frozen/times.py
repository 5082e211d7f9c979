"""Stored times are whole milliseconds since the Unix epoch, so that no format or time zone can change an id."""

import time
from datetime import UTC, datetime, timedelta

SECOND = 1000
MINUTE = 60 * SECOND
DAY = 24 * 60 * MINUTE

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def to_millis(moment: datetime) -> int:
    """`moment` must carry an offset."""
    since = moment - _EPOCH
    return since.days * DAY + since.seconds * SECOND + since.microseconds // 1000


def from_millis(millis: int) -> datetime:
    return _EPOCH + millis * _MILLISECOND


def iso(millis: int) -> str:
    return from_millis(millis).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> int:
    return time.time_ns() // 1_000_000


def parse_iso(text: str) -> int:
    return to_millis(datetime.fromisoformat(text))
