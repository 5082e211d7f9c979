"""How numbers and estimates are put into words, the same in every output."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from frozen.design import ALL
from frozen.plain import shell_word
from reports.results import Caveat, Correction, Estimate, LowAndHigh, Results

if TYPE_CHECKING:
    from jinja2.runtime import LoopContext

NONE = "–"
KINDS = {"skill": ("skill", "skills"), "memory": ("memory", "memories"), "link": ("file", "files")}
"""What a reader calls one note of each kind, and several."""


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def listed(items: Iterable[str], last_word: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {last_word} {last}" if first else last


def quoted(items: Iterable[str]) -> str:
    return listed(f"'{item}'" for item in items)


def separator(loop: "LoopContext") -> str:
    """What follows an item in a template's loop, so that the items read "a, b and c"."""
    return "" if loop.last else " and " if loop.revindex == 2 else ", "


def looked_up(key: str, phrases: Mapping[str, str]) -> str:
    return phrases[key]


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


def fell_back(estimate: Estimate) -> bool:
    """Whether the session jackknife was undefined, so that another method gave the interval."""
    from reports.stats.interval import JACKKNIFE

    return estimate.low is not None and estimate.basis != "corrected" and estimate.method != JACKKNIFE


def marked_interval(estimate: Estimate) -> str:
    return f"{interval(estimate)}†" if fell_back(estimate) else interval(estimate)


def points(difference: Estimate) -> str:
    return f"{value(difference)} points ({interval(difference)})"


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


def bundle_name(place: int) -> str:
    return f"bundle {place + 1}"


def subject(caveat: Caveat) -> str:
    """The question or the snapshot that a caveat is about, if its code names one."""
    return caveat.code.partition(":")[2]


def used_corrections(results: Results) -> list[Correction]:
    return [correction for correction in results.corrections if not correction.blocked_by]


def plain_keys(names: Iterable[str]) -> dict[str, str]:
    """For each name, a key that can stand in a file's name and in a LaTeX macro's. No two differ in case alone."""
    keys: dict[str, str] = {}
    taken = set[str]()
    for name in dict.fromkeys(names):
        in_ascii = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        key = re.sub(r"[^A-Za-z0-9._]+", "-", in_ascii).strip("-")[:80] or "unnamed"
        keys[name] = f"{key}-{len(keys) + 1}" if key.lower() in taken else key
        taken.add(keys[name].lower())
    return keys


def mark(results: Results) -> str:
    """What must be said wherever a number of this study is shown on its own."""
    screening = any(estimate.screening for estimate in results.estimates)
    marks = {"Synthetic data.": results.setting.synthetic, "Screening judge: not to publish.": screening}
    return " ".join(filter(marks.get, marks))


def option(flag: str, text: str) -> str:
    """A command's option with its value, ready to paste."""
    return f"{flag}{'=' if text.startswith('-') else ' '}{shell_word(text)}"
