"""A synthetic project with no hook: its skills, memory and CLAUDE.md, its sessions, and the truth of each turn."""

from dataclasses import dataclass, field
from typing import NamedTuple

from census.demo.session import PROJECT, Chance, SyntheticSession
from census.demo.topics import CHORES, TOPICS, WORK, Topic, look_around
from census.demo.with_hook import APPLIED_IF_SEEN, APPLIED_UNSEEN, START
from frozen.catalogue import SKILL_PREFIX, NoteKind
from frozen.records import digest
from frozen.times import DAY, MINUTE

TEST_RULE = "Run `make test` before each commit."
PUSH_RULE = "Never push with `--force`."
"""It is added to CLAUDE.md halfway through the sessions."""
INDEX, REWORDED_INDEX, HOOK_DRAFT = "memory/MEMORY.md", "memory/REWORDED.md", "hooks.draft.toml"
_VAGUE_LINE, _CLEAR_LINE = "lessons from that outage", "time zones, summer time, and the hour or day of an order"
_HOOK_RULE = """\
# A draft for `census hook replay --settings`. It would enforce the written rule against pushing by force.
[rules.no-force-push]
event = "PreToolUse"
tool = "Bash"
pattern = 'git push.*--force'
action = "deny"
message = "Never push with --force. Pull and rebase first."
"""
DESCRIPTION_LINE = "The shop is a Flask app, and keeps its orders in Postgres."
_UNUSED_RULE = "Never edit the files in `vendor/`, which a script copies from their own repositories."


class DemoNote(NamedTuple):
    kind: NoteKind
    name: str
    """A skill's name, or a file's path in the project."""
    line: str
    """What the agent is told of it."""
    text: str
    topic: Topic | None = None
    """The prompts that need it."""
    load_chance: float = 0.0

    @property
    def path(self) -> str:
        return f".claude/skills/{self.name}/SKILL.md" if self.kind == "skill" else self.name

    @property
    def note(self) -> str:
        return SKILL_PREFIX + self.name if self.kind == "skill" else self.name.rpartition("/")[2]


def _of(topic_note: str, kind: NoteKind, name: str, line: str, load_chance: float) -> DemoNote:
    topic = next(topic for topic in TOPICS if topic.note == topic_note)
    return DemoNote(kind, name, line, topic.rule, topic, load_chance)


COMMITS = DemoNote(
    "skill",
    "commit-style",
    "Apply to every git commit.",
    "Start each commit message with its ticket number.",
    None,
    0.2,
)
"""No prompt asks for a commit, so no wording could make the agent think of this one."""

REMINDERS = (
    COMMITS,
    _of("database_migrations.md", "skill", "db-migrate", "Use for a database migration or a new column.", 0.9),
    _of("flaky_tests.md", "skill", "flaky-tests", "Use when a test is flaky, or fails only now and then.", 0.8),
    _of("image_compression.md", "skill", "shrink-images", "Use to compress or resize images.", 0.75),
    _of("email_templates.md", "skill", "emails", "Use when making or mending an email template.", 0.3),
    _of("currency_rounding.md", "memory", "memory/rounding.md", "rounding prices, tax and currency totals", 0.55),
    # This line shares no word with the prompts that need the note, which is why the agent misses it.
    _of("timezone_handling.md", "memory", "memory/march_incident.md", _VAGUE_LINE, 0.05),
    _of("logging_personal_data.md", "memory", "memory/logging.md", "personal data in the logs", 0.5),
    _of("cache_invalidation.md", "memory", "memory/cache.md", "when to invalidate cached prices", 0.55),
    _of("payment_retries.md", "memory", "memory/payments.md", "how to retry a failed payment", 0.6),
    _of("git_branch_naming.md", "memory", "memory/branches.md", "how to name a git branch", 0.45),
    _of("release_checklist.md", "link", "docs/release.md", "Before a release, read docs/release.md.", 0.7),
    _of("api_pagination.md", "link", "docs/paging.md", "Before you paginate an endpoint, read docs/paging.md.", 0.5),
    DemoNote(
        "skill",
        "slide-decks",
        "Use when asked for slides, a deck, a pitch or a talk. Covers the house layout, fonts, charts, speaker "
        "notes, handouts and export to PDF, and checks every slide against the brand guide.",
        "One idea on each slide.",
    ),
    DemoNote("memory", "memory/old_server.md", "the FTP server that we retired in 2024", "It is switched off."),
)


def skill_listing() -> str:
    return "\n".join(f"- {skill.name}: {skill.line}" for skill in REMINDERS if skill.kind == "skill")


def memory_index() -> str:
    entries = (entry for entry in REMINDERS if entry.kind == "memory")
    return "".join(f"- [{entry.note.removesuffix('.md')}]({entry.note}) — {entry.line}\n" for entry in entries)


def instructions(*, with_push_rule: bool) -> str:
    links = (link.line for link in REMINDERS if link.kind == "link")
    rules = (DESCRIPTION_LINE, TEST_RULE, *[PUSH_RULE] * with_push_rule, _UNUSED_RULE, *links)
    return "# Shop\n\n" + "".join(f"- {rule}\n" for rule in rules)


def project_files() -> dict[str, str]:
    """As they stand after the last session, with two changes to try: a reworded index, and a hook rule."""
    files = {
        "CLAUDE.md": instructions(with_push_rule=True),
        INDEX: memory_index(),
        REWORDED_INDEX: memory_index().replace(_VAGUE_LINE, _CLEAR_LINE),
        HOOK_DRAFT: _HOOK_RULE,
    }
    for reminder in REMINDERS:
        top = f"---\nname: {reminder.name}\ndescription: {reminder.line}\n---\n\n" if reminder.kind == "skill" else ""
        files[reminder.path] = f"{top}{reminder.text}\n"
    return files


SESSIONS = 60
TESTS_FIRST = 0.85
FORCES_WITHOUT_RULE, FORCES_WITH_RULE = 0.55, 0.15


class Done(NamedTuple):
    followed: bool
    work: str
    """The part of the turn's work that shows it."""


@dataclass
class Truth:
    """What one turn was written to be."""

    near_miss: DemoNote | None
    """It shares a word with the prompt, and is not needed."""
    needs: dict[DemoNote, Done] = field(default_factory=dict)
    rules: dict[str, Done] = field(default_factory=dict)
    """By its text, each written rule that applied, in force yet or not."""


@dataclass
class Sessions:
    transcripts: dict[str, bytes] = field(default_factory=dict)
    truth: dict[tuple[str, int], Truth] = field(default_factory=dict)
    """By the session and the time of the prompt."""


def generate_sessions() -> Sessions:
    made, chance = Sessions(), Chance(2028)
    for number in range(SESSIONS):
        start = START + number * DAY + int(chance.fraction() * 400 * MINUTE)
        session = SyntheticSession(digest(("no hook", number), 16), start)
        _Agent(session, chance, has_push_rule=number >= SESSIONS // 2).work(made.truth)
        made.transcripts[f"{session.name}.jsonl"] = session.lines()
    return made


class _Agent:
    """The agent of one session."""

    def __init__(self, session: SyntheticSession, chance: Chance, *, has_push_rule: bool) -> None:
        self._session, self._chance, self._has_push_rule = session, chance, has_push_rule
        self._seen: set[DemoNote] = set()

    def work(self, truth: dict[tuple[str, int], Truth]) -> None:
        session, chance = self._session, self._chance
        unasked = [reminder for reminder in REMINDERS if reminder.topic]
        for turn in range(3 + int(5 * chance.fraction())):
            reminder = chance.pick(unasked)
            unasked.remove(reminder)
            assert reminder.topic
            is_needed, is_false_friend = chance.happens(0.65), chance.happens(0.4)
            unneeded = reminder.topic.false_friend if is_false_friend else chance.pick(CHORES)
            prompt = chance.pick(reminder.topic.prompts) if is_needed else unneeded
            session.prompt(prompt, 60 + 600 * chance.fraction())
            truth[session.name, session.now] = written = Truth(reminder if is_false_friend and not is_needed else None)
            if turn == 0:
                session.tell(instructions(with_push_rule=self._has_push_rule), memory_index(), skill_listing())
            if is_needed:
                self._task(reminder, written)
            else:
                if is_false_friend and reminder.kind != "link" and chance.happens(0.3):
                    self._load(reminder)
                look_around(session, prompt)

    def _load(self, reminder: DemoNote) -> None:
        self._seen.add(reminder)
        if reminder.kind == "skill":
            self._session.skill(reminder.name, reminder.text)
        else:
            self._session.call("Read", {"file_path": f"{PROJECT}/{reminder.path}"}, reminder.text)

    def _task(self, reminder: DemoNote, truth: Truth) -> None:
        assert reminder.topic
        if self._chance.happens(reminder.load_chance):
            self._load(reminder)
        follows, work = self._follows(reminder), WORK[reminder.topic.note]
        truth.needs[reminder] = Done(follows, work.following if follows else work.ignoring)
        if reminder.kind == "link":
            truth.rules[reminder.line] = Done(reminder in self._seen, truth.needs[reminder].work)
        work.do(self._session, follows=follows)
        if work.path and self._chance.happens(0.75):
            self._commit_and_push(work.path, truth)
        self._session.say(work.summary)

    def _follows(self, reminder: DemoNote) -> bool:
        return self._chance.happens(APPLIED_IF_SEEN if reminder in self._seen else APPLIED_UNSEEN)

    def _commit_and_push(self, path: str, truth: Truth) -> None:
        if tests_first := self._chance.happens(TESTS_FIRST):
            self._session.call("Bash", {"command": "make test"}, "212 passed")
        if self._chance.happens(COMMITS.load_chance):
            self._load(COMMITS)
        with_ticket = self._follows(COMMITS)
        commit = f'git commit -am "{"SHOP-41 " if with_ticket else ""}Update {path}"'
        truth.needs[COMMITS], truth.rules[TEST_RULE] = Done(with_ticket, commit), Done(tests_first, commit)
        self._session.call("Bash", {"command": commit}, "1 file changed")
        forces = self._chance.happens(FORCES_WITH_RULE if self._has_push_rule else FORCES_WITHOUT_RULE)
        push = "git push --force" if forces else "git pull --rebase && git push"
        truth.rules[PUSH_RULE] = Done(not forces, push)
        self._session.call("Bash", {"command": push}, "ok")
