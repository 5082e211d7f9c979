"""What a transcript says happened: facts, kept apart from any reading of them."""

from typing import Literal

from frozen.records import Record

READER_RULES = 3
"""The version of the rules by which a file becomes events. It rises when the same bytes would give other facts.

Under rules 1 there are only prompts, deliveries, calls and mentions, with no sender, model or output.
Under rules 2 a prompt has no `last_words`, and no `branch`, and is never `unanswered` or `interrupted`.
"""

Sender = Literal["person", "schedule", "agent", "client"]
"""`agent` is another agent. `client` is a notification, or a command that the client answers itself."""
Unanswered = Literal["interrupted", "usage_limit", "api_error"]


class _Event(Record, frozen=True, tag_field="event"):
    id: str
    """The client's own id, which a fork's copy shares with its original."""
    session: str
    time: int
    line: int


WAKE_UPS = (
    "<task-notification",
    "<agent-notification>",
    "<bash-notification>",
    "<subagent_notification>",
    "<system_notification>",
    "[SYSTEM NOTIFICATION",
    "Stop hook feedback:\n",
)
"""How the prompts begin with which a client wakes the agent to go on with its work."""


class Prompt(_Event, frozen=True, tag="prompt"):
    """Text that reached the main thread as a prompt. A person's is stored without what an app put around it."""

    text: str
    version: str = ""
    queued: bool = False
    """It arrived in the middle of a turn, and so starts none."""
    command: bool = False
    """A command of the client's own, which fires no hook."""
    sender: Sender | None = None
    """Who sent it. None where its row does not say, which is how older clients store a person's prompt."""
    skill: str | None = None
    """The skill or custom command that the person typed, as `/name` or `$name`."""
    model: str = ""
    """The model that answered it."""
    reply_id: str = ""
    """The API's id of the reply that came straight after it, which a replayed copy keeps."""
    last_words: str = ""
    """The last 700 characters of the agent's last message before it."""
    unanswered: Unanswered | None = None
    """What stopped its turn before the agent had finished a message or made one tool call that succeeded."""
    interrupted: bool = False
    """The person stopped its turn, however much had been done by then."""
    branch: str = ""
    """The git branch of the session's folder when it came, where the client stores one with each prompt."""

    @property
    def by_person(self) -> bool:
        return not self.command and self.sender in (None, "person")

    @property
    def resumes_work(self) -> bool:
        """It wakes the agent to go on with what it was doing, as when its task in the background has ended."""
        return self.sender != "person" and self.text.lstrip().startswith(WAKE_UPS)

    @property
    def continues_turn(self) -> bool:
        return self.queued or self.resumes_work


class Delivery(_Event, frozen=True, tag="delivery"):
    """What became of the output of one hook that ran for a prompt, or at the start of a session."""

    prompt: str | None
    """The id of the prompt that it answered."""
    status: Literal["shown", "truncated", "failed", "timed_out", "blocked", "person_only"]
    """`person_only` is a `systemMessage`, which the client shows to the person and never to the model."""
    text: str = ""
    """What the model saw."""
    unseen: str = ""
    """What the hook printed, where the model did not see all of it; for a blocked prompt, that prompt."""
    at_start: bool = False
    """It came from a SessionStart hook. `prompt` is then the one that the model answered next."""


class Output(Record, frozen=True):
    """As much of a command's output as is needed to tell which files it showed. It holds no file's text."""

    parts: tuple[str | int | None, ...] = ()
    """In order: a line that the command itself echoed, a count of other characters, or None where the client cut it."""
    errors: tuple[str, ...] = ()
    """The lines that are error messages of the command's programs. They are not among `parts`."""
    saved_to: str | None = None
    """The file in which the client put the whole of an output that it cut."""
    lines: int = 0
    """How many lines it has, blank ones included."""
    skills: tuple[str, ...] = ()
    """For a command with a wildcard: the name in each skill's front matter that it printed, or "" for one with none."""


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
    """Under reader rules 1, the lines of a command's output that say a file could not be read."""
    shown: tuple[str, ...] = ()
    """The paths that a command showed, where the command itself is not kept."""
    globs: tuple[str, ...] = ()
    """Likewise, its patterns."""
    subagent: bool = False
    subject: str | None = None
    """The skill or the type of subagent that was called."""
    text: str | None = None
    """In a detailed scan only: what was written, an edit as a diff, or a whole file that was read."""
    api_id: str = ""
    """The API's ids of the reply and of the call, which a replayed copy keeps."""
    output: Output | None = None
    """Of a command that ran and may have read a file, or of a Read that showed no text."""
    unchanged: bool = False
    """A Read that was answered with a stub, which refers the model to an earlier read."""
    paths: tuple[str, ...] = ()
    """For a tool that is not the client's own, each value in its input that could be a file's name."""
    unreadable: bool = False
    """The call is in a form that the reader does not know, so it may have shown any file."""
    perhaps: tuple[str, ...] = ()
    """Beside `shown`, the paths of which the command did not tell whether it showed them."""
    is_diff: bool = False
    """`text` is a diff, and not a whole file."""
    briefed: int = 0
    """For a subagent's call: when that subagent was last given a task. Zero where its rows do not say."""
    agent: str = ""
    """For a subagent's call: which subagent made it, where its rows say."""
    lines: tuple[int, ...] = ()
    """The hashes of the lines of the skill that it loaded, among which may be a file's."""
    found: tuple[str, ...] = ()
    """The files that a search's output names, as it spells them."""
    searched: tuple[tuple[str, int], ...] = ()
    """Each Markdown file of which a search printed several lines, with their number."""
    not_there: bool = False
    """A Read failed because there was no such file."""
    half_lost: bool = False
    """A damaged line of its turn may be its missing result, or the missing call of this result."""


class Mention(_Event, frozen=True, tag="mention"):
    """A file that the user put in the conversation with an @-mention. It is no open."""

    path: str


class Attached(_Event, frozen=True, tag="attached"):
    """A file or a skill whose text the client put before the model. It is no open."""

    path: str | None = None
    skill: str | None = None
    typed: bool = False
    """The person asked for this skill by name."""
    subagent: bool = False
    """It went to a subagent, and not to the main conversation. The next two are then as in a `Call`."""
    briefed: int = 0
    agent: str = ""
    lines: tuple[int, ...] = ()
    """The hashes of a skill's lines. With no `path` or `skill`, those of a hook's words, a task or a system prompt."""
    by_hook: bool = False


class Compaction(_Event, frozen=True, tag="compaction"):
    """The main conversation was replaced by a summary."""

    preserved: tuple[str, ...] = ()
    """The ids of the events that stayed in it word for word."""
    prompt: str | None = None
    """The id of the prompt that was waiting for its first reply, which therefore never had what was removed."""


class Clearing(_Event, frozen=True, tag="clearing"):
    """The client took the results of some calls out of the main conversation, to make room."""

    calls: tuple[str, ...]


class Rewind(_Event, frozen=True, tag="rewind"):
    """The main conversation went back to an earlier point, and goes on from there as a new branch."""

    to: str | None
    """The id of the last event that it still holds; None where it holds none."""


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
    consulted: bool = False
    """The server ran this step inside another reply, as when it consults a second model. It has only tokens."""


class HookRun(_Event, frozen=True, tag="hook"):
    """A hook of any event that left a trace. In a detailed scan only."""

    name: str


class ListedSkill(Record, frozen=True):
    name: str
    """Without the prefix `skill:`. A plugin's skill is `plugin:name`."""
    about: str
    path: str | None = None
    """Its SKILL.md, where the listing says."""
    alias: str | None = None
    """A second name that loads it."""
    built_in: bool = False
    """The listing says that it comes with the client."""


class Listing(_Event, frozen=True, tag="listing"):
    """The skills that the main thread was told of."""

    skills: tuple[ListedSkill, ...]
    adds: bool = False
    """It adds to the listing in force, and does not replace it."""
    prompt: str | None = None
    """The id of the earlier prompt from which it applies: the client stores it after that prompt, before any reply."""


class InstructionFile(Record, frozen=True):
    path: str
    kind: Literal["user", "project", "memory"]
    """`memory` is the memory index."""
    text: str


class Instructions(_Event, frozen=True, tag="instructions"):
    """Instruction files that the client put before the main thread."""

    files: tuple[InstructionFile, ...]
    adds: bool = False
    """A subfolder's file or a path-scoped rule, attached in the middle of a turn beside those in force."""
    prompt: str | None = None
    """As for a listing. Where it is None, the files apply from their own place among the events."""
    amends: bool = False
    """It holds only the files that have changed, as after a resume. The others stay in force."""
    removed: tuple[str, ...] = ()
    """With `amends`, the paths of those that no longer are."""


Event = (
    Prompt
    | Delivery
    | Call
    | Mention
    | Attached
    | Compaction
    | Clearing
    | Rewind
    | Listing
    | Instructions
    | Reply
    | HookRun
)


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
    worktrees: dict[str, str] = {}
    """For each git worktree that the client says it entered, the folder of the main checkout."""
    continued_in: str | None = None
    """The session under whose id it went on, when it was sent to the background."""
    unmarked_machine_prompts: int = 0
    """Prompts that no person sent, though their text does not show it."""
    forked_from: str | None = None
    """The session whose history this one may begin by replaying."""


class Transcript(Record, frozen=True):
    """One transcript file."""

    source: str
    """The file's name, without folders."""
    client: str
    """The id of the client that wrote it. Otherwise `kept` for the hook's kept opens, `unrecognised` or `empty`."""
    sha256: str = ""
    """In the place of `blake3`: of a file that 1.0.0 read, or of the files from which opens were kept."""
    spans: tuple[Span, ...] = ()
    events: tuple[Event, ...] = ()
    damage: dict[str, int] = {}
    """Counts by kind of damage."""
    unknown_rows: dict[str, int] = {}
    """Counts by type of the rows that were passed over."""
    copied_until: int = 0
    """The time of its last row that names another session, as a fork's copied rows do; 0 where there is none."""
    reader_rules: int = 1
    """The `READER_RULES` under which it was read."""
    replayed: int = 0
    """How many of its first events the file itself shows to be a fork's replay of its original."""
    blake3: str = ""
    """The hash of its bytes, once unpacked. SHA-256 would take a fifth of the time of reading it."""

    @property
    def content_hash(self) -> str:
        return self.blake3 or self.sha256
