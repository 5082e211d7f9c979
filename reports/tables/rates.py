"""Tables of the funnel's rates."""

from collections.abc import Iterator, Sequence

from reports.estimates.ids import APPLIED_UNREAD, CONTROL, RATIO, READ_ROWS, RIGHT, RIGHT_NOTE, answer_id
from reports.results import Estimate, Results
from reports.stats.interval import JACKKNIFE
from reports.tables.model import Table, notes_on
from reports.text import wording as words

_COLUMNS = ("Count", "Value", "95% interval", "Unknown", "Basis")
_FALLBACK = "† The session jackknife is undefined here, and the interval is its fallback."


def _found(results: Results, names: Sequence[str]) -> list[Estimate]:
    return [one for window in words.shown_windows(results) for name in names if (one := results.find(name, window))]


def _interval(estimate: Estimate) -> str:
    return words.interval(estimate) + ("†" if estimate.low is not None and estimate.method != JACKKNIFE else "")


def _cells(estimate: Estimate | None) -> list[str]:
    if estimate is None or not estimate.n:
        return [words.NONE, "unmeasured", words.NONE, f"{estimate.missing:,}" if estimate else words.NONE, words.NONE]
    counts = words.fraction(estimate) if estimate.scale == "rate" else words.NONE
    return [counts, words.value(estimate), _interval(estimate), f"{estimate.missing:,}", words.basis(estimate)]


def _notes(estimates: Sequence[Estimate]) -> list[str]:
    return [*notes_on(estimates), *([_FALLBACK] if any(_interval(one).endswith("†") for one in estimates) else [])]


def _plain(name: str, caption: str, estimates: Sequence[Estimate], notes: Sequence[str] = ()) -> Table:
    rows = [[one.window, words.label(one.id), *_cells(one)] for one in estimates]
    return Table(name, caption, ("Estimate", *_COLUMNS), "prrrrl", rows, [*notes, *_notes(estimates)], "Window")


def windows(results: Results) -> Table:
    estimates, dates = _found(results, ["machine"]), results.setting.windows
    rows = [
        [
            one.window,
            dates.get(one.window, words.NONE),
            f"{one.n:,}",
            f"{one.sessions:,}",
            f"{one.k:,}",
            words.value(one),
            _interval(one),
        ]
        for one in estimates
    ]
    caption = f"Firings in each window (days in {results.setting.timezone}), and those on machine prompts."
    columns = ("Window", "Dates", "Firings", "Sessions", "Machine", "Share", "95% interval")
    return Table("windows", caption, columns, "pprrrrr", rows, _notes(estimates))


def funnel(results: Results) -> Table:
    links = {
        "2. Name delivered": "delivered",
        "3. Name relevant": "relevant",
        "4. Any note opened": RIGHT,
        "4. Relevant note opened": RIGHT_NOTE,
        "5. Note applied": "applied",
    }
    rows = []
    for fired in _found(results, ["machine"]):
        rows.append(
            [
                fired.window,
                "1. Fired (human)",
                f"{fired.n - fired.k:,}",
                *[words.NONE] * 3,
                "counted",
            ]
        )
        rows += [[fired.window, text, *_cells(results.find(name, fired.window))] for text, name in links.items()]
    caption = (
        "The five links. Links 2 and 3 are of human prompts, link 4 is of relevant firings, and link 5 is of those "
        "in which a relevant note was opened."
    )
    notes = [
        "Unknown rows are in neither count, and links 4 and 5 leave out what was not delivered.",
        "Intervals allow for the clustering of firings in sessions.",
    ]
    return Table(
        "funnel",
        caption,
        ("Link", *_COLUMNS),
        "prrrrl",
        rows,
        [*notes, *_notes(_found(results, list(links.values())))],
        "Window",
    )


def control(results: Results) -> Table:
    reads = results.reads
    notes = [
        "The ratio is an association: the task and the session bear on both relevance and reading.",
        f"{words.count(reads['reads'], 'read')} credited {words.count(reads['firings_credited'], 'firing')}.",
    ]
    estimates = _found(results, ["opened", RIGHT, CONTROL, RATIO, "applied", APPLIED_UNREAD])
    measured = {one.window for one in estimates if one.n}
    return _plain(
        "control",
        "Opens after relevant and irrelevant firings.",
        [one for one in estimates if one.window in measured],
        notes,
    )


def intervals(results: Results) -> Table:
    estimates = [one for one in _found(results, list(words.LABELS)) if one.n]
    rows = [
        [
            one.window,
            words.label(one.id),
            words.value(one),
            _interval(one),
            *(words.limits(one.intervals[kind], one.scale) for kind in ("wilson", "bootstrap")),
            words.limits(one.bounds),
        ]
        for one in estimates
    ]
    notes = [
        "Wilson treats firings as independent. The bootstrap resamples sessions 10,000 times.",
        "Bounds count every unknown row first as a no and then as a yes.",
        *_notes(estimates),
    ]
    columns = ("Estimate", "Value", "Default", "Wilson", "Bootstrap", "Bounds")
    return Table(
        "intervals", "Three 95% intervals for each estimate, and its bounds.", columns, "prrrrr", rows, notes, "Window"
    )


def differences(results: Results) -> Table:
    estimates = [one for one in results.differences if one.value is not None or one.note]
    rows = [[one.window, words.label(one.id), words.value(one), _interval(one), words.basis(one)] for one in estimates]
    caption = (
        "Differences between windows, in percentage points. Windows are not randomised, so these are associations."
    )
    return Table(
        "differences",
        caption,
        ("Estimate", "Difference", "95% interval", "Basis"),
        "prrl",
        rows,
        _notes(estimates),
        "Windows",
    )


def sensitivity(results: Results) -> Table:
    window, rows, shown = results.setting.focus, [], []
    for variant in results.setting.variants:
        found = [one for name in READ_ROWS if (one := results.find(f"{name}.{variant}", window))]
        if found[0].n:
            rows.append([window, words.variant(variant), *map(words.with_interval, found)])
            shown += found
    caption = (
        "The read rates with one rule changed, with 95% intervals. The protocol's horizon is: "
        f"{words.variant(results.setting.horizon).lower()}."
    )
    columns = ("Rule", "All: any note", "Relevant: any note", "Relevant: that note", "Control", "Ratio")
    notes = ["A long horizon favours early firings, and one read can credit several.", *notes_on(shown)]
    return Table("sensitivity", caption, columns, "pccccc", rows, notes, "Window")


def further(results: Results) -> Iterator[Table]:
    for question, answers in results.setting.answers.items():
        estimates = [
            one for one in _found(results, [answer_id(question, answer) for answer in answers]) if one.n or one.missing
        ]
        note = "Rows where the question does not apply are left out. Undecided answers count as unknown."
        yield _plain(f"question-{question}", f"Answers to the question '{question}'.", estimates, [note])
    logged = _found(results, ["logged_reads", "relevant_logged_reads"])
    note = (
        "That log sees the Read tool only, and sessions absent from it are unknown. It is never pooled with the "
        "transcripts."
    )
    yield _plain("read-log", "Opens by fscars' read log. The table of intervals gives the bounds.", logged, [note])
