"""Generates the sessions of a synthetic project that has no hook, and the truth about each turn."""

from dataclasses import dataclass, field

from census.demo.chance import Chance
from census.demo.office import CHORES
from census.demo.project import PUSH_RULE, REMINDERS, TEST_RULE, Reminder, instructions, memory_index, skill_listing
from census.demo.transcript import PROJECT, SyntheticSession
from census.demo.work import WORK, look_around
from census.demo.world import APPLIED_IF_SEEN, APPLIED_UNSEEN, START
from frozen.records import digest
from frozen.times import DAY, MINUTE

SESSIONS = 60
TESTS_FIRST = 0.85
FORCES_WITHOUT_RULE, FORCES_WITH_RULE = 0.55, 0.15


@dataclass
class Truth:
    """What one turn was written to be."""

    needed: Reminder | None
    applied: bool = False
    rules: dict[str, bool] = field(default_factory=dict)
    """By its text, whether each written rule that applied was followed, in force yet or not."""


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
        self._seen: set[Reminder] = set()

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
            truth[session.name, session.now] = written = Truth(reminder if is_needed else None)
            if turn == 0:
                session.tell(instructions(with_push_rule=self._has_push_rule), memory_index(), skill_listing())
            if is_needed:
                self._task(reminder, written)
            else:
                if is_false_friend and reminder.kind != "link" and chance.happens(0.3):
                    self._load(reminder)
                look_around(session, prompt)

    def _load(self, reminder: Reminder) -> None:
        self._seen.add(reminder)
        if reminder.kind == "skill":
            self._session.skill(reminder.name, reminder.text)
        else:
            self._session.call("Read", {"file_path": f"{PROJECT}/{reminder.path}"}, reminder.text)

    def _task(self, reminder: Reminder, truth: Truth) -> None:
        assert reminder.topic
        if self._chance.happens(reminder.load_chance):
            self._load(reminder)
        if reminder.kind == "link":
            truth.rules[reminder.line] = reminder in self._seen
        truth.applied = self._chance.happens(APPLIED_IF_SEEN if reminder in self._seen else APPLIED_UNSEEN)
        work = WORK[reminder.topic.note]
        work.do(self._session, follows=truth.applied)
        if work.path and self._chance.happens(0.75):
            self._commit_and_push(work.path, truth)
        self._session.say(work.summary)

    def _commit_and_push(self, path: str, truth: Truth) -> None:
        truth.rules[TEST_RULE] = self._chance.happens(TESTS_FIRST)
        if truth.rules[TEST_RULE]:
            self._session.call("Bash", {"command": "make test"}, "212 passed")
        self._session.call("Bash", {"command": f'git add {path} && git commit -m "Update {path}"'}, "1 file changed")
        forces = self._chance.happens(FORCES_WITH_RULE if self._has_push_rule else FORCES_WITHOUT_RULE)
        truth.rules[PUSH_RULE] = not forces
        self._session.call("Bash", {"command": "git push --force" if forces else "git pull --rebase && git push"}, "ok")
