"""Ways in which a hopeful author might turn a refuted, sealed claim into a supported one, on a real ledger."""

import pytest

from tests.support.claude import write_lines
from tests.support.reports import import_answers, sessions
from tests.support.studies import frozen_from, remote

CLAIM = '[[claim]]\nestimate = "relevant"\nabove = 0.5\n'
IDS = [f"day-{day}-{turn}" for day in range(30) for turn in (1, 2)]


def two_firings(chat, number):
    """The test judge finds both relevant."""
    chat.fire("use a", "a.md").say().fire("a again", "a.md")


@pytest.fixture
def study(tmp_path):
    return frozen_from(tmp_path, *sessions(30, two_firings), protocol=CLAIM)


def ruling(study):
    (claim,) = study.report().claims
    return claim.outcome, claim.unsealed_by


def one_more_session(study):
    (chat,) = sessions(1, two_firings, first_day=30)
    study.freeze([write_lines(study.path.parent / "more.jsonl", chat.log)])
    return [row["id"] for row in chat.log]


def test_new_rows_are_no_way_to_swap_imported_verdicts(study):
    import_answers(study, dict.fromkeys(IDS, "no"), "strict", "model")
    assert ruling(study) == ("refuted", [])
    import_answers(study, dict.fromkeys([*IDS, *one_more_session(study)], "yes"), "lenient", "model")
    assert ruling(study) == ("supported", ["pass"])


def test_a_rater_who_began_first_and_finished_later_unseals_the_claim(study, server):
    study.judge(remote(server))
    import_answers(study, {IDS[0]: "yes"}, "friend")
    import_answers(study, dict.fromkeys(IDS, "no"), "honest")
    assert ruling(study) == ("refuted", [])
    import_answers(study, dict.fromkeys(IDS, "yes"), "friend")
    assert ruling(study) == ("supported", ["pass"])


def test_labels_that_are_withdrawn_unseal_the_claim(study, server):
    study.judge(remote(server))
    import_answers(study, dict.fromkeys(IDS, "no"), "honest")
    assert ruling(study) == ("refuted", [])
    import_answers(study, dict.fromkeys(IDS, "unsure"), "honest")
    assert ruling(study) == ("supported", ["pass"])


def test_labels_on_every_row_outlast_a_later_freeze_and_a_second_rater(study, server):
    study.judge(remote(server))
    import_answers(study, dict.fromkeys(IDS, "no") | {IDS[0]: "unsure"}, "honest")
    assert ruling(study) == ("refuted", [])
    import_answers(study, dict.fromkeys([*IDS, *one_more_session(study)], "yes"), "second")
    study.judge(remote(server))
    assert ruling(study) == ("refuted", [])
