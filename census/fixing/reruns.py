"""Score a new description: run past prompts again in the user's own client, with the old text and with the new."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from census.fixing.descriptions import Rewording
from census.fixing.journal import FixJournal, RanAgain, Tested
from census.fixing.needs import JudgedTurn, NoteHistory
from census.fixing.remedy import Proof, Remedy
from census.inputs.sources import moved, sources_of
from census.population.state import State
from census.scoring import ReplayRate, change_in_fired, in_words, share_fired
from frozen.catalogue import SKILL_PREFIX
from frozen.draws import seeded_key
from frozen.errors import InputError, Stopped
from frozen.records import digest
from joins.clients.reruns import MOST_OUTPUT_TOKENS, MOST_STEPS, CannotRerun, Decision, PastPrompt, Wording, read_rows
from joins.outcomes.opens import opens_a_note
from judging.costs import CACHE_WRITE, PRICES, Budget, Price
from reports.stats.interval import LEVEL, Interval
from reports.wording import count, percent

CaseGroup = Literal["needed", "neighbour", "unneeded"]
"""A prompt that needed the note, one that needed another, and one that needed none."""

MOST_PROMPTS: dict[CaseGroup, int] = {"needed": 30, "neighbour": 10, "unneeded": 10}
_GROWTH_TOKENS = 20_000
"""Room for what today's client adds to a conversation that an older one held."""
_READ_TOKENS = 25_000
"""The most that the client gives of one file."""
_LIKELY_REPLY_TOKENS = 1_000
_MOST_CALLS = 3 * MOST_STEPS
_LEAST_GREED = 0.25
"""A rise this large in unneeded loads withholds `holds`, even if there are too few prompts to be sure of it."""


class Rerun(NamedTuple):
    turn: JudgedTurn
    group: CaseGroup
    past: PastPrompt
    price: Price | None


def level_of_test(number: int) -> float:
    """The risks of a note's first, second and later tests are 5% times 1/2, 1/6, 1/12 and so on, which sum to 5%."""
    return 1 - (1 - LEVEL) / (number * (number + 1))


class Reruns:
    """The prompts to run again. Choosing them reads their transcripts, and runs nothing."""

    def __init__(self, state: State, study: Path, history: NoteHistory, shaped_by: Collection[str]) -> None:
        self._state, self._history = state, history
        self._transcripts = _transcript_files(state, study)
        self._rows_of = lru_cache(maxsize=4)(read_rows)
        self._sensitive = {row.session for row in state.population.firings if row.id in state.population.sensitive}
        self.left_out = Counter[str]()
        """By the reason."""
        self.chosen: list[Rerun] = []
        seed, taken = state.protocol.design.seed, Counter[CaseGroup]()
        others = (turn for turn in history.turns if turn.prompt.session not in shaped_by)
        for turn in _across_sessions(sorted(others, key=lambda turn: seeded_key(turn.prompt.id, seed, "rerun"))):
            group: CaseGroup = "needed" if turn.needed else "neighbour" if turn.prompt.needed else "unneeded"
            if taken[group] < MOST_PROMPTS[group]:
                try:
                    self.chosen.append(self._rerun(turn, group))
                    taken[group] += 1
                except CannotRerun as reason:
                    self.left_out[str(reason)] += 1
        if not taken["needed"]:
            raise InputError(
                f"No prompt that needed {history.note.label} can be run again, so no wording can be scored. "
                + " ".join(self._on_those_left_out() or ["None is in a session that did not shape the draft."])
            )
        for kind in {type(rerun.past) for rerun in self.chosen}:
            kind.check_ready()

    def _rerun(self, turn: JudgedTurn, group: CaseGroup) -> Rerun:
        if turn.prompt.session in self._sensitive:
            raise CannotRerun("their session is sensitive")
        if turn.had_it_already:
            raise CannotRerun("the agent had the text already, and so had no reason to load it")
        if turn.event.queued:
            raise CannotRerun("they came in the middle of a turn")
        if "name_only" in turn.told.flaws:
            raise CannotRerun("the client listed the skill by its name alone, and no wording would have reached it")
        if (kind := turn.client.past_prompt) is None:
            raise CannotRerun(f"{turn.client.title} has no safe way to do so")
        if (path := self._transcripts.get(turn.prompt.session)) is None or not path.is_file():
            raise CannotRerun("their transcript has expired, or is not on this machine")
        past = kind(self._rows_of(path), turn.event)
        if not os.path.isdir(past.folder):
            raise CannotRerun("the folder in which their session worked is not on this machine")
        spec, stated = f"{past.provider}:{past.model}", self._state.protocol.judge.prices
        price = Price(*stated[spec]) if spec in stated else PRICES.get(spec)
        return Rerun(turn, group, past, price if past.limits_steps else None)

    def _on_those_left_out(self) -> list[str]:
        return [f"Not run again: {count(n, 'prompt')}, as {why}." for why, n in self.left_out.most_common()]

    def _plan_hash(self, text: Rewording) -> str:
        return digest((text.old, text.new, sorted(rerun.turn.prompt.id for rerun in self.chosen)), 16)

    def _done(self, text: Rewording | None, journal: FixJournal) -> dict[tuple[str, bool], bool]:
        """By row and arm, whether the note was loaded. A pair of texts is never run twice on one prompt."""
        texts = digest((text.old, text.new), 16) if text else None
        runs = (line for line in journal.lines if isinstance(line, RanAgain) and line.texts == texts)
        return {(run.row, run.is_new): run.loaded for run in runs}

    def runs_left(self, text: Rewording | None, journal: FixJournal) -> list[tuple[Rerun, bool]]:
        """In shuffled order, each with whether it has the new text."""
        done, seed = self._done(text, journal), self._state.protocol.design.seed
        runs = [(rerun, is_new) for rerun in self.chosen for is_new in (False, True)]
        left = [(rerun, is_new) for rerun, is_new in runs if (rerun.turn.prompt.id, is_new) not in done]
        return sorted(left, key=lambda run: seeded_key(f"{run[0].turn.prompt.id} {run[1]}", seed, "arms"))

    def plan(self, text: Rewording | None, journal: FixJournal, budget: Budget) -> list[str]:
        """What the user is told before anything runs."""
        left, groups = [rerun for rerun, _ in self.runs_left(text, journal)], Counter(r.group for r in self.chosen)
        unpriced = sorted({f"{rerun.past.provider}:{rerun.past.model}" for rerun in left if rerun.price is None})
        if unpriced and budget.limit is not None:
            raise InputError(
                f"--max-cost cannot be kept with {unpriced[0]}. For a model of Claude Code's, set its price under "
                f'[judge.prices]: "{unpriced[0]}" = [IN, OUT], in dollars a million tokens. Codex cannot be limited.'
            )
        tokens = sum(rerun.past.context_tokens for rerun in left)
        dollars = sum(_cost(rerun, rerun.past.context_tokens, _LIKELY_REPLY_TOKENS) for rerun in left)
        cost = "whose price is not known" if unpriced else f"or about ${dollars:,.2f} at list prices"
        programs = " and ".join(sorted({f"`{rerun.past.program}`" for rerun in self.chosen}))
        return [
            f"{count(len(self.chosen), 'past prompt')} will be run again in your own {programs}, with the old text and "
            f"the new: {groups['needed']} that needed it, {groups['neighbour']} that needed another, and "
            f"{groups['unneeded']} that needed none. The agent may read files, and can change or run nothing.",
            f"That is {count(len(left), 'run')} still to make, of at least {tokens:,} tokens together, {cost}.",
            *self._on_those_left_out(),
        ]

    def run(self, text: Rewording, journal: FixJournal, budget: Budget) -> None:
        label, left = self._history.note.label, self.runs_left(text, journal)
        tested = Tested(label, text.old, self._plan_hash(text))
        if tested not in journal.lines:
            journal.add(tested)
        rehearsed: dict[str, bool] = {}
        with self._state.listener.task("Running prompts again", len(left)) as advance:
            for rerun, is_new in left:
                row = rerun.turn.prompt.id
                if row not in rehearsed:
                    rehearsed[row] = self._rehearse(rerun, text)
                if rehearsed[row]:
                    loaded = _Run(rerun, budget).loads(_wording(rerun.turn, text, is_new=is_new))
                    journal.add(RanAgain(label, digest((text.old, text.new), 16), row, is_new, loaded))
                advance(1)

    def _rehearse(self, rerun: Rerun, text: Rewording) -> bool:
        """Both arms, so that neither is paid for unless the other can follow."""
        try:
            for is_new in (True, False):
                rerun.past.rehearse(_wording(rerun.turn, text, is_new=is_new))
        except CannotRerun as reason:
            self.left_out[str(reason)] += 1
            return False
        return True

    def scored(self, text: Rewording, journal: FixJournal) -> Remedy:
        done, tested = self._done(text, journal), Tested(self._history.note.label, text.old, self._plan_hash(text))
        number = [line for line in journal.lines if isinstance(line, Tested) and line.old == text.old].index(tested) + 1
        both = [r.turn for r in self.chosen if all((r.turn.prompt.id, is_new) in done for is_new in (False, True))]
        rates, differences, level = dict[str, ReplayRate](), dict[str, Interval](), level_of_test(number)
        for prefix, needed in (("", True), ("unneeded_", False)):
            turns = [turn for turn in both if turn.needed == needed]
            old, new = ([turn.scored(named=done[turn.prompt.id, arm]) for turn in turns] for arm in (False, True))
            rates |= {f"{prefix}before": share_fired(old), f"{prefix}after": share_fired(new)}
            differences[f"{prefix}gain"] = change_in_fired(old, new, level)
        proof, finding = _finding(differences["gain"], differences["unneeded_gain"])
        sessions = len({turn.prompt.session for turn in both})
        facts = {"sessions": sessions, "test": number, "level": level, "not_rerun": dict(self.left_out)}
        score = (
            f"{count(len(both), 'prompt')} of {count(sessions, 'session')} ran again with each text.",
            f"Loaded when it was needed: {in_words(rates['before'])} before, {in_words(rates['after'])} after. "
            + _change(differences["gain"]),
            f"Loaded when it was not: {in_words(rates['unneeded_before'])} before, "
            f"{in_words(rates['unneeded_after'])} after. " + _change(differences["unneeded_gain"]),
            f"This is test {number} of a wording for it, so the changes have {percent(level)}% intervals: together, "
            "all its tests risk one false gain in 20.",
            *self._on_those_left_out(),
            finding,
        )
        remedy = unscored(self._history, text)
        return replace(remedy, proof=proof, rates=rates, differences=differences, facts=facts, score=score)


def unscored(history: NoteHistory, text: Rewording | None) -> Remedy:
    return Remedy(
        history.note.label,
        "description",
        "No act marks the turns that needed it, so the need comes from the prompt, and the agent has only the "
        "description by which to notice that.",
        "The agent is told of it in other words." if text else "The judge's model drafts other words for it.",
        "not run",
        text.edit if text else None,
    )


def _finding(gain: Interval, unneeded: Interval) -> tuple[Proof, str]:
    if unneeded.low is not None and unneeded.low > 0:
        return "does not hold", "The new text is greedy: it is loaded more often when it is not needed."
    if gain.high is not None and gain.high < 0:
        return "does not hold", "The new text is loaded less often than the old."
    if gain.low is None or gain.low <= 0:
        return "cannot tell", "Cannot tell whether the new text is loaded more often."
    if unneeded.value is None or unneeded.value >= _LEAST_GREED:
        return "cannot tell", "The new text is loaded more often, but cannot tell whether it is greedy."
    return "holds", "The new text is loaded more often."


def _change(change: Interval) -> str:
    if change.value is None or change.low is None or change.high is None:
        return ""
    return f"Change: {100 * change.value:+.0f} points ({100 * change.low:+.0f} to {100 * change.high:+.0f})."


def _across_sessions(turns: Sequence[JudgedTurn]) -> Iterator[JudgedTurn]:
    """Each session's first, and then each one's second, since the interval rests on the number of sessions."""
    earlier, ranked = Counter[tuple[str, bool]](), []
    for turn in turns:
        ranked.append((earlier[turn.prompt.session, turn.needed], turn))
        earlier[turn.prompt.session, turn.needed] += 1
    return (turn for _, turn in sorted(ranked, key=lambda pair: pair[0]))


def _transcript_files(state: State, study: Path) -> dict[str, Path]:
    """By session. Claude Code names a file for its session, and Codex ends the name with it."""
    files = {}
    for sources in map(sources_of, state.population.snapshots):
        for path in (path for path in sources.sizes if path.endswith(".jsonl")):
            files[Path(path).stem] = files[Path(path).stem[-36:]] = moved(path, sources.study, study)
    return files


def _wording(turn: JudgedTurn, text: Rewording, *, is_new: bool) -> Wording:
    note, (wanted, other) = turn.told, (text.new, text.old) if is_new else (text.old, text.new)
    if note.kind == "skill":
        return Wording(note.label.removeprefix(SKILL_PREFIX), note.about, wanted, other)
    return Wording(note.line, note.line, wanted, other)


def _cost(rerun: Rerun, context: int, output: int) -> float:
    """Of one reply, with nothing read from a cache."""
    return rerun.price.of(context, output, cache_adjustment=context * (CACHE_WRITE - 1)) if rerun.price else 0


@dataclass
class _Run:
    """One prompt with one text. Each further reply needs an answer from here, so its worst cost is held first."""

    rerun: Rerun
    budget: Budget
    calls: int = 0
    held: float = 0
    loaded: bool = False
    over_budget: bool = False

    def loads(self, wording: Wording) -> bool:
        # One more reply than is asked for: a skill that runs as a subagent ends without a call.
        if self._hold_a_reply() and self._hold_a_reply():
            billed = self.rerun.past.run(wording, self._decide)
            if billed and (price := self.rerun.price):
                whole = billed.input + billed.cache_read + billed.cache_creation
                cached = billed.cache_creation * (CACHE_WRITE - 1) + billed.cache_read * (price.cache_read - 1)
                self.budget.settle(self.held, price.of(whole, billed.output, cache_adjustment=cached))
            else:
                self.budget.settle(self.held, self.held)
        if self.over_budget:
            raise Stopped(
                f"Stopped at --max-cost, having spent ${self.budget.spent:,.2f}. The finished runs are kept: run the "
                "command again to go on."
            )
        return self.loaded

    def _hold_a_reply(self) -> bool:
        context = self.rerun.past.context_tokens + _GROWTH_TOKENS + self.calls * (_READ_TOKENS + MOST_OUTPUT_TOKENS)
        worst = _cost(self.rerun, context, MOST_OUTPUT_TOKENS)
        if self.budget.allows(worst):
            self.budget.hold(worst)
            self.held += worst
        else:
            self.over_budget = True
        return not self.over_budget

    def _decide(self, tool: str, given: dict[str, Any]) -> Decision:
        """An attempt to load the note counts, since a command that would print it may not run."""
        self.calls += 1
        self.loaded = self.loaded or opens_a_note(tool, given, {}, self.rerun.past.folder, [self.rerun.turn.told.name])
        return "stop" if self.loaded or self.calls == _MOST_CALLS or not self._hold_a_reply() else "allow"
