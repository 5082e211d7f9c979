"""The arguments that several commands share, and the study that they name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from census.commands.output import next_step
from census.steps.next_commands import study_flag
from joins.clients.registry import WORDS
from judging.judges.registry import SPECS

if TYPE_CHECKING:
    from census.study import Study

StudyPath = Annotated[
    Path | None,
    typer.Option(
        "--study",
        metavar="DIR",
        help="The study's folder. Default: . where that holds study.toml, else ./census-study.",
    ),
]
Logs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[LOG]...", help="Firing logs: JSON Lines, JSON, CSV, TSV, xlsx or Parquet; - for standard input."
    ),
]
Transcripts = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATH",
        help=f"A folder or file of transcripts, or a word for a client's usual place: {WORDS}. Repeatable.",
    ),
]
Name = Annotated[str | None, typer.Option("--name", metavar="NAME", help="The snapshot's name.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Leave out broken log rows, and count them in the report.")]
WithEvidence = Annotated[
    bool | None,
    typer.Option(
        "--evidence/--no-evidence",
        help="Let the judge see the agent's work, to check the rules and what each miss cost. It is remembered.",
        show_default=False,
    ),
]
Judge = Annotated[
    str | None,
    typer.Option("--judge", metavar="SPEC", help=f"{SPECS}."),
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="The judge's server.")]
Concurrency = Annotated[
    int | None, typer.Option(metavar="N", help="Requests at a time. Default: 4 for anthropic, else 2.")
]
BatchApi = Annotated[
    bool, typer.Option("--batch-api", help="Use Anthropic's Message Batches, at half price, and wait for the end.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Send nothing. Show the plan, its cost, one request and its hash.")
]
MaxCost = Annotated[float | None, typer.Option(metavar="USD", help="The most that this command may spend.")]
Plan = Annotated[str | None, typer.Option(metavar="HASH", help="Refuse any plan but the one that --dry-run showed.")]
AnswerAsJson = Annotated[bool, typer.Option("--json", help="Print the answer as one JSON object.")]
NewPass = Annotated[
    bool,
    typer.Option("--new-pass", help="Start a pass that was held back, such as one that sends more text than before."),
]
Question = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="relevance (or needed), applied, miss, rules, or one from the protocol. A written rule's name compares "
        "the turns from before it was written with those from after.",
    ),
]
Project = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The project. Default: this folder, or the nearest above it with a .census."),
]


def study_at(path: Path | None) -> "Study":
    from census.commands.progress import Terminal
    from census.study import Study

    return Study(path, Terminal())


def then(study: "Study", command: str, why: str = "") -> None:
    """Name the next step, in a form that can be pasted."""
    next_step(f"{command}{study_flag(study.path)}{f'   # {why}' if why else ''}")
