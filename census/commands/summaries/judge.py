"""What a pass did, or would do."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from census.commands.output import explain, say
from reports.text.wording import count

if TYPE_CHECKING:
    from census.steps.judge import Judged
    from judging.asking import DryRun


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
