"""The ways of delivering a note, and the draw that gives each session one of them."""

from __future__ import annotations

from hashlib import sha256

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

ARMS = ("names", "content", "gate", "holdout")


def assign(seed: int, session: str, arms: Sequence[str]) -> str:
    """The SHA-256 of `seed:arm:session`, as a big-endian number modulo the number of arms, picks from `arms`."""
    draw = int.from_bytes(sha256(f"{seed}:arm:{session}".encode()).digest(), "big")
    return arms[draw % len(arms)]
