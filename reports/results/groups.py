"""Rates broken down by project, model and the like. A group is its number; its name is private."""

from reports.results.estimate import Estimate, Part

MOST_GROUPS = 30
"""Of one grouping, the largest groups that are given apart. The rest are taken together."""
OTHERS, NOT_KNOWN = -1, -2
"""In place of a group's number: the groups that are taken together, and the rows whose group is not known."""
SESSION_LENGTHS = (1, 3, 10, 30, 100)
"""The fewest rows that a session of each length has. In that grouping, a group's number is a place in this list."""


class Group(Part, frozen=True, kw_only=True):
    """The rows that share a project, a model, or another property."""

    group: int
    """Its number, or `OTHERS` or `NOT_KNOWN`."""
    rows: int
    """Its human prompts."""
    sessions: int
    """The sessions that hold them."""
    estimates: list[Estimate]
    """Each rate that counts any of its rows, in `all`; and the main rates in each window too."""

    def find(self, id: str, window: str) -> Estimate | None:
        return next((rate for rate in self.estimates if rate.id == id and rate.window == window), None)


class Breakdown(Part, frozen=True, kw_only=True):
    """One way of grouping the rows."""

    by: str
    """`project`, `model`, `client_version`, `session_length`, `snapshot`, `study`, or `column_N` of `log.groups`."""
    main: list[str]
    """The ids of the rates that the report's table shows."""
    groups: list[Group]
    """By number. They are never put in the order of a rate, since a group may be one person."""
