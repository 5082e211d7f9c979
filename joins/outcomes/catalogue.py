"""Which notes of a row's catalogue a read, or a name that a hook gave, stands for."""

from collections.abc import Sequence

from frozen.catalogue import SKILL_PREFIX, Note
from frozen.outcomes import SetAside
from joins.clients.registry import client_of
from joins.fingerprints import Fingerprints
from joins.outcomes.opens import NoteIndex, SkillNames, Target, is_file, skill_named, spellings
from joins.paths import file_key, normalise
from joins.reminders.projects import is_within


class CatalogueIndex:
    """The notes in force, by their places in the rows that share them. Loading a copy of a skill loads that skill."""

    def __init__(self, in_force: Sequence[Note]) -> None:
        self._notes = notes = [note.name for note in in_force]
        self.lengths = [note.length for note in in_force]
        self.copies: dict[int, SetAside] = {at: "duplicate" for at, note in enumerate(in_force) if note.copy_of}
        own = {note: at for at, note in enumerate(notes)}
        self._places: dict[str, list[int]] = {}
        self._by_real_file: dict[str, list[int]] = {}
        for at, note in enumerate(in_force):
            place = own[note.copy_of] if note.copy_of else at
            for name in note.names:
                self._places.setdefault(name, []).append(place)
            if note.real_file:
                self._by_real_file.setdefault(note.real_file, []).append(place)
        self._index = NoteIndex(self._places)
        self.fingerprints = Fingerprints({note.name: note.fingerprint for note in in_force})
        self._skills = SkillNames({n.removeprefix(SKILL_PREFIX): None for n in notes if n.startswith(SKILL_PREFIX)})
        self._links = {at: note for at, note in enumerate(in_force) if note.kind == "link"}
        self._automatic: dict[str, dict[int, SetAside]] = {}
        self._by_file: dict[str, list[int]] = {}
        for at, name in enumerate(notes):
            self._by_file.setdefault(file_key(name), []).append(at)

    def automatic(self, version: str, project: str) -> dict[int, SetAside]:
        """The linked files that this version of a client loads by itself. A name may leave out the file's folder."""
        if version not in self._automatic:
            rules = client_of(version).notes
            self._automatic[version] = {
                at: "automatic"
                for at, note in self._links.items()
                if is_within(normalise(note.name, project), project) or note.name.startswith("~/")
                if rules.attaches(note.name, version) or rules.attaches(normalise(note.file), version)
            }
        return self._automatic[version]

    def shown_as(self, target: Target) -> list[int]:
        by_name = [at for name in self._index.notes_of(target) for at in self._places[name]]
        return by_name + [at for path in target.paths for at in self._by_real_file.get(path, ())]

    def named_as(self, name: str) -> list[int]:
        """A hook's name and a catalogue's can each be the longer one."""
        skill = skill_named(name)
        files = tuple(normalise(spelling) for spelling in spellings(name))
        fuller = (at for file in files for at in self._by_file.get(file_key(file), ()))
        return [
            *self.shown_as(Target(files, self._skills.of_call(skill) if skill else ())),
            *(at for at in fuller if is_file(name, normalise(self._notes[at]))),
        ]
