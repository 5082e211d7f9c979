"""Generates a synthetic hook's log, with its transcripts and true labels."""

from dataclasses import dataclass, field
from typing import Any

from census.demo.session import PROJECT, Chance, SyntheticSession
from census.demo.topics import CHORES, TOPICS, WORK, Topic, look_around
from frozen.arms import ARMS, assign
from frozen.records import digest, encode_lines, sha256
from frozen.times import DAY, MINUTE, iso, parse_iso

START = parse_iso("2026-09-07T08:00:00Z")
FIX_DAY = 28
"""From this day on, the hook skips machine prompts."""
LAST_DAY = 76
ARM_SEED = 7
APPLIED_IF_SEEN, APPLIED_UNSEEN = 0.8, 0.3
OPENS_IF_RELEVANT, OPENS_IF_NOT = 0.27, 0.09


@dataclass
class World:
    files: dict[str, bytes] = field(default_factory=dict)
    relevant: dict[str, list[str]] = field(default_factory=dict)
    """By the log's id, the notes that the prompt was written to need."""
    applied: dict[str, bool] = field(default_factory=dict)


class _Generator:
    def __init__(self, *, experiment: bool) -> None:
        self.world, self.log = World(), list[dict[str, Any]]()
        self._chance, self._experiment = Chance(2026 + experiment), experiment

    def session(self, number: int) -> None:
        chance = self._chance
        if self._experiment:
            day = FIX_DAY + number % (LAST_DAY - FIX_DAY + 1)
        else:
            day = int(chance.fraction() * (LAST_DAY + 1))
        session = SyntheticSession(
            digest(("demo", number), 16), START + day * DAY + int(chance.fraction() * 400 * MINUTE)
        )
        arm = assign(ARM_SEED, session.name, ARMS) if self._experiment else "names"
        # Sessions differ in how readily the agent opens a note, so that their rows are not independent.
        readiness = 0.3 + 1.4 * chance.fraction()
        for _ in range(2 + int(14 * chance.fraction() ** 2)):
            self._turn(session, arm, readiness, machine=day < FIX_DAY and chance.happens(0.35))
        if day >= 7:  # The first week's transcripts had expired by the freeze.
            self.world.files[f"transcripts/{session.name}.jsonl"] = session.lines()

    def _turn(self, session: SyntheticSession, arm: str, readiness: float, *, machine: bool) -> None:
        chance = self._chance
        topic, is_relevant = chance.pick(TOPICS), not machine and chance.happens(0.66)
        prompt = self._prompt(topic, is_relevant=is_relevant, machine=machine)
        other = chance.pick([other for other in TOPICS if other is not topic])
        named = sorted([topic, other]) if chance.happens(0.4) else [topic]
        session.prompt(prompt, 60 + 600 * chance.fraction())
        firing = self._fire(session, prompt, named, arm)
        timed_out = chance.happens(0.02)
        if arm != "holdout":
            session.hook(_hook_text(named, arm), timed_out=timed_out)

        is_told = arm != "holdout" and not timed_out and not machine
        by_name = readiness * (OPENS_IF_RELEVANT if is_relevant else OPENS_IF_NOT)
        if opened := is_told and chance.happens({"gate": 0.9, "content": 0.03}.get(arm, by_name)):
            self._open(session, topic)
        elif chance.happens(0.1):
            session.call("Bash", {"command": f"ls -l notes/{topic.note}"}, topic.note)
        seen = opened or (is_told and arm == "content")
        followed = is_relevant and chance.happens(APPLIED_IF_SEEN if seen else APPLIED_UNSEEN)
        self.world.relevant[firing], self.world.applied[firing] = [topic.note] * is_relevant, followed

        if is_relevant:
            WORK[topic.note].do(session, follows=followed)
            session.say(WORK[topic.note].summary)
        elif machine:
            session.say("The job ended with no errors.")
        else:
            look_around(session, prompt)

    def _prompt(self, topic: Topic, *, is_relevant: bool, machine: bool) -> str:
        if is_relevant:
            return self._chance.pick(topic.prompts)
        prompt = topic.false_friend if self._chance.happens(0.35) else self._chance.pick(CHORES)
        notification = f"<task-notification>\nThe background job {len(self.log)} has finished.\n</task-notification>"
        return notification if machine else prompt

    def _fire(self, session: SyntheticSession, prompt: str, named: list[Topic], arm: str) -> str:
        row: dict[str, Any] = {
            "id": f"firing-{len(self.log) + 1}",
            "time": iso(session.now + 100),
            "session": session.name,
            "prompt": prompt,
            "notes": [f"notes/{topic.note}" for topic in named],
        }
        if self._experiment:
            hashes = [sha256(topic.rule.encode()) for topic in named]
            self.world.files |= {
                f"notes/{name}": topic.rule.encode() for name, topic in zip(hashes, named, strict=True)
            }
            added = 0 if arm == "holdout" else len(_hook_text(named, arm))
            row |= {"note_hashes": hashes, "arm": arm, "arms": ARMS, "arm_seed": ARM_SEED, "added_characters": added}
        self.log.append(row)
        return str(row["id"])

    def _open(self, session: SyntheticSession, topic: Topic) -> None:
        if self._chance.happens(0.75):
            session.call("Read", {"file_path": f"{PROJECT}/notes/{topic.note}"}, topic.rule)
        else:
            session.call("Bash", {"command": f"cd notes && head -n 40 {topic.note}"}, topic.rule)


def _hook_text(named: list[Topic], arm: str) -> str:
    items = (f"- notes/{topic.note}" + (f"\n{topic.rule}" if arm == "content" else "") for topic in named)
    return "\n".join(["Notes that may apply:", *items])


def generate(*, experiment: bool) -> World:
    generator = _Generator(experiment=experiment)
    for number in range(200 if experiment else 130):
        generator.session(number)
    generator.world.files["firings.jsonl"] = encode_lines(sorted(generator.log, key=lambda row: row["time"]))
    return generator.world
