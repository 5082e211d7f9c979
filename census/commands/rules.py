"""`census rules`: the written rules that a study's instruction files hold."""

from itertools import groupby
from typing import Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import say, tell

_SHOWN_CHARACTERS = 90


def rules(
    as_json: Annotated[
        bool, typer.Option("--json", help="One JSON object for each rule, with its whole text.")
    ] = False,
    study: arg.StudyPath = None,
) -> None:
    """List the written rules of CLAUDE.md, AGENTS.md and rule files.

    These are the rules that `census judge --question rules` asks about. To leave some out, put their names, a heading
    or a file under `rules.exclude` in study.toml.

    Example: census rules
    """
    import dataclasses
    import json

    from frozen.passes import RULES
    from frozen.plain import one_line, printable
    from reports.text.wording import count

    opened = study_at(study)
    listed = opened.written_rules()
    for (project, file), group in groupby(listed, key=lambda rule: (rule.project, rule.file)):
        if not as_json:
            say(printable(file if file.startswith(f"{project}/") else f"{file}, in {project}"))
        for rule in group:
            short = one_line(rule.text.replace("```", " "), _SHOWN_CHARACTERS)
            line = f"  {rule.name}  {rule.line if rule.current else 'gone':>4}  {short}"
            say(json.dumps(dataclasses.asdict(rule)) if as_json else line)
    if not listed:
        tell("These sessions had no written rule.")
        return then(opened, "census freeze --evidence --notes CLAUDE.md", "if the client did not store the file")
    gone = sum(not rule.current for rule in listed)
    tell(count(len(listed), "written rule") + (f", counting {gone:,} that the files no longer hold." if gone else "."))
    if opened.state().reported(RULES):
        return then(opened, "census report", "says how often each was followed")
    return then(opened, "census judge --question rules --judge SPEC --dry-run", "shows the cost first")
