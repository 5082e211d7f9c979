"""The `fix` command."""

import json
import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from census.commands import arguments
from census.commands.output import explain, say, tell
from frozen.errors import InputError, Stopped

if TYPE_CHECKING:
    from census.fixing.remedy import Remedy

_PROOF = {
    "holds": "It holds on sessions that did not shape it.",
    "does not hold": "It does not hold, and --apply refuses it.",
    "cannot tell": "Cannot tell yet whether it holds: that takes more sessions.",
}


def fix(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="A skill, memory, file or rule. Default: the first under 'Fix first'."),
    ] = None,
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Score this wording of your own, in place of a draft.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Send, run and change nothing. Show the plan.")] = False,
    max_cost: arguments.MaxCost = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    apply: Annotated[bool, typer.Option("--apply", help="Make the change that the diff shows.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last fix of NAME, or the last of all.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before spending or applying.")] = False,
    study: arguments.StudyPath = None,
) -> None:
    """Say why something is missed, draft the remedy, score it, and print a diff.

    No file of yours is changed without --apply.

    Example: census fix skill:golang --apply
    """
    from census.options import JudgeOptions

    if undo and (apply or dry_run or description is not None):
        raise InputError("--undo goes with a name alone.")
    opened = arguments.study_at(study)
    if undo:
        _show(opened.undo_fix(name), as_json=as_json)
        arguments.then(opened, "census run", "renews the report")
        return

    def confirm(plan: Sequence[str]) -> bool:
        tell("\n".join(plan))
        return yes or _agrees("Go ahead?")

    options = JudgeOptions(max_cost=max_cost)
    remedy = opened.fix(name, options, description=description, dry_run=dry_run, confirm=confirm)
    _show(remedy, as_json=as_json)
    same = shlex.join([remedy.name, *(() if description is None else ("--description", description))])
    if not (apply or dry_run):
        opened.mark_shown(remedy)
    if apply and not dry_run:
        if remedy.obstacle is None and not (yes or _agrees("Apply this change?")):
            raise Stopped("Nothing was changed. To apply it without being asked, add --yes.")
        opened.apply_fix(remedy)
        tell(f"Applied. To take it back: census fix {shlex.quote(remedy.name)} --undo")
        arguments.then(opened, "census run", "after some more sessions, to see what followed")
    elif remedy.proof == "not run":
        arguments.then(opened, f"census fix {same}")
    elif remedy.obstacle is None:
        arguments.then(opened, f"census fix {same} --apply")


def _agrees(question: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(question, err=True)


def _show(remedy: "Remedy", *, as_json: bool) -> None:
    if as_json:
        say(json.dumps(remedy.as_json(), ensure_ascii=False))
    else:
        show_remedy(remedy)


def show_remedy(remedy: "Remedy") -> None:
    proof = [_PROOF[remedy.proof]] if remedy.proof in _PROOF and remedy.kind != "description" else []
    paragraphs = (f"{remedy.name}: {remedy.kind}", remedy.why, remedy.what, "\n".join((*remedy.score, *proof)))
    explain("\n\n".join(filter(None, paragraphs)))
    if remedy.diff:
        say("\n" + remedy.diff.rstrip("\n"))
