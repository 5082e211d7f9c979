"""The period of the headline, and the link that loses most in it."""

from frozen.design import ALL
from reports.estimates import ids
from reports.estimates.catalogue_ids import NEEDED, NEEDED_SEEN
from reports.estimates.frame import Frame
from reports.results import Estimate, Link, Ranking, Results, Unranked
from reports.results.estimate import ENOUGH_SESSIONS, FEWEST_SESSIONS


def focus(frame: Frame) -> str:
    """The last window with enough sessions whose outcomes are known, so that a small one cannot take the headline."""
    sessions = {
        name: frame.sessions_in(frame.windows[name] & frame.human & frame.known) for name in frame.named_windows
    }
    if enough := [name for name, count in sessions.items() if count >= ENOUGH_SESSIONS]:
        return enough[-1]
    observed = [name for name, count in sessions.items() if count]
    pooling_adds_nothing = len(observed) == 1 or (frame.pooled.source is None and frame.judgement.source is not None)
    return max(reversed(observed), key=sessions.__getitem__, default=ALL) if pooling_adds_nothing else ALL


def rank(results: Results) -> tuple[Link | None, Ranking]:
    window = results.setting.focus
    links = _measured_links(results, window)
    lowest = min(links, key=lambda link: links[link].value or 0.0, default=None)
    rivals = [link for link in links if lowest and link != lowest and _may_be_below(links[link], links[lowest])]
    # A corrected rate counts only the sessions with labels, and it rests on the judged rate's sessions as well.
    judged = lowest and results.find(ids.uncorrected(links[lowest].id), window)
    sessions = judged.sessions if judged else links[lowest].sessions if lowest else 0
    verdicts = results.find(NEEDED if results.setting.catalogue else "relevant", window)
    unranked: Unranked | None = None
    if verdicts is None or not verdicts.n:
        unranked = "unjudged"
    elif lowest is None or ("seen" not in links and verdicts.k):
        unranked = "seen_unknown" if verdicts.k else "no_loss"
    elif sessions < (ENOUGH_SESSIONS if rivals else FEWEST_SESSIONS):
        unranked = "few_sessions"
    elif links[lowest].value == 1:
        unranked = "no_loss"
    ranking = Ranking(
        window=window, links=links, unranked=unranked, rivals=rivals, sessions=sessions, sessions_wanted=ENOUGH_SESSIONS
    )
    return None if unranked else lowest, ranking


def _measured_links(results: Results, window: str) -> dict[Link, Estimate]:
    links: dict[Link, Estimate | None]
    if results.setting.catalogue:
        # A prompt that needs no note is no loss.
        links = {"seen": results.best(NEEDED_SEEN, window)}
    else:
        # A log can show a failed delivery where no transcript shows a good one, so `delivered` itself can be far too
        # low. The funnel's rate counts only known failures as lost.
        funnel = next(funnel for funnel in results.funnels if funnel.window == window)
        links = {
            "delivered": funnel.steps[0].rate,
            "relevant": results.best("relevant", window),
            "seen": results.best(ids.RELEVANT_SEEN, window),
        }
    links["applied"] = results.best(ids.APPLIED_SEEN, window)
    return {link: estimate for link, estimate in links.items() if estimate and estimate.value is not None}


def _may_be_below(other: Estimate, lowest: Estimate) -> bool:
    return other.low is None or lowest.high is None or other.low <= lowest.high
