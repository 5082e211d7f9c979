"""How numbers and estimates are put into words, the same in every output."""

from collections.abc import Iterable

from frozen.design import ALL
from frozen.plain import shell_word
from reports.results import Estimate, LowAndHigh, Results

NONE = "–"

LABELS = {
    "machine": "Machine prompts, of all firings",
    "fired_seen": "The right text was seen, of human prompts",
    "delivered": "A name was delivered",
    "relevant": "A relevant note was named",
    "seen": "A named note was seen",
    "relevant_seen": "Relevant: a relevant note seen",
    "irrelevant_seen": "Not relevant: any note seen",
    "opened": "A named note was opened",
    "relevant_opened_any": "Relevant: any named note opened",
    "relevant_opened_relevant": "Relevant: a relevant note opened",
    "irrelevant_opened_any": "Not relevant: any note opened (control)",
    "open_ratio": "Ratio to the control",
    "applied_seen": "Seen: the note was applied",
    "applied_unseen": "Never seen: applied all the same",
    "applied": "Opened: the note was applied",
    "applied_unread": "Not opened: applied all the same",
    "logged_reads": "A named note in the read log",
    "relevant_logged_reads": "Relevant: a named note in the read log",
    "needed": "Prompts that needed a note",
    "needed_seen": "Needed notes that the model saw",
    "loaded_unneeded": "Loaded notes that were not needed",
    "needed_named": "Needed notes that the hook named",
    "rule_followed": "A written rule that applied was followed",
}
_VARIANTS = {
    "session": "Rest of the session",
    "turn": "Same turn",
    "one_credit": "One credit per read",
    "not_read_before": "Without notes already read",
    "read_tool": "Read calls alone",
    "skill": "Skills",
    "memory": "Memory entries",
    "link": "Linked files",
    "absent": "Rule not in force",
}
AUTHORS = {"human": "a person's labels", "model": "a model's labels", "construction": "labels known by construction"}


def variant(name: str) -> str:
    return _VARIANTS.get(name) or (f"Within {name}" if name.endswith("_minutes") else name).replace("_", " ")


def label(id: str) -> str:
    stem, _, rest = id.partition(".")
    for suffix, basis_words in (("_corrected", "corrected"), ("_person", "labels alone")):
        if stem.endswith(suffix):
            return f"{label(stem.removesuffix(suffix) + id[len(stem) :])}, {basis_words}"
    if stem == "answer":
        return ": ".join(rest.split(".", 1))
    return LABELS.get(stem, stem) + (f" ({variant(rest).lower()})" if rest else "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], last_word: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {last_word} {last}" if first else last


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the names inside the text as they are."""
    return text[:1].upper() + text[1:]


def decimal(number: float | None, places: int = 2) -> str:
    return NONE if number is None else f"{round(number, places) + 0.0:.{places}f}".replace("-", "−")


def percent(share: float) -> str:
    """With a second decimal where one would round a few rows away."""
    return decimal(100 * share, 2 if 0.00005 <= abs(share) < 0.0005 or 0.9995 <= share < 0.99995 else 1)


def whole_percent(share: float) -> str:
    """For sentences. It says 0% and 100% only where they are exact."""
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{100 * share:.0f}%"


def _number(number: float, scale: str) -> str:
    return decimal(number) if scale == "ratio" else percent(number)


def value(estimate: Estimate) -> str:
    if estimate.value is None:
        return NONE
    sign = "+" if estimate.scale == "difference" and estimate.value > 0 else ""
    return sign + _number(estimate.value, estimate.scale) + ("%" if estimate.scale == "rate" else "")


def limits(pair: LowAndHigh | tuple[float | None, float | None] | None, scale: str = "rate") -> str:
    if pair is None or pair[0] is None:
        return NONE
    low = _number(pair[0], scale)
    if pair[1] is None:
        return f"{low} or more"
    return f"{low}{' to ' if scale == 'difference' or pair[0] < 0 else '–'}{_number(pair[1], scale)}"


def interval(estimate: Estimate) -> str:
    return limits((estimate.low, estimate.high), estimate.scale)


def with_interval(estimate: Estimate | None) -> str:
    return NONE if estimate is None or estimate.low is None else f"{value(estimate)} ({interval(estimate)})"


def fraction(estimate: Estimate) -> str:
    return f"{estimate.k:,}/{estimate.n:,}"


def basis(estimate: Estimate) -> str:
    return "screening" if estimate.screening else estimate.basis


def p_value(p: float | None) -> str:
    return NONE if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def shown_windows(results: Results) -> list[str]:
    """Where there is one window, it and `all` are the same rows, and only the headline's name for them is shown."""
    order = results.setting.order
    return [results.setting.focus] if len(order) == 2 else order


def period(results: Results, window: str) -> str:
    """A phrase that can follow "in": the window, or the whole study, with its dates."""
    if window != ALL:
        dates = results.setting.windows[window]
        return f"the window '{window}'" + (f" ({dates})" if dates else "")
    first, last = results.setting.weeks.get(ALL, ("", ""))
    weeks = "" if not first else f" (the week of {first})" if first == last else f" (weeks of {first} to {last})"
    return f"{'all windows together' if results.accounting.get('outside') else 'the whole study'}{weeks}"


def numbered_name(stem: str, number: int) -> str:
    """For a table or a figure of which there can be several."""
    return f"{stem}-{number}" if number > 1 else stem


def row_noun(results: Results) -> str:
    return "prompt" if results.setting.catalogue else "firing"


def mark(results: Results) -> str:
    """What must be said wherever a number of this study is shown on its own."""
    screening = any(estimate.screening for estimate in results.estimates)
    return " ".join(["Synthetic data."] * results.setting.synthetic + ["Screening judge: not to publish."] * screening)


def option(flag: str, text: str) -> str:
    """A command's option with its value, ready to paste."""
    return f"{flag}{'=' if text.startswith('-') else ' '}{shell_word(text)}"
