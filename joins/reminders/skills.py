"""The skills of a listing as notes: whose each one is, and which are copies of another."""

import re
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from frozen.catalogue import OWN_SKILL, SKILL_PREFIX, Note, Owner
from frozen.events import ListedSkill
from joins.clients.note_rules import NoteRules
from joins.paths import normalise
from joins.reminders.entries import LONGEST_DESCRIPTION
from joins.reminders.projects import Place, is_within

_NUMBER_OF_A_TWIN = re.compile(r" \(\d+\)\Z")
_NEAREST_FIRST: tuple[Owner | None, ...] = ("project", "user", None, "plugin", "client")


def skill_note(skill: ListedSkill, owner: Owner | None = None) -> Note:
    name = SKILL_PREFIX + skill.name
    line = f"- {skill.name}: {skill.about}" + (f" (file: {skill.path})" if skill.path else "")
    origin = normalise(skill.path) if skill.path else ""
    about = skill.about[:LONGEST_DESCRIPTION]
    return Note(name, "skill", about, len(line), name, origin, owner, () if about else ("name_only",))


def listed_notes(skills: Sequence[ListedSkill], rules: NoteRules, place: Place) -> Iterator[Note]:
    """A listing with no paths does not tell the project's skills from the user's."""
    built_in = {*rules.built_in(skills), *(skill.name for skill in skills if skill.built_in)}
    for skill in skills:
        if skill.name == OWN_SKILL or skill.about.startswith("Runs blind-census"):
            continue
        if skill.path:
            yield skill_note(skill, owner_by_path(skill.path, rules, place))
        else:
            yield skill_note(skill, "plugin" if ":" in skill.name else "client" if skill.name in built_in else None)


def owner_by_path(path: str, rules: NoteRules, place: Place) -> Owner:
    path = normalise(path)
    if any(folder in path for folder in rules.built_in_folders):
        return "client"
    if "/plugins/cache/" in path or "/plugins/marketplaces/" in path:
        return "plugin"
    return "project" if is_within(place.in_project(path), place.project) else "user"


def with_copies_marked(notes: Sequence[Note], about: Callable[[Note], str]) -> list[Note]:
    """Skills of one name, less any plugin's prefix, are copies if their descriptions are alike.

    The copy that is nearest to the user stands for both. `about` gives a description that was known at any time.
    """
    namesakes: dict[str, list[Note]] = {}
    for note in (note for note in notes if note.kind == "skill"):
        namesakes.setdefault(_NUMBER_OF_A_TWIN.sub("", note.name).rpartition(":")[2], []).append(note)
    copies: dict[str, Note] = {}
    for group in (group for group in namesakes.values() if len(group) > 1):
        standing: list[Note] = []
        for note in sorted(group, key=lambda note: (_NEAREST_FIRST.index(note.owner), note.name)):
            if first := next((other for other in standing if _are_copies(other, note, about)), None):
                copies[note.name] = replace(note, flaws=(*note.flaws, "duplicate"), copy_of=first.name)
            else:
                standing.append(note)
    return [copies.get(note.name, note) for note in notes]


def _are_copies(first: Note, second: Note, about: Callable[[Note], str]) -> bool:
    """Two versions of a skill share most of their words. With no description, only the very same name tells."""
    one, other = (set(re.findall(r"\w+", about(note).casefold())) for note in (first, second))
    if not one or not other:
        return first.name == _NUMBER_OF_A_TWIN.sub("", second.name)
    return 3 * len(one & other) >= 2 * len(one | other)
