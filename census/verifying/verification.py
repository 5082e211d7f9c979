"""What a verification found."""

from dataclasses import dataclass, field
from typing import Literal

from reports.results import Results


@dataclass(frozen=True)
class Difference:
    """One way in which a study or a bundle is not what it claims to be."""

    file: str
    """Its path inside the study or the bundle."""
    kind: Literal["changed", "missing", "unexpected", "inconsistent"]
    """The first three are found by hashes. A file is `inconsistent` when recomputing gives something else."""
    detail: str = ""
    """What differs, as a clause."""

    def __str__(self) -> str:
        return f"{self.file}: {self.detail or self.kind}"


@dataclass
class Verification:
    """The result of `verify`."""

    head: str = ""
    """The hash of the ledger's last entry."""
    differences: list[Difference] = field(default_factory=list)
    """All that were found, not only the first."""
    checked: list[str] = field(default_factory=list)
    """What was checked, in phrases."""
    unchecked: list[str] = field(default_factory=list)
    """What could not be checked, each with the reason."""
    not_compared: list[str] = field(default_factory=list)
    """The same things by name alone, for a one-line summary."""
    earlier_release: str | None = None
    """The earlier version that wrote the report, whose tables this one cannot write again."""
    retired: list[str] = field(default_factory=list)
    """The stored values that came from a method which this version no longer has, each with today's beside it."""
    results: Results | None = field(default=None, repr=False)
    """The results as this version recomputed them."""

    @property
    def ok(self) -> bool:
        """No difference was found."""
        return not self.differences

    def require(self, holds: object, file: str, otherwise: str) -> None:
        """Record a difference unless the condition holds."""
        if not holds:
            self.differences.append(Difference(file, "inconsistent", otherwise))

    def cannot_check(self, what: str, why: str) -> None:
        if what not in self.not_compared:
            self.not_compared.append(what)
            self.unchecked.append(f"{what}: {why}")
