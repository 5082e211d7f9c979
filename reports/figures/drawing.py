"""The figures, each one column wide and readable in grey."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

import matplotlib as mpl
from matplotlib.dates import AutoDateLocator, DateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from frozen.plain import printable
from reports.estimates.ids import CONTROL, RIGHT, RIGHT_NOTE
from reports.results import Results
from reports.text import wording as words

_WIDTH = 3.4
_DARK, _LIGHT, _LINE = "#1f3f5f", "#c9ced4", "#555555"
_STYLE = {
    "font.size": 7.5,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "census",
}
_NO_DATE = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None, "Creator": None, "Producer": None}}


@dataclass(frozen=True)
class Drawn:
    name: str
    caption: str
    svg: bytes
    pdf: bytes


def _short(name: str) -> str:
    text = printable(name)
    return text if len(text) <= 24 else f"{text[:23]}…"


def _funnel(figure: Figure, results: Results) -> str | None:
    window = results.setting.focus
    fired = results.find("machine", window)
    if fired is None or not fired.n:
        return None
    bars = [("1. Fired on a human prompt", fired.n - fired.k, fired.n, 0)]
    titles = ("2. Name delivered", "3. Name relevant", "4. Relevant note opened", "5. Note applied")
    for title, name in zip(titles, words.LINKS, strict=True):
        found = results.find(name, window)
        bars.append((title, found.k, found.n, found.missing) if found else (title, 0, 0, 0))
    figure.set_figheight(2.7)
    axes = figure.add_subplot()
    for at, (title, k, n, missing) in enumerate(bars):
        axes.barh(at, k, 0.42, color=_DARK)
        axes.barh(at, n - k, 0.42, left=k, color=_LIGHT)
        if missing:
            axes.barh(at, missing, 0.42, left=n, color="white", edgecolor=_LINE, linewidth=0.4, hatch="/////")
        axes.text(0, at - 0.28, title, va="bottom")
        told = f"{k:,} of {n:,} ({words.percent(k / n)}%)" if n else "unmeasured"
        axes.text(fired.n, at - 0.28, told, va="bottom", ha="right", style="normal" if n else "italic")
    axes.set(xlim=(0, fired.n), ylim=(len(bars) - 0.6, -0.65), yticks=[], xlabel="Firings")
    axes.locator_params(axis="x", integer=True, nbins=5)
    axes.spines["left"].set_visible(False)
    keys = [Patch(color=_DARK, label="Passed"), Patch(color=_LIGHT, label="Lost")]
    if any(bar[3] for bar in bars):
        keys.append(Patch(facecolor="white", edgecolor=_LINE, linewidth=0.4, hatch="/////", label="Unknown"))
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
    where = f" in the window '{window}'" if results.setting.windows else ""
    return f"The five links{where}, with the firings that pass and are lost at each."


def _estimates(figure: Figure, results: Results) -> str | None:
    windows = results.setting.order[:-1][-5:] or results.setting.order
    names = ("machine", "delivered", "relevant", "relevant_corrected", RIGHT, RIGHT_NOTE, CONTROL, "applied")
    rows = [
        [one for window in windows if (one := results.find(name, window)) and one.value is not None] for name in names
    ]
    if not (rows := [row for row in rows if row]):
        return None
    axes, at, keys = figure.add_subplot(), 0.0, {}
    for row in rows:
        axes.text(
            0, at, words.label(row[0].id), va="center", bbox={"facecolor": "white", "edgecolor": "none", "pad": 1}
        )
        for one in row:
            at += 0.8
            number = windows.index(one.window)
            axes.plot([100 * (one.low or 0), 100 * (one.high or 0)], [at, at], color=_DARK, linewidth=1, clip_on=False)
            fill = _DARK if (len(windows) - number) % 2 else "white"
            (keys[one.window],) = axes.plot(
                100 * (one.value or 0), at, "osD^v"[number], color=_DARK, mfc=fill, ms=4, clip_on=False
            )
        at += 1.3
        axes.axhline(at - 0.7, color="#bbbbbb", linewidth=0.4)
    figure.set_figheight(0.8 + 0.135 * at)
    axes.set(xlim=(-2, 102), ylim=(at - 0.7, -0.6), yticks=[], xlabel="Per cent")
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color="#e4e4e4", linewidth=0.5)
    if results.setting.windows:
        shown = [window for window in windows if window in keys]
        figure.legend(
            [keys[window] for window in shown],
            map(_short, shown),
            loc="outside lower center",
            ncols=1 if max(map(len, shown)) > 14 else 2,
        )
    return "The estimates, with 95% intervals that allow for sessions."


def _weekly(figure: Figure, results: Results) -> str | None:
    names = ("relevant", RIGHT) if any(one.n for one in results.weekly if one.id == RIGHT) else ("relevant", "opened")
    series = [
        [one for one in results.weekly if one.id == name and one.value is not None] for name in (*names, "machine")
    ]
    if not (series := [points for points in series if any(one.k or one.id != "machine" for one in points)]):
        return None
    figure.set_figheight(0.5 + 1.05 * len(series))
    for axes, points in zip(figure.subplots(len(series), sharex=True, squeeze=False)[:, 0], series, strict=True):
        days = date2num([date.fromisoformat(one.window) + timedelta(days=3) for one in points])  # type: ignore[no-untyped-call]
        axes.vlines(
            days,
            [100 * (one.low or 0) for one in points],
            [100 * (one.high or 0) for one in points],
            color=_LINE,
            linewidth=0.7,
        )
        axes.plot(days, [100 * (one.value or 0) for one in points], "o", color=_DARK, ms=3, clip_on=False)
        axes.set(ylim=(0, 100), yticks=(0, 50, 100), ylabel="Per cent")
        axes.set_title(words.label(points[0].id), loc="left", fontsize=7.5)
        axes.grid(axis="y", color="#e4e4e4", linewidth=0.5)
    weeks = date2num([date.fromisoformat(one.window) for one in results.weekly])  # type: ignore[no-untyped-call]
    axes.set_xlim(min(weeks) - 3, max(weeks) + 9)
    locator = AutoDateLocator(minticks=2, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=locator, major_formatter=DateFormatter("%d %b\n%Y"))  # type: ignore[no-untyped-call]
    return "The rates week by week, with 95% intervals."


_FIGURES: dict[str, Callable[[Figure, Results], str | None]] = {
    "funnel": _funnel,
    "estimates": _estimates,
    "weekly": _weekly,
}


def figures(results: Results) -> list[Drawn]:
    """Those that there are data for. A mark is drawn on each, since a figure travels without its caption."""
    screening = any(one.screening for one in results.estimates)
    mark = "; ".join(["synthetic data"] * results.setting.synthetic + ["screening judge"] * screening).capitalize()
    drawn = []
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()  # The user's own settings would change the bytes.
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for name, draw in _FIGURES.items():
            figure = Figure(figsize=(_WIDTH, 2), layout="constrained")
            if caption := draw(figure, results):
                if mark:
                    figure.suptitle(mark, x=0.98, ha="right", fontsize=6.5, style="italic", color=_LINE)
                drawn.append(
                    Drawn(name, f"{caption} {mark}." if mark else caption, _saved(figure, "svg"), _saved(figure, "pdf"))
                )
    return drawn


def _saved(figure: Figure, kind: str) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format=kind, metadata=_NO_DATE[kind])
    return data.getvalue()
