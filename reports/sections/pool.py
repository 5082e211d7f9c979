"""The section on the bundles behind a pooled report."""

from collections.abc import Callable, Iterator

from frozen.outcomes import JOIN_RULES
from reports import wording as words
from reports.document import Advice, Table
from reports.names import Names
from reports.results import Caveat, Results
from reports.sections.section import Section

_USUAL_ARMS = ["names"]
"""What a hook is taken to do where its log does not say."""


class Bundles(Section):
    template = anchor = "pool"

    def __init__(self, results: Results, names: Names, worded: Callable[[Caveat], Advice]) -> None:
        """A bundle's caveats can be those of any section, so `worded` puts them into words."""
        super().__init__(results, names)
        self._worded = worded
        self.bundles = {words.bundle_name(place): bundle for place, bundle in enumerate(results.pool)}

    @property
    def applies(self) -> bool:
        return bool(self.bundles)

    @property
    def judges(self) -> dict[str, dict[str, list[str]]]:
        """For each question and each of its judges, the bundles that it judged."""
        judges: dict[str, dict[str, list[str]]] = {}
        for name, bundle in self.bundles.items():
            for question, judge in bundle.judges.items():
                judges.setdefault(question, {}).setdefault(judge, []).append(name)
        return judges

    @property
    def older(self) -> list[str]:
        """The bundles whose outcomes were found by earlier rules."""
        return [name for name, bundle in self.bundles.items() if bundle.join_rules < JOIN_RULES]

    @property
    def arms(self) -> dict[str, str]:
        """How each bundle's hook delivered its notes."""
        return {name: " or ".join(bundle.arms or _USUAL_ARMS) for name, bundle in self.bundles.items()}

    def tables(self) -> Iterator[Table]:
        rows = [
            [
                name,
                f"{bundle.head[:12]}, {bundle.day}, version {bundle.version}",
                f"{bundle.rows:,}",
                f"{bundle.repeated:,}",
                "; ".join(f"{question}: {judge}" for question, judge in bundle.judges.items()) or words.NONE,
                f"{sum(bundle.labels.values()):,}",
                "; ".join(f"{window}: {dates}" for window, dates in bundle.windows.items()) or words.NONE,
                f"{bundle.first_note:,}",
            ]
            for name, bundle in self.bundles.items()
        ]
        columns = ("Bundle", "Ledger head", "Rows", "Counted elsewhere", "Judges", "Labels", "Windows", "First note")
        yield self.captioned(Table("bundles", columns, "lprrprpr", rows))
        rows = [[name, self._worded(caveat).text] for name, bundle in self.bundles.items() for caveat in bundle.caveats]
        yield self.captioned(Table("bundle-caveats", ("Bundle", "Caveat"), "lp", rows))
