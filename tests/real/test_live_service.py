"""The one test that reaches Anthropic's service, with synthetic rows. It is billed: a few cents, and $0.40 at most."""

import os

import pytest

from census import JudgeOptions
from frozen.catalogue import Described
from frozen.passes import Definition
from judging.batches import Batch, RequestBuilder
from judging.blind import BlindRow, blind_catalogue
from judging.judges.registry import open_judge
from judging.questions import NEEDED, WRITTEN_RULES
from judging.replies import OfferedNames, choices
from tests.support.claude import Chat
from tests.support.studies import frozen_from

pytestmark = pytest.mark.real

SERVICE = "https://api.anthropic.com"
SPEC = "anthropic:claude-sonnet-5-6"
NOTES = ("database_backups.md", "birthday_cakes.md")


def ask(question, entries, row):
    catalogue = blind_catalogue(entries)
    request = RequestBuilder(Definition(question, SPEC, 7, 6000, effort="low")).request(Batch(1, (), (row,), catalogue))
    answer = open_judge(SPEC, SERVICE).ask(request)
    assert answer.failure is None
    (choice,) = choices(answer, [row], question, OfferedNames([entry.name for entry in catalogue.entries]))
    return answer, choice


def test_the_live_service_takes_each_kind_of_request_and_caches_a_catalogue(tmp_path, monkeypatch):
    if not (key := os.environ.get("CENSUS_TEST_LIVE_KEY")):
        pytest.skip("CENSUS_TEST_LIVE_KEY is not set; see tests/real/README.md")
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)

    chat = Chat().fire("Restore the database from last night's backup", *NOTES).fire("Sing me a sea shanty", *NOTES)
    study = frozen_from(tmp_path, chat, protocol="[judge]\neffort = 'low'")
    options = JudgeOptions(SPEC, base_url=SERVICE, max_cost=0.1)
    worst = study.dry_run(options).worst_cost
    assert 0 < study.judge(options).spent <= worst
    assert sorted(row.relevant_notes for row in study.export()) == [[], [NOTES[0]]]
    assert study.verify().ok

    # Long enough for any model to cache it.
    skills = [Described(f"skill:shelf-{number}", f"Stock levels of warehouse shelf {number}") for number in range(300)]
    skills.append(Described("skill:backups", "How to restore the database from a backup"))
    row = BlindRow("bcdfghjkmn", "Restore the database from last night's backup")
    (_, first), (again, second) = (ask(NEEDED, skills, row) for _ in range(2))
    assert first.notes == second.notes == (300,)
    assert again.cache_read_tokens > 0

    rules = [Described("rule-1", "Use metric units."), Described("rule-2", "Never push by force.")]
    _, choice = ask(WRITTEN_RULES, rules, BlindRow("bcdfghjkmn", "Ship it", work="[ran]\ngit push --force"))
    assert choice.broken == (1,)
