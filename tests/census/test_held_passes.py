"""Nothing is paid for unasked, and nothing is paid for twice."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from census import JudgeOptions, Stopped
from frozen.passes import Verdict, seal_of_turn, standing
from tests.support.catalogues import Told
from tests.support.forgery import differences, unpacked
from tests.support.studies import amend, census, counts, frozen_from, remote

OPUS = "anthropic:claude-opus-5-6"


def chats(days):
    return [Told(f"s{day}", day).ask(f"{'totals' if day % 2 else 'slides'} and port {day}").say() for day in days]


@pytest.fixture
def study(tmp_path, server):
    study = frozen_from(tmp_path, *chats(range(4)), log=False)
    study.run(options=remote(server))
    server.requests.clear()
    return study


@pytest.fixture
def older(tmp_path):
    """Six prompts that version 1.1.0 judged on their own words alone."""
    return unpacked(Path(__file__).parent.parent / "fixtures/format-2/catalogue-study.zip", tmp_path / "study")


def grow(study, days):
    for chat in chats(days):
        chat.save(study.path.parent / "transcripts")


def test_an_older_study_freezes_keeps_its_verdicts_and_names_the_command_for_more_text(older, server):
    grow(older, [10])
    judge = "--judge", "anthropic:claude-sonnet-5-6", "--base-url", server.url
    done = census("run", "--transcripts", older.path.parent / "transcripts", *judge, "--study", older.path)
    assert (done.returncode, server.requests, older.status().firings) == (1, [], 7)
    assert "7 rows in 1 request, for about $" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("Next: census run --new-pass --study")
    assert counts(older.report(), "needed_seen") == (3, 6)


def test_the_new_pass_takes_over_the_report_and_later_runs_need_no_flag(older, server):
    with pytest.raises(Stopped, match="census judge --new-pass"):
        older.judge(remote(server))
    older.judge(remote(server, new_pass=True))
    assert ["acts" in row for row in server.rows] == [True] * 6
    assert [each.name for each in older.status().passes if each.reported][-1] == "relevance-2"
    grow(older, [10])
    ran = older.run(transcripts=older.path.parent / "transcripts")
    assert "relevance" not in [held.question for held in ran.held]
    assert (counts(ran.results, "needed"), differences(older)) == ((7, 7), "")


def test_after_a_second_opinion_a_bare_run_pays_only_the_reported_judge(study, server):
    assert study.run(options=remote(server, OPUS)).stale == []
    server.requests.clear()
    grow(study, [4, 5])
    assert counts(study.run().results, "needed") == (6, 6)
    assert {request["model"] for request in server.requests} == {"claude-sonnet-5-6"}


def test_a_second_judge_that_leaves_the_report_behind_is_an_error(study, server):
    grow(study, [4])
    (warning,) = study.run(options=remote(server, OPUS)).stale
    assert 'judge.pass = "relevance-2"' in warning


@pytest.mark.parametrize("change", ["seed = 8", "[judge]\neffort = 'low'", f"[judge]\nmodel = '{OPUS}'"])
def test_a_changed_protocol_pays_for_no_unreported_pass_unasked(study, server, change):
    amend(study, change)
    (held,) = study.run(options=JudgeOptions(base_url=server.url)).held
    assert (server.requests, held.plan.rows) == ([], 4) and "stays on relevance-1" in held.why
    assert not study.run(options=JudgeOptions(base_url=server.url, new_pass=True)).held
    assert len(server.rows) == 4


def test_with_no_judge_named_nobody_is_asked(tmp_path):
    study = frozen_from(tmp_path, *chats(range(2)), log=False)
    assert (study.run().judged, study.status().passes) == ([], [])


def test_leaving_notes_out_costs_nothing_and_keeps_labels(study, server, tmp_path):
    sheet = tmp_path / "labels.csv"
    sheet.write_text("id,relevant,notes\n" + "".join(f"{row.id},yes,port.md\n" for row in study.export()))
    study.import_labels(sheet, by="human", name="rater")
    for protocol, pairs in (("[catalogue]\nexclude = ['totals']", 6), ("[catalogue]\nexclude = ['^skill:']", 4)):
        amend(study, protocol)
        assert counts(study.run().results, "needed_seen") == (0, pairs)
        assert [each.verdicts for each in study.status().passes] == [4, 4, 4]
    assert {row.relevant_notes[0].rpartition("/")[2] for row in study.export()} == {"port.md"}
    study.bundle(out := tmp_path / "b.zip")
    assert (server.requests, differences(study), differences(type(study)(out))) == ([], "", "")


def test_only_rows_that_were_judged_without_a_note_are_asked_again_when_it_comes_back(study, server):
    amend(study, "[catalogue]\nexclude = ['totals']")
    grow(study, [5])
    study.run()
    server.requests.clear()
    amend(study, "")
    assert counts(study.run().results, "needed_seen") == (0, 10)
    assert {row["prompt"] for row in server.rows} == {"totals and port 5"}


POSITIONS = st.sets(st.integers(0, 11))


@given(POSITIONS, POSITIONS, POSITIONS)
def test_a_verdict_names_the_same_notes_after_others_are_left_out(chosen, first, more):
    then, now = ([note for note in range(12) if note not in gone] for gone in (first, first | more))
    positions = tuple(at for at, note in enumerate(then) if note in chosen)
    verdict = Verdict("row", seal_of_turn("a", "turn", sorted(first)), "yes" if positions else "no", positions)
    carried = standing(verdict, seal_of_turn("b", "turn", sorted(first | more)))
    assert {now[at] for at in carried.notes} == chosen - first - more
    assert carried.answer == ("yes" if chosen - first - more else "no")
