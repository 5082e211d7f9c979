"""Written rules on the first screen, and the way from their counts to the quotes.

The test judge finds that a rule applied where the work holds its last word, and was broken where "not" precedes it.
"""

import pytest

from tests.support.catalogues import Told
from tests.support.reports import first_screen, linked_counts, rows_data, text
from tests.support.studies import census, frozen_from, remote

RULES = "- Always write metric\n- Greet visitors from Zanzibar\n"


@pytest.fixture
def study(tmp_path, server):
    """Of 20 sessions, 5 break the first rule. Each needs the skill `totals`, and none loads it."""
    works = ["not metric"] * 5 + ["metric"] * 15
    chats = [
        Told(f"s{day}", day, text=RULES).ask(f"Add the totals {day}").shell(f"echo {work}").say()
        for day, work in enumerate(works)
    ]
    made = frozen_from(tmp_path, *chats, log=False, catalogue=True, evidence=True)
    made.judge(remote(server), question="rules")
    return made


def test_where_only_the_rules_were_judged_they_are_the_answer(study):
    results = study.report()
    said = first_screen(study)
    assert "When a written rule applied, it was followed 75% of the time (15 of 20, in 20 judged turns)." in said
    assert "Always write metric written rule, broken in 5 of the 20 turns" in said
    assert ("No row has a verdict" in said, "census label --name YOU --question rules" in said) == (False, True)
    assert "<td>15/20</td>" in results._repr_html_()
    assert [word for word in ("metric", "Zanzibar") if word in text(study, "public.html") + repr(results)] == []


def test_beside_the_notes_the_rules_keep_a_place_on_the_first_screen_and_in_the_terminal(study, server):
    study.judge(remote(server))
    for said in (census("report", "--study", study.path).stdout, first_screen(study)):
        assert said.index("followed 15 of the 20 times") < said.index("skill:totals") < said.index("broken in 5 of")
    assert [(shown, behind["command"]) for shown, behind in linked_counts(study) if shown != behind["total"]] == []


def test_a_rules_breaches_lead_to_the_turns_with_their_quotes(study):
    study.report()
    shown, behind = next(pair for pair in linked_counts(study) if 'not followed" --rule rule-' in pair[1]["command"])
    cards = [rows_data(study)["cards"][place] for place in behind["cards"]]
    assert (shown, [card["prompt"] for card in cards]) == (5, [f"Add the totals {day}" for day in (4, 3, 2, 1, 0)])
    assert {breach["quote"] for card in cards for breach in card["broken"]} == {"not metric"}
    assert {card["rules_reason"] for card in cards} == {"because-of-the-stem"}
    assert len(study.export("broken", rule=behind["command"].split()[-1])) == 5
