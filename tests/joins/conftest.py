import pytest

from frozen.firings import Firing
from frozen.times import parse_iso
from joins.clients.scan import read_transcript
from joins.outcomes.firings import Rules, outcomes
from joins.sessions.timelines import timelines


def _firings(*sessions):
    rows = (row for session in sessions for row in session.log)
    return [Firing(r["session"], parse_iso(r["time"]), r["prompt"], tuple(r["notes"]), r["id"]) for r in rows]


@pytest.fixture
def firings():
    """The firings that some chats or rollouts logged."""
    return _firings


@pytest.fixture
def read(tmp_path):
    """The timelines of some chats or rollouts, through their files."""

    def read(*sessions, detail=False):
        return timelines([read_transcript(session.save(tmp_path), detail=detail) for session in sessions])

    return read


@pytest.fixture
def join(read):
    """Their outcomes in the order of their logs, with no study around them."""

    def join(*sessions, **rules):
        logged = _firings(*sessions)
        by_id = {outcome.id: outcome for outcome in outcomes(logged, read(*sessions), Rules(**rules), {})}
        return [by_id[firing.id] for firing in logged]

    return join
