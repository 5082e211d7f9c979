"""What each step found, put into words."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from census.commands.output import explain, say, warn
from frozen.dataset import PAGE
from frozen.outcomes import UNKNOWN_BECAUSE, Unknown
from frozen.snapshots import findings_of
from reports.text.wording import count

if TYPE_CHECKING:
    from census.steps.freeze import Frozen
    from census.steps.join import Joined
    from census.steps.judge import Judged
    from census.steps.labels import Labels
    from census.study import Study
    from judging.asking import DryRun
    from reports.results import Results
    from reports.tables.model import Table


def _unknown(reasons: Mapping[Unknown, int]) -> None:
    for reason, number in reasons.items():
        explain(f"  Outcome unknown for {number:,}: {UNKNOWN_BECAUSE[reason]}.")


def frozen(found: Frozen) -> None:
    firings = count(sum(found.firings.values()), "firing")
    explain(
        f"Froze {firings} as {found.name}." if found.new else f"These {firings} are frozen already, as {found.name}."
    )
    if found.days:
        explain(f"  Days: {found.days}")
    for window, number in found.firings.items():
        if window != "all" and (window or number):
            explain(f"  {window or 'Outside every window'}: {number:,}")
    summary = found.summary
    if summary.rebuilt:
        explain("  They were rebuilt from the hook's text in the transcripts.")
    explain(
        f"  Sessions with a transcript: {found.sessions_matched:,} of {found.sessions:,}, from "
        f"{count(summary.transcripts, 'file')}."
    )
    _unknown(found.unknown)
    remarks = {
        "Log rows that name no note": summary.log.without_notes,
        "Prompts that stay cut": found.cut,
        "Rows that repeat another exactly, and count as firings of their own": found.repeats,
        "Firings with evidence": summary.evidence,
        "Rows of fscars' read log": summary.logged_reads,
    }
    for line in (*(f"{what}: {number:,}" for what, number in remarks.items() if number), *findings_of(summary)):
        explain(f"  {line[0].upper()}{line[1:]}.")
    explain(f"  Ledger head, to commit or post as proof of this moment:\n  {found.head}")
    if not summary.transcripts:
        warn("with no transcripts, no open can be counted. Freeze again with --transcripts PATH before they expire.")


def judged(found: Judged) -> None:
    cost = f", ${found.spent:,.4f}" if found.spent else ""
    work = f"{count(found.requests, 'request')}{cost}" if found.requests else "nothing new to ask"
    judge = f"{found.judge} (screening)" if found.screening else found.judge
    explain(f"{found.name}: {count(found.verdicts, 'verdict')} by {judge}; {work}.")
    if found.withheld:
        explain(f"  Withheld as sensitive: {found.withheld:,}.")
    if found.unaskable:
        explain(f"  Unknown, for want of a verdict, an outcome or evidence: {found.unaskable:,}.")
    if found.unjudged:
        explain(
            f"  With no verdict after every attempt: {found.unjudged:,}. The last rejection: {found.last_rejection}."
        )


def dry_run(plan: DryRun) -> None:
    if plan.request:
        say(f"The first request:\n{json.dumps(plan.request, indent=1, ensure_ascii=False)}")
    explain(f"Pass: {plan.name}\nRows: {plan.rows:,}\nRequests: {plan.requests:,}")
    explain(f"Cut: {plan.shortened:,}; with secrets masked: {plan.masked:,}; withheld as sensitive: {plan.withheld:,}")
    if plan.likely_cost is None or plan.worst_cost is None:
        explain("Estimated cost: unknown for this judge")
    else:
        explain(f"Estimated cost: ${plan.likely_cost:,.2f}; ${plan.worst_cost:,.2f} if every reply ran to its limit")
    explain(f"Plan hash: {plan.hash}")


def joined(found: Joined) -> None:
    explain(f"A named note was opened after {count(found.opened, 'firing')}, and none after {found.unopened:,}.")
    _unknown(found.unknown)
    if found.undelivered:
        explain(f"  Not delivered, and so left out of the read rates: {found.undelivered:,}.")
    if found.off_clock:
        warn(
            f"the prompts of {count(found.off_clock, 'firing')} are in the transcripts at another time. Check "
            "`timezone`."
        )


def labels(found: Labels) -> None:
    explain(
        f"{found.name}: {found.labelled:,} of the {found.sample:,} sampled rows are labelled, and {found.unsure:,} "
        "unsure."
    )
    if found.outside:
        explain(f"  Labels on rows outside the sample: {found.outside:,}.")


def tables(found: Iterable[Table]) -> None:
    from rich.console import Console

    from reports.render.terminal import show

    console, said = Console(highlight=False, emoji=False), set[str]()
    if not console.is_terminal:
        console.width = max(console.width, 120)
    console.print()
    for table in found:
        show(console, table, said=said)


def results(study: Study, found: Results) -> None:
    from reports.tables.contents import headline
    from reports.text.wording import weakest_link

    tables(headline(found))
    explain(f"{weakest_link(found)}\n\nBefore you quote a number:")
    for caveat in found.caveats:
        explain(f"- {caveat.note}")
    explain(f"\nThe whole report: {study.path / PAGE}")
