"""What every section of the report has, and how its template becomes plain text.

A section is a class and a Jinja template of the same name. The class chooses the facts and fills the tables. The
template holds every sentence, as macros:

- `title`, and `findings` for the paragraphs under it;
- `table_NAME`: a table's caption, and then the notes under it;
- `methods`: the section's paragraphs of the methods;
- `caveat_CODE`: a caveat, and then its remedy and a command, if it has them.

In a template, a line break is a space, and a line that starts with "- " begins a new item. Whatever a template prints
stays text, and each renderer escapes it for its own format. Every function of `reports.wording` is a filter.
"""

import inspect
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import ClassVar

import jinja2
import msgspec

from frozen.catalogue import CHARACTERS_PER_TOKEN
from frozen.design import ALL
from frozen.plain import printable
from reports import measures, references, wording
from reports.document import Chapter, Fix, Sentence, Table
from reports.drawing import Figure
from reports.names import Names
from reports.results import FEWEST_SESSIONS, Estimate, Reminder, Results, corrected_id
from reports.selection import Linked, Selection, linked_count

# Control characters mark items and links. Users' text cannot forge them, since `printable` spells them out.
_ITEM = "\x01"
_LINK = re.compile("\x02(.*?)\x03(.*?)\x02")
_WIDEST_HEADLINE = 0.5
"""An interval that spans more than half of the scale tells a reader next to nothing."""


class _Written(str):
    """A macro's output, which another macro prints as it is."""


def _printed(value: object) -> str:
    match value:
        case _Written():
            return value
        case Sentence():
            return "".join(map(_printed, value.parts))
        case Linked():
            return f"\x02{msgspec.json.encode(value.selection).decode()}\x03{printable(value)}\x02"
        case int() | float():
            return f"{value:,.0f}"
    return printable(str(value))


def _sentence(written: str) -> str:
    first, *rest = _LINK.split(written)
    parts = [first]
    for selection, text, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        parts += [Linked(text, msgspec.json.decode(selection, type=Selection)), after]
    return Sentence(*parts) if rest else first


@cache
def _source(name: str) -> str:
    return re.sub(r"(?m)^ *- ", _ITEM, Path(__file__).with_name(name).read_text(encoding="utf-8"))


class _Environment(jinja2.Environment):
    @staticmethod
    def concat(parts: Iterable[str]) -> str:
        """Jinja joins each macro's output with this."""
        return _Written(re.sub(r"\s*\n\s*", " ", "".join(parts)).strip())


@cache
def _environment() -> jinja2.Environment:
    environment = _Environment(
        loader=jinja2.FunctionLoader(_source),
        undefined=jinja2.StrictUndefined,
        finalize=_printed,
        bytecode_cache=jinja2.FileSystemBytecodeCache(),
    )
    environment.filters |= dict(inspect.getmembers(wording, inspect.isfunction))
    environment.filters |= {
        "opens": opens,
        "count_of": count_of,
        "label": measures.label,
        "variant_label": measures.variant_label,
    }
    environment.tests["too_few"] = too_few
    environment.globals |= {"works": references, "ALL": ALL, "CHARACTERS_PER_TOKEN": CHARACTERS_PER_TOKEN}
    return environment


class Prose:
    """The macros of one template, with the facts that they may use."""

    def __init__(self, template: str, **facts: object) -> None:
        self._template, self._facts = template, facts

    @cached_property
    def _macros(self) -> object:
        """A template is compiled at first use, since most reports need only some of them."""
        return _environment().get_template(f"{self._template}.jinja").make_module(self._facts)

    def has(self, macro: str) -> bool:
        """Read off the template's text, so that looking does not compile it."""
        return f"macro {macro}(" in _source(f"{self._template}.jinja")

    def items(self, macro: str, *facts: object) -> list[str]:
        """Each item that the macro writes. There are none if the template lacks the macro."""
        written = getattr(self._macros, macro)(*facts) if self.has(macro) else ""
        return [_sentence(item.strip()) for item in written.split(_ITEM) if item.strip()]

    def say(self, macro: str, *facts: object) -> str:
        """The text of a macro that writes one item."""
        return _sentence(str(getattr(self._macros, macro)(*facts)))

    def captioned(self, table: Table, *facts: object, macro: str = "") -> Table:
        """The table with its caption and notes, from `table_NAME` unless another macro is named."""
        if not table.rows:
            return table
        caption, *notes = self.items(macro or f"table_{table.name.replace('-', '_')}", *facts)
        return replace(table, caption=caption, notes=list(dict.fromkeys(notes)))


class Section(Prose):
    """One section of the report. Its template knows it as `this`."""

    template: ClassVar[str]
    anchor: ClassVar[str]
    """Its address within the page."""

    def __init__(self, results: Results, names: Names) -> None:
        self.results, self.names = results, names
        self.kind = measures.kind_of(results.setting)
        self.windows = wording.shown_windows(results)
        facts = {"results": results, "setting": results.setting, "names": names, "row": self.kind.row_noun}
        super().__init__(self.template, this=self, **facts)

    @property
    def applies(self) -> bool:
        """Whether this study has anything for the section to say."""
        return True

    @property
    def screening(self) -> bool:
        """Whether the reported verdicts are those of the local judge."""
        return any(record.screening and record.reported for record in self.results.passes)

    def tables(self) -> Iterable[Table]:
        return ()

    def figures(self) -> Iterable[Figure | None]:
        return ()

    def chapter(self) -> Chapter:
        """The section as a reader gets it, without the tables and figures that have nothing to show."""
        figures = [figure for figure in self.figures() if figure]
        tables = [table for table in self.tables() if table.rows]
        return Chapter(self.anchor, self.say("title"), self.items("findings"), figures, tables)

    def in_each_window(self, ids: Sequence[str]) -> list[Estimate]:
        return [found for window in self.windows for id in ids if (found := self.results.find(id, window))]

    def with_corrections(self, ids: Sequence[str]) -> list[Estimate]:
        """Each rate in each window, followed by what labels make of it, if anything."""
        variants = [variant for id in ids for variant in (id, corrected_id(id), measures.labelled_part(id))]
        return [rate for rate in self.in_each_window(variants) if rate.id in ids or rate.value is not None]

    def rate_table(self, name: str, estimates: Sequence[Estimate], *facts: object, macro: str = "") -> Table:
        """A line for each estimate. The table's macro is given the estimates, and then the facts."""
        columns = ("Estimate", "Count", "Value", "95% interval", "Unknown", "Basis")
        rows = [[estimate.window, measures.label(estimate.id), *_rate_cells(estimate)] for estimate in estimates]
        return self.captioned(Table(name, columns, "prrrrl", rows, group="Window"), estimates, *facts, macro=macro)


class Subject(Section):
    """A section whose finding can be the report's answer.

    Its template also has `measured`, `no_answer`, `too_few`, `headline` and `details`.
    """

    measure: ClassVar[str]
    """The id of the headline's rate."""

    @property
    def window(self) -> str:
        """The period of the headline."""
        return self.results.setting.focus

    @property
    def period(self) -> str:
        return wording.period(self.results, self.window)

    def judged(self, id: str) -> Estimate | None:
        """The uncorrected estimate in the headline's period, if it counts any row."""
        estimate = self.results.find(id, self.window)
        return estimate if estimate and estimate.n else None

    def best(self, id: str) -> Estimate | None:
        """The same, corrected by labels where there are enough."""
        estimate = self.results.best(id, self.window)
        return estimate if estimate and estimate.n and estimate.value is not None else None

    @property
    def rate(self) -> Estimate | None:
        return self.best(self.measure)

    def headline(self) -> str:
        if self.rate is None:
            return self.say("no_answer")
        if too_few(self.rate):
            return self.say("too_few", self.rate, self.judged(self.measure) or self.rate)
        return self.say("headline", self.rate)

    def fixes(self) -> list[Fix]:
        """What to mend, the worst first."""
        return []


def too_few(estimate: Estimate) -> bool:
    """Whether the rate is too uncertain to stand as a headline. The count so far is then given in its place."""
    if estimate.low is None or estimate.high is None:
        return True
    return estimate.sessions < FEWEST_SESSIONS or estimate.high - estimate.low > _WIDEST_HEADLINE


def opens(estimate: Estimate, count: measures.Count, within: str = "") -> str:
    """One count of an estimate, which on the page opens its rows."""
    rows = estimate.n - estimate.k if count == "rest" else getattr(estimate, count)
    selection = measures.rows_behind(estimate, count, within)
    return linked_count(rows, selection) if selection else f"{rows:,}"


def fraction(estimate: Estimate, within: str = "") -> str:
    """Such as 12/40, where each count opens its rows."""
    return Sentence(opens(estimate, "k", within), "/", opens(estimate, "n", within)) if estimate.n else wording.NONE


def count_of(reminder: Reminder, count: str) -> str:
    """One count of a skill, memory, file or rule, such as `missed`, which on the page opens its rows."""
    return linked_count(getattr(reminder, count), measures.rows_counted(reminder, count))


def _rate_cells(estimate: Estimate) -> list[str]:
    if not estimate.n:
        return [wording.NONE, "not measured", wording.NONE, opens(estimate, "missing"), wording.NONE]
    # A corrected rate's counts are those of the labels, and would not give its value.
    counted = estimate.scale == "rate" and estimate.basis != "corrected"
    return [
        fraction(estimate) if counted else wording.NONE,
        wording.value(estimate),
        wording.marked_interval(estimate),
        opens(estimate, "missing"),
        wording.basis(estimate),
    ]
