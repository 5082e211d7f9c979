"""Renew a report's files, replacing or deleting only what was written here and nobody changed.

A file of the paper that someone edited stays where it is, and today's version goes to `unedited/`. A page or a data
file must never be stale, so an edited one moves to `replaced/` and is written anew.
"""

from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path

from census.listener import Listener
from frozen.files import write_atomic
from frozen.records import decode, encode, sha256
from frozen.store import UNEDITED

PAPER = "paper.tex"
BIBLIOGRAPHY = ("references.bib", "bibliography.tex")
"""These hold no number, and are the author's to complete, as the paper itself is."""
_REPLACED = "replaced"
_WRITTEN = ".written.json"
"""The hashes of what was written. It is private, since the hash of a short list of names could confirm a guess."""
_NEVER_STALE = (".html", ".json", ".jsonl")


def written_in(folder: Path) -> dict[str, list[str]]:
    """The names of the files that the last report wrote there, each with the hashes that it may have."""
    path = folder / _WRITTEN
    return decode(path.read_bytes(), dict[str, list[str]], str(path)) if path.exists() else {}


def is_whole(folder: Path) -> bool:
    """Whether every file of the last report is still there."""
    names = written_in(folder)
    return bool(names) and all((folder / name).exists() for name in names)


def own_version(folder: Path, name: str) -> Path:
    """Where the report's own version of a file is."""
    return aside if (aside := folder / UNEDITED / name).exists() else folder / name


def make_room(
    folder: Path, files: Mapping[str, bytes], listener: Listener, recorded: Mapping[str, Collection[str]] = {}
) -> None:
    """Afterwards each of the files can be written to its `own_version`, and those no longer made are gone.

    `recorded` has the hashes that a ledger knows. They cover an earlier version's files, and those that git restored.
    """
    written = written_in(folder)
    hashes = {name: [sha256(content)] for name, content in files.items()}
    kept = []
    for name in sorted({*files, *written, *recorded}):
        path, aside = folder / name, folder / UNEDITED / name
        held = sha256(path.read_bytes()) if path.is_file() else None
        if held is None or held in (*hashes.get(name, ()), *written.get(name, ()), *recorded.get(name, ())):
            aside.unlink(missing_ok=True)
            if name not in files:
                path.unlink(missing_ok=True)
            elif held and held not in hashes[name]:
                hashes[name].append(held)  # The command may be killed before it writes the new one.
        elif name not in files:
            aside.unlink(missing_ok=True)
        elif name.endswith(_NEVER_STALE) or not (written or name in recorded or name == PAPER):
            # An earlier version kept no hash of some files, so whether they were edited is not known.
            _move_away(folder, name)
            if written or name in recorded:
                listener.note(f"{path} had been changed, so it was moved to {folder / _REPLACED} and written anew.")
        else:
            write_atomic(aside, files[name])
            kept.append(name)
    write_atomic(folder / _WRITTEN, encode(hashes))
    if stale := [name for name in kept if name not in (PAPER, *BIBLIOGRAPHY)]:
        listener.note(
            f"Warning: {', '.join(stale)} in {folder} kept your edits, and so did not get today's numbers. Those are "
            f"in {folder / UNEDITED}. Delete a file to have it written again."
        )
    if cited := [name for name in kept if name in BIBLIOGRAPHY and hashes[name][0] not in written.get(name, ())]:
        yours = " and ".join(cited)
        listener.note(f"The report now cites other works. Add them to your {yours} from {folder / UNEDITED}.")


def _move_away(folder: Path, name: str) -> None:
    target = folder / _REPLACED / name
    numbered = (target.with_stem(f"{target.stem}-{number}") for number in count(2))
    target.parent.mkdir(parents=True, exist_ok=True)
    (folder / name).rename(next(path for path in numbered if not path.exists()) if target.exists() else target)
