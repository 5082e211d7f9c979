"""A project's written rules over every period, each with an identity that edits elsewhere do not change."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from math import ceil
from typing import NamedTuple
from unicodedata import normalize

from frozen.catalogue import CHARACTERS_PER_TOKEN
from frozen.records import digest
from joins.rules.split import Passage, blocks, passages, without_markdown

_EMPHASIS = re.compile(r"\*+|(?<!\w)_+|_+(?!\w)")
_NEARLY_THE_SAME = 0.6
"""The share of words, in order, that two rules have in common when one is taken for a rewording of the other."""


class RuleFile(NamedTuple):
    """One version of one instruction file."""

    path: str
    text: str
    scope: str | None = None
    """For a file that the client attaches only when the work comes near it: its path within the project."""


@dataclass(frozen=True)
class WrittenRule:
    """A rule, as the latest version that holds it has it."""

    name: str
    """Made from its words, so it says nothing of when the rule was written."""
    text: str
    context: tuple[str, ...]
    """The headings above it, and whatever introduces its list."""
    file: str
    line: int
    scope: str | None
    """Where its file is attached only for some work: that file's path within the project."""
    current: bool
    """It stands in the latest version of its file."""
    reworded: bool
    """It replaced a rule with nearly the same words, or was replaced by one."""
    divided: bool = False
    """It is a block whose rows or lines are rules of their own. Only a verdict from 1.1.0 speaks of the whole."""
    is_part: bool = False
    """It is a row or a line of such a block."""

    @property
    def about(self) -> str:
        """What a judge is shown."""
        context = (f"From {self.scope}", *self.context) if self.scope else self.context
        return f"[{' > '.join(context)}] {self.text}" if context else self.text

    @property
    def shown(self) -> str:
        """What a person is shown: no Markdown, and the nearest heading, which may be "Do not", in front."""
        text = without_markdown(self.text)
        return f"{without_markdown(self.context[-1]).rstrip(':：')}: {text}" if self.context else text

    @property
    def tokens(self) -> int:
        return ceil(len(self.text) / CHARACTERS_PER_TOKEN)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


def words_of(text: str) -> str:
    """The text without what an editor or a formatter may change: wrapping, emphasis and letter case."""
    return " ".join(_EMPHASIS.sub("", normalize("NFC", text)).casefold().split())


class Rulebook:
    """`files` are the versions that were ever in force, oldest first. `is_excluded` is asked of each rule."""

    def __init__(self, files: Iterable[RuleFile], is_excluded: Callable[[WrittenRule], bool]) -> None:
        in_order = list(files)
        versions = list(reversed(dict.fromkeys(reversed(in_order))))
        self._repeated = {words for file in versions for words in _repeated_words(passages(file.text))}
        self._names = {
            file: {self._name(passage): passage for block in blocks(file.text) for passage in (block, *block.parts)}
            for file in versions
        }
        latest = {file.path: file for file in versions}
        current = {name for file in latest.values() for name in self._names[file]}
        whole = {self._name(block) for file in versions for block in blocks(file.text)}
        reworded = self._reworded(list(dict.fromkeys(in_order)))
        every = {
            name: WrittenRule(
                name,
                passage.text,
                passage.context,
                file.path,
                passage.line,
                file.scope,
                name in current,
                name in reworded,
                bool(passage.parts),
                name not in whole,
            )
            for file in versions
            for name, passage in self._names[file].items()
        }
        # In the order of their words. That of a file or of time would show a judge which rules came later.
        included = (rule for rule in every.values() if not is_excluded(rule))
        self.rules = sorted(included, key=lambda rule: (words_of(rule.text), rule.name))
        self.excluded = sum(not rule.divided and is_excluded(rule) for rule in every.values())
        self._positions = {rule.name: at for at, rule in enumerate(self.rules)}

    def in_force(self, files: Iterable[RuleFile]) -> frozenset[int]:
        """The positions in `rules` of those that these files hold."""
        names = (name for file in files for name in self._names[file])
        return frozenset(self._positions[name] for name in names if name in self._positions)

    def _name(self, passage: Passage) -> str:
        """A rule is its words. Only words that stand under several headings of one file need the heading too."""
        words = words_of(passage.text)
        context = [words_of(part) for part in passage.context] if words in self._repeated else []
        return f"rule-{digest((words, context), 8)}"

    def _reworded(self, versions: Sequence[RuleFile]) -> set[str]:
        by_path: dict[str, list[dict[str, Passage]]] = {}
        for file in versions:
            by_path.setdefault(file.path, []).append({self._name(one): one for one in passages(file.text)})
        names = set[str]()
        for before, after in (pair for history in by_path.values() for pair in pairwise(history)):
            removed = {name: words_of(before[name].text).split() for name in before.keys() - after.keys()}
            for added in after.keys() - before.keys():
                comparison = SequenceMatcher(b=words_of(after[added].text).split(), autojunk=False)
                for name, words in removed.items():
                    comparison.set_seq1(words)
                    if comparison.quick_ratio() >= _NEARLY_THE_SAME and comparison.ratio() >= _NEARLY_THE_SAME:
                        names |= {added, name}
        return names


def _repeated_words(file: Sequence[Passage]) -> set[str]:
    contexts: dict[str, set[tuple[str, ...]]] = {}
    for passage in file:
        contexts.setdefault(words_of(passage.text), set()).add(passage.context)
    return {words for words, under in contexts.items() if len(under) > 1}
