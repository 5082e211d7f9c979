"""The protocol's claims in words."""

from collections import Counter

from reports import wording as words
from reports.results import Estimate, Finding, Results, Term

_MOST_TOLD = 2
_UNSEALED: dict[Term, str] = {
    "stated_late": "stated late",
    "windows": "its windows changed",
    "rules": "the counting changed",
    "pass": "the reported pass, the rater or the labels changed",
    "wording": "the question changed",
}


def estimate_of(results: Results, claim: Finding) -> Estimate | None:
    """Results of format 1 do not keep the estimate beside its claim."""
    return claim.tested or results.find(claim.estimate, claim.window)


def statement(results: Results, claim: Finding) -> str:
    tested = estimate_of(results, claim)
    bar = f"{claim.threshold:g}" if tested and tested.scale == "ratio" else f"{100 * claim.threshold:g}%"
    return f"{words.label(claim.estimate)}, in {claim.window}: {claim.direction} {bar}"


def outcome(results: Results, claim: Finding) -> str:
    tested = estimate_of(results, claim)
    marks = [words.basis(tested)] if tested and tested.basis != "counted" else []
    marks += ["awaits labels"] * claim.awaits_labels + ["interim"] * (claim.look == "interim")
    return claim.outcome + (f" ({', '.join(marks)})" if marks else "")


def sealed(claim: Finding) -> str:
    why = words.listed(_UNSEALED[term] for term in claim.unsealed_by) if claim.unsealed_by else ""
    return "yes" if claim.sealed else f"no: {why}" if why else "no"


def in_brief(results: Results) -> list[str]:
    """For the first screen. Where the claims are many, all are counted, so that none is picked for its outcome."""
    claims = results.claims
    if len(claims) > _MOST_TOLD:
        outcomes = Counter(claim.outcome for claim in claims)
        counts = words.listed(f"{number:,} {name}" for name, number in sorted(outcomes.items()))
        return [
            f"The protocol's claims: {counts}. Sealed: {sum(claim.sealed for claim in claims):,} of {len(claims):,}."
        ]
    return [
        f'The claim "{statement(results, claim)}" is {outcome(results, claim)}. Sealed: {sealed(claim)}.'
        + " It could not have failed at this size." * (claim.outcome == "supported" and not claim.could_fail)
        for claim in claims
    ]
