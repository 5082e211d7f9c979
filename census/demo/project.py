"""The synthetic project's own files: its skills, its memory, and a CLAUDE.md that points to two documents."""

from typing import NamedTuple

from census.demo.office import TOPICS, Topic
from frozen.catalogue import SKILL_PREFIX, NoteKind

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
_UNUSED_RULE = "Never edit the files in `vendor/`, which a script copies from their own repositories."


class Reminder(NamedTuple):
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


def _of(topic_note: str, kind: NoteKind, name: str, line: str, load_chance: float) -> Reminder:
    topic = next(topic for topic in TOPICS if topic.note == topic_note)
    return Reminder(kind, name, line, topic.rule, topic, load_chance)


REMINDERS = (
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
    Reminder(
        "skill",
        "slide-decks",
        "Use when asked for slides, a deck, a pitch or a talk. Covers the house layout, fonts, charts, speaker "
        "notes, handouts and export to PDF, and checks every slide against the brand guide.",
        "One idea on each slide.",
    ),
    Reminder("memory", "memory/old_server.md", "the FTP server that we retired in 2024", "It is switched off."),
)


def skill_listing() -> str:
    return "\n".join(f"- {skill.name}: {skill.line}" for skill in REMINDERS if skill.kind == "skill")


def memory_index() -> str:
    entries = (entry for entry in REMINDERS if entry.kind == "memory")
    return "".join(f"- [{entry.note.removesuffix('.md')}]({entry.note}) — {entry.line}\n" for entry in entries)


def instructions(*, with_push_rule: bool) -> str:
    links = (link.line for link in REMINDERS if link.kind == "link")
    rules = (TEST_RULE, *[PUSH_RULE] * with_push_rule, _UNUSED_RULE, *links)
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
