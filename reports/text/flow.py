"""A window's funnel in words: how many rows reach each stage, and where the others went. Each count names its rows."""

from dataclasses import dataclass
from typing import NamedTuple

from reports import wording as words
from reports.results import End, Estimate, Funnel, Link, Results
from reports.selection import Selection, linked_count


@dataclass(frozen=True)
class FunnelExit:
    label: str
    rows: int
    selection: Selection
    lost: bool
    """The link failed for these rows. Otherwise it is unknown for them, or does not apply."""


@dataclass(frozen=True)
class Stage:
    """The rows of the stage before, less the exits, are the rows of this one."""

    label: str
    rows: int | None
    """None where the link is not measured, and then no later one is."""
    selection: Selection
    exits: list[FunnelExit]
    rate: Estimate | None = None
    """Those that passed, of those and the lost ones."""
    remark: str = ""


def counted(part: Stage | FunnelExit) -> str:
    """The count as text, which leads to its rows if there are any."""
    return "not measured" if part.rows is None else linked_count(part.rows, part.selection)


class _Wording(NamedTuple):
    condition: str
    hook: str
    catalogue: str = ""


_ENDS: dict[End, _Wording] = {
    "machine": _Wording("machine", "machine prompts: no person typed them"),
    "holdout": _Wording("holdout", "holdout arm: nothing sent"),
    "undelivered": _Wording("undelivered", "never delivered"),
    "withheld": _Wording("withheld", "sensitive: sent to no judge"),
    "unjudged": _Wording("unknown(relevant)", "no verdict", "no verdict, or no note in force"),
    "irrelevant": _Wording("irrelevant", "no named note was relevant", "needed no note"),
    "outcome_unknown": _Wording("unknown(opened)", "unknown: no usable transcript"),
    "seen_unknown": _Wording("unknown(relevant_seen)", "unknown what was seen"),
    "unseen": _Wording("not relevant_seen", "its text was never seen", "no needed note was seen"),
    "applied_unknown": _Wording("unknown(applied)", "not judged, or cannot tell"),
    "not_applied": _Wording("not applied", "seen and not applied"),
}
_NOT_DELIVERED: tuple[End, ...] = ("holdout", "undelivered")
_LINKS: dict[Link, _Wording] = {
    "delivered": _Wording("", "2. Name delivered"),
    "relevant": _Wording("relevant", "3. A named note was relevant", "Needed a note"),
    "seen": _Wording("relevant_seen", "4. The model saw its text", "The model saw a needed note"),
    "applied": _Wording("applied", "5. The note was applied", "The note was applied"),
}


def stages(results: Results, funnel: Funnel) -> list[Stage]:
    """A catalogue has no machine prompts and no delivery, so its funnel is shorter."""
    catalogue = results.setting.catalogue

    def rows_where(*conditions: str) -> Selection:
        return Selection(" and ".join(filter(None, conditions)), funnel.window)

    def label(wording: _Wording) -> str:
        return wording.catalogue if catalogue and wording.catalogue else wording.hook

    machine = funnel.ends.get("machine", 0)
    reached, left = ["human"], funnel.firings - machine
    flow = [Stage("Human prompts" if catalogue else "1. Fired on a human prompt", left, rows_where("human"), [])]
    if machine:
        exits = [FunnelExit(label(_ENDS["machine"]), machine, rows_where("machine"), lost=False)]
        flow = [
            Stage("All firings", funnel.firings, rows_where(), []),
            Stage(flow[0].label, left, rows_where("human"), exits),
        ]
    for step in funnel.steps:
        link, exits, not_earlier = _LINKS[step.link], list[FunnelExit](), list[str]()
        if flow[-1].rows is None or (step.link == "applied" and not step.passed + step.lost):
            flow.append(Stage(label(link), None, rows_where(), []))
            continue
        for end, wording in _ENDS.items():
            lost = end == step.lost_as
            if rows := step.lost if lost else step.set_aside.get(end, 0):
                # A row that is known to have failed a judged link cannot also be one for which it is unknown.
                others = [] if lost and link.condition else not_earlier
                selection = rows_where(*reached, *others, wording.condition)
                # A prompt that needs no note is no failure.
                exits.append(
                    FunnelExit(label(wording), rows, selection, lost and not (catalogue and end == "irrelevant"))
                )
                not_earlier.append(f"not {wording.condition}")
        reached += [link.condition] if link.condition else not_earlier
        remark = f"Includes {step.assumed:,} for which no transcript shows it either way." if step.assumed else ""
        unknown = step.link != "delivered" and step.entered and not step.passed + step.lost
        flow.append(
            Stage(label(link), None if unknown else step.passed, rows_where(*reached), exits, step.rate, remark)
        )
    return flow


def shown_funnels(results: Results) -> list[Funnel]:
    """The headline's period comes first."""
    shown = [funnel for funnel in results.funnels if funnel.window in words.shown_windows(results) and funnel.firings]
    return sorted(shown, key=lambda funnel: funnel.window != results.setting.focus)


def delivered_condition(results: Results) -> str:
    """The human prompts whose names reached the model, or may have, in as few words as this study allows."""
    some_failed = any(funnel.ends.get(end) for funnel in results.funnels for end in _NOT_DELIVERED)
    return "human and not undelivered" if some_failed else "human"
