"""What the files on the disk offered a client on a given day, and which of those files a note is."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from frozen.catalogue import SKILL_PREFIX, CataloguePart, Note, Owner, Supplied, SuppliedFile
from frozen.events import InstructionFile, ListedSkill
from joins.clients.interface import Client
from joins.clients.note_rules import SkillEntry
from joins.clients.registry import CLIENTS, client_of
from joins.paths import file_key, matches, normalise
from joins.reminders.entries import (
    LONGEST_DESCRIPTION,
    folder_of,
    may_mean,
    memory_notes,
    project_folder_of,
    references,
)
from joins.reminders.projects import folder_name, is_within
from joins.reminders.skills import skill_note


def text_at(file: SuppliedFile, time: int) -> str | None:
    earlier = bisect_right(file.versions, time, key=lambda version: version.since)
    return file.versions[earlier - 1].text if earlier else None


def text_from(file: SuppliedFile, time: int) -> str | None:
    """As it stood then, or else as it was first written after that."""
    texts = (text_at(file, time), *(version.text for version in file.versions if version.since > time))
    return next((text for text in texts if text is not None), None)


def last_text(file: SuppliedFile) -> str:
    return next((version.text for version in reversed(file.versions) if version.text is not None), "")


@lru_cache(maxsize=2**14)
def _entry(client: Client, name: str, text: str, plugin: str | None) -> SkillEntry:
    return client.notes.skill(name, text, plugin)


class Source:
    """One place on the disk, with the projects that it is for."""

    def __init__(self, supplied: Supplied, projects: frozenset[str] | None) -> None:
        """`projects` is None where it lies in none of the study's. It is then taken to be a copy, for every project."""
        self.supplied, self.projects = supplied, projects
        self._index_is_in_place = bool(supplied.found_for) or (projects is not None and supplied.memory_of is None)
        self._skills_by_name: dict[Client, dict[str, SuppliedFile]] = {}

    def is_for(self, project: str, client: Client) -> bool:
        return (self.projects is None or project in self.projects) and self.supplied.client in (None, client.id)

    @property
    def owner(self) -> Owner:
        return "plugin" if self.supplied.plugin else "project" if self.supplied.root else "user"

    def on_disk(self, file: SuppliedFile) -> str:
        return normalise(file.path, self.supplied.root)

    def _in(self, project: str, file: SuppliedFile) -> str:
        """Its path as a session of that project would spell it."""
        return normalise(file.path, self.supplied.root if self.projects is not None else project)

    def instruction_files(self, project: str, time: int, version: str) -> list[InstructionFile] | None:
        """Those that this version of a client loads, as they stood then, with their imports. None if not known."""
        client = client_of(version)
        by_path = {self._in(project, file): file for file in self._of_role("instructions")}
        groups = {path: self._group(path, file, version) for path, file in by_path.items() if not file.imported}
        loaded = {path: group for path, group in groups.items() if group is not None}
        if not loaded and self.supplied.source == self.supplied.root:
            return []  # The project's whole folder was read, and has none.
        if not any(by_path[path].versions[0].since <= time for path in loaded):
            return None
        there = {path: group for path, group in loaded.items() if text_at(by_path[path], time) is not None}
        hops = {
            path: 0
            for path, group in there.items()
            if not any(0 <= there[o] < group and project_folder_of(o) == project_folder_of(path) for o in there)
        }
        files, paths = [], list(hops)
        for path in paths:  # The list grows by each file's imports.
            if (text := text_at(by_path[path], time)) is None:
                continue
            files.append(InstructionFile(path, "project" if self.supplied.root else "user", text))
            imports = references(text).imports if client.follows_imports else ()
            for target in (normalise(target, folder_of(path)) for target in imports):
                if target in by_path and target not in hops and hops[path] < client.notes.import_hops:
                    hops[target] = hops[path] + 1
                    paths.append(target)
        return files

    def _group(self, path: str, file: SuppliedFile, version: str) -> int | None:
        """Which of the client's groups of instruction files it is in. -1 if it is always loaded, None if never."""
        rules, name = client_of(version).notes, file_key(path).removesuffix(".txt")
        for number, group in enumerate(rules.instruction_groups(version)):
            if name in map(file_key, group):
                is_above = self.supplied.root is not None and self.on_disk(file) == file.path
                return None if is_above and not rules.reads_above_repository else number
        readers = [one for one in CLIENTS.values() if name in map(file_key, sum(one.notes.instruction_files, ()))]
        if file_key(path) == file_key(self.supplied.source):
            # A file that `--notes` named by itself is taken at the user's word, unless it is another client's own.
            return -1 if not readers or name == "agents.md" else None
        return -1 if rules.rules_folder and not readers else None

    def skills(self, client: Client, time: int) -> Iterator[Note]:
        """Those that it would have listed then, and those that were written later."""
        yield from (note for note in self.supplied.notes if note.kind == "skill")
        for file in (file for file in self._skill_files(client) if not file.imported):
            if (text := text_from(file, time)) is not None and (entry := self.entry(client, file, text)).listed:
                yield self.skill_note(entry, file)

    def entry(self, client: Client, file: SuppliedFile, text: str) -> SkillEntry:
        return _entry(client, file.skill, text, self.supplied.plugin)

    def skill_note(self, entry: SkillEntry, file: SuppliedFile) -> Note:
        return replace(skill_note(ListedSkill(entry.name, entry.about), self.owner), origin=self.on_disk(file))

    def memories(self, client: Client, time: int) -> Iterator[tuple[Note, bool]]:
        """The entries of its index then, or of its folder; and the entries added later. Each says if it is later."""
        yield from ((self._placed(note), False) for note in self.supplied.notes if note.kind != "skill")
        for index in self._of_role("index"):
            then = text_at(index, max(time, index.versions[0].since))
            later = index.versions[-1].text if index.versions[-1].since > time else None
            for text, is_later in ((then, False), (later, True)):
                yield from ((note, is_later) for note in self._entries(index, self._split(client, text or "")[0]))

    def never_offered(self, client: Client) -> Iterator[Note]:
        """What a flaw keeps from the agent today."""
        for index in self._of_role("index"):
            shown, dropped = (self._entries(index, part) for part in self._split(client, index.versions[-1].text or ""))
            labels = {note.label for note in shown}
            yield from (replace(note, flaws=("past_index_cut",)) for note in dropped if note.label not in labels)
        for file in self._skill_files(client):
            if (text := file.versions[-1].text) is not None and not (entry := self.entry(client, file, text)).readable:
                yield replace(self.skill_note(entry, file), flaws=("bad_front_matter",))

    def _split(self, client: Client, text: str) -> tuple[str, str]:
        """Only a client's own index is cut. One of the user's, as for a hook, is not."""
        return client.notes.split_index(text) if self.supplied.memory_of is not None else (text, "")

    def _entries(self, index: SuppliedFile, text: str) -> list[Note]:
        notes = memory_notes(InstructionFile(self.on_disk(index), "memory", text), as_written=True)
        owner = self.owner if self.supplied.memory_of is None else "user"
        return [self._placed(replace(note, owner=owner)) for note in notes]

    def _placed(self, note: Note) -> Note:
        """Outside the study's projects the notes may be copies, so only their paths' last segments must match."""
        name = normalise(note.name, self.supplied.folder) if self._index_is_in_place else note.name
        return replace(note, name=name, label=name)

    def files_of(self, note: Note, project: str, client: Client) -> list[SuppliedFile]:
        """The files that may be this note, the likeliest first."""
        if note.kind == "skill":
            by_key = self._skills_by_path if note.origin else self._named_skills(client)
            file = by_key.get(note.origin or note.name) or by_key.get(_after(project, note.origin))
            return [file] if file else []
        namesakes = self._by_name.get(file_key(note.name), ())
        fitting = [file for file in namesakes if self._is(note, project, file)]
        # Only for a link whose instruction file was read is it known that the likeliest place holds no such file.
        if not fitting and note.other_name and self.index_of(note, project):
            fitting = [file for file in namesakes if may_mean(note, project, normalise(file.path, project))]
        return sorted(fitting, key=lambda file: (file.versions[-1].text is None, -len(file.path)))

    def _is(self, note: Note, project: str, file: SuppliedFile) -> bool:
        if matches(note.name, self._in(project, file)) or matches(note.name, self.on_disk(file)):
            return True
        folder = self.supplied.folder
        return (
            folder is not None
            and not self._index_is_in_place
            and matches(_after(folder, self.on_disk(file)), note.name)
        )

    def index_of(self, note: Note, project: str) -> str | None:
        """The path on this machine of the index or the instruction file that names this note."""
        files = self._by_name.get(file_key(note.origin), ())
        own = (file for file in files if note.origin in (self._in(project, file), self.on_disk(file)))
        return next(map(self.on_disk, own), None)

    def _of_role(self, role: str) -> Iterator[SuppliedFile]:
        return (file for file in self.supplied.files if file.role == role)

    def _skill_files(self, client: Client) -> Iterator[SuppliedFile]:
        return (file for file in self._of_role("skill") if not file.clients or client.id in file.clients)

    def _named_skills(self, client: Client) -> dict[str, SuppliedFile]:
        if client not in self._skills_by_name:
            files = sorted(self._skill_files(client), key=lambda file: file.versions[-1].text is None)
            self._skills_by_name[client] = {
                SKILL_PREFIX + self.entry(client, file, last_text(file)).name: file for file in reversed(files)
            }
        return self._skills_by_name[client]

    @cached_property
    def _skills_by_path(self) -> dict[str, SuppliedFile]:
        return {path: file for file in self._of_role("skill") for path in (file.path, self.on_disk(file))}

    @cached_property
    def _by_name(self) -> dict[str, list[SuppliedFile]]:
        by_name: dict[str, list[SuppliedFile]] = {}
        for file in (file for file in self.supplied.files if file.role != "skill"):
            by_name.setdefault(file_key(file.path), []).append(file)
        return by_name


def _after(folder: str, path: str) -> str:
    return path.removeprefix(f"{folder}/")


def _text_in_format_2(texts: Mapping[str, str], note: Note) -> str | None:
    """By the longest path that fits."""
    fitting = [name for name in texts if name == note.label or (note.kind != "skill" and matches(name, note.label))]
    return texts[max(fitting, key=len)] if fitting else None


def source_for(supplied: Supplied, projects: Collection[str]) -> Source:
    if supplied.found_for:
        # A later session in a folder above can make what was a project a part of another.
        merged = [folder for folder in supplied.found_for if folder not in projects]
        above = (project for project in projects for folder in merged if is_within(folder, project))
        return Source(supplied, frozenset((*supplied.found_for, *above)))
    if supplied.memory_of is not None:
        own = {project for project in projects if folder_name(project) == supplied.memory_of}
    elif (root := supplied.root) is not None:
        holding = [project for project in projects if is_within(root, project)]
        own = {project for project in projects if is_within(project, root)} or set(sorted(holding, key=len)[-1:])
    else:
        own = set()
    return Source(supplied, frozenset(own) or None)


class FromFiles(NamedTuple):
    """What the disk adds to one session's catalogue."""

    notes: tuple[Note, ...] = ()
    """Skills and memory entries."""
    later: frozenset[str] = frozenset()
    """The labels of the memory entries that were added to their index after the session began."""
    files: tuple[InstructionFile, ...] | None = None
    """None where they are not known."""
    are_copies: bool = False
    """The instruction files lie in none of the study's projects."""


class OnDisk:
    """All that is known from the disk of one project, as one client would read it."""

    def __init__(self, project: str, client: Client, filling: Sequence[Source], known: Sequence[Source]) -> None:
        """`filling` complete a catalogue. `known` only say more of the notes that are in it, the likeliest first."""
        self._project, self._client = project, client
        self._filling, self._known = ([s for s in group if s.is_for(project, client)] for group in (filling, known))
        self._files: dict[Note, tuple[Source, SuppliedFile] | None] = {}

    def adds(self, time: int, version: str, held: Collection[CataloguePart], *, has_index: bool) -> FromFiles:
        """For a session whose transcript holds the `held` parts. It always wins, since only it is of that day."""
        client, stored = self._client, self._client.stored(version)

        def lacking(part: CataloguePart) -> list[Source]:
            """Where a client stores a part and the transcript has none, there was none, unless the user says so."""
            return [s for s in self._filling if part not in held and not (s.supplied.found_for and part in stored)]

        off = {SKILL_PREFIX + name for s in self._filling for name in s.supplied.unlisted_skills.get(client.id, ())}
        notes: dict[str, Note] = {}
        for note in (note for source in lacking("skills") for note in source.skills(client, time)):
            if note.name not in off:
                notes.setdefault(note.name, note)
        later = set()
        for source in self._filling:
            # The client's own index is stored with the instructions. An index of the user's, as for a hook, never is.
            is_clients = source.supplied.memory_of is not None and source not in lacking("instructions")
            is_stored = is_clients or (has_index and file_key(source.supplied.source) in ("memory.md", "memory"))
            for note, is_later in () if is_stored else source.memories(client, time):
                if notes.setdefault(note.name, note) is note and is_later:
                    later.add(note.label)
        stood = [(s, s.instruction_files(self._project, time, version)) for s in lacking("instructions")]
        excluded = [pattern for s in self._filling for pattern in s.supplied.excluded_files.get(client.id, ())]
        files = {file.path: file for _, files in stood for file in files or ()}
        kept = (file for file in files.values() if not any(fnmatchcase(file.path, pattern) for pattern in excluded))
        return FromFiles(
            tuple(notes.values()),
            frozenset(later),
            tuple(kept) if any(files is not None for _, files in stood) else None,
            any(s.projects is None and s.supplied.root is not None for s, files in stood if files is not None),
        )

    def file_of(self, note: Note) -> tuple[Source, SuppliedFile] | None:
        """Of several skills of one name, it is the one whose description the agent was given."""
        if note not in self._files:
            found = [(s, file) for s in self._known for file in s.files_of(note, self._project, self._client)]
            if note.kind == "skill":
                found.sort(key=lambda pair: not self._was_described_as(pair[0], pair[1], note.about))
                if (
                    note.owner == "client"
                    and found
                    and not self._was_described_as(found[0][0], found[0][1], note.about)
                ):
                    found = []  # The agent had the built-in skill, and this one of its name came later.
            self._files[note] = found[0] if found else None
        return self._files[note]

    def _was_described_as(self, source: Source, file: SuppliedFile, about: str) -> bool:
        texts = (version.text for version in file.versions if version.text is not None)
        start = " ".join(about.split()).removesuffix("…")
        return any(source.entry(self._client, file, text).about.startswith(start) for text in texts)

    def complete(self, note: Note) -> Note:
        """The note with what its file says of it today."""
        if note.kind != "skill":
            origins = (source.index_of(note, self._project) for source in self._known)
            note = replace(note, origin=next(filter(None, origins), note.origin))
        if (found := self.file_of(note)) is None:
            return note
        source, file = found
        is_there = file.versions[-1].text is not None
        path = source.on_disk(file) if is_there else ""
        real_file = file.real_path and normalise(file.real_path, self._project)
        note = replace(note, file=path, length=file.length, fingerprint=file.fingerprint, real_file=real_file)
        if note.other_name and any(version.text is not None for version in file.versions):
            note = replace(note, other_name=normalise(file.path, self._project))
        if note.kind != "skill":
            was_deleted = file.versions[-1].since > 0
            is_dead = file.dead and (was_deleted or not note.in_passing)
            return replace(note, flaws=(*note.flaws, "dead_link")) if is_dead else note
        entry = source.entry(self._client, file, last_text(file))
        return replace(
            note,
            about=note.about or entry.about[:LONGEST_DESCRIPTION],
            origin=source.on_disk(file),
            owner=note.owner if file.imported else source.owner,
            flaws=note.flaws if entry.readable or not is_there else (*note.flaws, "bad_front_matter"),
        )

    def never_offered(self) -> Iterator[Note]:
        return (note for source in self._known for note in source.never_offered(self._client))

    def text_of(self, note: Note, time: int) -> str | None:
        """Its whole text as it stood then."""
        if found := self.file_of(note):
            return text_from(found[1], time) if found[0].supplied.whole else None
        return next(filter(None, (_text_in_format_2(source.supplied.texts, note) for source in self._known)), None)
