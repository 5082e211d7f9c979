"""Several raters, and other commands beside them."""

import signal
import socket
import sys
from pathlib import Path

import pytest

from census import InputError
from frozen.draws import shown_before
from frozen.store import Busy, Store
from tests.support.claude import Chat, write_lines
from tests.support.forgery import unpacked
from tests.support.raters import answer_rows, client_of, hand_in_sheet, label_process, saved, serving, sheet
from tests.support.studies import contents, remote


def labels_in(study):
    """By rater, the answers that the ledger records."""
    return {pass_.name: len(pass_.verdicts) for pass_ in study.state().passes if pass_.definition.imported}


def test_raters_work_at_once_blind_to_each_other_while_other_commands_run(judged):
    with serving(judged, "ana") as (_, ana), serving(judged, "bo") as (_, bo):
        answer_rows(ana, ["no"] * 3)
        assert saved(bo) == [None] * 60
        answer_rows(bo, ["unsure"] * 2)
        assert len(sheet(judged)) == 60
        judged.report()
        assert labels_in(judged) == {"ana": 3, "bo": 2}
        assert judged.verify().ok
        answer_rows(ana, ["no"], start=3)
    assert labels_in(judged) == {"ana": 4, "bo": 2}
    assert (judged.path / "judging/ana/exchanges.jsonl").read_bytes().count(b"\n") == 4
    assert not list(judged.path.glob(".labelling/*.jsonl"))


def test_the_browser_is_sent_nothing_but_blind_rows(judged):
    with serving(judged) as (_, client):
        sent = client.get("/rows")
    assert {tuple(row) for row in sent.json()["rows"]} == {("row", "prompt", "notes")}
    rows = str(sent.json() | {"resume": ""})
    assert not [word for word in ("early", "late", "session-", "2026", "stem", "drawer") if word in rows]


def test_only_the_page_itself_is_answered_and_only_for_its_own_rater_and_rows(judged):
    with serving(judged) as (_, client):
        ticket = client.get("/rows").json()["rows"][0]["row"]
        good = {"rater": "ana", "row": ticket, "given": {"answer": "no"}, "replaces": None}
        for headers in ({"X-Token": "guess"}, {"Host": "evil.example"}, {"Origin": "http://evil.example"}):
            assert client.get("/rows", headers=headers).status_code == 403
            assert client.put("/answers", json=good, headers=headers).status_code == 403
        for wrong in ({"rater": "bo"}, {"row": "another"}):
            assert client.put("/answers", json=good | wrong).status_code == 403
        assert client.put("/rows/0", json=good["given"], headers={"Sec-Fetch-Site": "same-origin"}).status_code == 403
        for given in ({"answer": "yes"}, {"answer": "yes", "notes": [2]}, {"answer": "no", "notes": [0]}, []):
            assert client.put("/answers", json=good | {"given": given}).status_code == 400
        assert client.put("/rows/60", json=good["given"]).status_code == 400
        assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    assert labels_in(judged) == {}


def test_a_name_in_other_capitals_resumes_and_one_name_has_one_page(judged):
    with serving(judged, "ana") as (_, client):
        answer_rows(client, ["no"])
        with pytest.raises(InputError, match="page is open under the name 'ana'"):
            judged.label("Ana", print)
        with pytest.raises(InputError, match="page is open under the name 'ana'"):
            hand_in_sheet(judged, [row | {"relevant": "no"} for row in sheet(judged)])
    with serving(judged, "ANA") as (_, client):
        assert (client.get("/rows").json()["rater"], saved(client)[0]) == ("ana", {"answer": "no"})


def test_two_people_with_no_name_never_share_a_pass(judged):
    with serving(judged, None) as (_, client):
        with pytest.raises(InputError, match="--name"):
            judged.label(None, print)
        answer_rows(client, ["no"])
    with pytest.raises(InputError, match="go on with --name person"):
        judged.label(None, print)


def test_a_failed_start_leaves_the_study_as_it_was(judged):
    before = contents(judged.path)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Cannot listen"):
        judged.label("ana", print, port=taken.getsockname()[1])
    with pytest.raises(InputError, match="cannot name a rater"):
        judged.label("../ana", print)
    assert contents(judged.path) == before


def test_a_page_opens_and_ends_beside_a_long_command_once_the_sample_is_out(judged):
    with Store(judged.path).writing(), pytest.raises(Busy):
        judged.label("ana", print)
    sheet(judged)
    with Store(judged.path).writing(), serving(judged) as (_, client):
        answer_rows(client, ["no"] * 2)
    assert labels_in(judged) == {}
    judged.report()
    assert labels_in(judged) == {"ana": 2}


def test_a_kill_in_the_middle_of_a_write_loses_no_saved_answer(judged):
    with label_process(judged, "--name", "ana") as (_, url), client_of(url) as client:
        answer_rows(client, ["no"] * 5)
    (inbox,) = judged.path.glob(".labelling/*.jsonl")
    killed = inbox.read_bytes() + b'{"record":"labelled","ti'
    inbox.write_bytes(killed)
    judged.report()
    assert labels_in(judged) == {"ana": 5}
    # As if the command that took them in had been killed before it could delete the file.
    inbox.write_bytes(killed)
    hand_in_sheet(judged, [sheet(judged)[0] | {"relevant": "unsure"}])
    assert (judged.path / "judging/ana/exchanges.jsonl").read_bytes().count(b"\n") == 6


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C")
def test_after_ctrl_c_the_command_to_resume_keeps_the_question(judged):
    with label_process(judged, "--name", "ana", "--question", "miss") as (process, url), client_of(url) as client:
        answer_rows(client, ["other"])
        process.send_signal(signal.SIGINT)
        _, told = process.communicate(timeout=60)
    assert "Next: census label --name ana --question miss --study" in told
    assert labels_in(judged) == {"miss-ana": 1}


def freeze_more(study, rows):
    chat = Chat("later")
    for number in range(rows):
        chat.fire(f"Nothing {number}", "x.md")
    study.freeze(write_lines(study.path.parent / "later.jsonl", chat.log))


def test_a_sheet_that_is_out_stays_whole_when_more_rows_are_frozen(judged):
    out = sheet(judged)
    freeze_more(judged, 37)
    now = sheet(judged)
    assert (len(now), [row for row in now if row in out]) == (60 + 30, out)


def test_a_models_labels_leave_the_sample_open(frozen):
    hand_in_sheet(frozen, [{"id": row.id, "answer": "no"} for row in frozen.export()], "other", by="model")
    freeze_more(frozen, 37)
    assert len(sheet(frozen)) == 60


def test_the_ledger_says_where_verdicts_had_been_shown_before_each_raters_labels(judged, server):
    def shown(name):
        return shown_before(judged.state().files.entries, name)

    rows = [row | {"relevant": "no"} for row in sheet(judged)]
    with serving(judged, "ana") as (_, client):
        answer_rows(client, ["no"] * 60)
        server.decide = lambda row: {"relevant": []}
        judged.rejudge(remote(server))
    with serving(judged, "bo") as (_, client):
        answer_rows(client, ["no"] * 60)
        disagreed = {row.prompt for row in judged.agree("relevance-1", "relevance-1-rejudge").disagreements}
    hand_in_sheet(judged, [row for row in rows if row["prompt"] not in disagreed], "cy")
    hand_in_sheet(judged, rows, "di")
    judged.report()
    hand_in_sheet(judged, rows, "ed")
    assert [shown(name) for name in ("ana", "bo", "cy", "di", "ed")] == [[], [], [], ["agree"], ["agree", "report"]]


def test_labelling_a_question_that_depends_on_relevance_counts_as_seeing_those_verdicts(judged):
    sheet(judged, question="miss")
    hand_in_sheet(judged, [row | {"relevant": "no"} for row in sheet(judged)])
    assert judged.report().passes[-1].shown_before == ["label --question miss"]


def test_a_study_of_format_1_keeps_the_tickets_the_order_and_the_routes_of_version_1_0_0(tmp_path):
    study = unpacked(Path(__file__).parents[1] / "fixtures/format-1/study.zip", tmp_path / "old")
    # The first rows of the sheet that 1.0.0 exports from this study.
    tickets = ["hrsqmjtsfsmpck", "bdhhhdzzqpmjbj", "fcsmgrmkgkqdrr"]
    hand_in_sheet(study, [{"id": tickets[0], "relevant": "yes"}, {"id": tickets[1], "relevant": "no"}])
    with serving(study) as (_, client):
        answer_rows(client, ["unsure"], start=2)
        sent = client.get("/rows").json()
    assert ([row["row"] for row in sent["rows"][:3]], sent["choices"]) == (tickets, [])
    assert sent["given"][:4] == [{"answer": "yes", "notes": [0]}, {"answer": "no"}, {"answer": "unsure"}, None]
    assert study.verify().differences == []


@pytest.mark.parametrize(
    ("answers", "remedy"),
    [
        (["no", "unsure", "no"], "Decide 1 more of them. It also takes 20 labels, and there are 2."),
        (["no", "unsure", "no"] + [""] * 9 + ["no"] * 20, "Answer the blank rows, from the first on."),
    ],
)
def test_a_rater_is_told_all_that_keeps_their_labels_from_correcting_the_judge(judged, answers, remedy):
    rows = [row | {"relevant": answer} for row, answer in zip(sheet(judged), answers, strict=False)]
    assert hand_in_sheet(judged, rows).worth.endswith(remedy)
