"""The entries of a catalogue, from a listing of skills, a memory index and the instruction files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from frozen.catalogue import SKILL_PREFIX, Note
from frozen.events import InstructionFile, ListedSkill
from frozen.note_index import listed_notes
from joins.catalogue.links import Pointer, references
from joins.paths import file_key, normalise

LONGEST_DESCRIPTION = 1_024
"""The longest description that a skill may have. A longer line of any kind is cut to this."""

_CLIENT_FOLDER = re.compile(r"/\.(?:claude|codex|agents|cursor|github)(?:/.*)?\Z")
# With no folder before them, these names speak of a kind of file and not of one file.
_KINDS_OF_FILE = frozenset({"claude.md", "claude.local.md", "skill.md", "memory.md"})


def folder_of(path: str) -> str:
    return normalise(f"{path}/..")


def project_folder_of(path: str) -> str:
    """The folder that a file's sentences speak from: for one in `.claude/`, the folder that holds that."""
    return _CLIENT_FOLDER.sub("", folder_of(path))


def skill_note(skill: ListedSkill) -> Note:
    name = SKILL_PREFIX + skill.name
    line = f"- {skill.name}: {skill.about}" + (f" (file: {skill.path})" if skill.path else "")
    return Note(
        name, "skill", skill.about[:LONGEST_DESCRIPTION], len(line), name, normalise(skill.path) if skill.path else ""
    )


def memory_notes(index: InstructionFile, *, as_written: bool = False) -> Iterator[Note]:
    """The entries of an index. `as_written` leaves their names as paths from the index's folder."""
    entries = list(listed_notes(index.text))
    folder = None if as_written else folder_of(index.path)
    on_line = Counter(entry.line for entry in entries)
    for entry in entries:
        name = normalise(entry.target, folder)
        about = ": ".join(filter(None, (entry.title, entry.summary)))
        yield Note(
            name, "memory", about[:LONGEST_DESCRIPTION], len(entry.line) // on_line[entry.line], name, index.path
        )


def linked_notes(
    files: Sequence[InstructionFile], attached: Sequence[InstructionFile] = (), *, codex: bool = False
) -> Iterator[Note]:
    """The files that these point to, apart from those that the client loads at the start of every session.

    A link to a file that the client has `attached` since stays an entry, or only its misses would ever be counted.
    """
    loaded = {normalise(file.path) for file in files}
    for file in (file for file in (*files, *attached) if file.kind != "memory"):
        loaded.update(normalise(path, folder_of(file.path)) for path in references(file.text, codex=codex).imports)
    for file in (file for file in (*files, *attached) if file.kind != "memory"):
        for pointer in references(file.text, codex=codex).pointers:
            name, label = _names(pointer, file)
            is_kind = not pointer.is_link and pointer.target.casefold() in {*_KINDS_OF_FILE, file_key(file.path)}
            if label not in loaded and label != normalise(file.path) and not is_kind:
                about = f"{pointer.heading}: {pointer.line}" if pointer.heading else pointer.line
                yield Note(name, "link", _around(about, pointer.target), pointer.characters, label, file.path)


def _names(pointer: Pointer, file: InstructionFile) -> tuple[str, str]:
    """The path that a read must match, and the file's likeliest whole path."""
    written = normalise(pointer.target)
    if pointer.is_link or written.startswith("../"):
        whole = normalise(written, folder_of(file.path))
        return whole, whole
    if file.kind == "user":
        # A path in the user's own file may mean a file beside it, or one in whichever project is open.
        return written, normalise(written, folder_of(file.path))
    whole = normalise(written, project_folder_of(file.path))
    # A sentence that says README.md means the one beside it. One that says deploy.md may leave the folder unsaid.
    stem = written.rpartition(".")[0]
    anywhere = "/" not in pointer.target.replace("\\", "/") and not stem.isupper() and stem not in ("index", "readme")
    return written if anywhere else whole, whole


def _around(line: str, target: str) -> str:
    """A long paragraph is cut to the part around the pointer."""
    start = max(0, min(line.find(target) - LONGEST_DESCRIPTION // 2, len(line) - LONGEST_DESCRIPTION))
    return line[start : start + LONGEST_DESCRIPTION]
