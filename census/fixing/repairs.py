"""A repair, for a note that was never properly offered to the agent. It needs no proof."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from census.fixing.descriptions import as_yaml
from census.fixing.edits import Edit, changed_since, edit_to, place_of, present_bytes, text_of
from census.fixing.needs import NoteHistory
from census.fixing.remedy import Remedy
from frozen.catalogue import FLAW_MEANS, SKILL_PREFIX, Flaw, Note
from frozen.decoding import unix_lines
from frozen.front_matter import front_matter
from frozen.note_index import listed_notes
from joins.paths import file_key
from reports.wording import listed

_NOT_THE_PROJECTS = frozenset({"node_modules", "vendor", "venv", "target", "build", "dist"})
_PLAIN_FIELD = re.compile(r"""^([\w-]+:[ \t]+)([^"'|>\s].*?)(?=[ \t\r]*$)""", re.MULTILINE)


class Mending(NamedTuple):
    advice: str
    edit: Edit | None = None


def repair(history: NoteHistory, used: set[str]) -> Remedy | None:
    """None for a note with no flaw. `used` has the labels of all the notes that were ever needed, loaded or typed."""
    if (flaw := next((flaw for flaw in _MENDERS if flaw in history.note.flaws), None)) is None:
        return None
    advice, edit = _MENDERS[flaw](history, used)
    edit = None if history.note.owner == "plugin" else edit
    why = f"It is not offered as it should be: {FLAW_MEANS[flaw]}."
    return Remedy(history.note.label, "repair", why, advice, "none needed", edit, facts={"flaw": flaw})


def _dead_link(history: NoteHistory, used: set[str]) -> Mending:
    note, origin = history.note, Path(history.note.origin)
    by_hand = f"Write the file, or take its name out of {origin}."
    if not note.origin or (before := present_bytes(origin)) is None:
        return Mending(by_hand)
    if Path(note.label).is_file():
        return Mending("The file is there now, so nothing is left to do.")
    text, name = text_of(before), Path(note.label).name
    place = place_of(note.line, text, origin)
    root = origin.parent if note.kind == "memory" else Path(history.project)
    written = re.search(rf"""[^\s"'`(\[<@]*{re.escape(name)}""", place[0])
    if written and len(moved := list(_files_called(name, root))) == 1:
        is_link = place[0][: written.start()].endswith(("](", "](<"))
        path = Path(os.path.relpath(moved[0], origin.parent if is_link else root)).as_posix()
        line = place[0].replace(written[0], path.replace(" ", "%20") if is_link else path)
        changed = text[: place.start()] + line + text[place.end() :]
        return Mending(f"A file of that name is at {path}. Point to it.", edit_to(origin, before, changed))
    start, end = text.rfind("\n", 0, place.start()) + 1, text.find("\n", place.end()) + 1 or len(text)
    is_one_pointer = len(re.findall(r"\.md\b", place[0].replace(f"[{name}]", ""))) <= 1
    is_one_sentence = note.kind == "memory" or not re.search(r"[.!?;]\s+\S", place[0])
    if not (is_one_pointer and is_one_sentence):
        return Mending(by_hand)
    return Mending("Write the file, or remove the line.", edit_to(origin, before, text[:start] + text[end:]))


def _files_called(name: str, root: Path) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = (one for one in subfolders if not one.startswith(".") and one not in _NOT_THE_PROJECTS)
        yield from (Path(folder, file) for file in files if file.casefold() == name.casefold())


def _past_index_cut(history: NoteHistory, used: set[str]) -> Mending:
    note, index = history.note, Path(history.note.origin)
    by_hand = f"Shorten {index}: remove or merge lines above this one, or move it up."
    if not note.origin or (before := present_bytes(index)) is None:
        return Mending(by_hand)

    def shown_of(index: str) -> str:
        return history.client.notes.split_index(index)[0]

    text = text_of(before)
    own = place_of(note.line, text, index)
    shown = {entry.target for entry in listed_notes(shown_of(text))}
    if any(file_key(target) == file_key(note.label) for target in shown):
        raise changed_since(index)
    used_files = set(map(file_key, used))
    for spare in reversed([one for one in listed_notes(shown_of(text)) if file_key(one.target) not in used_files]):
        if text.count(line := spare.line.strip()) == 1:
            changed = text[: own.start()].replace(line, own[0]) + line + text[own.end() :]
            after = {entry.target for entry in listed_notes(shown_of(changed))}
            if shown - after == {spare.target} and after - shown:
                advice = (
                    f"Swap it with {spare.target}, which no session needed or read. To show both, shorten the index."
                )
                return Mending(advice, edit_to(index, before, changed))
    return Mending(by_hand)


def _name_only(history: NoteHistory, used: set[str]) -> Mending:
    def is_spare(note: Note) -> bool:
        return note.kind == "skill" and note.owner != "client" and note.label not in used

    spare = sorted(filter(is_spare, history.neighbours), key=lambda note: (-len(note.about), note.label))[:5]
    names = [
        f"{note.label.removeprefix(SKILL_PREFIX)} ({len(note.about):,} characters)" for note in spare if note.about
    ]
    return Mending(
        "Make room in the listing: shorten other skills' descriptions, turn off plugins that you do not use, or give "
        "`disable-model-invocation: true` to skills that you only type."
        + (f" The longest that no session used are {listed(names)}." if names else "")
    )


def _bad_front_matter(history: NoteHistory, used: set[str]) -> Mending:
    path = Path(history.note.file)
    by_hand = f"Make the lines between the two `---` of {history.note.file or 'its SKILL.md'} valid YAML."
    if not history.note.file or (before := present_bytes(path)) is None:
        return Mending(by_hand)
    if _is_readable(text := text_of(before)):
        return Mending("Its front matter can be read now, so nothing is left to do.")
    end = text.find("\n---", 3)
    changed = _PLAIN_FIELD.sub(_quoted_if_invalid, text[:end]) + text[end:]
    if end < 0 or not _is_readable(changed):
        return Mending(by_hand)
    return Mending("Put the value that YAML refuses in quotes.", edit_to(path, before, changed))


def _is_readable(text: str) -> bool:
    top = front_matter(unix_lines(text.removeprefix("\ufeff")))
    return top.readable and "description" not in top.lists


def _is_yaml(field: str) -> bool:
    """Whether it is one key with a text, as it stands."""
    try:
        pairs = yaml.compose(field)
        return pairs is not None and isinstance(pairs.value[0][1], yaml.ScalarNode)
    except yaml.YAMLError:
        return False


def _quoted_if_invalid(field: re.Match[str]) -> str:
    return field[0] if _is_yaml(field[0]) else field[1] + as_yaml(field[2])


def _duplicate(history: NoteHistory, used: set[str]) -> Mending:
    note = history.note
    where = f", which is {note.file}" if note.file else ""
    return Mending(f"It is the same as {note.copy_of}. Remove one of the two, such as this one{where}.")


_MENDERS: dict[Flaw, Callable[[NoteHistory, set[str]], Mending]] = {
    "dead_link": _dead_link,
    "bad_front_matter": _bad_front_matter,
    "past_index_cut": _past_index_cut,
    "name_only": _name_only,
    "duplicate": _duplicate,
}
"""A note with several flaws gets the repair of the first."""
