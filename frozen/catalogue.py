"""The catalogue: the notes, or the written rules, that an agent was told of."""

from typing import Literal, get_args

from msgspec import field

from frozen.records import Record

NoteKind = Literal["skill", "memory", "link"]
"""A skill, an entry of the memory index, or a file that an instruction file points to."""

NOTE_KINDS: tuple[NoteKind, ...] = get_args(NoteKind)

Owner = Literal["project", "user", "plugin", "client"]
"""Whose note it is. The client's own come with the program, and the user can neither reword nor remove them."""

Flaw = Literal["dead_link", "name_only", "past_index_cut", "bad_front_matter", "duplicate"]
"""What keeps a note from being offered to the agent as its author meant."""

FLAW_MEANS: dict[Flaw, str] = {
    "dead_link": "the file is not there",
    "name_only": "the client listed this skill by its name alone, as it does when the listing is too long",
    "past_index_cut": "its line is past the point at which the client cuts the memory index",
    "bad_front_matter": "the client cannot read its front matter",
    "duplicate": "it is a second copy of another skill",
}

SKILL_PREFIX = "skill:"
OWN_SKILL = "blind-census:census"
"""The skill of this toolkit's plugin, which no study counts."""
CHARACTERS_PER_TOKEN = 4
"""The rule of thumb by which a line is priced. No tokenizer is at hand, and each model has its own."""


class Described(Record, frozen=True):
    """One entry of a catalogue, as a judge or a rater is shown it."""

    name: str
    about: str
    """A note's description, or a written rule's text."""


class Note(Record, frozen=True):
    """One entry of a catalogue: a name that the agent was given, and whose text it had to load itself."""

    name: str
    """`skill:NAME`, or the path that a read must match: absolute, or only its last segments where no more is known."""
    kind: NoteKind
    about: str
    """Its description, as the agent saw it."""
    characters: int
    """The length of its line in the listing, the index or the instruction file."""
    label: str
    """What the report calls it. Entries with one label are one note, in whichever project or checkout."""
    origin: str = ""
    """The file that its description comes from, where that is known. A private file's descriptions are private."""
    owner: Owner | None = None
    """None where it is not known."""
    flaws: tuple[Flaw, ...] = ()
    file: str = ""
    """The note's own file on this machine, where a freeze found one."""
    line: str = ""
    """For a memory entry or a link, the text in `origin` that names it."""
    copy_of: str = ""
    """For a `duplicate`, the name of the skill that stands for both copies."""
    length: int = 0
    """The number of lines in `file`."""
    in_passing: bool = False
    """The instructions only mention this file, as an example perhaps, and nowhere send the reader to it."""
    other_name: str = ""
    """A path in a subfolder's file need not start in that folder. This is from the root, or where it was found."""
    fingerprint: tuple[int, ...] = ()
    """That of `file`, by which its text is known inside another text."""
    real_file: str = ""
    """Where its path leads through a symbolic link, the file at the end of that."""

    @property
    def names(self) -> tuple[str, ...]:
        """A read that matches any of these shows it."""
        return (self.name, self.other_name) if self.other_name else (self.name,)


class FileVersion(Record, frozen=True):
    since: int
    """When it was committed. Zero for a file with no history, which is taken as it stands."""
    text: str | None
    """None where the file did not exist."""


class SuppliedFile(Record, frozen=True):
    """A file that a freeze read from the disk, with its earlier versions."""

    path: str
    """From the root of its project; absolute for a file outside one."""
    versions: tuple[FileVersion, ...]
    """Oldest first. Without `Supplied.whole`, a skill has only its opening, and a `note` has empty texts."""
    imported: bool = False
    """It is in force only while a file in force imports it, or where a transcript says so."""
    role: Literal["instructions", "index", "skill", "note"] = "instructions"
    """A `note` is a file that an index or an instruction file names, or one in a folder of notes."""
    skill: str = ""
    """A skill's name by its place, without its plugin's."""
    clients: tuple[str, ...] = ()
    """The ids of the clients that look for a skill in this place. Empty for any client."""
    by_date: bool = False
    """Git does not know it, so it is taken to have begun at its date. It may be older, and only edited then."""
    length: int = 0
    """Its number of lines today."""
    dead: bool = False
    """It is not there, and an index or an instruction file names it today."""
    fingerprint: tuple[int, ...] = ()
    """The hashes of its longest lines today."""
    real_path: str = ""
    """Where `path` leads through a symbolic link, the file at the end of that, in the same form."""


class Supplied(Record, frozen=True):
    """What one place on the disk held when it was frozen. All of it is private."""

    source: str
    """The path that was named or found, made absolute."""
    root: str | None = None
    """The folder of the project that it lies in; None for the user's own notes, which every project is told of."""
    memory_of: str | None = None
    """For Claude Code's own memory index: the name of the folder that the client keeps for that project."""
    folder: str | None = None
    """For an index or a folder of notes: the folder from which their names start."""
    notes: tuple[Note, ...] = ()
    """Those of a folder of notes. Format 2 also kept here the skills and an index's entries, as of the freeze."""
    files: tuple[SuppliedFile, ...] = field(default=(), name="instructions")
    texts: dict[str, str] = {}
    """In format 2 alone: each note's text, by its name, or for a linked file by its path from `root`."""
    whole: bool = False
    """With `--evidence`, `files` have their whole texts."""
    found_for: tuple[str, ...] = ()
    """The projects for which the freeze found it by itself. Empty for a path that `--notes` named."""
    client: str | None = None
    """The id of the only client that reads it, as for that client's own folder."""
    plugin: str | None = None
    unlisted_skills: dict[str, tuple[str, ...]] = {}
    """By a client's id, the skills that its settings here turn off."""
    excluded_files: dict[str, tuple[str, ...]] = {}
    """Likewise, shell patterns for the instruction files that they turn off."""


RemedyKind = Literal["repair", "trigger", "description", "hook_rule"]


class NoteChange(Record, frozen=True):
    """A change to how a note is offered, with the sessions on each side of it by their numbers."""

    kind: RemedyKind | Literal["edit"]
    """`edit` is one that the user made by hand."""
    week: str
    before: tuple[int, ...]
    after: tuple[int, ...]
    undone: bool = False


class NoteFacts(Record, frozen=True):
    """What anyone may know of a note. It holds no text."""

    kind: NoteKind
    tokens: int
    """An estimate of what its line adds to every session in which it is listed."""
    typed: int = 0
    """How often a person ran this skill by typing its name. Those prompts are no rows."""
    owner: Owner | None = None
    """None where it is not known."""
    flaws: tuple[Flaw, ...] = ()
    """As of the last prompt at which it was in force, or as of the last freeze for a file on this machine."""
    offered: bool = True
    """False for a note that its flaw kept from the agent at every prompt. No row holds it."""
    current: bool = True
    """It was in force at the last prompt of some project."""
    other_loads: int = 0
    """The turns that loaded it where no row shows that, as a slash command's, or one whose outcome is unknown."""
    typed_in_prompts: int = 0
    """How often a person named this skill inside a prompt, and the client loaded it."""
    last_used: str = ""
    """The last day on which it was loaded or typed."""
    changes: tuple[NoteChange, ...] = ()
    in_passing: bool = False


CataloguePart = Literal["skills", "instructions"]
"""The two things that a transcript may lack: the listing of skills, and the instruction files with the memory index."""

SOURCE_OF: dict[NoteKind, CataloguePart] = {"skill": "skills", "memory": "instructions", "link": "instructions"}
