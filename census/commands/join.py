"""`census join`."""

from census.commands import arguments as arg
from census.commands.arguments import study_at, then


def join(study: arg.StudyPath = None) -> None:
    """Find, for each firing, whether a named note was opened.

    Example: census join
    """
    from census.commands.summaries import join as summary

    opened = study_at(study)
    summary.joined(opened.join())
    then(opened, "census report")
