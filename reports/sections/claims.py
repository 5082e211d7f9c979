"""The section on the claims that the protocol states, and what became of each."""

from collections.abc import Iterator

from reports import wording as words
from reports.document import Table
from reports.sections.section import Section


class Claims(Section):
    template = anchor = "claims"

    @property
    def applies(self) -> bool:
        return bool(self.results.claims)

    def tables(self) -> Iterator[Table]:
        rows = [
            [
                self.say("statement", claim),
                words.with_interval(claim.tested),
                self.say("outcome", claim),
                self.say("sealed", claim),
                "yes" if claim.could_fail else "no",
            ]
            for claim in self.results.claims
        ]
        yield self.captioned(Table("claims", ("Claim", "Estimate", "Finding", "Sealed", "Could fail"), "pcppl", rows))
