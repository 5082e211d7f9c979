"""The answer for a study in which only the written rules were judged."""

from frozen.design import ALL
from frozen.passes import RELEVANCE
from reports import wording as words
from reports.names import Names
from reports.results import Results
from reports.results.rules import RULE_FOLLOWED
from reports.text import rules
from reports.text.answer_model import Answer
from reports.text.certainty import so_far, too_few

_MEASURED = (
    "A written rule is an item or a paragraph of CLAUDE.md, AGENTS.md or a rule file. For a sample of turns, each a "
    "prompt with the agent's work on it: which rules applied, and whether the work followed them."
)
_NOTES_UNJUDGED = "Whether skills, memory and linked files were seen when needed is not measured yet."


def leads(results: Results) -> bool:
    """Whether the written rules are all that has an answer."""
    on_notes = any(record.question == RELEVANCE and record.verdicts for record in results.passes)
    return results.written_rules is not None and not on_notes


def answer(results: Results, names: Names) -> Answer:
    headline, *details = rules.findings(results, names)
    judged, best = results.find(RULE_FOLLOWED, ALL), results.best(RULE_FOLLOWED, ALL)
    turns = words.count(results.written_rules.judged if results.written_rules else 0, "judged turn")
    if judged is None or best is None or best.value is None:
        best = None
    elif too_few(best):
        applied = words.count(judged.n, "time")
        headline = f"{so_far(best)}, written rules applied {applied} and were followed in {judged.k:,}."
    else:
        counts = "" if best.basis == "corrected" else f" ({best.k:,} of {best.n:,}, in {turns})"
        headline = (
            f"When a written rule applied, it was followed {words.whole_percent(best.value)} of the time{counts}."
        )
    if results.catalogue and results.catalogue.without_notes < results.catalogue.prompts:
        details.append(_NOTES_UNJUDGED)
    return Answer(_MEASURED, headline, best, details, period=words.period(results, ALL))
