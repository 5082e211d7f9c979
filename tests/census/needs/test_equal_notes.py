"""Any one of several notes can meet a need."""

from datetime import timedelta

from tests.support.catalogues import Told
from tests.support.claude import START, Chat
from tests.support.studies import amend, counts, frozen_from, reasons, remote


def test_a_skill_is_seen_in_a_turn_that_started_the_subagent_of_its_name(judged):
    chat = Told()
    for subagent in ("totals", "reviewer"):
        chat.ask(f"totals by {subagent}").call("Agent", {"subagent_type": subagent, "prompt": "Add"}).say()
    helper = Chat("helper", START + timedelta(seconds=2)).prompt("Add").wait(seconds=60).say()
    helper.rows = [row | {"sessionId": "s", "isSidechain": True} for row in helper.rows]
    study, results = judged(chat, helper)
    assert (reasons(study), counts(results, "needed_seen")) == ([[], []], (1, 2))
    assert [[way.route for way in row.sightings] for row in study.export()] == [["subagent"], []]


def test_loading_a_plugins_copy_of_a_skill_is_loading_that_skill(judged):
    chat = Told(skills=dict.fromkeys(("totals", "office:totals"), "Add up")).ask("totals").loads("office:totals").say()
    assert counts(judged(chat)[1], "needed_seen") == (1, 1)


def test_a_need_that_several_notes_would_meet_is_met_by_whichever_was_seen(judged, server):
    server.decide = lambda row: {"relevant": ["skill:totals | skill:slides"], "answer": "no bearing"}
    chats = Told("a").ask("one").loads("slides").say(), Told("b", 1).ask("two").say()
    study, results = judged(*chats, Told("c", 2, skills={"slides": "Make a deck"}).ask("three").say())
    assert (counts(results, "needed_seen"), counts(results, "loaded_unneeded")) == ((1, 2), (0, 1))
    assert [(row.relevant_notes, row.missed_notes) for row in study.export()] == [
        (["skill:slides"], []),
        (["skill:totals"], ["skill:totals"]),
        ([], []),  # The best note was not in force, and a stand-in for it is never missed.
    ]
    assert study.verify().ok
    amend(study, '[catalogue]\nexclude = ["totals"]')
    study.report()
    assert [row.missed_notes for row in study.export()] == [[], [], []]


def test_loading_two_notes_that_would_each_meet_a_need_is_no_needless_load(judged, server):
    server.decide = lambda row: {"relevant": ["skill:totals | skill:slides"]}
    study, results = judged(Told().ask("one").loads("totals").loads("slides").say())
    assert (counts(results, "needed_seen"), counts(results, "loaded_unneeded")) == ((1, 1), (0, 2))
    assert [(row.relevant_notes, row.equal_notes) for row in study.export()] == [(["skill:totals"], ["skill:slides"])]


def test_a_raters_choice_is_met_by_a_note_that_the_judge_holds_equal_to_it(judged, server, tmp_path):
    server.decide = lambda row: {"relevant": ["skill:totals | skill:slides"]}
    study, _ = judged(*(Told(f"s{n}", n).ask(f"task {n}").loads("slides").say() for n in range(20)))
    sheet = tmp_path / "labels.csv"
    sheet.write_text("id,relevant,relevant_notes\n" + "".join(f"{row.id},yes,skill:totals\n" for row in study.export()))
    study.import_labels(sheet, by="human", name="rater")
    assert counts(study.report(), "needed_seen_corrected") == (20, 20)


def test_a_further_question_on_equal_notes_is_not_paid_for_again_after_a_join(tmp_path, server):
    server.decide = lambda row: {"relevant": ["skill:totals | skill:slides"], "answer": "yes"}
    protocol = '[questions.apt]\ntext = "Apt?"\nanswers = ["yes", "no"]'
    study = frozen_from(tmp_path, Told().ask("go").loads("slides").say(), log=False, catalogue=True, protocol=protocol)
    study.judge(remote(server))
    study.judge(remote(server), question="apt")
    study.join()
    assert study.judge(remote(server), question="apt").requests == 0
