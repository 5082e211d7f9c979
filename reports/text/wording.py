"""How numbers and estimates are put into words, the same in every output."""

from collections.abc import Iterable

from reports.results import Estimate, Limits, Results

NONE = "–"

LABELS = {
    "machine": "Machine prompts, of all firings",
    "delivered": "A name was delivered",
    "relevant": "A relevant note was named",
    "opened": "A named note was opened",
    "relevant_opened_any": "Relevant: any named note opened",
    "relevant_opened_relevant": "Relevant: a relevant note opened",
    "irrelevant_opened_any": "Not relevant: any note opened (control)",
    "open_ratio": "Ratio to the control",
    "applied": "Opened: the note was applied",
    "applied_unread": "Left unread: applied all the same",
    "logged_reads": "A named note in the read log",
    "relevant_logged_reads": "Relevant: a named note in the read log",
}
_VARIANTS = {
    "session": "Rest of the session",
    "turn": "Same turn",
    "one_credit": "One credit per read",
    "not_read_before": "Without notes already read",
    "read_tool": "Read calls alone",
}
AUTHORS = {"human": "a person's labels", "model": "a model's labels", "construction": "labels known by construction"}
LINKS = {
    "delivered": "delivery",
    "relevant": "naming the right note",
    "relevant_opened_relevant": "reading the note",
    "applied": "applying the note",
}


def variant(name: str) -> str:
    return _VARIANTS.get(name) or f"Within {name.replace('_', ' ')}"


def label(id: str) -> str:
    if id.startswith("answer."):
        return ": ".join(id.split(".", 2)[1:])
    stem, _, changed = id.partition(".")
    for suffix, words in (("_corrected", "corrected"), ("_person", "labels alone")):
        if stem.endswith(suffix):
            return f"{label(stem.removesuffix(suffix))}, {words}"
    return LABELS.get(stem, stem) + (f" ({variant(changed).lower()})" if changed else "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def decimal(number: float | None, places: int = 2) -> str:
    return NONE if number is None else f"{round(number, places) + 0.0:.{places}f}".replace("-", "−")


def percent(share: float) -> str:
    """With a second decimal where one would round a few rows away."""
    return decimal(100 * share, 2 if 0.00005 <= abs(share) < 0.0005 or 0.9995 <= share < 0.99995 else 1)


def _number(number: float, scale: str) -> str:
    return decimal(number) if scale == "ratio" else percent(number)


def value(estimate: Estimate) -> str:
    if estimate.value is None:
        return NONE
    sign = "+" if estimate.scale == "difference" and estimate.value > 0 else ""
    return sign + _number(estimate.value, estimate.scale) + ("%" if estimate.scale == "rate" else "")


def limits(found: Limits | tuple[float | None, float | None] | None, scale: str = "rate") -> str:
    if found is None or found[0] is None:
        return NONE
    low = _number(found[0], scale)
    if found[1] is None:
        return f"{low} or more"
    return f"{low}{' to ' if scale == 'difference' or found[0] < 0 else '–'}{_number(found[1], scale)}"


def interval(estimate: Estimate) -> str:
    return limits((estimate.low, estimate.high), estimate.scale)


def with_interval(estimate: Estimate) -> str:
    return NONE if estimate.low is None else f"{value(estimate)} ({interval(estimate)})"


def fraction(estimate: Estimate) -> str:
    return f"{estimate.k:,}/{estimate.n:,}"


def basis(estimate: Estimate) -> str:
    return "screening" if estimate.screening else estimate.basis


def p_value(p: float | None) -> str:
    return NONE if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def shown_windows(results: Results) -> list[str]:
    """`all` says nothing new where there is one window."""
    order = results.setting.order
    return order[:1] if len(order) == 2 else order


def weakest_link(results: Results) -> str:
    window = results.setting.focus
    measured = [one for name in LINKS if (one := results.find(name, window)) and one.n]
    if not (worst := min(measured, key=lambda one: one.k / one.n, default=None)) or worst.k == worst.n:
        return "No measured link loses a firing."
    where = f" in the window '{window}'" if results.setting.windows else ""
    lost = f"{worst.n - worst.k:,} of {worst.n:,} firings ({percent(1 - worst.k / worst.n)}%; {basis(worst)})"
    return f"Of the measured links, {LINKS[worst.id]} loses most{where}: {lost}."
