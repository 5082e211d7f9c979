"""The section on how the study was made: where each row ended, the passes, their cost, and changes to the protocol."""

from collections.abc import Iterator, Mapping
from itertools import dropwhile

from frozen.passes import Usage
from frozen.snapshots import describe_problems
from reports import wording as words
from reports.document import Table
from reports.results import Caveat, Change, PassRecord
from reports.sections.section import Prose, Section

_ENDS = {
    "without_notes": "Named no note",
    "skipped": "Broken, and skipped",
    "torn": "Torn last line",
    "excluded": "In an excluded snapshot only",
    "repeated": "Frozen more than once",
    "superseded": "Rebuilt, and also logged or rebuilt before",
    "outside": "Outside every window",
    "machine": "Machine prompt",
    "withheld": "Withheld from the judge as sensitive",
    "unjudged": "No verdict",
    "undelivered": "Judged; not delivered",
    "unknown": "Judged; outcome unknown",
    "relevant_opened": "Relevant; a named note opened",
    "relevant_unopened": "Relevant; nothing opened",
    "irrelevant_opened": "Not relevant; a named note opened",
    "irrelevant_unopened": "Not relevant; nothing opened",
}
"""In the order in which a row meets them. From `machine` on, the census counts the row."""
_CATALOGUE_ENDS = _ENDS | {
    "superseded": "Frozen before, from another copy of the transcript",
    "unjudged": "No verdict, or nothing in force",
    "relevant_opened": "Needed something; something was loaded in that turn",
    "relevant_unopened": "Needed something; nothing was loaded in that turn",
    "irrelevant_opened": "Needed nothing; something was loaded in that turn",
    "irrelevant_unopened": "Needed nothing; nothing was loaded in that turn",
}


class Audit(Section):
    template = anchor = "audit"

    @property
    def counted(self) -> int:
        return sum(self.results.accounting[end] for end in dropwhile(lambda end: end != "machine", _ENDS))

    def problems(self, caveat: Caveat) -> list[str]:
        """What was wrong with a snapshot's input."""
        return list(describe_problems({problem: int(times) for problem, times in caveat.numbers.items()}))

    def tables(self) -> Iterator[Table]:
        results, counts = self.results, self.results.accounting
        ends = _CATALOGUE_ENDS if results.setting.catalogue else _ENDS
        rows = [[text, f"{counts[end]:,}"] for end, text in ends.items() if counts[end]]
        rows.append(["Total", f"{sum(counts[end] for end in ends):,}"])
        yield self.captioned(Table("accounting", ("End", "Rows"), "pr", rows))
        rows = list(map(self._pass, results.passes))
        yield self.captioned(Table("passes", ("Pass", "Judge", "Role", "Verdicts", "Dates"), "ppprl", rows))
        unanswered = sum(record.unanswered for record in results.passes)
        yield usage_table({record.name: record.usage for record in results.passes}, unanswered)
        rows = list(map(_change, results.changes))
        yield self.captioned(Table("changes", ("Date", "Key", "Was", "Became", "Then existing"), "lpppp", rows))

    def _pass(self, record: PassRecord) -> list[str]:
        days = " to ".join(dict.fromkeys(record.days[:1] + record.days[-1:])) or words.NONE
        return [record.name, record.judge, self.say("role", record), f"{record.verdicts:,}", days]


def _change(change: Change) -> list[str]:
    existing = {"verdicts": change.after_verdicts, "outcomes": change.after_outcomes}
    return [change.day, change.key, change.was, change.now, " and ".join(filter(existing.get, existing)) or "neither"]


def usage_table(by_pass: Mapping[str, Mapping[str, Usage]], unanswered: int) -> Table:
    rows = [
        [
            name,
            model,
            f"{used.requests:,}",
            f"{used.input_tokens:,}",
            f"{used.output_tokens:,}",
            "unknown" if used.cost is None else f"${used.cost:,.4f}",
            ", ".join(f"{code} {count:,}" for code, count in sorted(used.rejections.items())) or "none",
        ]
        for name, models in by_pass.items()
        for model, used in sorted(models.items())
    ]
    columns = ("Model", "Requests", "Tokens in", "Tokens out", "Cost", "Rejections")
    return Prose(Audit.template).captioned(Table("usage", columns, "prrrrp", rows, "Pass"), unanswered)
