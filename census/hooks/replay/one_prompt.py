"""What the hook would do with one prompt, and why."""

from dataclasses import dataclass

from census.hooks.matching.index import WordIndex, matched_part
from census.hooks.matching.words import words
from census.hooks.replay.setting import HookSetting, prompt_payload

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
