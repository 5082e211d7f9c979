"""What studies must have in common to be pooled, and the protocol that the pool is then given."""

from collections.abc import Callable, Hashable, Mapping

from msgspec.structs import replace

from frozen.design import Design, Window
from frozen.errors import InputError
from frozen.outcomes import horizon_name
from frozen.passes import Question
from reports.estimates.frame import Frame

_SAME_PROTOCOL = "Give them the same one in study.toml, and bundle again."
_TERMS: list[tuple[str, Callable[[Frame], Hashable], str]] = [
    ("rows", lambda frame: "prompts with a catalogue" if frame.catalogue else "a hook's firings", ""),
    ("data", lambda frame: "synthetic" if frame.design.synthetic else "real", ""),
    ("join.horizon", lambda frame: "turn" if frame.catalogue else horizon_name(frame.design.horizon), _SAME_PROTOCOL),
    ("join.credit", lambda frame: "" if frame.catalogue else frame.design.credit, _SAME_PROTOCOL),
]
"""Each with a bundle's value, and the remedy. Rates would not mean the same in bundles that differ in one."""


def questions_of(frame: Frame) -> dict[str, Question]:
    """As the reported passes were asked them."""
    names = dict.fromkeys(pass_.definition.question.name for pass_ in frame.data.passes)
    return {name: reported.definition.question for name in names if (reported := frame.reported(name))}


def refuse_unlike(frames: Mapping[str, Frame]) -> None:
    """`frames` are by the names under which the user gave the bundles."""
    (first_name, first), *others = frames.items()
    for term, value, remedy in _TERMS:
        for name, frame in others:
            if value(frame) != value(first):
                raise InputError(
                    f"The bundles differ in their {term}, and cannot be pooled. {first_name}: {value(first)}. "
                    f"{name}: {value(frame)}. {remedy or 'Pool each kind apart.'}"
                )
    asked: dict[str, tuple[str, Question]] = {}
    for name, frame in frames.items():
        for question in questions_of(frame).values():
            earlier_name, earlier = asked.setdefault(question.name, (name, question))
            if question != earlier:
                raise InputError(
                    f"The bundles ask different questions under the name '{question.name}', and cannot be pooled. "
                    f"{_how_they_differ(earlier_name, earlier, name, question)} Judge both on one question, name "
                    "that pass in study.toml, and bundle again."
                )


def _how_they_differ(first_name: str, first: Question, second_name: str, second: Question) -> str:
    if first.text != second.text:
        return f'{first_name} asks: "{first.text}" {second_name} asks: "{second.text}"'
    keys = [key for key in first.__struct_fields__ if getattr(first, key) != getattr(second, key)]
    return f"{first_name} and {second_name} differ in its {', '.join(keys)}."


def pooled_design(designs: list[Design]) -> Design:
    """A claim or a planned size was sealed for one study, and says nothing of the pool, so the pool has neither."""
    return replace(
        designs[0],
        title="A pooled census",
        authors=tuple(sorted({author for design in designs for author in design.authors})),
        machine_markers=tuple(dict.fromkeys(marker for design in designs for marker in design.machine_markers)),
        windows=_shared_windows(designs),
        claims=(),
        planned_sessions=None,
        licence=None,
    )


def _shared_windows(designs: list[Design]) -> tuple[Window, ...]:
    """Windows are pooled by name, since each machine may have made the same change on another day."""
    if len({tuple(design.window_names) for design in designs}) > 1:
        return ()
    return tuple(
        same_name[0] if len(set(same_name)) == 1 else Window(same_name[0].name, None, None, "each bundle's own dates")
        for same_name in zip(*(design.windows for design in designs), strict=True)
    )
