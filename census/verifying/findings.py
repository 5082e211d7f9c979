"""What a verification found."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Difference:
    file: str
    kind: Literal["changed", "missing", "unexpected", "inconsistent"]
    detail: str = ""


@dataclass
class Verification:
    head: str = ""
    differences: list[Difference] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.differences

    def require(self, holds: object, file: str, otherwise: str) -> None:
        if not holds:
            self.differences.append(Difference(file, "inconsistent", otherwise))
