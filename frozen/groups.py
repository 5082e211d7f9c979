"""The ways in which the rows are grouped, so that a rate can be broken down."""

PROJECT, MODEL, CLIENT_VERSION, SNAPSHOT = "project", "model", "client_version", "snapshot"
SESSION_LENGTH = "session_length"
STUDY = "study"
"""In a pooled report: the bundle that a row came from."""
COLUMN_NAMES = "columns"
"""The key under which the private names of the log's columns stand beside those of the groups."""
_COLUMN = "column_"


def column_grouping(position: int) -> str:
    """The public name of a grouping by one of `log.groups`, whose own name is private."""
    return f"{_COLUMN}{position + 1}"


def column_position(grouping: str) -> int | None:
    return int(grouping.removeprefix(_COLUMN)) - 1 if grouping.startswith(_COLUMN) else None
