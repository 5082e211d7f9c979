"""The random samples of rows that are judged again and labelled."""

from frozen.records import Record, decode_lines
from frozen.store import Files

DRAWS = "judging/samples.jsonl"


class Draw(Record, frozen=True):
    """A sample with the rows that it was drawn from. Rows that come later get a draw of their own."""

    question: str
    seed: int
    pool: tuple[str, ...]
    sample: tuple[str, ...]
    sizes: tuple[int, ...]
    """Each size that the sample has had. Labels that cover an earlier size are still of a whole random sample."""


def read_draws(files: Files) -> list[Draw]:
    return decode_lines(files.read(DRAWS), Draw, DRAWS)
