"""What `census fix` proposes for one note or written rule."""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from census.fixing.edits import Edit
from census.scoring import ReplayRate
from frozen.catalogue import RemedyKind
from reports.stats.interval import Interval

Proof = Literal["none needed", "holds", "does not hold", "cannot tell", "not run"]


@dataclass(frozen=True)
class Remedy:
    """A change to one file, with the reason for it and its score."""

    name: str
    """The skill, memory, file or rule, as the report names it."""
    kind: RemedyKind
    """`repair`, `trigger` or `description` for a skill, memory or file, and `hook_rule` for a written rule."""
    why: str
    """Why it is missed or broken."""
    what: str
    """What the change does; where there is no diff, what to do by hand."""
    proof: Proof
    """`holds` and `does not hold` are said only of sessions that did not shape the remedy."""
    edit: Edit | None = None
    """None where no file on this machine can be changed for you."""
    rates: dict[str, ReplayRate] = field(default_factory=dict)
    """A trigger has `recall` and `precision`; a description `before`, `after`, `unneeded_before`, `unneeded_after`."""
    differences: dict[str, Interval] = field(default_factory=dict)
    """For a description, after less before, paired by session: `gain` and `unneeded_gain`."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Whatever else its kind has, such as a trigger's `conditions` and `tokens_added`."""
    score: tuple[str, ...] = ()
    """The score in sentences."""

    @property
    def diff(self) -> str:
        """A unified diff. It is empty where there is no edit."""
        return self.edit.diff if self.edit else ""

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be applied, if it cannot."""
        if self.edit is None:
            return f"There is no change to apply. {self.what}"
        reasons = {"does not hold": "It did not hold when it was scored", "not run": "It has not been scored"}
        return f"{reasons[self.proof]}, so it is not applied." if self.proof in reasons else None

    def as_json(self) -> dict[str, Any]:
        """What `census fix --json` prints."""
        told = {name: getattr(self, name) for name in ("name", "kind", "why", "what", "proof", "diff", "score")}
        return dict(msgspec.to_builtins(told | self.facts | self.rates | self.differences))
