"""The earlier name of `registry`, until its importers have moved."""

from judging.judges.registry import offers, open_judge, split_spec

__all__ = ["offers", "open_judge", "split_spec"]
