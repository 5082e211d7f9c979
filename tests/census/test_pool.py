import json
import zipfile
from datetime import timedelta
from pathlib import Path

import pytest

from census import InputError, JudgeOptions, Stopped, pool
from reports.sections.report import Contents
from tests.census.test_written_rules import STANDING, judged_on_rules, session
from tests.support.catalogues import Told
from tests.support.claude import START, Chat
from tests.support.judge_server import by_stem
from tests.support.raters import hand_in_sheet, sheet
from tests.support.studies import census, counts, frozen_from, remote

OTHER_JUDGE = "openai:another"


def sessions(machine, opens, many=10, day=0):
    """Each has two relevant pointers. The first of them is opened in `opens` sessions."""
    chats = [Chat(f"{machine}{number}-", START + timedelta(days=day + number)) for number in range(many)]
    for number, chat in enumerate(chats):
        chat.fire(f"About tax ({machine}{number})", "tax.md")
        (chat.read("/work/tax.md") if number < opens else chat).say()
        chat.fire(f"About rent ({machine}{number})", "rent.md").say()
    return chats


@pytest.fixture
def bundle(tmp_path, server):
    def make(name, chats, protocol="", judge=None, then=lambda study: None, **options):
        study = frozen_from(tmp_path / name, *chats, protocol=protocol, **options)
        study.judge(judge or remote(server))
        then(study)
        study.bundle(tmp_path / f"{name}.zip")
        return tmp_path / f"{name}.zip"

    return make


def side_by_side(made, id="relevant_opened_any"):
    (breakdown,) = (breakdown for breakdown in made.results.breakdowns if breakdown.by == "study")
    rates = {made.bundles[group.group].stem: group.find(id, "all") for group in breakdown.groups}
    return {name: (rate.k, rate.n) for name, rate in rates.items() if rate}


def test_bundles_are_reported_together_and_side_by_side_whatever_their_order(bundle, tmp_path):
    a, b = bundle("a", sessions("a", 3)), bundle("b", sessions("b", 8, many=15))
    made = pool([a, b], tmp_path / "one")
    estimate = made.results.find("relevant_opened_any", "all")
    assert (estimate.k, estimate.n, estimate.sessions) == (11, 50, 25)
    assert side_by_side(made) == {"a": (3, 20), "b": (8, 30)}
    pool([b, a], tmp_path / "two")
    assert (tmp_path / "one/results.json").read_bytes() == (tmp_path / "two/results.json").read_bytes()


def test_the_pool_has_the_intervals_of_one_study_of_all_the_rows(bundle, tmp_path, server):
    a, b = sessions("a", 3), sessions("b", 8)
    whole = frozen_from(tmp_path / "whole", *a, *b)
    whole.judge(remote(server))
    pooled = pool([bundle("a", a), bundle("b", b)], tmp_path / "out").results.find("relevant_seen", "all")
    direct = whole.report().find("relevant_seen", "all")
    assert (pooled.low, pooled.high) == pytest.approx((direct.low, direct.high))


def test_a_firing_that_two_bundles_hold_counts_once_even_where_only_one_log_gave_ids(bundle, tmp_path):
    shared = sessions("shared", 4)
    a = bundle("a", [*shared, *sessions("a", 1, many=2)])
    for row in (row for chat in shared for row in chat.log):
        del row["id"]
    made = pool([a, bundle("b", shared)], tmp_path / "out")
    estimate = made.results.find("relevant_opened_any", "all")
    assert (estimate.k, estimate.n, estimate.sessions) == (5, 24, 12)
    assert sum(member.repeated for member in made.results.pool) == made.results.accounting["repeated"] == 20


def test_a_session_that_two_bundles_share_in_part_is_one_session(bundle, tmp_path):
    chat = Chat().fire("About tax", "tax.md").say().fire("About rent", "rent.md").say()
    a = bundle("a", [chat])
    del chat.log[0]
    made = pool([a, bundle("b", [chat.fire("About fuel", "fuel.md").say()])], tmp_path / "out")
    estimate = made.results.find("relevant", "all")
    assert (estimate.n, estimate.sessions) == (3, 1)


def test_the_copy_with_a_transcript_is_the_one_that_counts(bundle, tmp_path):
    chats = sessions("a", 4)
    with_transcripts = bundle("a", chats)
    for chat in chats:
        chat.rows = chat.rows[:0]
    chats.append(Chat("other").prompt("Hello").say())
    made = pool([bundle("b", chats), with_transcripts], tmp_path / "out")
    assert counts(made.results, "relevant_opened_any") == (4, 20)


def test_a_copy_or_an_earlier_bundle_of_the_same_study_is_left_out(bundle, tmp_path):
    earlier = bundle("a", sessions("a", 3)).rename(tmp_path / "earlier.zip")
    later = bundle("a", [*sessions("a", 3), *sessions("more", 2, many=2)])
    made = pool([earlier, later, later], tmp_path / "out")
    assert (made.bundles, made.left_out) == ([later], {earlier: later})
    assert counts(made.results, "relevant_opened_any") == (5, 24)


@pytest.mark.parametrize(
    ("protocol", "named"),
    [
        ('[judge]\nquestion = "Which would help?"', "different questions.*Which would help"),
        ('[join]\nhorizon = "turn"', "join.horizon"),
        ("[report]\nsynthetic = true", "synthetic"),
    ],
)
def test_bundles_whose_rates_mean_different_things_are_refused(bundle, tmp_path, protocol, named):
    with pytest.raises(InputError, match=named):
        pool([bundle("a", sessions("a", 3)), bundle("b", sessions("b", 3), protocol)], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_different_judges_are_named_and_no_file_of_the_report_but_the_key_names_a_bundle(bundle, tmp_path, server):
    other = JudgeOptions(OTHER_JUDGE, base_url=f"{server.url}/v1")
    bundles = bundle("laptop", sessions("a", 3)), bundle("desktop", sessions("b", 3), judge=other)
    done = census("pool", *bundles, "--out", tmp_path / "out")
    assert "Different judges" in done.stdout
    for name in ("public.html", "methods.md"):
        assert OTHER_JUDGE in (tmp_path / "out" / name).read_text(encoding="utf-8")
    files = (path for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert [path.name for path in files if b"laptop" in path.read_bytes()] == ["bundles.txt"]


def test_hooks_that_deliver_differently_are_named(bundle, tmp_path):
    whole_notes = sessions("b", 0)
    for row in (row for chat in whole_notes for row in chat.log):
        row.update(arm="content", arms=["content"], arm_seed=1)
    made = pool([bundle("a", sessions("a", 3)), bundle("b", whole_notes)], tmp_path / "out")
    assert "delivered notes in different ways" in " ".join(Contents(made.results).answer.details)


def test_a_further_question_is_pooled_beside_relevance_and_refused_if_its_answers_differ(bundle, tmp_path, server):
    def asking(name, answers):
        protocol = f'[questions.urgent]\ntext = "Is it urgent?"\nanswers = {answers}'
        return bundle(
            name, sessions(name, 3), protocol, then=lambda study: study.judge(remote(server), question="urgent")
        )

    server.decide = lambda row: by_stem(row) | {"answer": "calm"}
    a = asking("a", ["calm", "hot"])
    results = pool([a, bundle("b", sessions("b", 3))], tmp_path / "out").results
    assert [(record.name, record.verdicts, record.rounds, record.finished) for record in results.passes] == [
        ("pooled-relevance", 40, 2, True),
        ("pooled-urgent", 20, 1, True),
    ]
    assert "judged in only 1 of them" in " ".join(Contents(results).answer.details)
    with pytest.raises(InputError, match=r"a\.zip and \S*c\.zip differ in its answers"):
        pool([a, asking("c", ["calm", "warm", "hot"])], tmp_path / "out")


def test_re_judges_are_pooled_and_rows_outside_every_window_stay_out(bundle, tmp_path, server):
    def rejudge(study):
        study.rejudge(remote(server))

    a = bundle("a", sessions("a", 3), "[windows]\nearly = { to = 2026-03-06 }", then=rejudge)
    results = pool([a, bundle("b", sessions("b", 3), then=rejudge)], tmp_path / "out").results
    assert (counts(results, "relevant"), results.accounting["outside"]) == ((30, 30), 10)
    assert [(pair.kind, pair.n) for pair in results.agreement] == [("rejudge", 30)]
    assert sorted(results.setting.samples) == [(10, 10), (20, 20)]


def test_a_bundle_of_the_first_release_is_pooled_with_a_new_one_and_named(bundle, tmp_path):
    released = Path(__file__).parent.parent / "fixtures/format-1/bundle.zip"
    made = pool([released, bundle("new", sessions("a", 3), "[report]\nsynthetic = true")], tmp_path / "out")
    assert side_by_side(made) == {"bundle": (4, 8), "new": (3, 20)}
    assert counts(made.results, "relevant_seen") == (3, 20)
    assert "found by an earlier version" in " ".join(Contents(made.results).answer.details)


def test_one_screening_judge_makes_the_pooled_rates_screening(bundle, tmp_path):
    bundles = bundle("a", sessions("a", 3)), bundle("b", sessions("b", 3), judge=JudgeOptions("local"))
    assert pool(bundles, tmp_path / "out").results.find("relevant", "all").screening


def test_windows_are_pooled_by_name_and_otherwise_dropped(bundle, tmp_path):
    def windows(first, last_day):
        return f"[windows]\n{first} = {{ to = 2026-03-{last_day:02} }}\nafter = {{ from = 2026-03-{last_day + 1:02} }}"

    a = bundle("a", sessions("a", 3), windows("before", 4))
    alike = pool([a, bundle("b", sessions("b", 8), windows("before", 6))], tmp_path / "out").results
    assert [counts(alike, "relevant_opened_any", name) for name in ("before", "after")] == [(8, 16), (3, 24)]
    assert alike.setting.windows["before"] == "each bundle's own dates"
    unlike = pool([a, bundle("c", sessions("c", 8), windows("early", 6))], tmp_path / "out").results
    assert (unlike.setting.order, counts(unlike, "relevant_opened_any")) == (["all"], (11, 40))


def label_as(answer):
    def label(study):
        rows = sheet(study)
        hand_in_sheet(study, [row | {list(row)[3]: answer} for row in rows])

    return label


def test_each_bundle_s_labels_stand_for_its_own_rows(bundle, tmp_path):
    small = bundle("a", sessions("a", 3, many=30), then=label_as("no"))
    large = bundle("b", sessions("b", 3, many=90), then=label_as("yes"))
    results = pool([small, large], tmp_path / "out").results
    assert results.find("relevant_corrected", "all").value == pytest.approx(180 / 240, abs=0.01)


def test_the_pool_says_when_each_pass_was_made_and_what_its_raters_could_have_seen(bundle, tmp_path):
    def after_a_report(study):
        study.report()
        label_as("yes")(study)

    blind, late = (
        bundle("a", sessions("a", 3), then=label_as("yes")),
        bundle("b", sessions("b", 3), then=after_a_report),
    )
    judge, rater = sorted(pool([blind, late], tmp_path / "out").results.passes, key=lambda record: record.imported)
    assert (len(judge.days) > 0, rater.judge, rater.after_report) == (True, "each bundle's rater", True)


def test_labels_on_one_bundle_do_not_correct_another(bundle, tmp_path):
    labelled = bundle("a", sessions("a", 3, many=30), then=label_as("no"))
    made = pool([labelled, bundle("b", sessions("b", 3, many=30))], tmp_path / "out")
    assert made.results.best("relevant", "all").basis == "judged"
    assert side_by_side(made, "relevant_corrected") == {"a": (0, 60)}


def test_a_bundle_that_does_not_verify_stops_the_pool(bundle, tmp_path):
    with zipfile.ZipFile(bundle("a", sessions("a", 3))) as archive:
        archive.extractall(tmp_path / "unpacked")
    (path,) = (tmp_path / "unpacked").rglob("results.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"caveats": []}), encoding="utf-8")
    with pytest.raises(Stopped, match=r"results\.json"):
        pool([path.parent.parent, bundle("b", sessions("b", 3))], tmp_path / "out")


def test_a_folder_that_holds_other_files_is_not_written_to(bundle, tmp_path):
    with pytest.raises(InputError, match="holds other files"):
        pool([bundle("a", sessions("a", 3))], tmp_path)


def test_catalogue_studies_keep_each_note_s_kind(bundle, tmp_path):
    a = [Told("a").ask("Add the totals").loads("totals").say().ask("Which port").say()]
    b = [Told("b", skills={"charts": "Draw a chart"}).ask("Draw charts").say().ask("Time to deploy").say()]
    bundles = [bundle(name, chats, log=False, catalogue=True) for name, chats in (("a", a), ("b", b))]
    results = pool(bundles, tmp_path / "out").results
    assert [counts(results, f"needed_seen.{kind}") for kind in ("skill", "memory", "link")] == [(1, 2), (0, 1), (0, 1)]
    # Each bundle's notes were in force in its own session, at its own two prompts.
    assert [(note.sessions, note.prompts) for note in results.notes_in("all")] == [(1, 2)] * 7


def test_written_rules_are_pooled_and_kept_apart(tmp_path, server):
    for name, works in (("a", ["metric", "not metric"]), ("b", ["not Zanzibar", "metric", "metric"])):
        chats = [session(day + 10 * len(works), STANDING, work) for day, work in enumerate(works)]
        judged_on_rules(tmp_path / name, server, chats).bundle(tmp_path / f"{name}.zip")
    results = pool([tmp_path / "a.zip", tmp_path / "b.zip"], tmp_path / "out").results
    assert counts(results, "rule_followed") == (3, 5)
    assert sorted(rule.needed for rule in results.rules) == [0, 1, 2, 2]
