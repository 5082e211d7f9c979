"""The works that the methods can cite. A report lists those that its own methods text does cite."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from reports.wording import listed


@dataclass(frozen=True)
class Reference:
    authors: tuple[str, ...]
    """Each as `Family name, initials`."""
    year: int | None
    title: str
    venue: str
    """The journal, or else the publisher."""
    volume: str = ""
    number: str = ""
    pages: str = ""
    doi: str = ""
    kind: Literal["article", "book", "misc"] = "article"

    def __str__(self) -> str:
        """As the text cites it."""
        names = [author.partition(",")[0] for author in self.authors]
        return f"{listed(names) if len(names) < 3 else names[0] + ' et al.'} {self.year or 'n.d.'}"

    @property
    def key(self) -> str:
        """For LaTeX and BibTeX."""
        name = unicodedata.normalize("NFKD", self.authors[0].partition(",")[0]).lower()
        return "".join(char for char in name if char.isascii() and char.isalpha()) + str(self.year or "")

    @property
    def entry(self) -> str:
        """As a list of references gives it."""
        place = self.venue + (f" {self.volume}({self.number}), {self.pages}" if self.volume else "")
        doi = f" doi:{self.doi}" if self.doi else ""
        return f"{listed(self.authors)} ({self.year or 'n.d.'}). {self.title}. {place}.{doi}"


_JASA, _ANNALS = "Journal of the American Statistical Association", "The Annals of Statistics"

# Only the author and the DOI of this preprint have been checked, so a description stands in for its title.
CENSUS = Reference(
    ("Del Puerto, V.",),
    None,
    "[Preprint: a census of a reminder hook's firings]",
    "Zenodo",
    doi="10.5281/zenodo.22709602",
    kind="misc",
)
POST_STRATIFIED = Reference(
    ("Särndal, C.-E.", "Swensson, B.", "Wretman, J."), 1992, "Model Assisted Survey Sampling", "Springer", kind="book"
)
KAPPA = Reference(
    ("Cohen, J.",),
    1960,
    "A coefficient of agreement for nominal scales",
    "Educational and Psychological Measurement",
    volume="20",
    number="1",
    pages="37–46",
    doi="10.1177/001316446002000104",
)
RATIO_LIMITS = Reference(
    ("Donner, A.", "Zou, G. Y."),
    2012,
    "Closed-form confidence intervals for functions of the normal mean and standard deviation",
    "Statistical Methods in Medical Research",
    volume="21",
    number="4",
    pages="347–359",
)
BOOTSTRAP = Reference(
    ("Efron, B.",),
    1979,
    "Bootstrap methods: another look at the jackknife",
    _ANNALS,
    volume="7",
    number="1",
    pages="1–26",
    doi="10.1214/aos/1176344552",
)
AC1 = Reference(
    ("Gwet, K. L.",),
    2008,
    "Computing inter-rater reliability and its variance in the presence of high agreement",
    "British Journal of Mathematical and Statistical Psychology",
    volume="61",
    number="1",
    pages="29–48",
    doi="10.1348/000711006X126600",
)
EFFECTIVE_SIZE = Reference(("Kish, L.",), 1965, "Survey Sampling", "Wiley", kind="book")
ALPHA = Reference(
    ("Krippendorff, K.",), 2011, "Computing Krippendorff's alpha-reliability", "University of Pennsylvania", kind="misc"
)
MCNEMAR = Reference(
    ("McNemar, Q.",),
    1947,
    "Note on the sampling error of the difference between correlated proportions or percentages",
    "Psychometrika",
    volume="12",
    number="2",
    pages="153–157",
    doi="10.1007/BF02295996",
)
DIFFERENCE_LIMITS = Reference(
    ("Newcombe, R. G.",),
    1998,
    "Interval estimation for the difference between independent proportions: comparison of eleven methods",
    "Statistics in Medicine",
    volume="17",
    number="8",
    pages="873–890",
)
BAYESIAN_BOOTSTRAP = Reference(
    ("Rubin, D. B.",),
    1981,
    "The Bayesian bootstrap",
    _ANNALS,
    volume="9",
    number="1",
    pages="130–134",
    doi="10.1214/aos/1176345338",
)
SEVERAL_ARMS = Reference(
    ("Šidák, Z.",),
    1967,
    "Rectangular confidence regions for the means of multivariate normal distributions",
    _JASA,
    volume="62",
    number="318",
    pages="626–633",
    doi="10.1080/01621459.1967.10482935",
)
EVERY_LOOK = Reference(
    ("Waudby-Smith, I.", "Arbour, D.", "Sinha, R.", "Kennedy, E. H.", "Ramdas, A."),
    2024,
    "Time-uniform central limit theory and asymptotic confidence sequences",
    _ANNALS,
    volume="52",
    number="6",
    pages="2613–2640",
    doi="10.1214/24-AOS2408",
)
WILSON = Reference(
    ("Wilson, E. B.",),
    1927,
    "Probable inference, the law of succession, and statistical inference",
    _JASA,
    volume="22",
    number="158",
    pages="209–212",
    doi="10.1080/01621459.1927.10502953",
)

_ALL = [value for value in list(globals().values()) if isinstance(value, Reference)]


def cited_in(paragraphs: Iterable[str]) -> list[Reference]:
    """In alphabetical order."""
    text = " ".join(paragraphs)
    return sorted((reference for reference in _ALL if str(reference) in text), key=lambda reference: reference.key)
