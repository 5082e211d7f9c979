"""Snapshots and passes are folders, so their names must be safe on every system."""

import re

from frozen.errors import InputError

_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w(?:[\w.-]{0,48}\w)?")
_UNSAFE_PATH = re.compile(r"^/|[\\:\x00-\x1f]|(^|/)\.{1,2}(/|$)|//")


def checked_name(name: str, what: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(f"'{name}' cannot name {what}. Use up to 50 letters, digits, dots and dashes.")
    return name


def stays_inside(path: str) -> bool:
    """For a path in a ledger or an archive, either of which a stranger may have written."""
    return not _UNSAFE_PATH.search(path)
