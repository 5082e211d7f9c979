"""The tables on written rules."""

from frozen.catalogue import CHARACTERS_PER_TOKEN
from reports import wording as words
from reports.document import Table
from reports.names import Names
from reports.results import Results, corrected_id
from reports.results.rules import SESSIONS_A_SIDE, RuleCount, RuleResults
from reports.selection import Linked, Selection
from reports.text.rules import EXPECTED_BY_CHANCE, LABELS, breaches, never_applied, short_text

_FINDINGS = {"better": "followed more", "worse": "followed less", "undecided": "undecided", "too_few": "too few"}


def tables(results: Results, names: Names) -> list[Table]:
    if (rules := results.written_rules) is None:
        return []
    every = (_rates(results, rules), _each_rule(rules, names), _changes(rules, names), _never_applied(rules, names))
    return [table for table in every if table.rows]


def _rates(results: Results, rules: RuleResults) -> Table:
    rows = [
        [window, label, words.fraction(estimate), words.with_interval(estimate), words.basis(estimate)]
        for window in words.shown_windows(results)
        for id, label in LABELS.items()
        for estimate in (results.find(id, window), results.find(corrected_id(id), window))
        if estimate and estimate.value is not None
    ]
    remarks = [
        f"From {rules.judged:,} judged turns, of a seeded sample of {rules.sampled:,} from {rules.eligible:,}. A count "
        "is of pairs of a turn and a rule; in a corrected row, of the labelled pairs.",
        "The two rates are of different rules, so their difference is no effect. Compare each rule with itself.",
    ]
    caption = "How often the written rules of the instruction files were followed."
    columns = ("Estimate", "Count", "Value (95% interval)", "Basis")
    return Table("written-rules", caption, columns, "prcl", rows, remarks, "Window")


def _rule(count: RuleCount, names: Names) -> list[str]:
    marks = ["removed"] * (not count.current) + ["reworded"] * count.reworded + ["path-scoped"] * count.scoped
    place = ", line ".join("/".join(names.rule_place(count.rule).split("/")[-2:]).rsplit(":", 1))
    return [short_text(names, count.rule), ", ".join(filter(None, (place, *marks))) or words.NONE]


def _each_rule(rules: RuleResults, names: Names) -> Table:
    def broken(count: RuleCount) -> str:
        return Linked(f"{breaches(count):,}", Selection("broken", rule=count.rule)) if breaches(count) else "0"

    rows = [
        [*_rule(count, names), f"{count.turns:,}", f"{count.applied:,}", broken(count), words.with_interval(rate)]
        for count in rules.rules
        if (rate := count.followed)
    ]
    return Table(
        "written-rules-each",
        "Each written rule that applied, the most often broken first.",
        ("Written rule", "Where", "Turns in force", "Applied", "Broken", "Followed (95% interval)"),
        "pprrrc",
        rows,
        ["By the judge's verdicts. The order is by the fewest breaches that each interval allows."],
        named=True,
    )


def _changes(rules: RuleResults, names: Names) -> Table:
    rows = [
        [
            *_rule(count, names),
            words.fraction(count.followed),
            words.fraction(change.absent),
            words.with_interval(change.corrected or change.difference),
            _FINDINGS[change.finding] + ", corrected" * bool(change.corrected),
        ]
        for count in rules.rules
        if count.followed and (change := count.change)
    ]
    remarks = [
        EXPECTED_BY_CHANCE,
        f"A finding needs {SESSIONS_A_SIDE} sessions on each side, and allows for the number of rules tested "
        f"({rules.tested:,}). It is the judge's unless it is marked as corrected by a person's labels.",
        "A session that edited a rule is on neither side. Where a rule was reworded, its other wording may have been "
        "in force in the turns without it.",
    ]
    return Table(
        "written-rules-changes",
        "Written rules that applied both while in force and while not: how often the work followed each.",
        ("Written rule", "Where", "With it", "Without it", "Difference (95% interval)", "Finding"),
        "pprrcp",
        rows,
        remarks,
        named=True,
    )


def _never_applied(rules: RuleResults, names: Names) -> Table:
    remark = (
        f"Tokens are estimated at {CHARACTERS_PER_TOKEN} characters each. Text that describes the project asks for "
        "nothing and so never applies, and a rule for a rare case may be missed by the sample. Either may be of use."
    )
    return Table(
        "written-rules-never-applied",
        "The written rules that applied in no judged turn, and what each costs in every session that loads it.",
        ("Written rule", "Where", "Turns in force", "Tokens"),
        "pprr",
        [[*_rule(count, names), f"{count.turns:,}", f"{count.tokens:,}"] for count in never_applied(rules)],
        [remark],
        named=True,
    )
