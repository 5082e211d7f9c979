"""What a pass did, or would do."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from census.commands.output import explain, say
from reports.text.wording import count

if TYPE_CHECKING:
    from census.steps.judge import Judged
    from judging.asking import DryRun


def _withheld(reasons: dict[str, int]) -> None:
    for reason, rows in reasons.items():
        explain(f"  Withheld as sensitive: {rows:,}, because {reason}.")


def judged(pass_: Judged) -> None:
    cost = f", ${pass_.spent:,.4f}" if pass_.spent else ""
    if cost and not pass_.requests:
        cost += " for the provider batch of an earlier run"
    work = count(pass_.requests, "request") if pass_.requests else "nothing new to ask"
    judge = f"{pass_.judge} (screening)" if pass_.screening else pass_.judge
    explain(f"{pass_.name}: {count(pass_.verdicts, 'verdict')} by {judge}; {work}{cost}.")
    _withheld(pass_.why_withheld)
    if pass_.unaskable:
        explain(f"  Unknown, for want of a verdict, an outcome or evidence: {pass_.unaskable:,}.")
    if pass_.unjudged:
        explain(
            f"  With no verdict after every attempt: {pass_.unjudged:,}. The last rejection: {pass_.last_rejection}."
        )


def dry_run(plan: DryRun) -> None:
    if plan.request:
        say(f"The first request:\n{json.dumps(plan.request, indent=1, ensure_ascii=False)}")
    explain(f"Pass: {plan.name}\nRows: {plan.rows:,}\nRequests: {plan.requests:,}")
    explain(f"Cut: {plan.shortened:,}; with secrets masked: {plan.masked:,}; withheld as sensitive: {plan.withheld:,}")
    _withheld(plan.why_withheld)
    if plan.likely_cost is None or plan.worst_cost is None:
        explain("Estimated cost: unknown for this judge")
    else:
        explain(f"Estimated cost: ${plan.likely_cost:,.2f}; at most ${plan.worst_cost:,.2f}, retries included")
    explain(f"Plan hash: {plan.hash}")
