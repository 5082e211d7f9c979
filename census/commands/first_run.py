"""The questions that `census run` asks in a terminal: what to read, and who judges. Each is asked once."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from census.commands.output import tell
from census.inputs.choices import ALL_PROJECTS
from census.inputs.requests import Named
from census.inputs.sources import hook_data
from census.options import JudgeOptions
from census.steps.own_judge import JudgeOffer, choose, decline, has_answered, judge_offers
from frozen.dataset import PAGE
from frozen.errors import Stopped
from frozen.ledger import LEDGER
from joins.clients.registry import CLIENTS
from reports.wording import count, listed

if TYPE_CHECKING:
    from census.study import Study


def is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def with_sources(study: "Study", named: Named) -> Named:
    """For a new study with no source named: this project's sessions in the clients' own folders, if the user agrees."""
    here = Path.cwd()
    if named.logs or named.transcripts or (study.path / LEDGER).exists() or hook_data(here):
        return named
    clients = [client for client in CLIENTS.values() if client.places()[0].exists()]
    if not clients:
        return named
    root = next((up for up in (here, *here.parents) if (up / ".git").exists() and up != Path.home()), here)
    projects = named.project or [str(root)]
    whose = "every project" if ALL_PROJECTS in projects else listed(map(str, projects))
    tell(f"This reads the sessions of {whose}, with their skills and memory, from:")
    tell("\n".join(f"  {client.home_folder()}   ({client.title})" for client in clients))
    tell(f"It keeps them in {study.path}, and sends nothing. For every project, add: --project {ALL_PROJECTS}")
    if not typer.confirm("Read them?", default=True, err=True):
        raise Stopped("Nothing was read. To name the transcripts yourself: census run --transcripts PATH")
    return replace(named, transcripts=[client.word for client in clients], project=projects)


def with_judge(study: "Study", options: JudgeOptions) -> JudgeOptions:
    """For a study of prompts that has had no judge: the one that the user picks. The default is none."""
    state = study.state()
    if options.judge or state.protocol.judge.model or state.passes or has_answered(study.path):
        return options
    if not state.of_catalogue or not (offers := judge_offers(study, options)):
        return options
    tell(
        "\nTo tell what was missed, a model has to say what each prompt needed. It is sent the prompt, the three "
        "before it, the end of the agent's last message, the names of the files edited and the commands run, and the "
        "names and descriptions of your skills and memory. Secrets that are recognised are masked.\n"
    )
    for number, offer in enumerate(offers, 1):
        tell(f"  {number}. {described(offer)}")
    tell("  0. No judge: report only what can be counted\n")
    while not 0 <= (picked := typer.prompt("Which judge?", default=0, type=int, err=True)) <= len(offers):
        tell(f"Type a number from 0 to {len(offers)}.")
    if not picked:
        decline(study.path)
        return options
    offer = offers[picked - 1]
    further_cost = f", for up to about ${offer.further_cost:,.2f}" if offer.further_cost else ""
    tell(
        "\nThe judge can also check whether each miss mattered, and whether your written rules were followed. For that "
        "it is sent the agent's work, with the code that it wrote, and the text of your skills and rules. That takes "
        f"up to {offer.further_requests:,} more requests, and longer ones{further_cost}."
    )
    evidence = typer.confirm("May the agent's work go too?", default=False, err=True)
    choose(study.path, offer)
    if evidence:
        study.freeze(evidence=True)
    return replace(options, judge=offer.spec)


def described(offer: JudgeOffer) -> str:
    newest = f"the newest {offer.prompts:,} of " if offer.prompts < offer.of_prompts else ""
    cost = "from your plan's usage" if offer.cost is None else f"for about ${max(offer.cost, 0.01):,.2f}"
    return (
        f"{offer.spec}: {newest}{count(offer.of_prompts, 'prompt')} that {offer.client.title} ran, in "
        f"{count(offer.requests, 'request')}, {cost}"
    )


def offer_the_page(study: "Study") -> None:
    import webbrowser

    if typer.confirm("Open the report?", default=False, err=True):
        webbrowser.open((study.path / PAGE).resolve().as_uri())
