"""A hook rule for a written rule that is broken by a command, or by an edit to some path.

The pattern is chosen from half of the sessions' breaches and backtested on the others. No model is asked.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from census.fixing.edits import Edit, edit_to, present_bytes, text_of
from census.fixing.remedy import Proof, Remedy
from census.fixing.triggers import conditions_met_by
from census.hooks.config import Config, HookRule
from census.hooks.config_file import parse
from census.hooks.hook_rules import RuleTest
from census.hooks.payload import BEFORE_TOOL, Payload
from census.population.state import State
from census.scoring import JudgedPrompt, Replayed, choosing_half, in_words, precision_of, recall_of
from census.steps.listings import breaches
from frozen.errors import InputError
from frozen.events import Call, Prompt
from frozen.firings import Firing
from frozen.hook_data import CONFIG, FOLDER
from frozen.passes import RULES
from joins.acts import acts_of
from joins.rules.rulebook import WrittenRule
from judging.secrets import masked
from reports.wording import count

ENOUGH_PRECISION = 0.8
"""A hook rule refuses the act, so it must be right far more often than a reminder need be."""
_FEWEST_BREACHES = 2
_FILE_TOOLS = "Write|Edit|MultiEdit"
_ARGUMENT = re.compile(r"(?<=\s)[-\w][\w./=-]{0,40}(?=\s|$)")


class _Turn(NamedTuple):
    """A judged turn at which the rule was in force."""

    row: Firing
    project: str
    calls: Sequence[Call]
    breach: str | None
    """The judge's quote, where the rule was broken."""

    def refused_by(self, test: RuleTest) -> list[Call]:
        return [call for call in self.calls if test.matching_text(_payload(call)) is not None]

    def scored(self, name: str, *, fires: bool) -> Replayed:
        wanted = frozenset([name] if self.breach is not None else ())
        prompt = JudgedPrompt(self.row.id, self.row.session, self.project, "", frozenset([name]), wanted)
        return Replayed(prompt, {name: 1.0} if fires else {}, [name] if fires else [], wanted)


def _payload(call: Call) -> Payload:
    given = {"command": call.command} if call.command is not None else {"file_path": call.path or ""}
    return Payload({"hook_event_name": BEFORE_TOOL, "tool_name": call.tool, "tool_input": given})


def enforce(state: State, rule: WrittenRule) -> Remedy:
    turns = _judged_turns(state, rule)
    if not (broken := [turn for turn in turns if turn.breach is not None]):
        raise InputError(f"No judged turn broke {rule.name}, so there is nothing to enforce.")
    why = f'"{rule.shown}" was broken in {len(broken):,} of the {count(len(turns), "judged turn")} that had it.'
    path = Path(broken[-1].project, FOLDER, CONFIG)
    if covered := _already_covered(broken, path):
        return Remedy(rule.name, "hook_rule", why, covered, "none needed")
    choosing = choosing_half([turn.scored(rule.name, fires=False) for turn in turns], state.protocol.design.seed)
    table = _best_table(rule, [turn for turn in turns if turn.row.session in choosing])
    others = [turn for turn in turns if turn.row.session not in choosing]
    if table is None or all(turn.breach is None for turn in others):
        what = (
            "No pattern can enforce it: no command or path tells its breaches from the other turns, as when the "
            "breach is something left undone, or there are too few. Say in the rule at which moment it applies."
        )
        return Remedy(rule.name, "hook_rule", why, what, "none needed")
    test = RuleTest(HookRule(rule.name, table))
    scored = [turn.scored(rule.name, fires=bool(turn.refused_by(test))) for turn in others]
    recall, precision = recall_of(scored), precision_of(scored)
    good_acts = sum(len(turn.refused_by(test)) for turn in others if turn.breach is None)
    proof: Proof = "cannot tell"
    if precision.high is not None and precision.high < ENOUGH_PRECISION:
        proof = "does not hold"
    elif precision.low is not None and precision.low >= ENOUGH_PRECISION:
        proof = "holds"
    return Remedy(
        rule.name,
        "hook_rule",
        why,
        "A hook rule refuses the act and tells the agent why. Once it is applied, run: census hook install",
        proof,
        _edit(path, rule.name, table) if path.parent.parent.is_dir() else None,
        {"recall": recall, "precision": precision},
        facts={"pattern": table["pattern"], "project": broken[-1].project, "good_acts_refused": good_acts},
        score=(
            f"The pattern is {table['pattern']}. It was chosen on {count(len(choosing), 'session')}, and backtested on "
            f"the other {len({turn.row.session for turn in others}):,}.",
            f"Breaches that it would have stopped: {in_words(recall)}.",
            f"Of the turns in which it would have fired, {in_words(precision)} were breaches. It would have refused "
            f"{count(good_acts, 'good act')}.",
        ),
    )


def _judged_turns(state: State, rule: WrittenRule) -> list[_Turn]:
    """Oldest first. Rules that say the same are one."""
    rules, source = state.written_rules, state.reported(RULES)
    if source is None:
        raise InputError("The written rules have not been judged. Run: census run --evidence")
    number = next(at for at, other in enumerate(rules.numbered) if other.name == rule.name)
    same_as = rules.public.rules[number].same_as
    number = number if same_as is None else same_as
    quotes = {breach.row: breach.quote for breach in breaches(state) if breach.rule == number}
    judged = {item.id for item in rules.items(source.definition.question) if source.verdict(item.id, item.seal)}
    had_it = (turn for turn in rules.public.turns if number in rules.public.offered_to(turn) and turn.counts(number))
    ids = judged.intersection(turn.id for turn in had_it)
    rows = sorted((row for row in state.rulebooks.candidates if row.id in ids), key=lambda row: row.time)
    return [_Turn(row, state.rulebooks.project(row), list(_calls(state, row)), quotes.get(row.id)) for row in rows]


def _calls(state: State, row: Firing) -> Iterator[Call]:
    inside = False
    for event in state.population.sessions[row.session].events:
        if isinstance(event, Prompt):
            inside = event.id == row.prompt_event or (inside and event.continues_turn)
        elif inside and isinstance(event, Call):
            yield event


def _quoted_calls(turn: _Turn) -> list[Call]:
    """The calls that the judge's quote points to."""
    quote = " ".join((turn.breach or "").split())

    def is_quoted(call: Call) -> bool:
        text = " ".join((call.command or Path(call.path or "").name).split())
        return bool(quote and text) and (quote in text or text in quote)

    return list(filter(is_quoted, turn.calls))


def _already_covered(broken: Sequence[_Turn], path: Path) -> str | None:
    installed = Config(parse(data, str(path))).rules if (data := present_bytes(path)) else []
    for rule in installed:
        if 2 * (met := sum(bool(turn.refused_by(RuleTest(rule))) for turn in broken)) > len(broken):
            return (
                f"A hook already covers it: the rule '{rule.name}' in {path} matches {met} of these breaches, and its "
                f"action is '{rule.action}'."
            )
    stopped = sum(bool(calls := _quoted_calls(turn)) and all(call.ok is False for call in calls) for turn in broken)
    if 2 * stopped > len(broken):
        return f"Something already stops it: in {stopped} of these breaches the act was refused or failed."
    return None


def _patterns(turn: _Turn) -> Iterator[tuple[str, str, str]]:
    """For a breach: a tool, a pattern that its act meets, and the word that narrows that pattern, if one does."""
    for call in _quoted_calls(turn) or turn.calls:
        for act in acts_of(call, [turn.project]):
            if act.verb == "ran":
                program = r"\b" + r"\s+".join(map(re.escape, act.subject.split())) + r"(?![\w-])"
                yield "Bash", program, ""
                own = re.search(rf"{program}([^|;&\n]*)", masked(call.command or ""))
                for word in _ARGUMENT.findall(own[1] if own else ""):
                    yield "Bash", rf"{program}[^|;&\n]*\s{re.escape(word)}(?![\w-])", word
            elif call.command is None:
                for condition in conditions_met_by(act):
                    path = re.escape(condition.removeprefix("edited ")).replace(r"\*", ".*")
                    yield _FILE_TOOLS, f"(?:^|/){path}$", ""


def _best_table(rule: WrittenRule, turns: Sequence[_Turn]) -> dict[str, str] | None:
    """The pattern that stops most breaches less good turns. Of equals, one with a word of the rule's own wins."""
    candidates = {found for turn in turns if turn.breach is not None for found in _patterns(turn)}
    ranked = []
    for tool, pattern, word in sorted(candidates):
        table = {"event": BEFORE_TOOL, "tool": tool, "field": "command" if tool == "Bash" else "file_path"}
        table |= {"pattern": pattern, "action": "deny", "message": rule.shown}
        test = RuleTest(HookRule(rule.name, table))
        fired = [turn.breach is not None for turn in turns if turn.refused_by(test)]
        if sum(fired) >= max(_FEWEST_BREACHES, ENOUGH_PRECISION * len(fired)):
            in_rule = len(word.strip("-")) > 1 and word.strip("-").casefold() in rule.text.casefold()
            ranked.append(((2 * sum(fired) - len(fired), in_rule, word.startswith("-"), -len(pattern)), table))
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _edit(path: Path, name: str, table: dict[str, str]) -> Edit:
    before = present_bytes(path)
    lines = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
    return edit_to(path, before, text_of(before or b"") + "\n" * bool(before) + f"[rules.{name}]\n{lines}")
