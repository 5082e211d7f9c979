"""The written rules in sentences: what was found, what to mend, and the methods."""

from collections.abc import Iterator

from frozen.catalogue import CHARACTERS_PER_TOKEN
from frozen.design import ALL
from frozen.passes import RULES
from frozen.plain import one_line
from reports import wording as words
from reports.names import Names
from reports.results import Estimate, Results
from reports.results.rules import RULE_FOLLOWED, SESSIONS_A_SIDE, RuleChange, RuleCount, RuleResults
from reports.selection import Linked, Selection
from reports.text.answer_model import Fix
from reports.text.certainty import so_far, too_few

LABELS = {
    RULE_FOLLOWED: "Written rules that applied and were followed",
    f"{RULE_FOLLOWED}.absent": "The same, in turns when the rule was not in force",
}
EXPECTED_BY_CHANCE = (
    "This is an association. A rule is usually written just after a failure, so some improvement is expected by "
    "chance alone."
)
_OFTEN = 3
"""The breaches from which a rule is listed among the things to fix."""
_QUOTED_CHARACTERS = 100
_CHANGES_TOLD = 3


def breaches(count: RuleCount) -> int:
    return count.followed.n - count.followed.k if count.followed else 0


def never_applied(rules: RuleResults) -> list[RuleCount]:
    """The rules that still stand, and applied in none of the judged turns in which they were in force."""
    unused = (count for count in rules.rules if count.current and count.turns and not count.applied)
    return sorted(unused, key=lambda count: (-count.tokens, count.rule))


def short_text(names: Names, rule: int) -> str:
    """A rule on one line. Of the headings in brackets before it, only the last is kept, which may be "Do not:"."""
    text = " ".join(names.rule(rule).replace("```", " ").split())
    context, bracket, own = text.partition("] ")
    if bracket and context.startswith("["):
        lead_in = context[1:].rpartition(" > ")[2].strip("*_ ")
        text = f"{lead_in} {own}" if lead_in.endswith(":") else own
    return one_line(text, _QUOTED_CHARACTERS)


def findings(results: Results, names: Names) -> list[str]:
    return list(_findings(results, results.written_rules, names)) if results.written_rules else []


def _findings(results: Results, rules: RuleResults, names: Names) -> Iterator[str]:
    turns, judged = words.count(rules.judged, "judged turn"), results.find(RULE_FOLLOWED, ALL)
    best = results.best(RULE_FOLLOWED, ALL)
    if judged is None or best is None or not judged.n:
        yield f"No written rule applied in the {turns}." if rules.judged else "No turn has a verdict on written rules."
        return
    times = f"{judged.k:,} of the {judged.n:,} times that they applied in {turns}"
    if too_few(best):
        yield f"{so_far(best)}, written rules were followed {times}."
    elif best.basis == "corrected":
        share = f"{_percent(best)} of the times that they applied"
        yield f"Written rules were followed {share}, corrected by labels ({_limits(best)})."
    else:
        yield f"Written rules were followed {times} ({_percent(best)}; {_limits(best)})."
    changed = [(count, count.change) for count in rules.rules if count.change]
    clear = [(count, change) for count, change in changed if change.finding in ("better", "worse")]
    for count, change in clear[:_CHANGES_TOLD]:
        yield _change(count, change, names, _author(results))
    if len(clear) > _CHANGES_TOLD:
        yield f"The table of changes shows {words.count(len(clear) - _CHANGES_TOLD, 'more such rule')}."
    if clear:
        yield EXPECTED_BY_CHANCE
    elif changed:
        verdict = "none made a clear difference" if rules.tested else "too few sessions to tell what any changed"
        yield f"Written rules that applied both with and without being in force: {len(changed):,}; {verdict}."
    if unused := never_applied(rules):
        tokens = words.count(sum(count.tokens for count in unused), "token")
        yield f"{words.count(len(unused), 'written rule')} never applied in those turns, at about {tokens} to load."


def _percent(estimate: Estimate) -> str:
    return words.whole_percent(estimate.value or 0)


def _limits(estimate: Estimate) -> str:
    return f"95% interval {words.interval(estimate)}%"


def _author(results: Results) -> str:
    by = next(record.by for record in results.passes if record.question == RULES and record.reported)
    return "the judge alone" if by == "model" else words.AUTHORS[by]


def _change(count: RuleCount, change: RuleChange, names: Names, author: str) -> str:
    assert count.followed is not None
    difference = change.corrected or change.difference
    subject = words.capitalised(names.rule(count.rule)) if names.withheld else f'"{short_text(names, count.rule)}"'
    rates = f"{_percent(count.followed)} of turns while in force, and {_percent(change.absent)} while not"
    points = f"{words.value(difference)} points ({words.interval(difference)})"
    told = f", by the judge; corrected by labels, that is {points}" if change.corrected else f": {points}, by {author}"
    reworded = " Another wording of it may have been in force then." if count.reworded else ""
    return f"{subject} was followed in {rates}{told}.{reworded}"


def fixes(results: Results, names: Names) -> list[Fix]:
    """The rules that still stand and were often broken."""
    counts = results.written_rules.rules if results.written_rules else []
    return [_fix(count, names) for count in counts if count.current and breaches(count) >= _OFTEN]


def _fix(count: RuleCount, names: Names) -> Fix:
    problem = f"written rule, broken in {breaches(count):,} of the {count.applied:,} turns in which it applied"
    return Fix(
        short_text(names, count.rule),
        Linked(problem, Selection("broken", rule=count.rule)),
        "Enforce it with a hook rule in .census/hooks.toml, which warns or refuses at the moment of the act. "
        "Backtest a draft of that file first.",
        "census hook replay --settings DRAFT.toml",
    )


def methods(results: Results) -> list[str]:
    if (rules := results.written_rules) is None:
        return []
    sentences = [
        f"Code split the instruction files into {words.count(len(rules.rules), 'written rule')}, each a list item or a "
        "paragraph under its heading"
        + (f"; the protocol left out {rules.excluded:,} more." if rules.excluded else "."),
        f"A seeded sample of {rules.sampled:,} of {words.count(rules.eligible, 'turn')} was drawn, and "
        f"{rules.judged:,} of them were judged.",
        "The judge was given each turn's prompt and work with its project's rules of every period, and was not told "
        "which were in force. It said which rules applied and whether each was followed or broken, and an answer was "
        "accepted only with a quote that code found in the work.",
        "The work may itself mention a rule, and so hint that it was in force.",
        f"The prompt or the work of {words.count(rules.cut, 'turn')} was too long, and was cut.",
        f"A rule's cost was estimated at {CHARACTERS_PER_TOKEN} characters a token.",
    ]
    if rules.unknown_instructions or rules.without_work:
        sentences.append(
            f"The sample could not include {words.count(rules.unknown_instructions, 'turn')} whose instructions were "
            f"not known, or {rules.without_work:,} with no work."
        )
    if any(count.change for count in rules.rules):
        sentences += [
            f"A rule's rates with and without it were compared where each side had at least {SESSIONS_A_SIDE} "
            f"sessions, with Bonferroni's correction for the {words.count(rules.tested, 'rule')} that did.",
            f"A session that edited a rule was left out of both of that rule's sides; there were "
            f"{rules.editing_sessions:,}.",
            EXPECTED_BY_CHANCE,
        ]
    return sentences
