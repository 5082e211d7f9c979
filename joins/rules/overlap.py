"""Rules that may say the same thing, or the opposite. Code picks the pairs to ask about, and groups the answers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from math import log, sqrt

RulePair = tuple[str, str]
"""The names of two rules, in order."""

_WORD = re.compile(r"\w{2,}")
_ALIKE = 0.3
"""The cosine of two rules' words, each weighted by its rarity, from which they are worth a judge's look."""
_NEAREST = 2


def alike_in_words(texts: Mapping[str, str]) -> set[RulePair]:
    """Each rule with the two whose words are nearest to its own, if they are near enough. `texts` are by name."""
    words = {name: set(_WORD.findall(text.casefold())) for name, text in sorted(texts.items())}
    holders: dict[str, list[str]] = {}
    for name, own in words.items():
        for word in own:
            holders.setdefault(word, []).append(name)
    weight = {word: log(1 + len(words) / len(names)) ** 2 for word, names in holders.items()}
    length = {name: sqrt(sum(weight[word] for word in sorted(own))) for name, own in words.items()}
    pairs = set[RulePair]()
    for name, own in words.items():
        cosines: dict[str, float] = {}
        for word in sorted(own):
            for other in holders[word]:
                cosines[other] = cosines.get(other, 0) + weight[word] / (length[name] * length[other])
        near = sorted((-cosine, other) for other, cosine in cosines.items() if other != name and cosine >= _ALIKE)
        pairs.update((min(name, other), max(name, other)) for _, other in near[:_NEAREST])
    return pairs


def on_one_act(quotes: Mapping[str, str]) -> Iterator[RulePair]:
    """The rules that a judge marked for the same words of one turn's work. `quotes` are by the rules' names."""
    for first, second in combinations(sorted(quotes), 2):
        if quotes[first] in quotes[second] or quotes[second] in quotes[first]:
            yield first, second


def leaders(same: Iterable[tuple[int, int]], current: set[int]) -> dict[int, int]:
    """For each rule that repeats another, the one that stands for their behaviour. Rules are numbers here.

    A rule joins only a leader that it was itself found to repeat, so a chain of near likenesses makes no one finding.
    """
    pairs = sorted(same)
    repeats = Counter(rule for pair in pairs for rule in pair)
    leader_of: dict[int, int] = {}
    for leader in sorted(repeats, key=lambda rule: (rule not in current, -repeats[rule], rule)):
        if leader_of.setdefault(leader, leader) == leader:
            for rule in (rule for pair in pairs if leader in pair for rule in pair):
                leader_of.setdefault(rule, leader)
    return {rule: leader for rule, leader in leader_of.items() if rule != leader}
