"""What to do about each caveat, and which caveats belong beside the answer."""

from dataclasses import dataclass, replace

from frozen.design import ALL
from frozen.passes import RELEVANCE, RULES
from reports.estimates.catalogue_ids import NEEDED
from reports.estimates.ids import RELEVANT_SEEN
from reports.results import Caveat, Results
from reports.text.differences import is_clear
from reports.wording import option

_MOST_PRESSING = 3
_MANY = 0.2
"""A caveat about some of the rows is pressing from this share of the headline's rows up."""


@dataclass(frozen=True)
class Remedy:
    text: str
    """Empty where the caveat's own sentence says what to do."""
    command: str = ""
    """Without --study."""


_LABEL = "census label --name YOU"
_PRESSING = {
    "lookalikes": Remedy("Name one of the two under `exclude` in study.toml."),
    "earlier_protocol": Remedy(""),
    "off_clock": Remedy("Check the log's time zone."),
    "catalogue_unknown": Remedy("Supply them from the project's folder:", "census run --notes PROJECT"),
    "unjudged": Remedy("Judge them:", "census judge"),
    "unknown": Remedy("Freeze the transcripts, before they expire:", "census freeze --transcripts claude"),
    "seen_unknown": Remedy("Freeze the same transcripts again:", "census freeze --transcripts claude"),
    "which_note_unsaid": Remedy("Import the verdicts again, with the column relevant_notes."),
    "uneven_cut": Remedy(""),
    "no_applied": Remedy("Freeze with --evidence, and then:", "census judge --question applied"),
    "screening": Remedy("Run again with --judge. To list the judges that this machine can use:", "census init"),
    "arms_judged": Remedy("Correct each arm with your own labels:", f"{_LABEL} --question applied"),
    "no_person": Remedy("Label a sample, before you read any verdict:", _LABEL),
    "no_correction": Remedy("Answer the drawn rows in order:", _LABEL),
    "contradicted": Remedy("To find a better judge or wording, label the rows of a trial:", f"{_LABEL} --trial"),
    "unlabelled_draw": Remedy("Label their sample:", _LABEL),
    "few_labels": Remedy("Label more:", f"{_LABEL} --sample 120"),
    "difference_horizon": Remedy("Quote the same-turn difference."),
    "session_lengths": Remedy(""),
    "few_sessions": Remedy("Keep working, and run the census again later:", "census run"),
}
"""These change what the reader should do. The most urgent comes first."""
_OTHERS = {
    "no_rejudge": Remedy("Judge it again:", "census rejudge"),
    "unsampled_rows": Remedy("Label their sample:", _LABEL),
    "labels_after_verdicts": Remedy("Have someone who has seen no verdict label the sample:", _LABEL),
    "arms_undecided_rows": Remedy("Read those rows:", 'census export --where "relevant and unknown(applied)"'),
    "arms_interim": Remedy("For the size that an effect of ten points needs:", "census plan --effect 0.1"),
    "ratio_horizon": Remedy("Quote the same-turn ratio."),
    "running": Remedy("Freeze again once those sessions have ended."),
}
_FOR_THE_SAME_RATER = ("no_correction", "unlabelled_draw", "unsampled_rows", "few_labels", "contradicted")
"""Another name would start a new rater, who has labelled nothing."""
_OF_NOTES_ALONE = ("unjudged", "unknown", "seen_unknown", "catalogue_unknown", "few_sessions", "difference_horizon")
"""These say nothing about written rules."""


def remedy(caveat: Caveat, results: Results) -> Remedy | None:
    """A pool has no study in which a command could be run."""
    code, _, question = caveat.code.partition(":")
    advice = _PRESSING.get(code) or _OTHERS.get(code)
    if advice and advice.command and results.pool:
        return Remedy("")
    if advice is None or not advice.command.startswith(_LABEL):
        return advice
    command = f"{advice.command} --question {question}" if question else advice.command
    raters = {used.question: used.rater for used in results.corrections if used.by == "human"}
    if code in _FOR_THE_SAME_RATER and (rater := raters.get(question or RELEVANCE)):
        command = command.replace("--name YOU", option("--name", rater))
    return replace(advice, command=command)


def _matters_now(caveat: Caveat, results: Results) -> bool:
    """Some caveats only matter where they touch much of the headline's period, or once another is seen to."""
    funnel = next((funnel for funnel in results.funnels if funnel.window == results.setting.focus), None)
    opened = results.find("opened", results.setting.focus)
    match caveat.code:
        case "unknown" if results.catalogue:
            unknown = sum(rows for reason, rows in caveat.numbers.items() if reason != "no_catalogue")
            return unknown > _MANY * results.catalogue.prompts
        case "unknown" if opened:
            return opened.missing > _MANY * (opened.n + opened.missing)
        case "unknown" | "seen_unknown" if funnel:
            return funnel.ends.get("seen_unknown", 0) + funnel.ends.get("outcome_unknown", 0) > _MANY * funnel.firings
        case "catalogue_unknown" if results.catalogue:
            return max(caveat.numbers.values()) > _MANY * results.catalogue.prompts
        case "session_lengths":
            return any(change.id.startswith(RELEVANT_SEEN) and is_clear(change) for change in results.differences)
        case "unjudged":
            return any(funnel.firings > funnel.ends.get("machine", 0) for funnel in results.funnels)
        case "few_sessions":
            return any(record.reported and record.verdicts for record in results.passes)
        case "which_note_unsaid":
            relevant = sum(estimate.k for id_ in ("relevant", NEEDED) if (estimate := results.find(id_, ALL)))
            return caveat.numbers["left_out"] > 0 or caveat.numbers["rows"] > _MANY * relevant
        case "no_applied":
            return bool(results.experiments)
        case "unlabelled_draw" | "few_labels":
            return results.setting.focus in caveat.names["windows"]
        case "uneven_cut":
            return caveat.owed
        case "no_person":
            return not any(other.code in ("screening", "arms_judged") for other in results.caveats)
        case "no_person:applied" | "contradicted:applied":
            return results.weakest_link == "applied" and not results.experiments
        case code if code.startswith(("no_person:", "unlabelled_draw:", "few_labels:", "contradicted:")):
            # No other question is on the first screen.
            return code.endswith(f":{RULES}") and ALL in caveat.names.get("windows", [ALL])
    return True


def pressing(results: Results, *, notes_matter: bool) -> list[tuple[Caveat, Remedy]]:
    if notes_matter and results.catalogue and results.catalogue.without_notes == results.catalogue.prompts:
        return []  # The headline names the one thing to do.
    caveats = [caveat for caveat in results.caveats if notes_matter or caveat.code not in _OF_NOTES_ALONE]
    by_urgency = (caveat for code in _PRESSING for caveat in caveats if caveat.code.partition(":")[0] == code)
    chosen = [caveat for caveat in by_urgency if _matters_now(caveat, results)]
    return [(caveat, advice) for caveat in chosen[:_MOST_PRESSING] if (advice := remedy(caveat, results))]
