"""The section on where the rows went: how many reach each stage, and where the others left. The counts add up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from frozen.design import ALL
from frozen.outcomes import UNKNOWN_BECAUSE
from reports import wording as words
from reports.document import Table
from reports.drawing import SMALL_SIZE, WIDTH, Box, Canvas, Figure, Ink, Label
from reports.measures import APPLIED_SEEN, FUNNEL_ENDS, FUNNEL_LINKS, MISSED_DEPARTED
from reports.results import End, Estimate, Funnel, Link
from reports.sections.section import Section
from reports.selection import Linked, Selection, all_of, linked_count, negated

_BAR = 12
_COUNT_COLUMN = 92
_FOR_FIRINGS: dict[End | Link | str, str] = {
    "every": "All firings",
    "human": "1. Fired on a human prompt",
    "delivered": "2. Name delivered",
    "relevant": "3. A named note was relevant",
    "seen": "4. The model saw its text",
    "applied": "5. The note was applied",
    "machine": "machine prompts: no person typed them",
    "holdout": "holdout arm: nothing sent",
    "undelivered": "never delivered",
    "withheld": "kept from the judge",
    "unjudged": "no verdict",
    "irrelevant": "no named note was relevant",
    "outcome_unknown": "unknown: no usable transcript",
    "seen_unknown": "unknown what was seen",
    "unseen": "its text was never seen",
    "applied_unknown": "not judged, or cannot tell",
    "not_applied": "seen and not applied",
}
_FOR_PROMPTS = _FOR_FIRINGS | {
    "human": "Prompts that a person typed",
    "relevant": "Needed a skill, memory or file",
    "seen": "The agent saw at least one of those",
    "applied": "The work followed it",
    "unjudged": "no verdict, no answer, or nothing in force",
    "irrelevant": "needed nothing",
    "unseen": "it saw none of them",
    "not_applied": "seen and not followed",
}
_LABELS = {"firing": _FOR_FIRINGS, "prompt": _FOR_PROMPTS}
"""What each stage and each exit is called, by what a row is."""


@dataclass(frozen=True)
class FunnelExit:
    label: str
    rows: int
    selection: Selection
    lost: bool
    """The link failed for these rows. Otherwise it is unknown for them, or does not apply."""

    @property
    def ink(self) -> Ink:
        return "lost" if self.lost else "aside"


@dataclass(frozen=True)
class Stage:
    """The rows of the stage before, less the exits, are the rows of this one."""

    label: str
    rows: int | None
    """None where the link is not measured, and then no later one is."""
    selection: Selection
    exits: Sequence[FunnelExit] = ()
    rate: Estimate | None = None
    """Those that passed, of those and the lost ones."""
    remark: str = ""

    @property
    def count(self) -> str:
        return "not measured" if self.rows is None else linked_count(self.rows, self.selection)


class Funnels(Section):
    template, anchor = "funnel", "flow"
    unknown_because = UNKNOWN_BECAUSE

    def _shown(self) -> list[Funnel]:
        """The headline's period comes first."""
        shown = (funnel for funnel in self.results.funnels if funnel.window in self.windows and funnel.firings)
        return sorted(shown, key=lambda funnel: funnel.window != self.results.setting.focus)

    def _stages(self, funnel: Funnel) -> list[Stage]:
        labels = _LABELS[self.kind.row_noun]

        def rows_where(*conditions: str) -> Selection:
            return Selection(all_of(*conditions), funnel.window)

        machine = funnel.ends.get("machine", 0)
        stages = [Stage(labels["human"], funnel.firings - machine, rows_where("human"))]
        if machine:
            left = FunnelExit(labels["machine"], machine, rows_where("machine"), lost=False)
            stages = [Stage(labels["every"], funnel.firings, rows_where()), replace(stages[0], exits=[left])]
        reached = ["human"]
        # Whether the work followed each note is asked of that note alone, and cannot be told of a whole prompt.
        asked_of_rows = self.results.find(APPLIED_SEEN, ALL) and not self.results.find(MISSED_DEPARTED, ALL)
        per_note = self.results.setting.catalogue and not asked_of_rows
        for step in (step for step in funnel.steps if step.link != "applied" or not per_note):
            if stages[-1].rows is None or (step.link == "applied" and not step.passed + step.lost):
                stages.append(Stage(labels[step.link], None, rows_where()))
                continue
            exits, not_earlier, is_delivery = [], list[str](), step.link == "delivered"
            for end in FUNNEL_LINKS[step.link]:
                lost = end == step.lost_as
                if rows := step.lost if lost else step.set_aside.get(end, 0):
                    # A row that is known to have failed a judged link cannot also be one for which it is unknown.
                    others = [] if lost and not is_delivery else not_earlier
                    # A prompt that needs nothing is no failure.
                    failed = lost and not (self.results.setting.catalogue and end == "irrelevant")
                    exits.append(FunnelExit(labels[end], rows, rows_where(*reached, *others, FUNNEL_ENDS[end]), failed))
                    not_earlier.append(negated(FUNNEL_ENDS[end]))
            reached += not_earlier if is_delivery else [negated(FUNNEL_ENDS[step.lost_as])]
            passed = None if not is_delivery and step.entered and not step.passed + step.lost else step.passed
            remark = self.say("assumed", step.assumed) if step.assumed else ""
            stages.append(Stage(labels[step.link], passed, rows_where(*reached), exits, step.rate, remark))
        return stages

    def tables(self) -> Iterator[Table]:
        stages = {funnel.window: self._stages(funnel) for funnel in self._shown()}
        rows = [[window, *_link_cells(*pair)] for window in stages for pair in pairwise(stages[window])]
        columns = ("Link", "Entered", "Passed", "Lost", "Set aside", "Rate", "Basis")
        # A catalogue's rates are of needs, and not of prompts, so a rate here would be a second value for them.
        shown = 5 if self.results.setting.catalogue else 7
        table = Table("funnel", columns[:shown], "prrrrcl"[:shown], [row[: shown + 1] for row in rows], "Window")
        yield self.captioned(table, stages)

    def figures(self) -> Iterator[Figure]:
        """Each is named for its window, so that adding a window never changes what a file or a label means."""
        keys = words.plain_keys(self.results.setting.order)
        for funnel in self._shown():
            stages = self._stages(funnel)
            if all(stage.rows is None for stage in stages[1:]):  # No link is measured, as with no judge.
                continue
            canvas, period = Canvas(), words.period(self.results, funnel.window)
            canvas.write(words.capitalised(period), style="bold", ink="main", size=12.5)
            canvas.y += 8
            for stage in stages:
                _draw(canvas, stage, funnel.firings)
            yield canvas.finished(
                f"funnel-{keys[funnel.window]}", self.say("caption", period), words.mark(self.results)
            )


def _together(exits: Sequence[FunnelExit]) -> str:
    if not exits:
        return "0"
    either = " or ".join(exit_.selection.where for exit_ in exits)
    return linked_count(sum(exit_.rows for exit_ in exits), replace(exits[0].selection, where=either))


def _link_cells(before: Stage, stage: Stage) -> list[str]:
    if stage.rows is None:
        entered = words.NONE if before.rows is None else before.count
        set_aside = _together(stage.exits) if stage.exits else words.NONE
        return [stage.label, entered, words.NONE, words.NONE, set_aside, "not measured", words.NONE]
    rate = stage.rate
    return [
        stage.label,
        before.count,
        stage.count,
        _together([exit_ for exit_ in stage.exits if exit_.lost]),
        _together([exit_ for exit_ in stage.exits if not exit_.lost]),
        words.with_interval(rate) if rate is None or rate.n else "not measured",
        words.basis(rate) if rate and rate.n else words.NONE if rate else "counted",
    ]


def _draw(canvas: Canvas, stage: Stage, total: int) -> None:
    measured = stage.rows is not None
    ink: Ink = "text" if measured else "muted"
    baseline = canvas.write(stage.label, right=WIDTH - _COUNT_COLUMN, style="bold" if measured else "regular", ink=ink)
    canvas.add(Label(WIDTH, baseline, stage.count, "end", ink, "bold" if measured else "italic"))
    x = 0.0
    parts: list[tuple[int, Ink]] = [(stage.rows or 0, "main")]
    parts += [(exit_.rows, exit_.ink) for exit_ in reversed(stage.exits)]
    for rows, colour in parts:
        if rows:
            width = WIDTH * rows / total
            canvas.add(Box(x, canvas.y + 2, max(width - 0.6, 0.6), _BAR, colour))
            x += width
    canvas.y += _BAR + 6 if x else 2
    for exit_ in reversed(stage.exits):
        baseline = canvas.write(exit_.label, x=14, right=WIDTH - _COUNT_COLUMN, ink="muted")
        canvas.add(Box(0, baseline - 8.5, 9, 9, exit_.ink))
        canvas.add(Label(WIDTH, baseline, Linked(f"−{exit_.rows:,}", exit_.selection), "end", "muted"))
    if stage.remark:
        canvas.write(stage.remark, ink="muted", style="italic", size=SMALL_SIZE)
    canvas.y += 9 if x else 3
