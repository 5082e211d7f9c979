"""The ids of a catalogue study's estimates."""

from frozen.catalogue import NOTE_KINDS, NoteKind

NEEDED = "needed"
NEEDED_SEEN = "needed_seen"
NEEDED_NAMED = "needed_named"
LOADED_UNNEEDED = "loaded_unneeded"
SEEN_UNTYPED = "needed_seen.untyped"
SEEN_IF_NAMED, SEEN_IF_UNNAMED = "needed_seen.named", "needed_seen.unnamed"
NAMING_DIFFERENCE = "named_seen_difference"
"""`SEEN_IF_NAMED` less `SEEN_IF_UNNAMED`."""


def of_kind(id: str, kind: NoteKind | None) -> str:
    return f"{id}.{kind}" if kind else id


CATALOGUE_RATES = (
    *(of_kind(id, kind) for id in (NEEDED, NEEDED_SEEN, LOADED_UNNEEDED, NEEDED_NAMED) for kind in (None, *NOTE_KINDS)),
    SEEN_UNTYPED,
    SEEN_IF_NAMED,
    SEEN_IF_UNNAMED,
)
