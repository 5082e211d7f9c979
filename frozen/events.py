"""What a transcript says happened: facts, kept apart from any reading of them."""

from typing import Literal

from frozen.records import Record


class _Event(Record, frozen=True, tag_field="event"):
    id: str
    """The client's own id, which a fork's copy shares with its original."""
    session: str
    time: int
    line: int


class Prompt(_Event, frozen=True, tag="prompt"):
    """Text that reached the main thread as a prompt, as the hook saw it."""

    text: str
    version: str = ""
    queued: bool = False
    """It arrived in the middle of a turn, and so starts none."""
    command: bool = False
    """A command of the client's own, which fires no hook."""
    sender: Literal["person", "schedule", "agent", "client"] | None = None
    """Who sent it; None where its row does not say."""
    skill: str | None = None
    """The skill that the person typed as a slash command."""
    model: str = ""
    """The model that answered it."""


class Delivery(_Event, frozen=True, tag="delivery"):
    """What became of one prompt hook's output."""

    prompt: str | None
    """The id of the prompt that it answered."""
    status: Literal["shown", "truncated", "failed", "timed_out", "blocked"]
    text: str = ""
    """What the model saw."""
    unseen: str = ""
    """What the hook printed, where the model did not see all of it; for a blocked prompt, that prompt."""


class Call(_Event, frozen=True, tag="call"):
    """A tool call, at the time and line where the agent made it."""

    tool: str
    ok: bool | None = True
    """None where the transcript holds no result."""
    path: str | None = None
    command: str | None = None
    cwd: str | None = None
    background: bool = False
    """The command's output did not come back with the call."""
    complaints: tuple[str, ...] = ()
    """Lines of a command's output that say a file could not be read."""
    shown: tuple[str, ...] = ()
    """The paths that a command showed, where the command itself is not kept."""
    globs: tuple[str, ...] = ()
    subagent: bool = False
    subject: str | None = None
    """The skill or the type of subagent that was called."""
    text: str | None = None
    """In a detailed scan only: what was written, or a whole file that was read."""


class Mention(_Event, frozen=True, tag="mention"):
    """A file that the user put in the conversation with an @-mention. It is no open."""

    path: str


class Tokens(Record, frozen=True):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_creation: int = 0


class Reply(_Event, frozen=True, tag="reply"):
    """One reply of the model, however many rows hold it. In a detailed scan only."""

    model: str
    tokens: Tokens
    text: str = ""
    subagent: bool = False


class HookRun(_Event, frozen=True, tag="hook"):
    """A hook of any event that left a trace. In a detailed scan only."""

    name: str


class ListedSkill(Record, frozen=True):
    name: str
    """Without the prefix `skill:`. A plugin's skill is `plugin:name`."""
    about: str
    path: str | None = None
    """Its SKILL.md, where the listing says."""


class Listing(_Event, frozen=True, tag="listing"):
    """The skills that the main thread was told of. It applies from the prompt before it, if no reply came between."""

    skills: tuple[ListedSkill, ...]
    adds: bool = False
    """It adds to the listing in force, and does not replace it."""


class InstructionFile(Record, frozen=True):
    path: str
    kind: Literal["user", "project", "memory"]
    """`memory` is the memory index."""
    text: str


class Instructions(_Event, frozen=True, tag="instructions"):
    """Instruction files that the client put before the main thread. They apply from when a listing would."""

    files: tuple[InstructionFile, ...]
    adds: bool = False
    """A subfolder's file or a path-scoped rule, attached in the middle of a turn beside those in force."""


Event = Prompt | Delivery | Call | Mention | Reply | HookRun | Listing | Instructions


class Span(Record, frozen=True):
    """The rows that one file holds of one session."""

    session: str
    first: int
    last: int
    main: bool = True
    """It holds the main thread, and not only a subagent."""
    subagents: bool = False
    """It holds a subagent's rows."""
    understood: bool = True
    """False where its tool calls are in a form that this version cannot read."""
    sensitive: bool = False
    """The hook saw it touch a path that its own settings mark as sensitive."""
    versions: tuple[str, ...] = ()
    cwd: str | None = None
    branch: str | None = None
    entrypoint: str | None = None


class Transcript(Record, frozen=True):
    """One transcript file."""

    source: str
    """The file's name, without folders."""
    client: Literal["claude-code", "codex", "kept", "unrecognised", "empty"]
    sha256: str
    spans: tuple[Span, ...] = ()
    events: tuple[Event, ...] = ()
    damage: dict[str, int] = {}
    """Counts by kind of damage."""
    unknown_rows: dict[str, int] = {}
    """Counts by type of the rows that were passed over."""
    copied_until: int = 0
    """The time of its last row that names another session, as a fork's copied rows do; 0 where there is none."""
