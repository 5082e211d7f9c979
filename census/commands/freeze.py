"""`census freeze`."""

from census.commands import arguments as arg
from census.commands.arguments import study_at, then


def freeze(
    logs: arg.Logs = None,
    transcripts: arg.Transcripts = None,
    name: arg.Name = None,
    skip_bad: arg.SkipBad = False,
    evidence: arg.WithEvidence = False,
    study: arg.StudyPath = None,
) -> None:
    """Seal logs and their transcripts' events in a snapshot.

    With no log, it takes what `census hook install` has recorded here, or else rebuilds the firings from the hook's
    text in the transcripts.

    Example: census freeze firings.jsonl --transcripts claude --name before
    """
    from census.commands.summaries import freeze as summary

    opened = study_at(study)
    summary.frozen(opened.freeze(logs or (), transcripts or (), name=name, skip_bad=skip_bad, evidence=evidence))
    then(opened, "census judge", "first settle the windows in study.toml")
