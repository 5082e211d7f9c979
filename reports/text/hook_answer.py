"""The answer for a study of a hook's firings: how many ended well, which link loses most, and which notes to mend."""

from collections.abc import Iterator

from reports import wording as words
from reports.names import Names
from reports.results import Estimate, Link, NoteTally, Ranking, Results
from reports.selection import Linked, Selection
from reports.text.answer_model import Answer, Fix
from reports.text.certainty import so_far, too_few
from reports.text.flow import delivered_condition

_MEASURED = (
    "Each time a hook names notes for a prompt is a firing. One on a person's prompt helps only if every link holds: "
    "the name is delivered, a named note is relevant, the model sees its text, and the note is applied."
)
_LINK_NAMES: dict[Link, str] = {
    "delivered": "delivery",
    "relevant": "naming a relevant note",
    "seen": "getting the text seen",
    "applied": "applying the note",
}
_LOSSES: dict[Link, str] = {
    "delivered": "the name never reached the model in {} of firings",
    "relevant": "no named note was relevant in {} of firings",
    "seen": "where a relevant note was named, its text was never seen in {}",
    "applied": "where a relevant note was seen, it was not applied in {}",
}


def _counts(estimate: Estimate, hits: int) -> str:
    """A corrected estimate's own counts are of the labels, and would mislead."""
    return "" if estimate.basis == "corrected" else f" ({hits:,} of {estimate.n:,})"


def _share(estimate: Estimate, share: float) -> str:
    """A corrected 0% or 100% is no count of the firings."""
    return "an estimated " * (estimate.basis == "corrected" and share in (0, 1)) + words.whole_percent(share)


def _not_measured(results: Results) -> str:
    window = results.setting.focus
    fired, relevant, opened = (results.find(id_, window) for id_ in ("machine", "relevant", "opened"))
    if fired is None or fired.k == fired.n:
        return "Nothing to measure yet: the hook has not fired on a human prompt."
    if relevant is None or not relevant.n:
        if relevant and relevant.note:
            return "Not measured yet: the verdicts of these windows cannot be pooled."
        return "Not measured yet: no judge has said which of the named notes were relevant."
    if opened is None or not opened.n:
        return "Not measured yet: no transcript shows what the model saw after a delivered firing."
    return "Not measured yet: the study cannot show whether the model saw the relevant notes."


def _known_so_far(results: Results) -> Iterator[str]:
    """What can be said without the headline's rate."""
    window = results.setting.focus
    if (relevant := results.find("relevant", window)) and relevant.n:
        best = results.best("relevant", window) or relevant
        corrected = f"; corrected by labels, in {_share(best, best.value or 0)}" * (best.basis == "corrected")
        yield f"A named note was judged relevant in {relevant.k:,} of {words.count(relevant.n, 'firing')}{corrected}."
    if (opened := results.find("opened", window)) and opened.n:
        yield f"A named note, relevant or not, was opened after {opened.k:,} of {words.count(opened.n, 'firing')}."


def _weakest_link(link: Link | None, ranking: Ranking) -> Iterator[str]:
    if ranking.unranked == "few_sessions":
        yield (
            f"It is too early to say which link loses most: the lowest rate rests on "
            f"{words.count(ranking.sessions, 'session')}, and it takes {ranking.sessions_wanted}."
        )
    elif ranking.unranked == "no_loss":
        unmeasured = [name for other, name in _LINK_NAMES.items() if other not in ranking.links]
        yield "No measured link lost a firing." + (f" Not measured: {words.listed(unmeasured)}." if unmeasured else "")
    elif link:
        rate = ranking.links[link]
        loss = _LOSSES[link].format(_share(rate, 1 - (rate.value or 0))) + _counts(rate, rate.n - rate.k)
        rivals = [_LINK_NAMES[rival] for rival in ranking.rivals]
        doubt = f" {words.capitalised(words.listed(rivals, 'or'))} may lose as much." if rivals else ""
        remedy = " Check whether the hook fails or times out." * (link == "delivered")
        yield f"The weakest measured link is {_LINK_NAMES[link]}: {loss}.{doubt}{remedy}"


def _fix(results: Results, tally: NoteTally, names: Names) -> Fix:
    name = names.note(tally.note)
    if tally.fault == "missed":
        text = f"relevant and never seen in {tally.missed:,} of {words.count(tally.missed + tally.seen, 'firing')}"
        where = f"{delivered_condition(results)} and relevant and not seen"
        remedy = 'Have the hook deliver its text, not only its name. In .census/hooks.toml that is arms = ["content"].'
        if any(experiment.look == "interim" for experiment in results.experiments):
            remedy += " That ends the experiment, so wait for its finding."
    elif tally.fault == "not_applied":
        decided = words.count(tally.applied + tally.not_applied, "firing")
        text = f"seen and not applied in {tally.not_applied:,} of {decided}"
        where = f"{delivered_condition(results)} and relevant and seen and not applied"
        remedy = "Make it say plainly what to do, or enforce it with a hook rule in .census/hooks.toml."
    else:
        judged = words.count(tally.judged, "firing")
        text, where = f"named and not relevant in {tally.irrelevant:,} of {judged}", "human and irrelevant"
        remedy = "Narrow its line in the index, so that these prompts no longer match it."
    return Fix(name, Linked(text, Selection(where, tally.window, tally.note)), remedy)


def answer(results: Results, names: Names) -> Answer:
    window = results.setting.focus
    estimate = results.best("fired_seen", window)
    details = list(_weakest_link(results.weakest_link, results.ranking)) if results.ranking else []
    if estimate is None or estimate.value is None:
        estimate, headline, details = None, _not_measured(results), list(_known_so_far(results))
    elif too_few(estimate):
        judged = results.find("fired_seen", window) or estimate
        counts = f"{judged.k:,} of {words.count(judged.n, 'firing')}"
        headline = f"{so_far(estimate)}, {counts} ended with the right text in front of the model."
    else:
        share = _share(estimate, estimate.value)
        headline = f"{share} of firings ended with the right text in front of the model{_counts(estimate, estimate.k)}."
    fixes = [_fix(results, tally, names) for tally in results.notes if tally.window == window and tally.fault]
    return Answer(_MEASURED, words.capitalised(headline), estimate, details, fixes, words.period(results, window))
