"""Tables of the rates: by window, between windows, and under changed rules."""

from collections.abc import Iterator, Sequence

from reports import wording as words
from reports.document import Table, notes_on
from reports.estimates.ids import APPLIED_UNREAD, CONTROL, RATIO, READ_ROWS, RIGHT, RIGHT_NOTE, answer_id
from reports.results import Estimate, Results
from reports.stats.interval import JACKKNIFE

_COLUMNS = ("Estimate", "Count", "Value", "95% interval", "Unknown", "Basis")
_FALLBACK = "† The session jackknife is undefined here, and the interval is its fallback."
_MAIN_RATES = (
    "fired_seen",
    "delivered",
    "relevant",
    "relevant_seen",
    "irrelevant_seen",
    "applied_seen",
    "applied_unseen",
)


def _in_each_window(results: Results, ids: Sequence[str]) -> list[Estimate]:
    windows = words.shown_windows(results)
    return [estimate for window in windows for id_ in ids if (estimate := results.find(id_, window))]


def _in_measured_windows(results: Results, ids: Sequence[str]) -> list[Estimate]:
    estimates = _in_each_window(results, ids)
    measured = {estimate.window for estimate in estimates if estimate.n}
    return [estimate for estimate in estimates if estimate.window in measured]


def _interval(estimate: Estimate) -> str:
    fell_back = estimate.low is not None and estimate.basis != "corrected" and estimate.method != JACKKNIFE
    return words.interval(estimate) + "†" * fell_back


def _cells(estimate: Estimate) -> list[str]:
    if not estimate.n:
        return [words.NONE, "not measured", words.NONE, f"{estimate.missing:,}", words.NONE]
    counts = words.fraction(estimate) if estimate.scale == "rate" else words.NONE
    return [counts, words.value(estimate), _interval(estimate), f"{estimate.missing:,}", words.basis(estimate)]


def _notes(estimates: Sequence[Estimate]) -> list[str]:
    return [*notes_on(estimates), *[_FALLBACK] * any(_interval(estimate).endswith("†") for estimate in estimates)]


def rate_table(name: str, caption: str, estimates: Sequence[Estimate], notes: Sequence[str] = ()) -> Table:
    rows = [[estimate.window, words.label(estimate.id), *_cells(estimate)] for estimate in estimates]
    return Table(name, caption, _COLUMNS, "prrrrl", rows, [*notes, *_notes(estimates)], "Window")


def windows(results: Results) -> Table:
    estimates, setting = _in_each_window(results, ["machine"]), results.setting
    rows = [
        [
            fired.window,
            setting.windows.get(fired.window) or words.NONE,
            f"{fired.n:,}",
            f"{fired.sessions:,}",
            f"{fired.k:,}",
            words.value(fired),
            _interval(fired),
        ]
        for fired in estimates
    ]
    columns = (
        "Window",
        "Dates",
        f"{words.row_noun(results).capitalize()}s",
        "Sessions",
        "Machine",
        "Share",
        "95% interval",
    )
    if setting.catalogue:
        caption = f"Human prompts in each window (days in {setting.timezone})."
        return Table("windows", caption, columns[:4], "pprr", [row[:4] for row in rows])
    caption = f"Firings in each window (days in {setting.timezone}), and those on prompts that no person typed."
    return Table("windows", caption, columns, "pprrrrr", rows, _notes(estimates))


def main_rates(results: Results) -> Table:
    notes = [
        "A note is seen if its text was in front of the model: opened by the agent, already there, or put there.",
        "Relevance is of all judged human prompts, delivered or not, so its count can exceed the funnel's. The rates "
        "after it leave out what was not delivered. Unknown rows are in neither count.",
    ]
    caption = "The main rates, before any correction. Intervals allow for the clustering of firings in sessions."
    return rate_table("rates", caption, _in_measured_windows(results, _MAIN_RATES), notes)


def control(results: Results) -> Table:
    reads = results.reads
    notes = [
        "A note is opened if a call of the agent's showed its text after the firing. The ratio is an association: the "
        "task and the session bear on both relevance and reading.",
        f"{words.count(reads['reads'], 'read')} credited {words.count(reads['firings_credited'], 'firing')}.",
    ]
    ids = ["opened", RIGHT, RIGHT_NOTE, CONTROL, RATIO, f"{RATIO}.turn", "applied", APPLIED_UNREAD]
    caption = "Opens after relevant firings, against those after irrelevant ones."
    return rate_table("control", caption, _in_measured_windows(results, ids), notes)


def intervals(results: Results) -> Table:
    estimates = [estimate for estimate in _in_each_window(results, list(words.LABELS)) if estimate.n]
    rows = [
        [
            estimate.window,
            words.label(estimate.id),
            words.value(estimate),
            _interval(estimate),
            *(words.limits(estimate.intervals[kind], estimate.scale) for kind in ("wilson", "bootstrap")),
            words.limits(estimate.bounds),
        ]
        for estimate in estimates
    ]
    notes = [
        "Wilson treats rows as independent. The bootstrap resamples sessions.",
        "Bounds count every unknown row first as a no and then as a yes.",
        *_notes(estimates),
    ]
    columns = ("Estimate", "Value", "Default", "Wilson", "Bootstrap", "Bounds")
    caption = "Three 95% intervals for each estimate, and its bounds."
    return Table("intervals", caption, columns, "prrrrr", rows, notes, "Window")


def differences(results: Results) -> Table:
    pairs = dict.fromkeys(change.window for change in results.differences)
    shown = [
        change
        for pair in pairs
        for change in results.differences
        if change.window == pair and (change.value is not None or change.note) and not change.id.endswith(".turn")
    ]
    same_turn = [results.find(f"{change.id}.turn", change.window) for change in shown]
    rows = [
        [
            change.window,
            words.label(change.id),
            words.value(change),
            _interval(change),
            words.with_interval(turn),
            words.basis(change),
        ]
        for change, turn in zip(shown, same_turn, strict=True)
    ]
    caption = (
        "Differences between windows, in percentage points. Windows are not randomised, so these are associations. "
        "Each interval is for one difference at one look, so among many, some exclude zero by chance."
    )
    note = "Same turn counts only the opens in the firing's own turn, which longer sessions cannot inflate."
    columns = ("Estimate", "Difference", "95% interval", "Same turn", "Basis")
    return Table("differences", caption, columns, "prrcl", rows, [*[note] * any(same_turn), *_notes(shown)], "Windows")


def sensitivity(results: Results) -> Table:
    window, rows, shown = results.setting.focus, [], []
    for variant in results.setting.variants:
        estimates = [results.find(f"{id_}.{variant}", window) for id_ in READ_ROWS]
        if estimates[0] and estimates[0].n:
            rows.append([window, words.variant(variant), *map(words.with_interval, estimates)])
            shown += estimates
    caption = (
        "The open rates with one rule of counting changed, with 95% intervals. The protocol's horizon is: "
        f"{words.variant(results.setting.horizon).lower()}."
    )
    columns = ("Counting", "All: any note", "Relevant: any note", "Relevant: that note", "Control", "Ratio")
    notes = ["A long horizon favours early firings, and one read can credit several.", *notes_on(shown)]
    return Table("sensitivity", caption, columns, "pccccc", rows, notes, "Window")


def questions(results: Results) -> Iterator[Table]:
    for question, answers in results.setting.answers.items():
        estimates = _in_each_window(results, [answer_id(question, answer) for answer in answers])
        note = "Rows where the question does not apply are left out. Undecided answers count as unknown."
        asked = [estimate for estimate in estimates if estimate.n or estimate.missing]
        yield rate_table(f"question-{question}", f"Answers to the question '{question}'.", asked, [note])


def read_log(results: Results) -> Table:
    logged = _in_each_window(results, ["logged_reads", "relevant_logged_reads"])
    note = (
        "That log sees the Read tool only, and sessions absent from it are unknown. It is never pooled with the "
        "transcripts."
    )
    return rate_table("read-log", "Opens by fscars' read log. The table of intervals gives the bounds.", logged, [note])
