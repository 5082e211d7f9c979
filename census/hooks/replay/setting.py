"""A setting of the hook, present or proposed, and what the live hook would do with one prompt under it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path

from census.hooks import config_file
from census.hooks.config import Config
from census.hooks.folder import HookData
from census.hooks.hook_rules import RuleTest
from census.hooks.install import index_sources
from census.hooks.matching import WordIndex, matched_part, read_index, words
from census.hooks.payload import PROMPT, Payload
from census.hooks.pointer import LIMIT, compose, read_note
from frozen.arms import assign
from frozen.errors import InputError
from frozen.files import read_input
from frozen.hook_data import CONFIG


@dataclass(frozen=True)
class ProposedChange:
    """What the command line asks to have otherwise than in the project's hooks.toml."""

    settings: Path | None = None
    """A file to read in the place of hooks.toml."""
    indexes: Sequence[Path] = ()
    memory: bool = False
    min_score: float | None = None
    max_notes: int | None = None


class HookSetting:
    """It reads the index and the notes, and writes nothing."""

    def __init__(self, config: Config, matcher: WordIndex) -> None:
        self.config, self.index = config, matcher
        self.rules = [RuleTest(rule) for rule in config.rules]
        self._refusing = [test for test in self.rules if test.rule.action == "deny" and test.rule.event == PROMPT]
        self._texts: dict[str, bytes | None] = {}

    def named(self, prompt: str) -> dict[str, float]:
        """The notes that the hook would name, with their scores. A machine prompt and a refused one get none."""
        if self.config.is_machine(prompt):
            return {}
        if any(test.matching_text(prompt_payload(prompt)) is not None for test in self._refusing):
            return {}
        return self.index.match(prompt, self.config.max_notes, self.config.min_score)

    def added_text(self, session: str, notes: Sequence[str]) -> str:
        """What the session's arm would put before the agent, with the notes as they stand today."""
        if not notes:
            return ""
        self._texts |= {note: read_note(note) for note in notes if note not in self._texts}
        arm = assign(self.config.seed, session, self.config.arms)
        return compose(arm, {note: self._texts[note] for note in notes}, LIMIT)

    @property
    def naming(self) -> tuple[list[str], float, int]:
        """The settings that the command line can change."""
        return self.config.index, self.config.min_score, self.config.max_notes

    def with_index_of(self, other: "HookSetting") -> "HookSetting":
        config = copy(self.config)
        config.index = other.config.index
        return HookSetting(config, other.index)

    def with_limits(self, min_score: float | None, max_notes: int | None) -> "HookSetting":
        config = copy(self.config)
        config.min_score = config.min_score if min_score is None else min_score
        config.max_notes = config.max_notes if max_notes is None else max_notes
        return HookSetting(config, self.index)


def read_config(hook_data: HookData, draft: Path | None = None) -> Config:
    """The draft, or else the project's hooks.toml, or else the defaults."""
    path = draft or Path(hook_data.path(CONFIG))
    data = read_input(path, "hooks' settings") if draft or path.exists() else b""
    return Config(config_file.parse(data, str(path)))


def read_setting(hook_data: HookData, change: ProposedChange) -> HookSetting:
    limits = {"min_score": change.min_score, "max_notes": change.max_notes}
    config_file.check_options({key: value for key, value in limits.items() if value is not None})
    config = read_config(hook_data, change.settings)
    config.index = index_sources(hook_data, change.indexes, memory=change.memory, present=config.index)
    matcher = read_index(hook_data.project, config.index) if config.index else WordIndex([], "")
    return HookSetting(config, matcher).with_limits(change.min_score, change.max_notes)


def check_usable(hook_data: HookData, setting: HookSetting, *, needs_index: bool = False) -> None:
    if not setting.config.index and (needs_index or not setting.rules):
        raise InputError(
            f"No hook in {hook_data.project} has an index of notes. Name one to try with --index PATH or --memory, "
            "or name the hook's project with --project DIR."
        )


def prompt_payload(prompt: str, session: str = "") -> Payload:
    return Payload({"hook_event_name": PROMPT, "session_id": session, "prompt": prompt})


RUNNERS_UP = 3
_PUNCTUATION = "\"'`.,;:!?¿¡()[]{}<>"


@dataclass(frozen=True)
class Scored:
    note: str
    score: float
    words: list[str]
    """The prompt's words that the note shares, as the prompt spells them."""


@dataclass(frozen=True)
class Fired:
    rule: str
    action: str
    message: str


@dataclass(frozen=True)
class TriedPrompt:
    machine: bool
    """The prompt starts with a machine marker, so the hook skips it."""
    named: list[Scored]
    not_named: list[Scored]
    """The best of the other notes that share a word with the prompt."""
    hook_rules: list[Fired]


def try_prompt(setting: HookSetting, prompt: str) -> TriedPrompt:
    if setting.config.is_machine(prompt):
        return TriedPrompt(True, [], [], [])
    payload = prompt_payload(prompt)
    rules = [test.rule for test in setting.rules if test.matching_text(payload) is not None]
    named = setting.named(payload.prompt)
    ranked = setting.index.match(payload.prompt, len(named) + RUNNERS_UP, 0)
    scored = [Scored(note, score, _shared_words(setting.index, payload.prompt, note)) for note, score in ranked.items()]
    fired = [Fired(rule.name, rule.action, rule.message) for rule in rules]
    return TriedPrompt(False, scored[: len(named)], scored[len(named) :], fired)


def _shared_words(index: WordIndex, prompt: str, note: str) -> list[str]:
    number = index.notes.index(note)
    spelling: dict[str, str] = {}
    for token in matched_part(prompt).split():
        for word in sorted(words(token)):
            if any(holder == number for holder, _ in index.weights(word)):
                # In a script with no spaces the token is a whole phrase, and the pair of characters says more.
                spelling.setdefault(word, word if len(word) <= 2 else token.strip(_PUNCTUATION))
    return list(dict.fromkeys(spelling.values()))
