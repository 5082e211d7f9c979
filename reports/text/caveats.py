"""Caveats, remarks and obstacles in words. Each sentence is made from a code and its numbers and names alone."""

from collections.abc import Callable, Iterable

from frozen.draws import FEWEST_LABELS, MOST_SKIPPED
from frozen.outcomes import UNKNOWN_BECAUSE
from frozen.passes import RELEVANCE, SCREENING_LIMIT
from frozen.snapshots import describe_problems
from reports.results import Caveat, Correction, Remark
from reports.wording import AUTHORS, count, label, listed, whole_percent

_REMARKS: dict[Remark, str] = {
    "cut_alike": "From the pass that cut every prompt alike.",
    "uneven_cut": "Withheld: one window's prompts are cut and another's are whole.",
    "one_class": "Kappa is undefined: both sides gave one and the same answer to every row.",
    "deterministic": "The judge is deterministic, so this kappa proves nothing.",
    "other_wording": "The two were asked the question in different words.",
    "model_versions": "The verdicts come from different model versions.",
}
_TERMS = {"wording": "the question", "seed": "the seed"}


def remarks(codes: Iterable[Remark]) -> str:
    return " ".join(_REMARKS[code] for code in codes)


def obstacle(correction: Correction) -> str:
    return _obstacle(correction.blocked_by or "", correction.labels, correction.skipped, correction.unused)


def _obstacle(code: str, labels: int, skipped: int, unused: int) -> str:
    return {
        "other_wording": "they answer another wording of the question than the judge did",
        "not_sampled": f"most of the {labels + unused:,} labels are on rows that the study's sampler did not draw, so "
        "they are not of a random sample",
        "skipped": f"{skipped:,} of the sampled rows were skipped or marked unsure, more than {MOST_SKIPPED:.0%}, and "
        "the hard rows are the likeliest to be skipped",
        "too_few": f"{labels:,} of them are of the random sample, and it takes {FEWEST_LABELS}",
    }[code]


class _Facts:
    """A caveat's numbers and names, ready to stand in a sentence."""

    def __init__(self, caveat: Caveat) -> None:
        self.subject = caveat.code.partition(":")[2]
        self.numbers, self.names = caveat.numbers, caveat.names
        self.whole = {name: int(number) for name, number in caveat.numbers.items()}

    def count(self, noun: str, name: str = "rows") -> str:
        return count(self.whole[name], noun)

    def listed(self, name: str) -> str:
        return listed(self.names[name])

    def quoted(self, name: str) -> str:
        return listed(f"'{item}'" for item in self.names[name])

    @property
    def rates(self) -> str:
        return f"The rates of '{self.subject}'" if self.subject else "The rates"


def _unjudged(facts: _Facts) -> str:
    if not facts.numbers:
        return "No row has a verdict on its notes yet."
    return f"The judged rates leave out {facts.count('human prompt')} with no verdict."


def _screening(facts: _Facts) -> str:
    limit = f" {SCREENING_LIMIT}" if facts.listed("judge") == "local" else ""
    return f"These verdicts are screening: the local judge only compares words, so they are not fit to publish.{limit}"


def _other_passes(facts: _Facts) -> str:
    named = facts.listed("chosen_by") == "protocol"
    why = "the protocol names it" if named else "the rule that prevents shopping for a judge picks it"
    return (
        f"{facts.rates} rest on {facts.listed('pass')}, because {why}; the study also holds {facts.listed('others')}."
    )


def _earlier_protocol(facts: _Facts) -> str:
    question = facts.listed("question")
    key = "judge.pass" if question == RELEVANCE else f"questions.{question}.pass"
    changed = listed(_TERMS.get(term, f"judge.{term}") for term in facts.names["changed"])
    newer = facts.names["newer"]
    remedy = (
        f'To report the newer pass, set {key} = "{newer[-1]}".'
        if newer
        else f"To report a later pass, name it in {key}."
    )
    return (
        f"{facts.rates} rest on {facts.listed('pass')}, which was asked before the protocol changed {changed}. {remedy}"
    )


def _uneven_cut(facts: _Facts) -> str:
    source = "is withheld. Set judge.cut_alike = true and judge again"
    if facts.names["pass"]:
        source = f"comes from {facts.listed('pass')}, which cut all alike"
    return (
        "The windows differ in how many prompts the log cut, so the judge could tell them apart. "
        f"Whatever pools or compares their relevance {source}."
    )


def _judged_apart(facts: _Facts) -> str:
    when = (f"{w} in round {facts.listed(f'rounds:{w}')} ({facts.listed(f'days:{w}')})" for w in facts.names["windows"])
    return f"The windows were judged at different times, not shuffled together: {'; '.join(when)}."


def _model_versions(facts: _Facts) -> str:
    which = "; ".join(f"{window} by {facts.listed(f'models:{window}')}" for window in facts.names["windows"])
    return f"The verdicts come from different model versions: {which}."


def _which_note_unsaid(facts: _Facts) -> str:
    sentence = f"What was seen is unknown for {facts.count('relevant row')}, where the verdict does not say which note."
    if not facts.whole["left_out"]:
        return sentence
    return f"{sentence} So the headline leaves out the {facts.count('firing', 'left_out')} that named several."


def _no_correction(facts: _Facts) -> str:
    why = _obstacle(facts.listed("obstacle"), *(facts.whole[name] for name in ("labels", "skipped", "unused")))
    return f"The labels of {facts.listed('rater')} give agreement and no correction: {why}."


def _thin_strata(what: str) -> Callable[[_Facts], str]:
    return lambda facts: (
        f"{what} stay as judged in {facts.quoted('windows')}. Correcting them takes {facts.whole['needed']} labels for "
        f"each combination of verdict and open, and the rarest has {facts.whole['thinnest']}."
    )


def _unknown(facts: _Facts) -> str:
    why = "; ".join(
        f"{facts.whole[reason]:,}: {text}" for reason, text in UNKNOWN_BECAUSE.items() if reason in facts.whole
    )
    rows = count(sum(facts.whole.values()), "human prompt")
    return f"The outcome is unknown for {rows}, which the rates of opened and seen notes leave out ({why})."


def _rejoined(facts: _Facts) -> str:
    changes = {
        "newly_opened": "went from unopened to opened",
        "no_longer_opened": "went from opened to unopened",
        "newly_known": "went from unknown to known",
        "newly_unknown": "went from known to unknown",
        "other_notes": "changed in which notes were opened",
        "delivery_changed": "changed in whether the name was delivered",
    }
    changed = [f"{facts.whole[name]:,} {text}" for name, text in changes.items() if facts.whole.get(name)]
    return (
        "An earlier version worked out what was opened, and this one did so again by its own rules. "
        f"Of {facts.count('row', 'compared')}, {listed(changed) if changed else 'none changed'}."
    )


def _catalogue_unknown(facts: _Facts) -> str:
    parts = {"without_notes": "no note at all", "skills": "no list of skills", "instructions": "no instruction files"}
    gaps = listed(f"{text} for {facts.count('prompt', name)}" for name, text in parts.items() if facts.whole.get(name))
    return f"The transcripts show {gaps}."


def _horizon(what: str) -> Callable[[_Facts], str]:
    def worded(facts: _Facts) -> str:
        pairs = zip(facts.names["estimates"], facts.names["windows"], strict=True)
        which = "; ".join(f"{label(name)} ({window})" for name, window in pairs)
        return f"{what} shows with later opens and not in the same turn, so timing alone may explain it: {which}."

    return worded


def _interim(facts: _Facts) -> str:
    until = "Seal [experiment] sessions before an experiment starts, to get one final, narrower look."
    if "planned" in facts.whole:
        until = (
            f"The final look comes at {facts.count('session', 'planned')}, and there are {facts.whole['sessions']:,}."
        )
    return f"The arms' intervals are widened so that they hold however often the report is rerun. {until}"


_SENTENCES: dict[str, Callable[[_Facts], str]] = {
    "synthetic": lambda _: "The data are synthetic: no number here describes a real agent.",
    "unjudged": _unjudged,
    "screening": _screening,
    "imported": lambda f: f"The rates rest on the pass {f.quoted('pass')}: {AUTHORS[f.listed('by')]}.",
    "withheld": lambda f: f"{f.count('human prompt')} marked as sensitive went to no judge.",
    "which_note_unsaid": _which_note_unsaid,
    "other_passes": _other_passes,
    "earlier_protocol": _earlier_protocol,
    "judged_apart": _judged_apart,
    "model_versions": _model_versions,
    "uneven_cut": _uneven_cut,
    "no_rejudge": lambda _: "The sample has not been judged a second time.",
    "deterministic": lambda _: "The judge is deterministic, so its re-judge kappa proves nothing.",
    "self_agreement": lambda _: "The judge repeated every verdict. If it is deterministic, its kappa proves nothing.",
    "no_person": lambda f: (
        f"No person has checked the judge{f' on {f.subject}' * bool(f.subject)}, so how often it errs is not known."
    ),
    "no_correction": _no_correction,
    "unlabelled_draw": lambda f: (
        f"{f.rates} are not corrected in {f.quoted('windows')}, where too many rows belong to no labelled sample."
    ),
    "few_labels": lambda f: (
        f"{f.rates} are not corrected in {f.quoted('windows')}, where fewer than {f.whole['fewest']} rows have a label."
    ),
    "unsampled_rows": lambda f: (
        f"No labelled sample was drawn from {f.count('judged row')}. Where a rate is corrected, the judge is taken to "
        "err on them as on the others."
    ),
    "contradicted": lambda f: (
        f"The labels contradict the judge on {f.subject or RELEVANCE}: its {whole_percent(f.numbers['judged'])} "
        f"becomes {whole_percent(f.numbers['corrected'])}. The counts and the ranked lists are still the judge's."
    ),
    "notes_unsaid": lambda f: (
        f"{f.count('label', 'labels')} of {f.listed('rater')} said yes without saying which note. "
        "The corrected rates take the judge's choice of notes there, or every note that a hook named where it chose "
        "none."
    ),
    "ratio_judged": _thin_strata("The control and the ratio to it"),
    "conditionals_judged": _thin_strata("The open rates of relevant and irrelevant firings"),
    "labels_after_report": lambda f: f"The labels of {f.listed('passes')} were made after a report existed.",
    "labels_after_verdicts": lambda f: (
        f"Before {f.listed('passes')} labelled the sample, the judge's verdicts on it had "
        f"been shown by {listed(f'`census {place}`' for place in f.names['shown'])}, so the labels may not be blind."
    ),
    "no_applied": lambda _: "Whether a note was applied is not measured.",
    "partly_blind": lambda _: (
        "The pass on whether a note was applied is partly blind, since the agent's own words can "
        "give away a read or an arm. A checked quote stops invented evidence, and does not stop a misreading."
    ),
    "unknown": _unknown,
    "undelivered": lambda f: f"Never delivered, and so neither opened nor missed: {f.count('firing')}.",
    "damaged": lambda f: (
        f"Counted as unopened: {f.count('firing')} in a session whose transcript is damaged or incomplete."
    ),
    "running": lambda f: (
        f"Counted as unopened: {f.count('firing')} in a session that may still have been running at the freeze."
    ),
    "vague_glob": lambda f: (
        f"Counted as unopened: {f.count('firing')} followed by a shell pattern that may have shown the note."
    ),
    "off_clock": lambda f: f"The transcripts hold the prompts of {f.count('firing')}, but not near the logged time.",
    "arms_pooled": lambda _: (
        "Apart from the comparison of arms, the rates pool the arms, which are meant to change them."
    ),
    "few_sessions": lambda f: (
        f"The rates rest on only {f.count('session', 'sessions')}, and their intervals have been checked from "
        f"{f.whole['wanted']} up."
    ),
    "seen_unknown": lambda f: (
        f"For {f.count('human prompt')}, the snapshot shows what was opened and not what was seen."
    ),
    "rejoined": _rejoined,
    "catalogue_unknown": _catalogue_unknown,
    "notes_supplied": lambda f: (
        f"For {f.count('prompt', 'prompts')}, notes come from --notes as they stood at the "
        "freeze, which may not be as they stood then."
    ),
    "prompt_alone": lambda _: "The judge has the prompt alone, so a prompt such as 'yes, go on' needs nothing.",
    "difference_horizon": _horizon("A difference between windows"),
    "ratio_horizon": _horizon("The ratio to the control"),
    "session_lengths": lambda f: (
        f"Sessions are longer in {f.quoted('longer')} than in {f.quoted('shorter')} "
        f"({f.numbers['longer']:.1f} prompts against {f.numbers['shorter']:.1f}), which alone raises the rate of later "
        "opens. Rely on the same-turn differences."
    ),
    "arms_judged": lambda _: (
        "The comparison of arms is the judge's finding, and a judge that is more lenient in one arm makes a false "
        "effect."
    ),
    "arms_undecided_rows": lambda f: (
        f"No effect is claimed for {f.listed('arms')}, as the firings without a decided "
        "answer could account for the difference."
    ),
    "first_firing_differs": lambda f: (
        f"For {f.listed('arms')}, each session's first relevant firing gives another "
        "difference than all of them do. A failure can draw a correcting prompt, which biases the pooled figure."
    ),
    "arms_interim": _interim,
    "plan_unsealed": lambda _: (
        "[experiment] sessions was set or changed after the experiment had verdicts or outcomes, "
        "so no look is final, and the arms' intervals stay widened to hold at every look."
    ),
    "no_machine": lambda f: (
        f"There is no machine prompt in {f.quoted('windows') if f.names['windows'] else 'the log'}. "
        "If the hook skips them, that holds by construction and is no evidence."
    ),
    "cut": lambda f: f"The log cut {f.count('prompt')} that no transcript completes.",
    "lookalikes": lambda f: (
        f"Two snapshots seem to hold {f.count('firing')} under different times or ids, as when a "
        "log is frozen again in another time zone or from a spreadsheet. Each counts twice."
    ),
    "outside": lambda f: f"Left out: {f.count('firing')} outside every window.",
    "excluded": lambda f: f"The protocol excludes {f.listed('snapshots')}.",
    "input": lambda f: f"In {f.subject}: {'; '.join(describe_problems(f.whole))}.",
    "changed": lambda f: f"The protocol changed after verdicts or outcomes existed: {f.listed('keys')}.",
}


def sentence(caveat: Caveat) -> str:
    return _SENTENCES[caveat.code.partition(":")[0]](_Facts(caveat))
