"""The first screen of the page, which is also what the terminal says: the answer, what to mend, and what to check."""

from collections.abc import Sequence
from dataclasses import replace

from frozen.design import ALL
from frozen.passes import RULES
from reports import measures
from reports.document import Advice, Answer
from reports.results import FEWEST_SESSIONS, Caveat, Estimate
from reports.sections.claims import Claims
from reports.sections.experiments import Experiments
from reports.sections.pool import Bundles
from reports.sections.rates import Rates, is_clear
from reports.sections.rules import RulesSection
from reports.sections.section import Section, Subject, too_few

_FIRST_FIXES = 3
_FIRST_OF_EACH = 2
"""Where both notes and written rules need mending."""
_MOST_WARNINGS = 3
_MANY = 0.2
"""A caveat about some of the rows stands beside the answer from this share of the headline's rows up."""
_PRESSING = (
    "lookalikes",
    "earlier_protocol",
    "off_clock",
    "catalogue_unknown",
    "unjudged",
    "unknown",
    "seen_unknown",
    "damaged",
    "which_note_unsaid",
    "uneven_cut",
    "no_applied",
    "screening",
    "prompt_alone",
    "arms_judged",
    "no_person",
    "no_correction",
    "contradicted",
    "unlabelled_draw",
    "few_labels",
    "difference_horizon",
    "session_lengths",
    "few_sessions",
)
"""The caveats that change what the reader should do, the most urgent first."""
_OF_NOTES_ALONE = (
    "unjudged",
    "unknown",
    "seen_unknown",
    "damaged",
    "catalogue_unknown",
    "prompt_alone",
    "few_sessions",
    "difference_horizon",
)
"""These say nothing about written rules."""


class FirstScreen(Section):
    template = anchor = "answer"

    def answer(
        self,
        notes: Subject,
        rules: RulesSection,
        experiments: Experiments,
        bundles: Bundles,
        rates: Rates,
        claims: Claims,
        limits: Sequence[Advice],
    ) -> Answer:
        """The answer of any kind of study. An experiment's arms are meant to change the other rates, so it leads."""
        lead = rules if rules.leads else experiments if experiments.applies else notes
        headline, details = lead.headline(), lead.items("details")
        if self.results.accounting["outside"] and not any(funnel.firings for funnel in self.results.funnels):
            headline, details = self.say("empty_windows"), []
        elif lead is notes:
            details += rates.latest_change()
        elif lead is experiments and not experiments.compared(experiments.largest):
            details.insert(0, self.say("whatever_the_arm", notes))
        note_fixes, rule_fixes = [] if lead is rules or self.screening else notes.fixes(), rules.fixes()
        most = _FIRST_OF_EACH if note_fixes and rule_fixes else _FIRST_FIXES
        fixes = [*note_fixes[:most], *rule_fixes[:most]]
        return Answer(
            period=lead.period,
            measured=lead.say("measured"),
            window_explained=self.say("window_explained") if lead is notes and self.results.setting.windows else "",
            headline=headline,
            rate=lead.rate if lead.rate and not too_few(lead.rate) else None,
            certainty=self.say("certainty", lead.rate) if lead.rate else "",
            details=[*self._brief(bundles), *details, *self._brief(claims)],
            rules=[] if lead is rules else self._brief(rules),
            fixes=[replace(fix, command="") for fix in fixes] if self.results.pool else fixes,
            more_fixes=len(note_fixes) + len(rule_fixes) - len(fixes),
            ranking=self.say("ranking", note_fixes and notes, rule_fixes and rules) if fixes else "",
            warnings=self._warnings(limits, of_notes=lead is not rules),
            figure=experiments.figure_name(experiments.largest) if lead is experiments else "",
            flaws=notes.items("flaws"),
            unmeasured=[] if self.results.pool else notes.items("unmeasured"),
        )

    @staticmethod
    def _brief(section: Section) -> list[str]:
        return section.items("brief") if section.applies else []

    def uncorrected(self, estimate: Estimate) -> Estimate | None:
        return self.results.find(measures.uncorrected(estimate.id), estimate.window)

    def labelled_part(self, estimate: Estimate) -> Estimate | None:
        return self.results.find(measures.labelled_part(estimate.id), estimate.window)

    def has_interval(self, estimate: Estimate) -> bool:
        """An interval from a handful of sessions has no known coverage, and is left to the tables."""
        return estimate.low is not None and estimate.high is not None and estimate.sessions >= FEWEST_SESSIONS

    def _warnings(self, limits: Sequence[Advice], *, of_notes: bool) -> list[Advice]:
        catalogue = self.results.catalogue
        if of_notes and catalogue and catalogue.without_notes == catalogue.prompts:
            return []  # The headline names the one thing to do.
        by_urgency = (limit for code in _PRESSING for limit in limits if limit.caveat.code.partition(":")[0] == code)
        relevant = (limit for limit in by_urgency if of_notes or limit.caveat.code not in _OF_NOTES_ALONE)
        return [limit for limit in relevant if self._matters_now(limit.caveat)][:_MOST_WARNINGS]

    def _matters_now(self, caveat: Caveat) -> bool:
        """Some caveats only matter where they touch much of the headline's period, or once another is seen to."""
        results, focus = self.results, self.results.setting.focus
        funnel = next((funnel for funnel in results.funnels if funnel.window == focus), None)
        opened = results.find("opened", focus)
        match caveat.code:
            case "unknown" if results.catalogue:
                unknown = sum(rows for reason, rows in caveat.numbers.items() if reason != "no_catalogue")
                return unknown > _MANY * results.catalogue.prompts
            case "unknown" if opened:
                return opened.missing > _MANY * (opened.n + opened.missing)
            case "unknown" | "seen_unknown" if funnel:
                unknown = funnel.ends.get("seen_unknown", 0) + funnel.ends.get("outcome_unknown", 0)
                return unknown > _MANY * funnel.firings
            case "catalogue_unknown" if results.catalogue:
                return max(caveat.numbers.values()) > _MANY * results.catalogue.prompts
            case "damaged":
                return caveat.numbers["rows"] > _MANY * sum(one.firings for one in results.funnels if one.window == ALL)
            case "session_lengths":
                changes = (change for change in results.differences if change.id.startswith(measures.RELEVANT_SEEN))
                return any(map(is_clear, changes))
            case "unjudged" if results.catalogue and not caveat.numbers:
                return False  # It is among the things that were not measured.
            case "unjudged":
                return any(funnel.firings > funnel.ends.get("machine", 0) for funnel in results.funnels)
            case "few_sessions" | "prompt_alone":
                return any(record.reported and record.verdicts for record in results.passes)
            case "which_note_unsaid":
                relevant = results.find(self.kind.relevant, ALL)
                return caveat.numbers["left_out"] > 0 or caveat.numbers["rows"] > _MANY * (
                    relevant.k if relevant else 0
                )
            case "no_applied":
                return bool(results.experiments)
            case "unlabelled_draw" | "few_labels":
                return focus in caveat.names["windows"]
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
